# The Python package.

WITH_WHEEL := bindings-python/scripts/with-wheel "$(CACHE)/python-venv"

CROSS ?= aarch64-unknown-linux-gnu x86_64-unknown-linux-musl aarch64-unknown-linux-musl

.PHONY: wheel python-tools cross-wheels lint-python-package test-python check-python

wheel:
	@$(NEED) cargo maturin python3
	bindings-python/scripts/build-wheel

# Before any two targets could install them at once.
python-tools: wheel
	$(WITH_WHEEL) true

cross-wheels:
	for target in $(CROSS); do bindings-python/scripts/cross-wheel "$(CACHE)/cross" $$target || exit; done

lint-python-package: wheel
	$(WITH_WHEEL) sh -ec '\
	python -m mypy --strict --python-version 3.10 bindings-python/python/csrkit; \
	python -m mypy --strict examples/python benches; \
	python -m mypy.stubtest csrkit._native'

test-python: debian-tools wheel cli
	@$(NEED) git readelf openssl etcd kube-apiserver kubectl
	$(WITH_WHEEL) python -m pytest bindings-python/tests

check-python: wheel cli
	@$(NEED) git readelf openssl
	$(WITH_WHEEL) python -m pytest -q bindings-python/tests -m 'not server'

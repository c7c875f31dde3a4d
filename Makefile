CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/csrkit
TOOLS := $(CACHE)/env
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
NEED := scripts/ensure-tools "$(TOOLS)"
CONTROL_PLANE := etcd kube-apiserver kube-controller-manager kubectl
export PATH := $(TOOLS)/bin:$(TOOLS)-build/bin:$(CACHE)/wasm-bindgen/bin:$(PATH):$(CACHE)/debian/bin
export CSRKIT := $(TARGET)/release/csrkit
export KUBE_RS_SIGNER := $(TARGET)/debug/kube-rs-signer
export CSRKIT_IMAGE := $(abspath dist/csrkit-$(VERSION)-image.tar)

SIDE_BY_SIDE := python3 scripts/side_by_side.py
BUILT := -o debian-tools -o js-tools -o cli -o wheel -o npm -o page

# How many random requests `make differential` sends, and which.
COUNT ?= 300
SEED ?= 1

# The targets share one tool folder and one cargo lock.
.NOTPARALLEL:
.PHONY: example test check check-e2e check-machine debian-tools lint test-rust crate features no-std kube-rs-signer e2e test-node differential cli dist

# It needs only the compilers, and optimises nothing.
example:
	@scripts/ensure-tools --build "$(TOOLS)" cargo
	cargo build --locked --profile example -p csrkit-cli
	"$(TARGET)/example/csrkit" check examples/kubelet-serving.yaml
	"$(TARGET)/example/csrkit" sign examples/kubelet-serving.yaml --test-ca

# What is tested is built once. The tests on the node and the end-to-end tests mostly wait, so all else runs beside
# them, at a lower priority. The emulated node is heavy, so it shares the machine only with work that has no timeouts.
test: check-machine debian-tools js-tools
	@$(SIDE_BY_SIDE) "$(MAKE) cli wheel python-tools" "$(MAKE) -o js-tools page"
	@$(SIDE_BY_SIDE) "nice $(MAKE) $(BUILT) lint test-rust test-fuzz features no-std crate example" "$(MAKE) $(BUILT) test-node"
	@$(SIDE_BY_SIDE) \
	"nice $(MAKE) $(BUILT) differential test-npm test-demo test-python test-bench" \
	"$(MAKE) $(BUILT) e2e"

# The linters, and the tests that need no server.
check: debian-tools js-tools cli python-tools npm
	@$(SIDE_BY_SIDE) "$(MAKE) $(BUILT) lint test-rust check-npm check-python" "$(MAKE) $(BUILT) check-e2e"

check-e2e: debian-tools cli npm wheel
	@$(NEED) pytest kubeadm kubectl go helm openssl promtool strace
	CSRKIT_FAULT_STRIDE=7 pytest -q e2e --ignore e2e/pods -m 'not server' --numprocesses 2 --dist worksteal

check-machine:
	@scripts/check-machine "$(TOOLS)"

# The test tools that conda-forge lacks. They come last on PATH, so your own are preferred.
debian-tools:
	@scripts/ensure-debian-tools "$(CACHE)"

# Without PYO3_PYTHON, every change of PATH makes cargo build pyo3 again.
lint: lint-types lint-js lint-python-package
	@$(NEED) cargo c++ cargo-deny actionlint gofmt ruff mypy
	cargo fmt --all --check
	PYO3_PYTHON=python3 cargo clippy --workspace --all-targets --all-features -- -D warnings
	cargo deny --locked check licenses bans sources
	actionlint
	test -z "$$(gofmt -l benches/go core/tests e2e/keys)"
	ruff check
	ruff format --check
	mypy --strict --exclude '/(test_.*|conftest)\.py$$' e2e fuzz scripts

test-rust:
	@$(NEED) cargo openssl go
	cargo test --workspace --locked

# Checked apart from the workspace, as a user of the crate gets it.
crate:
	@$(NEED) cargo
	cargo package --locked --allow-dirty -p csrkit

features:
	@$(NEED) cargo openssl
	scripts/check-features

no-std:
	@$(NEED) cargo
	cargo check --locked --manifest-path core/no-std-proof/Cargo.toml --target wasm32-unknown-unknown

# Built with the tests, whose build of the core and of kube it then shares.
kube-rs-signer:
	@$(NEED) cargo
	cargo build --locked --workspace --tests --bin kube-rs-signer

e2e: debian-tools cli npm wheel kube-rs-signer
	@$(NEED) pytest kubeadm strace go vault softhsm2-util pkcs11-tool promtool helm $(CONTROL_PLANE)
	pytest e2e --ignore e2e/pods --ignore e2e/node --numprocesses 3 --dist loadfile
	$(WITH_WHEEL) python -m pytest e2e/pods

test-node: debian-tools image
	@$(NEED) pytest kubeadm kubelet kube-scheduler helm qemu-system-x86_64 ip mkfs.ext4 $(CONTROL_PLANE)
	pytest e2e/node

# The recording is kept if the replay fails, so that the case can be looked at.
differential:
	@$(NEED) cargo python3 $(CONTROL_PLANE)
	cases=$$(mktemp) && echo "Recording to $$cases" && \
	python3 -m e2e.differential --count $(COUNT) --seed $(SEED) --out "$$cases" && \
	CSRKIT_EXTRA_CASES="$$cases" cargo test --workspace --locked --test behaviour conformance && \
	rm "$$cases"

cli:
	@$(NEED) cargo
	flag=$$(scripts/no-rpath-flag) && cargo rustc --release --locked -p csrkit-cli -- $${flag:+"$$flag"}

dist: cli npm wheel page
	mkdir -p dist
	install "$(CSRKIT)" dist/csrkit

include make/*.mk

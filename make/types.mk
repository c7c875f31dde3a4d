# The bindings' types, wrappers and lists of exports, which are generated from the core.

TYPEGEN := "$(TARGET)/debug/csrkit-typegen"
GENERATED_TS := $(addprefix bindings-wasm/js/,generated.ts calls.generated.ts)
GENERATED_PYTHON := $(addprefix bindings-python/python/csrkit/,\
	__init__.py _calls.py _irregular_names.py _native_calls.pyi _option_converters.py _options.py _results.py)
GENERATED := $(GENERATED_TS) $(GENERATED_PYTHON)
FRESH := $(TARGET)/types

.PHONY: fresh-types types lint-types

# Built with the tests, whose build of the core it then shares.
# The generator imports generously: Biome and ruff sort the imports, and ruff removes the unused ones.
fresh-types: js-tools
	@$(NEED) ruff
	cargo build --locked --workspace --tests --bin csrkit-typegen
	mkdir -p "$(FRESH)"
	for file in $(GENERATED_TS); do \
	$(TYPEGEN) $${file##*/} > "$(FRESH)/raw" && \
	npx biome check --write --stdin-file-path=$$file < "$(FRESH)/raw" > "$(FRESH)/$${file##*/}" || exit; \
	done
	for file in $(GENERATED_PYTHON); do \
	$(TYPEGEN) $${file##*/} > "$(FRESH)/raw" && \
	ruff check --quiet --fix-only --select F401,I,RUF022 --stdin-filename=$$file < "$(FRESH)/raw" > "$(FRESH)/sorted" && \
	ruff format --stdin-filename=$$file < "$(FRESH)/sorted" > "$(FRESH)/$${file##*/}" || exit; \
	done

types: fresh-types
	for file in $(GENERATED); do cp "$(FRESH)/$${file##*/}" "$$file"; done

lint-types: fresh-types
	@for file in $(GENERATED); do \
	diff -u "$$file" "$(FRESH)/$${file##*/}" || { echo "$$file is stale: run make types"; exit 1; }; \
	done

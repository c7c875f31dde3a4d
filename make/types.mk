# The bindings' types, which are generated from the core's.

TYPEGEN := "$(TARGET)/debug/csrkit-typegen"
GENERATED := bindings-wasm/js/generated.ts bindings-python/python/csrkit/_results.py bindings-python/python/csrkit/_options.py
FRESH := $(TARGET)/types

.PHONY: fresh-types types lint-types

# Built with the tests, whose build of the core it then shares.
fresh-types: js-tools
	@$(NEED) ruff
	cargo build --locked --workspace --tests --bin csrkit-typegen
	mkdir -p "$(FRESH)"
	$(TYPEGEN) typescript > "$(FRESH)/raw"
	npx biome format --stdin-file-path=bindings-wasm/js/generated.ts < "$(FRESH)/raw" > "$(FRESH)/generated.ts"
	for part in results options; do \
	$(TYPEGEN) python-$$part > "$(FRESH)/raw" && \
	ruff format --stdin-filename=bindings-python/_$$part.py < "$(FRESH)/raw" > "$(FRESH)/_$$part.py" || exit; \
	done

types: fresh-types
	for file in $(GENERATED); do cp "$(FRESH)/$${file##*/}" "$$file"; done

lint-types: fresh-types
	@for file in $(GENERATED); do \
	diff -u "$$file" "$(FRESH)/$${file##*/}" || { echo "$$file is stale: run make types"; exit 1; }; \
	done

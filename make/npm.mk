WASM := $(TARGET)/wasm32-unknown-unknown
BUILD_WASM := cargo build --locked -p csrkit-wasm --target wasm32-unknown-unknown
WASM_MODULES := $(WASM)/wasm/csrkit_wasm.wasm $(WASM)/wasm-small/csrkit_wasm.wasm
NPM_SOURCES := $(shell find bindings-wasm/js) $(wildcard bindings-wasm/*.* LICENSE*) package-lock.json
export CSRKIT_TARBALL := $(abspath dist/csrkit-$(VERSION).tgz)
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER := wasm-bindgen-test-runner

.PHONY: js-tools npm lint-js test-npm check-npm

js-tools:
	@$(NEED) cargo node npm wasm-opt
	@scripts/ensure-wasm-bindgen "$(CACHE)/wasm-bindgen"
	@cmp -s package-lock.json node_modules/.installed || \
	{ npm ci --silent && cp package-lock.json node_modules/.installed; }

npm: js-tools
	$(BUILD_WASM) --profile wasm
	$(BUILD_WASM) --profile wasm-small --no-default-features
	@$(MAKE) --no-print-directory $(CSRKIT_TARBALL)

# Building it runs tsc on its source.
$(CSRKIT_TARBALL): $(WASM_MODULES) $(NPM_SOURCES)
	node bindings-wasm/build.js $(WASM_MODULES)
	mkdir -p dist
	npm pack --silent --workspace bindings-wasm --pack-destination dist

lint-js: js-tools
	npx biome ci --error-on-warnings

test-npm: debian-tools npm cli
	@$(NEED) deno
	cargo test --locked -p csrkit-wasm --target wasm32-unknown-unknown
	node --test --test-reporter=spec bindings-wasm/test/*.test.js

# A test that starts a browser or workerd needs a server.
check-npm: npm cli
	node --test --test-reporter=dot $$(grep -LE 'support/(browser|workerd)' bindings-wasm/test/*.test.js)

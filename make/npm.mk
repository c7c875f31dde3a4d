WASM := $(TARGET)/wasm32-unknown-unknown
BUILD_WASM := cargo build --locked -p csrkit-wasm --target wasm32-unknown-unknown
export CSRKIT_TARBALL := $(abspath dist/csrkit-$(VERSION).tgz)
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER := wasm-bindgen-test-runner

.PHONY: js-tools npm lint-js test-npm

js-tools:
	@$(NEED) cargo node npm wasm-opt
	@scripts/ensure-wasm-bindgen "$(CACHE)/wasm-bindgen"
	@cmp -s package-lock.json node_modules/.installed || \
	{ npm ci --silent && cp package-lock.json node_modules/.installed; }

# Building it runs tsc on its source.
npm: js-tools
	$(BUILD_WASM) --profile wasm
	$(BUILD_WASM) --profile wasm-small --no-default-features
	node bindings-wasm/build.js "$(WASM)/wasm/csrkit_wasm.wasm" "$(WASM)/wasm-small/csrkit_wasm.wasm"
	mkdir -p dist
	npm pack --silent --workspace bindings-wasm --pack-destination dist

lint-js: js-tools
	npx biome ci --error-on-warnings

test-npm: debian-tools npm cli
	@$(NEED) deno
	cargo test --locked -p csrkit-wasm --target wasm32-unknown-unknown
	node --test --test-reporter=spec bindings-wasm/test/*.test.js

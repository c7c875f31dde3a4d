WASM := $(TARGET)/wasm32-unknown-unknown
WASM_MODULES := $(foreach name,node full sign check,$(WASM)/modules/$(name).wasm)
# The standard library is built for size too, and without the messages of panics, which a module cannot show anyway.
# That saves a tenth. Both flags are unstable, so they hold for the version of Rust that environment.yml pins.
# With the smaller stack, every constant has an address that takes three bytes and not four.
WASM_FLAGS := -Zunstable-options -Cpanic=immediate-abort -Clink-arg=-zstack-size=524288 -Clink-arg=--export=__stack_pointer
# Where the size matters, the runtime does most of the hashing, so its loops are not unrolled. The four passes of LLVM
# copy code to save a little time, and cost over a percent.
wasm-small_FLAGS := --cfg sha2_backend_soft=\"compact\" --cfg aes_backend_soft=\"compact\" \
	$(addprefix -Cllvm-args=-,enable-pre=false enable-load-pre=false disable-licm-promotion disable-lsr)
BUILD_WASM := cargo build --locked -p csrkit-wasm --target wasm32-unknown-unknown \
	-Zbuild-std=std,panic_abort -Zbuild-std-features=optimize_for_size
# Usage: $(call module,NAME,PROFILE,FEATURES). An unchanged module keeps its time, so that the package is not made again.
module = RUSTC_BOOTSTRAP=1 CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="$(WASM_FLAGS) $($(2)_FLAGS)" \
	$(BUILD_WASM) --profile $(2) --no-default-features --features "$(3)" && \
	install -C -D "$(WASM)/$(2)/csrkit_wasm.wasm" "$(WASM)/modules/$(1).wasm"
NPM_SOURCES := $(shell find bindings-wasm/js) $(wildcard bindings-wasm/*.* LICENSE*) package-lock.json
export CSRKIT_TARBALL := $(abspath dist/csrkit-$(VERSION).tgz)

.PHONY: js-tools npm lint-js test-npm check-npm

js-tools:
	@$(NEED) cargo node npm wasm-opt
	@scripts/ensure-wasm-bindgen "$(CACHE)/wasm-bindgen"
	@cmp -s package-lock.json node_modules/.installed || \
	{ npm ci --silent && cp package-lock.json node_modules/.installed; }

npm: js-tools
	$(call module,node,wasm,full)
	$(call module,full,wasm-small,full)
	$(call module,sign,wasm-small,sign)
	$(call module,check,wasm-small,)
	@$(MAKE) --no-print-directory $(CSRKIT_TARBALL)

# Building it runs tsc on its source.
$(CSRKIT_TARBALL): $(WASM_MODULES) $(NPM_SOURCES)
	node bindings-wasm/build.js "$(WASM)/modules"
	mkdir -p dist
	npm pack --silent --workspace bindings-wasm --pack-destination dist

lint-js: js-tools
	npx biome ci --error-on-warnings

test-npm: debian-tools npm cli
	@$(NEED) deno
	node --test --test-reporter=spec bindings-wasm/test/*.test.js

# A test that starts a browser or workerd needs a server.
check-npm: npm cli
	node --test --test-reporter=dot $$(grep -LE 'support/(browser|workerd)' bindings-wasm/test/*.test.js)

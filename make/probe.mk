# Searches for faults. All but `test-fuzz` take too long for `make test`.

PROBES := $(CACHE)/probes
FUZZERS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
SECONDS ?= 600
export PATH := $(PROBES)/bin:$(PATH)

.PHONY: fuzz test-fuzz mutants

# conda-forge has neither.
$(PROBES)/bin/cargo-%:
	@$(NEED) cargo
	cargo install --locked --debug --root "$(PROBES)" cargo-$*

# The core has no unsafe code, so no sanitizer is needed, and with that no nightly Rust.
fuzz: $(PROBES)/bin/cargo-fuzz
	@$(NEED) cargo c++ python3
	python3 fuzz/seed.py "$(PROBES)/corpus"
	for target in $(FUZZERS); do \
	CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_STRIP=none \
	cargo fuzz run --sanitizer none --codegen-units 16 --target-dir "$(PROBES)/target" $$target "$(PROBES)/corpus/$$target" \
	-- -max_total_time=$(SECONDS) -timeout=10 -max_len=4096 -print_final_stats=1 || exit; \
	done

# Each fuzzer on its seeds alone, so that what it asserts stays true of the product.
test-fuzz:
	@$(NEED) cargo c++ python3
	cargo build --locked --workspace --tests $(FUZZERS:%=--bin %)
	rm -rf "$(TARGET)/seeds" && python3 fuzz/seed.py "$(TARGET)/seeds"
	for target in $(FUZZERS); do \
	"$(TARGET)/debug/$$target" "$(TARGET)/seeds/$$target"/* 2>"$(TARGET)/seeds/log" || { tail -n 60 "$(TARGET)/seeds/log"; exit 1; }; \
	done

mutants: $(PROBES)/bin/cargo-mutants
	@$(NEED) cargo openssl
	env -u CARGO_TARGET_DIR cargo mutants -p csrkit

.PHONY: bench-tools bench test-bench

# Some of those in benches/__main__.py. Without any, it runs all but the slow ones and draws the chart.
PARTS ?=

bench-tools: debian-tools cli page wheel
	@$(NEED) cargo go openssl $(CONTROL_PLANE)

bench: bench-tools
	$(WITH_WHEEL) python -m benches $(PARTS)
ifeq ($(PARTS),)
	cargo bench --locked -p csrkit-benches --bench stages
	$(WITH_WHEEL) python -m benches.python.memory 100000
	node --expose-gc benches/js/memory.js 100000
	node benches/js/typing.js 1000
	node benches/js/typing.js 5000
endif

# Each benchmark once and small, for its outputs alone.
test-bench: bench-tools
	$(WITH_WHEEL) sh -ec 'python -m benches --quick; python -m benches.python.memory 100'
	cargo test --locked --workspace --bench stages
	node --expose-gc benches/js/memory.js 100
	node benches/js/typing.js 20

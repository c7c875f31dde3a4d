.PHONY: bench-controller

# SIZE:ROUNDS, for each length of queue to drain.
QUEUES ?= 1000:3 10000:3

bench-controller: cli
	@$(NEED) python3 $(CONTROL_PLANE)
	python3 -m benches.controller $(QUEUES)

# BENCHFLAGS selects and tunes benchmarks; see make bench-quick BENCHFLAGS=-help.
BENCHFLAGS ?=

.PHONY: test test-install lint bench bench-quick bench-tpch bench-auction bench-dynamic

test:
	go test ./...

# Uses the last commit as another module would. It needs the network and some minutes.
test-install:
	scripts/test-install.sh

lint:
	golangci-lint run ./...
	cd bench && golangci-lint run ./...

# Only a run of everything rewrites the published figures.
bench:
	go -C bench run . -json results.json $(if $(filter-out -long,$(BENCHFLAGS)),,-docs ../docs/performance.md) $(BENCHFLAGS)

bench-quick:
	go -C bench run . -quick $(BENCHFLAGS)

bench-tpch:
	go -C bench run ./tpch $(BENCHFLAGS)

bench-auction:
	go -C bench run ./auction $(BENCHFLAGS)

bench-dynamic:
	go -C bench run ./dynamic $(BENCHFLAGS)

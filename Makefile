export CGO_ENABLED := 0

# Property tests are repeatable. RAPID_SEED=0 draws a new seed.
export RAPID_SEED ?= 1

GO ?= go
BUILD := $(GO) build -trimpath -ldflags='-s -w'
LINT_VERSION := v2.15.0
LINT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cluster/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build demo bench cross generate test lint e2e clean

build:
	$(BUILD) -o bin/ ./cmd/...

# The programs for hosts whose system or processor differs from this machine's.
cross:
	GOOS=linux GOARCH=amd64 $(BUILD) -o bin/linux-amd64/ ./cmd/...
	GOOS=linux GOARCH=arm64 $(BUILD) -o bin/linux-arm64/ ./cmd/...

generate:
	$(GO) generate ./...

test:
	$(GO) test -trimpath ./...

lint: $(LINT)
	$(GO) vet -trimpath -tags e2e ./...
	GOFLAGS="$$($(GO) env GOFLAGS) -trimpath" $(LINT) run

$(LINT):
	GOBIN=$(@D) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

e2e: build
	$(GO) test -trimpath -tags e2e -count=1 -timeout 20m -p 1 ./e2e/...

demo: build
	bin/cluster local -- docs/examples/demo.sh

# Options go in BENCH, as in `make bench BENCH='-only srun -scale 2'`.
bench: build
	$(GO) run -trimpath ./e2e/bench $(BENCH)
	$(if $(BENCH),,$(MAKE) bench-install bench-scheduler bench-history)

# Options go in HISTORY, as in `make bench-history HISTORY='-scale 0.1'`.
.PHONY: bench-history
bench-history: build
	$(GO) run -trimpath ./e2e/historybench $(HISTORY)

.PHONY: bench-install bench-scheduler
bench-scheduler:
	$(GO) run -trimpath ./e2e/schedbench

bench-install: build
	$(GO) run -trimpath ./e2e/installbench

.PHONY: e2e-vagrant check-vagrantfile
e2e-vagrant: build
	$(GO) test -trimpath -tags e2e -count=1 -timeout 60m -v -run TestCluster ./vagrant

check-vagrantfile:
	$(GO) test -trimpath -tags e2e -count=1 -run TestVagrantfile ./vagrant

clean:
	rm -rf bin dist

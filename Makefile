GO ?= go
PKGS ?= ./...
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# Tools and long traces are kept here, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jobstages
TAGS := flink,dataflow,recovery,browser,peers,kafka,slurm

# Real traces and their answers, for the tests and benchmarks that use them.
export JOBSTAGES_DATA ?= $(abspath ../shared)
export CGO_ENABLED := 0

.PHONY: run build test test-browser test-mutations fuzz lint dist

run: build
	bin/jobstages demo

build:
	$(GO) build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/jobstages ./cmd/jobstages

# Tests that need the real trace say so when they skip. With CI=true they fail instead.
test:
	@log=$$(mktemp) && trap 'rm -f "$$log"' EXIT && \
	JOBSTAGES_SKIP_LOG="$$log" $(GO) test -count=1 -timeout 15m $(PKGS); status=$$?; \
	if [ -s "$$log" ]; then echo 'Left out:'; sort -u "$$log" | sed 's/^/  /'; fi; exit $$status

test-browser:
	$(GO) test -count=1 -tags browser -run InABrowser ./internal/question/report

test-mutations:
	.ci/mutations

# By default Go spends up to a minute on shrinking each new input, and so tries few.
FUZZ_TIME ?= 10m
fuzz:
	set -e; for package in $$($(GO) list ./internal/... ./cmd/...); do \
		for target in $$($(GO) test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 10x $$package; \
		done; \
	done

LINT_VERSION := v2.12.2
GOLANGCI_LINT ?= $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint

$(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint:
	GOBIN='$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

lint: $(GOLANGCI_LINT)
	$(GO) vet -tags $(TAGS) $(PKGS)
	$(GOLANGCI_LINT) run --build-tags $(TAGS) $(PKGS)

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=jobstages-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO) build -trimpath \
			-ldflags '-s -w -X main.version=$(VERSION)' -o dist/$$name/jobstages ./cmd/jobstages; \
		cp -R LICENSE README.md CHANGELOG.md docs dist/$$name/; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done

include bench/bench.mk $(wildcard cluster/*.mk)

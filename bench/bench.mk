# The comparison with the peers. docs/performance.md explains it.
.PHONY: bench bench-inputs bench-follow bench-kafka test-peers

# The other suites are whole, jobs, limits, shapes, commands, flink and cluster.
SUITES ?= main,parquet,logs,cores,columns,memory,release,follow,plans
WITH ?= polars,duckdb,igzip
RUNS ?= 5
TIME_LIMIT ?= 8s
PEERS ?= $(CACHE)/peers
POLARS = $(CACHE)/polars-2.2.0
# The release that the suites release and follow compare with.
RELEASE ?= 8bd25f4
BENCH_RELEASE = $(CACHE)/jobstages-$(RELEASE)
BENCH = $(CACHE)/bench -data '$(JOBSTAGES_DATA)' -peers '$(PEERS)' -python '$(POLARS)/bin/python' -cache '$(CACHE)' \
	-release '$(BENCH_RELEASE)' -with '$(WITH)' -runs $(RUNS) -time_limit $(TIME_LIMIT)

$(CACHE)/peers/bin/duckdb:
	@command -v micromamba >/dev/null || { echo 'Install micromamba, or set PEERS to a conda environment with duckdb-cli, isa-l and apache-flink-libraries.' >&2; exit 1; }
	micromamba create -q -y -p '$(CACHE)/peers' -c conda-forge duckdb-cli=1.5.1 isa-l apache-flink-libraries=1.20.1

$(POLARS)/complete: | $(PEERS)/bin/duckdb
	'$(PEERS)/bin/python' -m venv --clear '$(POLARS)'
	'$(POLARS)/bin/python' -m pip install -q polars==2.2.0
	touch '$@'

$(BENCH_RELEASE):
	source=$$(.ci/release $(RELEASE)) && $(GO) -C "$$source" build -ldflags '-s -w' -o '$@' ./cmd/jobstages

bench-inputs: $(PEERS)/bin/duckdb $(POLARS)/complete
	$(GO) build -o '$(CACHE)/bench' ./bench
	$(BENCH) -prepare $(SUITES)

bench: build bench-inputs $(BENCH_RELEASE)
	$(BENCH) $(SUITES)

bench-follow bench-kafka: SUITES = follow
bench-follow: build bench-inputs
	$(GO) run ./bench/follow named bin/jobstages follow
	$(GO) run ./bench/follow restart '$(CACHE)/traces/x10' bin/jobstages follow
	$(GO) run ./bench/follow files bin/jobstages follow
	$(GO) run ./bench/follow parts '$(CACHE)/traces/x10' bin/jobstages follow --dedup_range 6h --settle 0s

# This needs the broker of make kafka-up.
BROKER ?= localhost:9092
bench-kafka: build bench-inputs
	$(GO) run ./bench/kafka backlog '$(CACHE)/traces/x10' '$(BROKER)' bin/jobstages follow --dedup_range 6h
	$(GO) run ./bench/kafka live 30s '$(BROKER)' bin/jobstages follow

# This needs duckdb, and a python3 with pandas, on the PATH.
test-peers:
	$(GO) test -count=1 -tags peers -run InOtherTools ./pipeline

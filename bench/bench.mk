# The comparison with the peers. docs/performance.md explains it.
.PHONY: bench bench-inputs test-peers

# The default suites hold every target. The others are shapes, questions and flink.
SUITES ?= main,whole,limits,parquet,jobs
WITH ?= polars,duckdb,igzip
RUNS ?= 5
PATIENCE ?= 15s
PEERS ?= $(CACHE)/peers
POLARS = $(CACHE)/polars-2.2.0
BENCH = $(CACHE)/bench -data '$(JOBSTAGES_DATA)' -peers '$(PEERS)' -python '$(POLARS)/bin/python' -cache '$(CACHE)' \
	-with '$(WITH)' -runs $(RUNS) -patience $(PATIENCE)

$(CACHE)/peers/bin/duckdb:
	@command -v micromamba >/dev/null || { echo 'Install micromamba, or set PEERS to a conda environment with duckdb-cli, isa-l and apache-flink-libraries.' >&2; exit 1; }
	micromamba create -q -y -p '$(CACHE)/peers' -c conda-forge duckdb-cli=1.5.1 isa-l apache-flink-libraries=1.20.1

$(POLARS)/complete: | $(PEERS)/bin/duckdb
	'$(PEERS)/bin/python' -m venv --clear '$(POLARS)'
	'$(POLARS)/bin/python' -m pip install -q polars==2.2.0
	touch '$@'

bench-inputs: $(PEERS)/bin/duckdb $(POLARS)/complete
	$(GO) build -o '$(CACHE)/bench' ./bench
	$(BENCH) -prepare $(SUITES)

bench: build bench-inputs
	$(BENCH) $(SUITES)

# This needs duckdb, and a python3 with pandas, on the PATH.
test-peers:
	$(GO) test -count=1 -tags peers -run InOtherTools ./pipeline

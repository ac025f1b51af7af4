# The targets that need Java or a stand-in server. docs/development.md lists them.
.PHONY: flink-up flink-down test-flink test-dataflow test-recovery

# FLINK_VERSION=2.0.1 picks Flink 2, here and for the tests.
flink-up:
	@cluster/flink.sh up

flink-down:
	@cluster/flink.sh down

# RUN picks tests by name. The trap ends the tests' cluster however they end.
test-flink test-dataflow test-recovery: test-%:
	@dir=$$(mktemp -d) && trap 'FLINK_STATE="$$dir/cluster" cluster/flink.sh down >/dev/null; rm -rf "$$dir"' EXIT && trap exit INT TERM && \
	SYSTEMTEST_DIR="$$dir" $(GO) test -v -count=1 -timeout 30m -tags $* -run '$(RUN)' ./systemtest

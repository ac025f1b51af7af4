# The targets that need Slurm's servers, and root. docs/development.md lists them.
.PHONY: slurm-up slurm-down test-slurm

slurm-up:
	@cluster/slurm.sh up

slurm-down:
	@cluster/slurm.sh down

# The tests and their Slurm run in a network that has only loopback, so they are compiled before.
test-slurm:
	@dir=$$(mktemp -d) && chmod 755 "$$dir" && trap 'rm -rf "$$dir"' EXIT && trap exit INT TERM && \
	$(GO) test -c -tags slurm -o "$$dir/test" ./systemtest && cd systemtest && SYSTEMTEST_DIR="$$dir" SLURM_STATE="$$dir/slurm" \
	unshare --net sh -c 'trap "../cluster/slurm.sh down >/dev/null" EXIT; trap exit INT TERM; ip link set lo up && "$$0" -test.v -test.timeout 15m -test.run "$(RUN)"' "$$dir/test"

#!/usr/bin/env bash
# A Flink cluster and Beam's job server on this machine's loopback interface.
#
#   flink.sh up       fetch the jars if need be, start what is not running, wait until all answer
#   flink.sh down     end the processes that "up" started
#   flink.sh fetch    only fetch the jars
set -euo pipefail
: "${FLINK_VERSION:=1.20.3}" # or 2.0.1
# These settings let several clusters run side by side.
: "${FLINK_JARS:=${XDG_CACHE_HOME:-$HOME/.cache}/jobstages/jars}"
: "${FLINK_STATE:=${XDG_CACHE_HOME:-$HOME/.cache}/jobstages/cluster}" # logs, process IDs, working files
: "${FLINK_REST_PORT:=8081}" "${FLINK_RPC_PORT:=6123}" "${BEAM_JOB_PORT:=8099}"

here=$(cd "$(dirname "$0")" && pwd)
jars=$FLINK_JARS/flink-$FLINK_VERSION-$(cat "$here/pom.xml" "$here/Patch.java" | cksum | cut -d' ' -f1)
service=flink state=$FLINK_STATE
# shellcheck source=java.sh
source "$here/java.sh"
taskmanagers=(taskmanager1 taskmanager2)
slots_each=2

patch_beam() {
  "$java" -cp "$1/lib/*" "$here/Patch.java" "$1/patched" || die "$here/Patch.java did not run. It needs a JDK, not only a JRE."
}

fetch() {
  fetch_jars "$here/pom.xml" "$jars" "Flink $FLINK_VERSION and Beam's job server (210 MB)" patch_beam \
    "-Dflink.version=$FLINK_VERSION" "-Dflink.series=${FLINK_VERSION%.*}"
}

# start NAME HEAP CLASS ARGS...
start() {
  local name=$1 heap=$2 opens=() package
  shift 2
  for package in lang lang.reflect io net nio text time util util.concurrent util.concurrent.atomic util.concurrent.locks; do
    opens+=("--add-opens=java.base/java.$package=ALL-UNNAMED")
  done
  # NO_GCE_CHECK keeps the Google libraries inside Beam from looking for a cloud metadata server.
  # Pekko's own 10 s to start are too few on a busy machine, and Flink's setting for them has no effect.
  NO_GCE_CHECK=true start_java "$name" "-Xmx$heap" "${opens[@]}" "-Djava.io.tmpdir=$FLINK_STATE/flink-tmp" \
    -Dpekko.remote.classic.startup-timeout=120s -cp "$jars/patched:$jars/lib/*" "$@"
}

configure() {
  mkdir -p "$FLINK_STATE/flink-tmp"
  cat >"$FLINK_STATE/config.yaml" <<EOF
jobmanager.rpc.address: 127.0.0.1
jobmanager.rpc.port: $FLINK_RPC_PORT
jobmanager.bind-host: 127.0.0.1
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.port: $FLINK_REST_PORT
web.submit.enable: false
web.refresh-interval: 1000
metrics.fetcher.update-interval: 1s
classloader.resolve-order: parent-first
cluster.registration.error-delay: 500
heartbeat.interval: 1s
slot.request.timeout: 60s
# Flink's 10 s for an answer are too few on a busy machine.
pekko.ask.timeout: 60s
pekko.lookup.timeout: 60s
# Beam has no option for incremental checkpoints, nor for a batch job's restarts.
execution.checkpointing.incremental: true
restart-strategy.type: exponential-delay
restart-strategy.exponential-delay.attempts-before-reset-backoff: 6
# Flink's 512 would use up the network memory at the fourth shuffle.
taskmanager.network.sort-shuffle.min-buffers: 32
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
taskmanager.numberOfTaskSlots: $slots_each
taskmanager.cpu.cores: $slots_each
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.task.heap.size: 1408m
taskmanager.memory.task.off-heap.size: 256m
taskmanager.memory.managed.size: 512m
taskmanager.memory.network.min: 128m
taskmanager.memory.network.max: 128m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
EOF
}

ready() {
  [[ $(curl -s --noproxy '*' --max-time 5 "http://127.0.0.1:$FLINK_REST_PORT/overview") == *"\"taskmanagers\":${#taskmanagers[@]},"* ]] &&
    listening "$BEAM_JOB_PORT"
}

# "up" starts only what is not running, which must not mix two versions in one cluster.
need_same_version() {
  local name
  for name in jobmanager "${taskmanagers[@]}" jobserver; do
    if running "$name" && [[ $(command_line "$name") != *"/flink-$FLINK_VERSION-"* ]]; then
      die "a cluster of another version than $FLINK_VERSION is running. End it first with make flink-down."
    fi
  done
}

up() {
  local name
  need_java
  need curl "It tells when the cluster is ready."
  need_port jobmanager FLINK_REST_PORT
  need_port jobmanager FLINK_RPC_PORT
  need_port jobserver BEAM_JOB_PORT
  need_same_version
  fetch
  configure
  start jobmanager 768m org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint --configDir "$FLINK_STATE"
  for name in "${taskmanagers[@]}"; do
    start "$name" 1536m org.apache.flink.runtime.taskexecutor.TaskManagerRunner --configDir "$FLINK_STATE"
  done
  start jobserver 768m org.apache.beam.runners.flink.FlinkJobServerDriver --flink-master "127.0.0.1:$FLINK_REST_PORT" \
    --job-host 127.0.0.1 --job-port "$BEAM_JOB_PORT" --artifact-port 0 --expansion-port 0 --artifacts-dir "$FLINK_STATE/flink-tmp/artifacts"

  SECONDS=0
  until ready; do
    sleep 0.5
    for name in jobmanager "${taskmanagers[@]}" jobserver; do
      if ! running "$name" || ((SECONDS > 180)); then
        down >/dev/null
        die "the cluster did not start. See $FLINK_STATE/$name.log and the logs beside it."
      fi
    done
  done
  echo "Flink's web UI:    http://localhost:$FLINK_REST_PORT (version $FLINK_VERSION; $((${#taskmanagers[@]} * slots_each)) slots; logs in $FLINK_STATE)"
  echo "Beam's job server: localhost:$BEAM_JOB_PORT"
}

# Nothing is shut down gently: checkpoints are the only state worth keeping, and they are elsewhere.
down() {
  local name ended=0
  for name in jobserver jobmanager "${taskmanagers[@]}"; do
    if end_java KILL "$name"; then ended=$((ended + 1)); fi
  done
  rm -rf "${FLINK_STATE:?}/flink-tmp"
  echo "Ended $ended processes."
}

[[ $FLINK_STATE == /* && $FLINK_JARS == /* ]] || die "FLINK_STATE and FLINK_JARS must be absolute paths."
[[ $FLINK_VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || die "FLINK_VERSION must have three parts, as 1.20.3 and 2.0.1 have."
case ${1:-} in
up | down | fetch) "$1" ;;
*) die "usage: $0 up|down|fetch" ;;
esac

#!/usr/bin/env bash
# A Kafka broker on this machine's loopback interface.
#
#   kafka.sh up             fetch the jars if need be, start the broker, wait until it answers
#   kafka.sh stop           end the broker and keep its topics, for the next "up"
#   kafka.sh down           end the broker and remove its topics
#   kafka.sh publish TOPIC  make the topic if need be, and publish each line of standard input as a record
#   kafka.sh fetch          only fetch the jars
#
# These settings let several brokers run side by side:
set -euo pipefail
: "${KAFKA_JARS:=${XDG_CACHE_HOME:-$HOME/.cache}/jobstages/jars}"
: "${KAFKA_STATE:=${XDG_CACHE_HOME:-$HOME/.cache}/jobstages/kafka}" # the log, the process ID, the topics
: "${KAFKA_PORT:=9092}" "${KAFKA_CONTROLLER_PORT:=9093}"
: "${KAFKA_PROPERTIES:=/dev/null}" # a file of further settings for the broker, which win over those here

here=$(cd "$(dirname "$0")" && pwd)
service=kafka state=$KAFKA_STATE
jars=$KAFKA_JARS/kafka-$(cksum <"$here/kafka-pom.xml" | cut -d' ' -f1)
# shellcheck source=cluster/java.sh
source "$here/java.sh"

fetch() { fetch_jars "$here/kafka-pom.xml" "$jars" "Kafka (54 MB)"; }

# tool CLASS ARGS...
tool() { "$java" "${java_options[@]}" -Dorg.slf4j.simpleLogger.defaultLogLevel=error -cp "$jars/lib/*" "$@"; }

configure() {
  mkdir -p "$state"
  cat - "$KAFKA_PROPERTIES" >"$state/server.properties" <<EOF
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$KAFKA_CONTROLLER_PORT
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$KAFKA_PORT,CONTROLLER://127.0.0.1:$KAFKA_CONTROLLER_PORT
log.dirs=kafka-data
num.partitions=3
# One broker is the only replica of Kafka's own topics.
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
EOF
}

up() {
  need_port broker KAFKA_PORT
  need_port broker KAFKA_CONTROLLER_PORT
  fetch
  if ! running broker; then
    configure
    : >"$state/broker.log"
    if [[ ! -f $state/kafka-data/meta.properties ]]; then
      (cd "$state" && tool kafka.tools.StorageTool format --config server.properties --cluster-id am9ic3RhZ2VzLWxvY2FsIQ) \
        >>"$state/broker.log" 2>&1 || die "the broker's folder could not be formatted. See $state/broker.log."
    fi
    start_java broker -Xmx512m -cp "$jars/lib/*" kafka.Kafka server.properties
  fi
  SECONDS=0
  until grep -q 'Kafka Server started' "$state/broker.log"; do
    sleep 0.2
    if ! running broker || ((SECONDS > 180)); then
      end_java KILL broker || true
      die "the broker did not start. See $state/broker.log."
    fi
  done
  echo "Kafka's broker: localhost:$KAFKA_PORT (its log is $state/broker.log)"
}

stop() { if end_java TERM broker; then echo "Ended the broker."; else echo "No broker was running."; fi; }

down() {
  if end_java KILL broker; then echo "Ended the broker."; fi
  rm -rf "${state:?}/kafka-data"
  echo "Removed the broker's topics."
}

publish() {
  running broker || die "the broker is not running. Start it with: make kafka-up"
  local to=(--bootstrap-server "127.0.0.1:$KAFKA_PORT" --topic "$1")
  tool org.apache.kafka.tools.TopicCommand "${to[@]}" --create --if-not-exists </dev/null >/dev/null
  tool org.apache.kafka.tools.ConsoleProducer "${to[@]}"
}

[[ $KAFKA_STATE == /* && $KAFKA_JARS == /* ]] || die "KAFKA_STATE and KAFKA_JARS must be absolute paths."
case $#:${1:-} in
1:up | 1:stop | 1:down | 1:fetch | 2:publish) "$@" ;;
*) die "usage: $0 up|stop|down|fetch|publish TOPIC" ;;
esac

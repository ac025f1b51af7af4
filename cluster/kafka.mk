# The targets that need a Kafka broker. docs/kafka.md explains them.
.PHONY: kafka-up kafka-down kafka-sample test-kafka

kafka-up:
	@cluster/kafka.sh up

kafka-down:
	@cluster/kafka.sh down

kafka-sample:
	@gzip -dc internal/input/sample/task_events.csv.gz | cluster/kafka.sh publish task-events
	@gzip -dc internal/input/sample/job_events.csv.gz | cluster/kafka.sh publish job-events
	@echo "Published the sample to the topics task-events and job-events."

# RUN picks tests by name. The trap ends the tests' broker however they end.
test-kafka:
	@dir=$$(mktemp -d) && trap 'KAFKA_STATE="$$dir/kafka" cluster/kafka.sh down >/dev/null; rm -rf "$$dir"' EXIT && trap exit INT TERM && \
	SYSTEMTEST_DIR="$$dir" $(GO) test -v -count=1 -timeout 15m -tags kafka -run '$(RUN)' ./systemtest

package spec

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
)

const kafkaScheme = "kafka://"

// IsTopic reports whether an input names a topic, rightly or not.
func IsTopic(input string) bool { return strings.HasPrefix(strings.ToLower(input), kafkaScheme) }

// Topic names one of Kafka's, and a broker through which its cluster is found. Checkpoints hold its JSON.
type Topic struct {
	Broker string `json:"broker"` // HOST:PORT
	Name   string `json:"topic"`
}

func (t Topic) String() string { return kafkaScheme + t.Broker + "/" + t.Name }

// topicName is Kafka's own rule.
var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// parseTopic reads kafka://HOST:PORT/TOPIC. Its errors repeat no input that could hold a secret.
func parseTopic(input string) (Topic, error) {
	if strings.ContainsAny(input, "@?;=#") {
		return Topic{}, fault.Errorf("a kafka:// address takes no user, password or options, since others can see it; put them in the file of {kafka_config}")
	}
	_, rest, _ := strings.Cut(input, "://")
	broker, topic, _ := strings.Cut(rest, "/")
	host, port, _ := net.SplitHostPort(broker)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || !IsTopic(input) {
		return Topic{}, errors.New("a topic's address is kafka://HOST:PORT/TOPIC, with one broker, as in kafka://localhost:9092/task-events")
	}
	if !topicName.MatchString(topic) {
		return Topic{}, fmt.Errorf("%s must end in one topic's name, which has only letters, digits, '.', '_' and '-'", input)
	}
	return Topic{Broker: broker, Name: topic}, nil
}

func (s *Spec) parseTopics() (err error) {
	if s.Stream.Publish != "" {
		if s.PublishTo, err = parseTopic(s.Stream.Publish); err != nil {
			return fault.Errorf("{publish}: %w", err)
		}
	}
	for _, table := range []Table{Tasks, Jobs} {
		if s.Topics[table], err = topicsAmong(s.Inputs(table)); err != nil {
			return fault.Errorf("the %v: %w", table, err)
		}
		if slices.Contains(s.Topics[table], s.PublishTo) {
			return fault.Errorf("{publish} names a topic that is read, so its rows would come back as input")
		}
	}
	switch {
	case slices.ContainsFunc([]string{s.Trace, s.Output, s.Rejects, s.Stream.KafkaConfig}, IsTopic):
		return fault.Errorf("only {task_input}, {job_input} and {publish} take a kafka:// address")
	case s.Stream.KafkaConfig != "" && !s.ReadsTopics() && s.Stream.Publish == "":
		return fault.Errorf("{kafka_config} is for kafka:// addresses, and there is none")
	}
	return nil
}

// topicsAmong returns each of a table's topics once, or none if it is files.
func topicsAmong(inputs []string) (topics []Topic, err error) {
	if !slices.ContainsFunc(inputs, IsTopic) {
		return nil, nil
	}
	for _, name := range inputs {
		if !IsTopic(name) {
			return nil, errors.New("a table is all files or all topics")
		}
		topic, err := parseTopic(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	return topics, nil
}

// ReadsTopics reports whether either table comes from Kafka.
func (s Spec) ReadsTopics() bool { return len(s.Topics[Tasks])+len(s.Topics[Jobs]) > 0 }

// FileInputs returns a table's inputs, unless they are a stream's topics.
func (s Spec) FileInputs(table Table) []string {
	if len(s.Topics[table]) > 0 {
		return nil
	}
	return s.Inputs(table)
}

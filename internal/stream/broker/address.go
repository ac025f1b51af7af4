package broker

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
)

const scheme = "kafka://"

// IsAddress reports whether an input names a topic, rightly or not.
func IsAddress(input string) bool { return strings.HasPrefix(strings.ToLower(input), scheme) }

// Address names a topic, and a broker through which its cluster is found.
type Address struct {
	Broker string `json:"broker"` // HOST:PORT
	Topic  string `json:"topic"`
}

func (a Address) String() string { return scheme + a.Broker + "/" + a.Topic }

// topicName is Kafka's own rule.
var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// ParseAddress reads kafka://HOST:PORT/TOPIC. Its errors repeat no input that could hold a secret.
func ParseAddress(input string) (Address, error) {
	if strings.ContainsAny(input, "@?;=#") {
		return Address{}, fault.Errorf("a kafka:// address takes no user, password or options, since others can see it; put them in the file of {kafka_config}")
	}
	_, rest, _ := strings.Cut(input, "://")
	broker, topic, _ := strings.Cut(rest, "/")
	host, port, _ := net.SplitHostPort(broker)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || !IsAddress(input) {
		return Address{}, errors.New("a topic's address is kafka://HOST:PORT/TOPIC, with one broker, as in kafka://localhost:9092/task-events")
	}
	if !topicName.MatchString(topic) {
		return Address{}, fmt.Errorf("%s must end in one topic's name, which has only letters, digits, '.', '_' and '-'", input)
	}
	return Address{Broker: broker, Topic: topic}, nil
}

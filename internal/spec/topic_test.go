package spec

import (
	"strings"
	"testing"
)

func TestTopics(t *testing.T) {
	for input, want := range map[string]Topic{"kafka://localhost:9092/a.b_c-1": {"localhost:9092", "a.b_c-1"}, "KAFKA://[::1]:1/t": {"[::1]:1", "t"}} {
		if got, err := parseTopic(input); got != want || err != nil || !IsTopic(input) {
			t.Errorf("%s gave %v, %v", input, got, err)
		}
	}
	for input, want := range map[string]string{
		"me:hunter2@h:1/t": "no user", "me:a/hunter2@h:1/t": "no user", "h:1/t?password=hunter2": "no user",
		"me:hunter2/t": "HOST:PORT", "h/t": "HOST:PORT", ":1/t": "HOST:PORT", "h:65536/t": "HOST:PORT", "a:1,b:1/t": "one broker", "": "HOST:PORT",
		"h:1": "topic's name", "h:1/": "topic's name", "h:1/a/b": "topic's name", "h:1/t*": "topic's name",
	} {
		_, err := parseTopic("kafka://" + input)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q and without the password", err, want)
		}
	}
}

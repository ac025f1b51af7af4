package kafka

import (
	"net"
	"strings"
	"testing"

	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/testenv"
)

func TestAStartWithoutABrokerFails(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	p := Params{Topics: [2][]broker.Address{{{Broker: listener.Addr().String(), Topic: "tasks"}}, {{Broker: listener.Addr().String(), Topic: "jobs"}}}}
	wantError(t, p.Check(t.Context()), "/tasks: the broker did not answer within 7s")
	testenv.Must(t, listener.Close())
	wantError(t, p.Check(t.Context()), "/tasks: no broker is listening")
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

package flink

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCauseIsTheInnermostMessage(t *testing.T) {
	for trace, want := range map[string]string{
		"Outer: a\n\tat x.Y(Y.java:1)\nCaused by: Middle: b\n\t... 3 more\nCaused by: Inner: two\n\tlines\n\tat x.Z(Z.java:2)\n": "Inner: two lines",
		"Only: a\n\tat x.Y(Y.java:1)\n":       "Only: a",
		"Outer\nCaused by: b\n\t... 3 more\n": "b",
	} {
		if got := (Failure{Stacktrace: trace}).Cause(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnotherServerIsToldFromFlink(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html>")
	}))
	defer server.Close()
	_, err := Cluster(server.Listener.Addr().String()).Jobs(t.Context())
	if err == nil || !strings.Contains(err.Error(), "is not Flink's REST API (`FlinkMaster`)") {
		t.Errorf("got %v", err)
	}
}

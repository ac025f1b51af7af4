package runner

import (
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

func TestAStreamIsRefusedWhatDataflowCannotReach(t *testing.T) {
	for want, change := range map[string]func(*spec.Settings){
		"":                                func(*spec.Settings) {},
		"/jobs is a local path":           func(s *spec.Settings) { s.JobInputs = []string{"/jobs"} },
		"/out is a local path":            func(s *spec.Settings) { s.Output = "/out" },
		"/bad.csv is a local path":        func(s *spec.Settings) { s.Rejects = "/bad.csv" },
		"the file of --kafka_config":      func(s *spec.Settings) { s.Stream.KafkaConfig = "client.properties" },
		"localhost:9092/t is on this":     func(s *spec.Settings) { s.TaskInputs = []string{"kafka://localhost:9092/t"} },
		"127.0.0.1:9092/t is on this":     func(s *spec.Settings) { s.Stream.Publish = "kafka://127.0.0.1:9092/t" },
		"[::1]:9092/t is on this":         func(s *spec.Settings) { s.TaskInputs = []string{"kafka://[::1]:9092/t"} },
		"--stop_when_idle cannot go with": func(s *spec.Settings) { s.Stream.StopWhenIdle = time.Minute },
	} {
		settings := spec.Settings{Paths: spec.Paths{
			TaskInputs: []string{"kafka://broker.invalid:9092/tasks"}, JobInputs: []string{"gs://data/jobs"}, Output: "gs://data/out",
		}}
		change(&settings)
		s, err := spec.ParseStream(settings)
		testenv.Must(t, err)
		err = Runner{Name: "dataflow", Detach: true}.CheckReach(s)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(fault.Of(err).AsFlags(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

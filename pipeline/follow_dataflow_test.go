package pipeline

import (
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/pipeline/runner"
)

func TestFollowRefusesWhatCannotWorkOnDataflow(t *testing.T) {
	const topic = "kafka://broker.invalid:9092/tasks"
	for want, change := range map[string]func(*FollowConfig){
		"":                                func(*FollowConfig) {},
		"/jobs is a local path":           func(c *FollowConfig) { c.JobInputs = []string{"/jobs"} },
		"/out is a local path":            func(c *FollowConfig) { c.Output = "/out" },
		"/bad.csv is a local path":        func(c *FollowConfig) { c.Rejects = "/bad.csv" },
		"the file of --kafka_config":      func(c *FollowConfig) { c.KafkaConfig = "client.properties" },
		"localhost:9092/t is on this":     func(c *FollowConfig) { c.TaskInputs = []string{"kafka://localhost:9092/t"} },
		"127.0.0.1:9092/t is on this":     func(c *FollowConfig) { c.Publish = "kafka://127.0.0.1:9092/t" },
		"[::1]:9092/t is on this":         func(c *FollowConfig) { c.TaskInputs = []string{"kafka://[::1]:9092/t"} },
		"--stop_when_idle cannot go with": func(c *FollowConfig) { c.Runner.Detach, c.StopWhenIdle = true, time.Minute },
	} {
		c := FollowConfig{TaskInputs: []string{topic}, JobInputs: []string{"gs://data/jobs"}, Output: "gs://data/out", Runner: runner.Runner{Name: "dataflow"}}
		change(&c)
		if err := c.checkDataflow(); (err == nil) != (want == "") || err != nil && !strings.Contains(fault.Of(err).AsFlags(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

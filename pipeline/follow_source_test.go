package pipeline

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
)

func TestWrongUsesOfTopicsAreRefused(t *testing.T) {
	topic, files := []string{"kafka://localhost:9092/tasks"}, []string{"in"}
	for want, c := range map[string]FollowConfig{
		"job events: a table is all files or all topics": {TaskInputs: topic, JobInputs: append(files, topic...)},
		"takes no user, password":                        {TaskInputs: []string{"kafka://me:hunter2@localhost:9092/tasks"}, JobInputs: files},
		"take a kafka:// address":                        {Trace: topic[0]},
		"and there is none":                              {Trace: "in", KafkaConfig: "client.properties"},
	} {
		c.Output = "out"
		if err := c.Check(); !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Savepoints of jobs on topics depend on these IDs, as those of jobs on files do on the golden file.
func TestTheGraphForTopicsDiffersOnlyInItsSource(t *testing.T) {
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	c := FollowConfig{TaskInputs: []string{"kafka://localhost:9092/tasks"}, JobInputs: []string{"in"}, Output: "out", Runner: flinkRunner}
	testenv.Must(t, parsed(t, c).build(s))
	steps := strings.ReplaceAll(testenv.ReadFile(t, testenv.Testdata(t, "follow-graph.txt")), "watch.", "kafka.")
	rest, source, _ := strings.Cut(steps, "\nkafka.Read/Impulse\n")
	sameLines(t, "the steps", strings.Replace(rest, "outbox.", "kafka.Read/Impulse\n"+source+"outbox.", 1)+"\n", describeStream(t, p))
}

package spec

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
)

func TestTheRangeIsLongOnlyForABatchLog(t *testing.T) {
	const day = 24 * time.Hour
	tasks := Paths{TaskInputs: []string{"tasks"}}
	for name, c := range map[string]struct {
		settings Settings
		want     []time.Duration // for any other log, and for a batch log
	}{
		"two tables":   {Settings{Paths: Paths{Trace: "trace"}}, []time.Duration{day, day}},
		"every job":    {Settings{Paths: tasks, EndedBy: datatypes.AnyJob}, []time.Duration{day, 35 * day}},
		"no job table": {Settings{Paths: tasks}, []time.Duration{35 * day, 35 * day}},
		"set":          {Settings{Paths: tasks, Stream: Stream{DedupRange: time.Hour}}, []time.Duration{time.Hour, time.Hour}},
	} {
		c.settings.Output = "out"
		s, err := ParseStream(c.settings)
		if diff := cmp.Diff(c.want, []time.Duration{s.Range(false), s.Range(true)}); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

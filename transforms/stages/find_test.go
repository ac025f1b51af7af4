package stages

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
)

func init() {
	beam.RegisterFunction(unboundedEvent)
}

func unboundedEvent(t int64) datatypes.Event { return datatypes.Event{Time: datatypes.Micros(t)} }

func createEvents(s beam.Scope, events []oracle.Event) beam.PCollection {
	all := []datatypes.Event{}
	for _, e := range events {
		all = append(all, datatypes.Event{Time: datatypes.Micros(e.Time), Job: datatypes.JobID(e.Job), Task: e.Task, Type: datatypes.EventType(e.Type)})
	}
	return beam.CreateList(s, all)
}

func TestFindAgreesWithTheOracle(t *testing.T) {
	submit.SetVerbose(false)
	for seed := range 40 {
		gap := []int64{600e6, 1, 1500, 86400e6, 7}[seed%5]
		trace := oracle.Random(uint64(seed), gap)
		params, endedBy := Params{Gap: time.Duration(gap) * time.Microsecond, SkipSessions: seed%3 == 2}, []int{oracle.Finish}
		if seed%4 == 1 {
			params.EndedBy, endedBy, trace.Jobs = datatypes.AnyJob, nil, nil
		}
		var wantStages []datatypes.Stage
		var wantResults []datatypes.Result
		for _, s := range trace.Stages(gap, endedBy...) {
			span := datatypes.Span{First: datatypes.Micros(s.Start), Last: datatypes.Micros(s.End), Count: s.Submits}
			if wantStages = append(wantStages, datatypes.Stage{Job: datatypes.JobID(s.Job), Number: s.Number, Span: span}); s.Largest {
				wantResults = append(wantResults, datatypes.Result{Job: datatypes.JobID(s.Job), Submits: s.Submits})
			}
		}

		p, s := beam.NewPipelineWithRoot()
		// Two sources, one of them in windows of the caller's, must make no difference.
		half := len(trace.Tasks) / 2
		tasks := beam.WindowInto(s, window.NewFixedWindows(time.Minute), beam.Flatten(s, createEvents(s, trace.Tasks[:half]), createEvents(s, trace.Tasks[half:])))
		found, err := Find(s, params, tasks, createEvents(s, trace.Jobs))
		testenv.Must(t, err)
		passert.EqualsList(s, found, wantStages)
		passert.EqualsList(s, LargestPerJob(s, found), wantResults)
		if err := submit.Direct(t.Context(), p); err != nil {
			t.Fatalf("seed %d on direct: %v", seed, err)
		}
		if seed < 4 {
			if err := (submit.Portable{Name: "find"}).Run(t.Context(), p); err != nil {
				t.Fatalf("seed %d on Prism: %v", seed, err)
			}
		}
	}
}

func TestFindRefusesAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	events := beam.Create(s, datatypes.Event{})
	stream := teststream.NewConfig()
	testenv.Must(t, stream.AddElements(1, int64(1)))
	unbounded := beam.ParDo(s, unboundedEvent, teststream.Create(s, stream))
	for _, c := range []struct {
		params      Params
		tasks, jobs beam.PCollection
		want        string
	}{
		{Params{}, beam.Create(s, datatypes.TaskEvent{}), beam.Create(s, datatypes.JobEvent{}), ""},
		{Params{Gap: -time.Second}, events, events, "`Gap` -1s is less than 1µs"},
		{Params{Gap: time.Nanosecond}, events, events, "less than 1µs"},
		{Params{EndedBy: 1}, events, events, "`EndedBy` is not"},
		{Params{}, beam.Create(s, "a"), events, "task events holds string, not datatypes.Event or datatypes.TaskEvent"},
		{Params{}, beam.Create(s, datatypes.JobEvent{}), events, "task events holds datatypes.JobEvent"},
		{Params{}, events, beam.AddFixedKey(s, events), "job events holds KV"},
		{Params{}, events, beam.PCollection{}, "job events is not valid"},
		{Params{}, unbounded, events, "task events is unbounded"},
		{Params{}, events, unbounded, "job events is unbounded"},
	} {
		if _, err := Find(s, c.params, c.tasks, c.jobs); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "holds datatypes.Event, not datatypes.Stage") {
			t.Errorf("LargestPerJob of events: %s", got)
		}
	}()
	LargestPerJob(s, events)
}

func TestNegativeTimesAreOrdinary(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	events := beam.Create(s, datatypes.Event{Time: -1 << 60, Job: 7}, datatypes.Event{Time: -1, Job: 7}, datatypes.Event{Time: 1, Job: 7},
		datatypes.Event{Time: datatypes.AfterTrace, Job: 7})
	found, err := Find(s, Params{EndedBy: datatypes.AnyJob}, events, events)
	testenv.Must(t, err)
	passert.Equals(s, LargestPerJob(s, found), datatypes.Result{Job: 7, Submits: 2})
	testenv.Must(t, submit.Direct(t.Context(), p))
}

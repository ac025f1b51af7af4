package stages

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
)

func init() {
	beam.RegisterFunction(sessionSize)
	beam.RegisterFunction(ungroup)
}

func ungroup(_ int, events func(*datatypes.Event) bool, emit func(datatypes.Event)) {
	var e datatypes.Event
	for events(&e) {
		emit(e)
	}
}

func runOnBothRunners(t *testing.T, p *beam.Pipeline) {
	t.Helper()
	submit.SetVerbose(false)
	if err := submit.Direct(t.Context(), p); err != nil {
		t.Fatalf("on direct: %v", err)
	}
	if err := (submit.Portable{Name: "literal"}).Run(t.Context(), p); err != nil {
		t.Fatalf("on Prism: %v", err)
	}
}

func submitsAt(job int64, times ...int64) (events []oracle.Event) {
	for _, micros := range times {
		events = append(events, oracle.Event{Time: micros, Job: job})
	}
	return events
}

func TestLiteralAgreesWithTheOracle(t *testing.T) {
	for seed := range 60 {
		gap := []int64{600e6, 1, 1500, 86400e6, 1000}[seed%5]
		trace := oracle.Random(uint64(seed), gap)
		params, endedBy := Params{Gap: time.Duration(gap) * time.Microsecond}, []int{oracle.Finish}
		switch seed % 4 {
		case 1:
			params.EndedBy, endedBy, trace.Jobs = datatypes.AnyJob, nil, nil
		case 2:
			params.EndedBy, endedBy = datatypes.EndedByFail|datatypes.EndedByLost, []int{oracle.Fail, oracle.Lost}
		}
		var want []datatypes.Result
		for _, stage := range trace.Stages(gap, endedBy...) {
			if stage.Largest {
				want = append(want, datatypes.Result{Job: datatypes.JobID(stage.Job), Submits: stage.Submits})
			}
		}
		if seed%3 == 2 {
			// Moving all times alike changes no result, and makes many of them negative.
			for i := range trace.Tasks {
				trace.Tasks[i].Time -= 4 * gap
			}
		}

		p, s := beam.NewPipelineWithRoot()
		// Neither two sources, nor the caller's windows, nor a grouping before it must make a difference.
		half := len(trace.Tasks) / 2
		tasks := beam.Flatten(s, createEvents(s, trace.Tasks[:half]), createEvents(s, trace.Tasks[half:]))
		if seed%2 == 0 {
			tasks = beam.ParDo(s, ungroup, beam.GroupByKey(s, beam.AddFixedKey(s, tasks)))
		} else {
			tasks = beam.WindowInto(s, window.NewFixedWindows(time.Minute), tasks)
		}
		results, err := Literal(s, params, tasks, createEvents(s, trace.Jobs))
		testenv.Must(t, err)
		passert.EqualsList(s, results, want)
		if seed < 6 {
			runOnBothRunners(t, p)
		} else if err := submit.Direct(t.Context(), p); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestLiteralAtTheEndsOfTime(t *testing.T) {
	const longestGap = math.MaxInt64 / 1000
	events := submitsAt(1, -math.MaxInt64, -math.MaxInt64+longestGap, 0, math.MaxInt64-longestGap-1, math.MaxInt64)
	events = append(events, submitsAt(2, -math.MaxInt64, math.MaxInt64)...)
	p, s := beam.NewPipelineWithRoot()
	results, err := Literal(s, Params{Gap: math.MaxInt64, EndedBy: datatypes.AnyJob}, createEvents(s, events), createEvents(s, nil))
	testenv.Must(t, err)
	passert.Equals(s, results, datatypes.Result{Job: 1, Submits: 2}, datatypes.Result{Job: 2, Submits: 1})
	runOnBothRunners(t, p)
}

func sessionSize(_ int64, times func(*int64) bool) (size int) {
	for times(new(int64)) {
		size++
	}
	return size
}

// The results cannot show this, since the step after the join would make up for windows that did nothing.
func TestLiteralSessionsGroupTheStages(t *testing.T) {
	const minute = 60e6
	events := submitsAt(1, 20*minute, 45*minute, 5*minute, 10*minute, 36*minute, 90*minute)
	p, s := beam.NewPipelineWithRoot()
	submits := beam.ParDo(s, stampSubmits, createEvents(s, events))
	sessions := beam.GroupByKey(s, beam.WindowInto(s, sessionWindows(10*minute), submits))
	passert.Equals(s, beam.WindowInto(s, window.NewGlobalWindows(), beam.ParDo(s, sessionSize, sessions)), 3, 2, 1)
	runOnBothRunners(t, p)

	p, s = beam.NewPipelineWithRoot()
	_, err := Literal(s, Params{}, createEvents(s, events), createEvents(s, nil))
	testenv.Must(t, err)
	edges, _, err := p.Build()
	testenv.Must(t, err)
	groupsSessions := func(edge *graph.MultiEdge) bool {
		return edge.Op == graph.CoGBK && edge.Input[0].From.WindowingStrategy().Fn.Equals(sessionWindows(10*minute))
	}
	if !slices.ContainsFunc(edges, groupsSessions) {
		t.Error("Literal does not group in those sessions")
	}
}

func TestLiteralRefusesAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	events := createEvents(s, nil)
	for _, c := range []struct {
		params      Params
		tasks, jobs beam.PCollection
		want        string
	}{
		{Params{Gap: -time.Second}, events, events, "less than 1µs"},
		{Params{}, beam.Create(s, "a"), events, "holds string, not datatypes.Event"},
		{Params{}, events, beam.PCollection{}, "is not valid"},
	} {
		if _, err := Literal(s, c.params, c.tasks, c.jobs); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

package stages

import (
	"fmt"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
)

func init() {
	beam.RegisterFunction(packAlone)
	beam.RegisterFunction(emitWindows)
}

// packAlone gives each span an element, as if a reader of its own had seen it.
func packAlone(span datatypes.Span) (int64, job.Packed) {
	var p job.Packed
	p.Add(&job.State{ID: 7, Submits: job.Submits{Spans: []datatypes.Span{span}}})
	return 0, p
}

// emitWindows describes each part of a job that left Sessions, which is what one window held.
func emitWindows(_ int64, p job.Packed, emit func(string)) {
	for state := range p.All() {
		if len(state.Spans) > 0 {
			emit(fmt.Sprint(state.Spans))
		}
	}
}

// The join would mend any fault of the windows, so this test leaves it out. Timestamps that lie too far apart
// split a stage, and those that lie too close put two stages in one window.
func TestSessionsAloneGivesEachStageAWindow(t *testing.T) {
	const minute, gap, start = 60_000_000, 600_000_000, 1_700_000_000_000_999
	span := func(first, last datatypes.Micros, count int64) datatypes.Span {
		return datatypes.Span{First: start + first, Last: start + last, Count: count}
	}
	parts := []datatypes.Span{
		// The second follows the first's last SUBMIT by the whole gap, and its first SUBMIT by more.
		span(0, 9*minute, 2), span(9*minute+gap, 9*minute+gap, 1),
		// This pause is two milliseconds longer than the gap.
		span(29*minute+2000, 29*minute+2000, 1), span(35*minute, 35*minute, 4),
		span(24*60*minute, 24*60*minute, 1),
	}
	var want []string
	for _, stage := range []datatypes.Span{span(0, 19*minute, 3), span(29*minute+2000, 35*minute, 5), parts[4]} {
		want = append(want, fmt.Sprint([]datatypes.Span{stage}))
	}
	p, s := beam.NewPipelineWithRoot()
	merged := Sessions(s, Query{}, beam.ParDo(s, packAlone, beam.CreateList(s, parts)))
	passert.EqualsList(s, beam.ParDo(s, emitWindows, merged), want)
	testenv.Must(t, submit.Direct(t.Context(), p))
}

func TestWindowsFollowBurstsAndAreBounded(t *testing.T) {
	const mostWindows = bundleBytes / windowBytes
	for name, c := range map[string]struct {
		gap, step    datatypes.Micros
		events       int64
		fewest, most int
	}{
		"one stage":           {600e6, 1, 100_000, 1, 1},
		"a tiny gap":          {1, 2, 100_000, 1, 1},
		"a stage a time":      {600e6, 601e6, 100_000, mostWindows / 2, mostWindows},
		"too large to unpack": {1, 2, bundleBytes / 2, 0, 0},
	} {
		var windows int
		var submits int64
		window := func(_ beam.EventTime, _ int64, s job.State) {
			windows++
			submits += job.CountSubmits(s.Spans)
		}
		pass := func(_ int64, p job.Packed) {
			for state := range p.All() {
				submits += job.CountSubmits(state.Spans)
			}
		}
		var state job.State
		for i := range datatypes.Micros(c.events) {
			state.Spans = append(state.Spans, datatypes.Span{First: i * c.step, Last: i * c.step, Count: 1})
		}
		state.Normalize(c.gap)
		var packed job.Packed
		packed.Add(&state)
		stamp := &eventTimeFn{Gap: c.gap}
		stamp.StartBundle(window, pass)
		stamp.ProcessElement(0, packed, window, pass)
		if windows < c.fewest || windows > c.most || submits != c.events {
			t.Errorf("%s: %d windows and %d SUBMITs, want %d to %d and %d", name, windows, submits, c.fewest, c.most, c.events)
		}
	}
}

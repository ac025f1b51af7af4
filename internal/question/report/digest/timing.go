package digest

import (
	"math/bits"

	"example.com/jobstages/datatypes"
)

// Timing counts what depends on the SUBMITs' times.
type Timing struct {
	// Pauses is binned by [Params.Bins]. ShortPauses counts those within their FoldGap.
	Pauses      Histogram `json:",omitempty"`
	ShortPauses int64     `json:",omitempty"`
	// OverTime counts the SUBMITs, if the jobs are grouped.
	OverTime Series `json:",omitzero"`
}

func (t *Timing) add(o Timing) {
	t.Pauses.addAll(o.Pauses)
	t.ShortPauses += o.ShortPauses
	t.OverTime.addAll(o.OverTime)
}

// Minute is the shortest [Step].
const Minute datatypes.Micros = 60_000_000

func minuteOf(t datatypes.Micros) int64 { return RoundDown(int64(t), int64(Minute)) / int64(Minute) }

// RoundDown returns the highest multiple of step that is not above n.
func RoundDown(n, step int64) int64 { return n - (n%step+step)%step }

// Step returns a round number of minutes that cuts the minutes first to last into at most about 400 steps.
// Each step that it can return divides all longer ones, so counts can be moved to a longer step exactly.
func Step(first, last int64) int64 {
	const mostSteps = 400
	var step int64
	for _, step = range []int64{1, 5, 10, 30, 60, 120, 360, 720, 1440} {
		if (last-first)/step < mostSteps {
			return step
		}
	}
	for (last-first)/step >= mostSteps {
		step *= 2
	}
	return step
}

// Series counts SUBMITs from the minute First to the minute Last, binned by the first minute of their [Step].
type Series struct {
	First, Last int64
	Bins        Histogram
}

// At returns the counts at a step that is no shorter than the series' own.
func (s Series) At(step int64) Histogram { return s.Bins.at(step) }

// cover widens the series to hold the minutes first to last, and returns its step.
func (s *Series) cover(first, last int64) int64 {
	if len(s.Bins) == 0 {
		s.First, s.Last = first, last
	}
	before := Step(s.First, s.Last)
	s.First, s.Last = min(s.First, first), max(s.Last, last)
	step := Step(s.First, s.Last)
	if step != before {
		s.Bins = s.At(step)
	}
	return step
}

func (s *Series) addAll(o Series) {
	if len(o.Bins) == 0 {
		return
	}
	step := s.cover(o.First, o.Last)
	for _, b := range o.Bins {
		s.Bins.add(RoundDown(b.At, step), b.N)
	}
}

// addSpan counts a span's SUBMITs. A span does not say when they came, so one that crosses the end of a
// step is shared out by time.
func (s *Series) addSpan(span datatypes.Span) {
	first, last := minuteOf(span.First), minuteOf(span.Last)
	step := s.cover(first, last)
	at := RoundDown(first, step)
	var counted int64
	for ; at+step <= last; at += step {
		high, low := bits.Mul64(uint64(span.Count), uint64((at+step)*int64(Minute)-int64(span.First)))
		before, _ := bits.Div64(high, low, uint64(span.Last-span.First)+1)
		s.Bins.add(at, int64(before)-counted)
		counted = int64(before)
	}
	s.Bins.add(at, span.Count-counted)
}

package digest

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
)

// Histogram holds the bins that are not empty, in order. A map would take ten times the memory for one bin.
type Histogram []Bin

// Bin is a count N at a place At.
type Bin struct{ At, N int64 }

func (h Histogram) find(at int64) (int, bool) {
	return slices.BinarySearchFunc(h, at, func(b Bin, at int64) int { return cmp.Compare(b.At, at) })
}

// Count returns the count at a place.
func (h Histogram) Count(at int64) int64 {
	if i, found := h.find(at); found {
		return h[i].N
	}
	return 0
}

func (h *Histogram) add(at, n int64) {
	if i, found := h.find(at); found {
		(*h)[i].N += n
	} else if n != 0 {
		*h = slices.Insert(*h, i, Bin{at, n})
	}
}

func (h *Histogram) addAll(o Histogram) {
	for _, b := range o {
		h.add(b.At, b.N)
	}
}

const minute = 60_000_000

// Step returns a round number of minutes that cuts the minutes first to last into at most about 400 steps.
// Each step that it can return divides all longer ones, so counts can be moved to a longer step exactly.
func Step(first, last int64) int64 {
	const mostSteps = 400
	round := [...]int64{1, 5, 10, 30, 60, 120, 360, 720, 1440}
	var step int64
	for i := 0; step == 0 || (last-first)/step >= mostSteps; i++ {
		if step *= 2; i < len(round) {
			step = round[i]
		}
	}
	return step
}

// Series counts SUBMITs from the minute First to the minute Last, binned by the first minute of their [Step].
type Series struct {
	First, Last int64
	Bins        Histogram
}

// At returns the counts at a step that is no shorter than the series' own.
func (s Series) At(step int64) Histogram {
	var h Histogram
	for _, b := range s.Bins {
		h.add(b.At-b.At%step, b.N)
	}
	return h
}

func (s *Series) addAll(o Series) {
	if len(o.Bins) == 0 {
		return
	}
	if len(s.Bins) == 0 {
		s.First, s.Last = o.First, o.Last
	}
	before := Step(s.First, s.Last)
	s.First, s.Last = min(s.First, o.First), max(s.Last, o.Last)
	step := Step(s.First, s.Last)
	if step != before {
		s.Bins = s.At(step)
	}
	for _, b := range o.Bins {
		s.Bins.add(b.At-b.At%step, b.N)
	}
}

// seriesOf counts the SUBMITs of the merged spans that lie within the trace. A span does not say when its
// SUBMITs came, so one that crosses the end of a step is shared out by time.
func seriesOf(spans []datatypes.Span) Series {
	if len(spans) > 0 && spans[0].Last == datatypes.BeforeTrace {
		spans = spans[1:]
	}
	if len(spans) > 0 && spans[len(spans)-1].Last == datatypes.AfterTrace {
		spans = spans[:len(spans)-1]
	}
	if len(spans) == 0 {
		return Series{}
	}
	s := Series{First: int64(spans[0].First / minute), Last: int64(spans[len(spans)-1].Last / minute)}
	step := Step(s.First, s.Last)
	for _, span := range spans {
		at, counted := int64(span.First/minute)/step*step, int64(0)
		for ; at+step <= int64(span.Last/minute); at += step {
			high, low := bits.Mul64(uint64(span.Count), uint64((at+step)*minute-int64(span.First)))
			before, _ := bits.Div64(high, low, uint64(span.Last-span.First)+1)
			s.Bins.add(at, int64(before)-counted)
			counted = int64(before)
		}
		s.Bins.add(at, span.Count-counted)
	}
	return s
}

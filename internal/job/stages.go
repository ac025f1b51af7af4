package job

import (
	"iter"
	"slices"

	"example.com/jobstages/datatypes"
)

// Largest returns the index of the stage with the most SUBMITs, the earliest among equals.
func Largest(stages []datatypes.Span) int {
	largest := 0
	for i, s := range stages {
		if s.Count > stages[largest].Count {
			largest = i
		}
	}
	return largest
}

// MostSubmits returns the SUBMITs of the largest stage, or 0 if there is none.
func MostSubmits(stages []datatypes.Span) int64 {
	if len(stages) == 0 {
		return 0
	}
	return stages[Largest(stages)].Count
}

// CountSubmits adds up the SUBMITs in spans.
func CountSubmits(spans []datatypes.Span) int64 {
	var n int64
	for _, s := range spans {
		n += s.Count
	}
	return n
}

// AtGaps yields the index of each of gaps, which ascend, with the stages that merged spans form at that gap.
// The stages are valid until the next.
func AtGaps(spans []datatypes.Span, gaps []datatypes.Micros) iter.Seq2[int, []datatypes.Span] {
	return func(yield func(int, []datatypes.Span) bool) {
		stages := slices.Clone(spans)
		for i, gap := range gaps {
			stages = datatypes.Merge(stages, gap)
			if !yield(i, stages) {
				return
			}
		}
	}
}

// Edge bounds the measured times of the input's task events.
type Edge struct {
	First, Last datatypes.Micros
	// Trace means that times 0 and 2^63-1 are not measured, but stand for before and after the trace.
	Trace bool
}

// Measured reports whether t is a time like any other.
func (e Edge) Measured(t datatypes.Micros) bool { return !e.Trace || t.InTrace() }

// Cuts reports whether the stage could go on beyond the edge.
func (e Edge) Cuts(stage datatypes.Span, gap datatypes.Micros) bool {
	return !e.Measured(stage.First) || !e.Measured(stage.Last) || stage.First <= e.First.Plus(gap) || e.Last <= stage.Last.Plus(gap)
}

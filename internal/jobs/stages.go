package jobs

import "example.com/jobstages/datatypes"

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

// Edge bounds the times of the input's task events that lie within the trace. Both are 0 if none does.
type Edge struct {
	First, Last datatypes.Micros
}

// Cuts reports whether the stage could go on beyond the edge.
func (e Edge) Cuts(stage datatypes.Span, gap datatypes.Micros) bool {
	return !stage.First.InTrace() || !stage.Last.InTrace() || stage.First-e.First <= gap || e.Last-stage.Last <= gap
}

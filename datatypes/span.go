package datatypes

import (
	"cmp"
	"slices"
)

// Span stands for Count SUBMITs of one job, from First to Last inclusive, with no pause longer than
// the gap among them. A span that no other SUBMIT of the job can join is a stage.
type Span struct {
	First, Last Micros
	Count       int64
}

// Apart reports whether more than gap lies between s and o. Spans that overlap are never apart.
func (s Span) Apart(o Span, gap Micros) bool {
	from, to := min(s.Last, o.Last), max(s.First, o.First)
	return to > from && uint64(to-from) > uint64(gap) // A pause that starts before time 0 may not fit in a Micros.
}

// Join returns the span of the SUBMITs of both s and o.
func (s Span) Join(o Span) Span {
	return Span{First: min(s.First, o.First), Last: max(s.Last, o.Last), Count: s.Count + o.Count}
}

// Merge joins all spans that are not apart, and returns them in time order. It reuses the memory of
// spans. The result is the same however the SUBMITs were split into spans, or merged before at this
// gap or a smaller one.
func Merge(spans []Span, gap Micros) []Span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if open := &merged[len(merged)-1]; open.Apart(s, gap) {
			merged = append(merged, s)
		} else {
			*open = open.Join(s)
		}
	}
	return merged
}

// Stage is one stage of a job. Number counts from 1, in time order.
type Stage struct {
	Job    JobID
	Number int64
	Span   Span
}

// Result is the number of SUBMITs in a job's largest stage.
type Result struct {
	Job     JobID
	Submits int64
}

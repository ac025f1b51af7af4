// Package fold turns SUBMITs into spans while they are read, so that rows never become Beam elements.
package fold

import (
	"cmp"
	"slices"
	"sort"

	"example.com/jobstages/datatypes"
)

// Runs holds some of one job's SUBMITs.
type Runs struct {
	Spans []datatypes.Span
	// Tasks says which tasks were submitted in each span. It is nil unless a command counts them.
	Tasks []TaskRange
}

// TaskRange says that the tasks Low to High, inclusive, were submitted in the span that covers At.
// A negative Low stands for SUBMITs without a task index.
type TaskRange struct {
	At        datatypes.Micros
	Low, High int64
}

// Append adds o's SUBMITs to r without merging. It never shares memory with o.
func (r *Runs) Append(o Runs) {
	r.Spans = append(r.Spans, o.Spans...)
	r.Tasks = append(r.Tasks, o.Tasks...)
}

// Merge joins the spans at gap, in place. Afterwards spans and ranges are in order, no ranges of a span
// overlap, and each is At its span's First.
func (r *Runs) Merge(gap datatypes.Micros) {
	r.Spans = datatypes.Merge(r.Spans, gap)
	if len(r.Tasks) == 0 {
		return
	}
	for i := range r.Tasks {
		at := r.Tasks[i].At
		r.Tasks[i].At = r.Spans[sort.Search(len(r.Spans), func(n int) bool { return r.Spans[n].Last >= at })].First
	}
	slices.SortFunc(r.Tasks, func(a, b TaskRange) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		return cmp.Compare(a.Low, b.Low)
	})
	merged := r.Tasks[:1]
	for _, t := range r.Tasks[1:] {
		if open := &merged[len(merged)-1]; open.At == t.At && t.Low-1 <= open.High {
			open.High = max(open.High, t.High)
		} else {
			merged = append(merged, t)
		}
	}
	r.Tasks = merged
}

// Merged is [Runs.Merge] on a copy.
func (r Runs) Merged(gap datatypes.Micros) Runs {
	var c Runs
	c.Append(r)
	c.Merge(gap)
	return c
}

// DistinctTasks returns the number of distinct tasks in each span of merged runs, or 0 where it is not
// known.
func (r Runs) DistinctTasks() []int64 {
	counts, ranges := make([]int64, len(r.Spans)), r.Tasks
	for i, s := range r.Spans {
		known := true
		for ; len(ranges) > 0 && ranges[0].At == s.First; ranges = ranges[1:] {
			counts[i] += ranges[0].High - ranges[0].Low + 1
			known = known && ranges[0].Low >= 0
		}
		if !known {
			counts[i] = 0
		}
	}
	return counts
}

// size is a measure of memory.
func (r *Runs) size() int { return len(r.Spans) + len(r.Tasks) }

// split cuts merged runs at each pause longer than within. The pieces share r's memory.
func (r Runs) split(within datatypes.Micros, yield func(Runs)) {
	const mostSpans = 1 << 16
	for len(r.Spans) > 0 {
		spans, tasks := 1, 0
		for spans < min(len(r.Spans), mostSpans) && r.Spans[spans].First-r.Spans[spans-1].Last <= within {
			spans++
		}
		for tasks < len(r.Tasks) && r.Tasks[tasks].At <= r.Spans[spans-1].Last {
			tasks++
		}
		yield(Runs{Spans: r.Spans[:spans:spans], Tasks: r.Tasks[:tasks:tasks]})
		r = Runs{Spans: r.Spans[spans:], Tasks: r.Tasks[tasks:]}
	}
}

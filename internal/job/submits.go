package job

import (
	"cmp"
	"slices"
	"sort"

	"example.com/jobstages/datatypes"
)

// Submits holds some of one job's SUBMITs, as spans with their task ranges and sums.
type Submits struct {
	Spans []datatypes.Span
	// Tasks says which tasks were submitted in each span. It is empty unless a command counts them.
	Tasks []TaskRange
	// Sums is empty unless a command has measures.
	Sums []SpanSum
}

// TaskRange says that the tasks Low to High, inclusive, were submitted in the span that covers At.
// A negative Low stands for SUBMITs without a task index.
type TaskRange struct {
	At        datatypes.Micros
	Low, High int64
}

// Append adds o's SUBMITs to s without merging. It never shares memory with o.
func (s *Submits) Append(o Submits) {
	s.Spans = append(s.Spans, o.Spans...)
	s.Tasks = append(s.Tasks, o.Tasks...)
	for _, sum := range o.Sums {
		sum.Sum = sum.clone()
		s.Sums = append(s.Sums, sum)
	}
}

// MergeSpans joins the spans at gap, in place. Afterwards spans and ranges are in order, no ranges of a span
// overlap, and each is At its span's First.
func (s *Submits) MergeSpans(gap datatypes.Micros) {
	s.Spans = datatypes.Merge(s.Spans, gap)
	if len(s.Tasks) > 0 {
		s.mergeTasks()
	}
	if len(s.Sums) > 0 {
		s.mergeSums()
	}
}

// SpanAt returns the index of the merged span that covers a time. It tries a guess first.
func (s *Submits) SpanAt(at datatypes.Micros, guess int) int {
	if at >= s.Spans[guess].First && at <= s.Spans[guess].Last {
		return guess
	}
	return sort.Search(len(s.Spans), func(n int) bool { return s.Spans[n].Last >= at })
}

func (s *Submits) mergeTasks() {
	span := 0
	for i := range s.Tasks {
		span = s.SpanAt(s.Tasks[i].At, span)
		s.Tasks[i].At = s.Spans[span].First
	}
	slices.SortFunc(s.Tasks, func(a, b TaskRange) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		return cmp.Compare(a.Low, b.Low)
	})
	merged := s.Tasks[:1]
	for _, t := range s.Tasks[1:] {
		if open := &merged[len(merged)-1]; open.At == t.At && t.Low-1 <= open.High {
			open.High = max(open.High, t.High)
		} else {
			merged = append(merged, t)
		}
	}
	s.Tasks = merged
}

// Merged is [Submits.MergeSpans] on a copy.
func (s Submits) Merged(gap datatypes.Micros) Submits {
	var c Submits
	c.Append(s)
	c.MergeSpans(gap)
	return c
}

// Cut splits merged SUBMITs at their first pause longer than pause. Both parts share s's memory.
func (s Submits) Cut(pause datatypes.Micros) (before, after Submits) {
	spans, tasks, sums := 1, 0, 0
	for spans < len(s.Spans) && !s.Spans[spans].Apart(s.Spans[spans-1], pause) {
		spans++
	}
	for tasks < len(s.Tasks) && s.Tasks[tasks].At <= s.Spans[spans-1].Last {
		tasks++
	}
	for sums < len(s.Sums) && s.Sums[sums].At <= s.Spans[spans-1].Last {
		sums++
	}
	return Submits{s.Spans[:spans], s.Tasks[:tasks], s.Sums[:sums]}, Submits{s.Spans[spans:], s.Tasks[tasks:], s.Sums[sums:]}
}

// size is a measure of memory, in units of 24 bytes.
func (s *Submits) size() int { return len(s.Spans) + len(s.Tasks) + sumSize*len(s.Sums) }

const sumSize = 4

// DistinctTasks returns the number of distinct tasks in each merged span, or 0 where it is not known.
func (s Submits) DistinctTasks() []int64 {
	counts, ranges := make([]int64, len(s.Spans)), s.Tasks
	for i, span := range s.Spans {
		known := true
		for ; len(ranges) > 0 && ranges[0].At == span.First; ranges = ranges[1:] {
			counts[i] += ranges[0].High - ranges[0].Low + 1
			known = known && ranges[0].Low >= 0
		}
		if !known {
			counts[i] = 0
		}
	}
	return counts
}

// HasTasks reports whether every SUBMIT's task is known.
func (s Submits) HasTasks() bool {
	return len(s.Tasks) >= len(s.Spans) && !slices.ContainsFunc(s.Tasks, func(t TaskRange) bool { return t.Low < 0 })
}

// CountTasks returns the number of distinct tasks in merged spans, and whether that is known.
func (s Submits) CountTasks() (n int64, known bool) {
	if len(s.Spans) > 1 {
		s = Submits{Spans: s.Spans, Tasks: s.Tasks}.Merged(datatypes.AfterTrace)
	}
	for _, t := range s.Tasks {
		n += t.High - t.Low + 1
	}
	return n, s.HasTasks()
}

// NewTasks returns, for each merged span, the number of tasks whose first SUBMIT lies in it. They add up
// to the job's distinct tasks. It means nothing unless [Submits.HasTasks].
func (s Submits) NewTasks() []int64 {
	if len(s.Spans) < 2 || !s.HasTasks() {
		return s.DistinctTasks()
	}
	// The ranges' ends cut the task indexes into pieces, and each piece goes to the first span that has it.
	ends := make([]uint64, 0, 2*len(s.Tasks))
	for _, t := range s.Tasks {
		ends = append(ends, uint64(t.Low), uint64(t.High)+1)
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	// skip[i] is how far it is from piece i to a piece that may be free, and 0 if i is free itself.
	skip := make([]int, len(ends))
	free := func(i int) int {
		for skip[i] > 0 {
			skip[i] += skip[i+skip[i]]
			i += skip[i]
		}
		return i
	}
	counts, span := make([]int64, len(s.Spans)), 0
	for _, t := range s.Tasks {
		for s.Spans[span].First != t.At {
			span++
		}
		i, _ := slices.BinarySearch(ends, uint64(t.Low))
		for i = free(i); ends[i] <= uint64(t.High); i = free(i) {
			counts[span] += int64(ends[i+1] - ends[i])
			skip[i] = 1
		}
	}
	return counts
}

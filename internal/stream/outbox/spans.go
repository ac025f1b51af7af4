package outbox

import (
	"slices"
	"sort"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
)

// spans holds a job's rows of one table as it now stands: in time order, and no two overlapping. A result
// has no times, so each overlaps the others.
type spans []datatypes.Span

// with adds a row in place of those that it overlaps, unless one of them has as many SUBMITs, or is an alert.
// A stage only ever grows, so the order in which rows come does not matter.
func (s spans) with(t spec.Emit, row datatypes.Span) (_ spans, added bool) {
	from := sort.Search(len(s), func(i int) bool { return s[i].Last >= row.First })
	to := from
	for ; to < len(s) && overlap(s[to], row); to++ {
		if t == spec.EmitAlerts || s[to].Count >= row.Count {
			return s, false
		}
	}
	return slices.Replace(s, from, to, row), true
}

func overlap(a, b datatypes.Span) bool { return a.First <= b.Last && b.First <= a.Last }

// timesOf returns the span from the earliest to the latest time of one row or more.
func timesOf(rows []row) datatypes.Span {
	times := rows[0].span
	for _, r := range rows {
		times.First = min(times.First, r.span.First)
		times.Last = max(times.Last, r.span.Last)
	}
	return times
}

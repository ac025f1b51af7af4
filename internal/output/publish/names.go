package publish

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
)

// Name returns a job's name, or its number.
func (t *Stats) Name(id datatypes.JobID) string {
	if t.Named {
		return t.names[id]
	}
	return strconv.FormatInt(int64(id), 10)
}

// CompareJobs orders jobs by their names' bytes, or by their numbers.
func (t *Stats) CompareJobs(a, b datatypes.JobID) int {
	if t.Named {
		return strings.Compare(t.names[a], t.names[b])
	}
	return cmp.Compare(a, b)
}

// SortByJob puts items in the order of [Stats.CompareJobs], and looks each name up only once.
func SortByJob[T any](t *Stats, items []T, job func(T) datatypes.JobID) {
	if !t.Named {
		slices.SortFunc(items, func(a, b T) int { return cmp.Compare(job(a), job(b)) })
		return
	}
	type namedItem struct {
		name string
		item T
	}
	named := make([]namedItem, len(items))
	for i, item := range items {
		named[i] = namedItem{t.names[job(item)], item}
	}
	slices.SortFunc(named, func(a, b namedItem) int { return strings.Compare(a.name, b.name) })
	for i := range named {
		items[i] = named[i].item
	}
}

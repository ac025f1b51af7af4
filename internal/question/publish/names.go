package publish

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

// Name returns a job's name, or its number.
func (t *Stats) Name(id datatypes.JobID) string {
	if name, named := t.names[id]; named {
		return name
	}
	return strconv.FormatInt(int64(id), 10)
}

// CompareJobs orders jobs by their names' bytes, or by their numbers.
func (t *Stats) CompareJobs(a, b datatypes.JobID) int {
	if t.Named {
		return strings.Compare(t.Name(a), t.Name(b))
	}
	return cmp.Compare(a, b)
}

// SortByJob puts items in the order of [Stats.CompareJobs], and those of a job in the order of their
// groups' values. It looks each name up only once.
func SortByJob[T any](t *Stats, items []T, keyOf func(T) job.Key) {
	if !t.Named && len(t.Groups) == 0 {
		slices.SortFunc(items, func(a, b T) int { return cmp.Compare(keyOf(a).ID, keyOf(b).ID) })
		return
	}
	ranks := map[int64]int{}
	for i, group := range slices.SortedFunc(maps.Keys(t.Groups), func(a, b int64) int { return slices.Compare(t.Groups[a], t.Groups[b]) }) {
		ranks[group] = i + 1
	}
	type sortable struct {
		name   string
		number datatypes.JobID
		rank   int
		item   T
	}
	all := make([]sortable, len(items))
	for i, item := range items {
		key := keyOf(item)
		all[i] = sortable{number: key.ID, rank: ranks[key.Group], item: item}
		if t.Named {
			all[i].name, all[i].number = t.Name(key.ID), 0
		}
	}
	slices.SortFunc(all, func(a, b sortable) int {
		if order := strings.Compare(a.name, b.name); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.rank, b.rank))
	})
	for i := range all {
		items[i] = all[i].item
	}
}

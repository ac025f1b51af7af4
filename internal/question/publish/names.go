package publish

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
)

// namesOf returns the jobs' names in all files. Where one file has them all, they are not copied.
func namesOf(files []input.Report) map[datatypes.JobID]string {
	named := slices.DeleteFunc(slices.Clone(files), func(f input.Report) bool { return len(f.Names) == 0 })
	if len(named) == 1 {
		return named[0].Names
	}
	names := map[datatypes.JobID]string{}
	for _, f := range named {
		maps.Copy(names, f.Names)
	}
	return names
}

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
// groups' values.
func SortByJob[T any](t *Stats, items []T, keyOf func(T) job.Key) {
	if t.Named {
		sortByText(items, func(item T) string { return t.Name(keyOf(item).ID) })
	} else {
		slices.SortFunc(items, func(a, b T) int { return cmp.Compare(keyOf(a).ID, keyOf(b).ID) })
	}
	for len(items) > 0 {
		n := 1
		for n < len(items) && keyOf(items[n]).ID == keyOf(items[0]).ID {
			n++
		}
		if n > 1 {
			sortByText(items[:n], func(item T) string { return t.Groups[keyOf(item).Group] })
		}
		items = items[n:]
	}
}

// sortByText looks each text up only once.
func sortByText[T any](items []T, textOf func(T) string) {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = textOf(item)
	}
	sort.Sort(byText[T]{texts, items})
}

// byText moves items along with their texts.
type byText[T any] struct {
	sort.StringSlice
	items []T
}

func (s byText[T]) Swap(i, j int) {
	s.StringSlice.Swap(i, j)
	s.items[i], s.items[j] = s.items[j], s.items[i]
}

// WithLabels returns the stats for the writer of one part, whose jobs have brought their texts.
func (t Stats) WithLabels(labels []job.Label) (*Stats, error) {
	var named input.Report
	t.Groups = job.Groups{}
	for _, l := range labels {
		if l.Group != 0 {
			t.Groups[l.Group] = l.Text
		} else if err := named.AddName(l.ID, l.Text); err != nil {
			return nil, err
		}
	}
	t.names = named.Names
	return &t, nil
}

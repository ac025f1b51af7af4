package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/store"
)

func init() {
	coders.RegisterJSON[Tally]()
}

// Tally is what the steps before the join have seen besides the results. Tallies add up.
type Tally struct {
	Files []input.Report `json:",omitempty"`
	// Repeats is the SUBMITs sent to deduplication, less those that came out of it.
	Repeats int64 `json:",omitempty"`
	// SelectedRows counts the task rows of the selected jobs, of the types that were read.
	SelectedRows int64 `json:",omitempty"`
	// PerMinute and SelectedPerMinute count the SUBMITs of all jobs and of the selected ones by the
	// minute of the trace, if a command asked for it.
	PerMinute, SelectedPerMinute map[int64]int64 `json:",omitempty"`
}

// Add takes in o, and shares no memory with it but the rejects.
func (t *Tally) Add(o Tally) {
	t.Files = append(t.Files, o.Files...)
	t.Repeats += o.Repeats
	t.SelectedRows += o.SelectedRows
	t.PerMinute = addCounts(t.PerMinute, o.PerMinute)
	t.SelectedPerMinute = addCounts(t.SelectedPerMinute, o.SelectedPerMinute)
}

func addCounts(sum, more map[int64]int64) map[int64]int64 {
	if sum == nil {
		return maps.Clone(more)
	}
	for key, n := range more {
		sum[key] += n
	}
	return sum
}

// Counts sums up one table.
func (t *Tally) Counts(table input.Table) input.Counts {
	var c input.Counts
	for _, f := range t.Files {
		if f.Table == table {
			c.Add(f.Counts)
		}
	}
	return c
}

// Edge returns the edge of the task input.
func (t *Tally) Edge() history.Edge {
	c := t.Counts(input.Tasks)
	return history.Edge{First: c.First, Last: c.Last}
}

// check puts the files in order, and finds the faults that no single reader can see.
func (t *Tally) check() error {
	slices.SortFunc(t.Files, func(a, b input.Report) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), strings.Compare(a.Name, b.Name))
	})
	tables := map[string]input.Table{}
	for _, f := range t.Files {
		if table, seen := tables[f.Path]; seen && table != f.Table && f.Rows > 0 && !store.IsStream(f.Path) {
			return fmt.Errorf("%s is given both as task events and as job events", f.Name)
		}
		tables[f.Path] = f.Table
	}
	return input.MixedYears(t.Files)
}

func (t *Tally) summary() datatypes.Summary {
	tasks, jobs := t.Counts(input.Tasks), t.Counts(input.Jobs)
	s := datatypes.Summary{
		TaskRows: tasks.Rows, JobRows: jobs.Rows, AllocRows: tasks.AllocRows + jobs.AllocRows,
		Submits: tasks.Submits, Repeats: t.Repeats,
	}
	for _, f := range t.Files {
		s.Rejects += int64(len(f.Rejects))
		format := f.Form
		if f.Year != 0 {
			format = fmt.Sprint(f.Year, " ", format)
		}
		if format != "" && !slices.Contains(s.Formats, format) {
			s.Formats = append(s.Formats, format)
		}
	}
	if coverDifferentTimes(tasks, jobs) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the two tables cover different times (task events %d s to %d s, "+
			"job events %d s to %d s), so jobs may lack SUBMITs or their ending",
			tasks.First/1e6, tasks.Last/1e6, jobs.First/1e6, jobs.Last/1e6))
	}
	return s
}

// coverDifferentTimes reports whether one table stops so far short of the other that it must lack rows.
// A sparse table gets more slack, since its first and last rows fall far from its bounds by chance.
func coverDifferentTimes(a, b input.Counts) bool {
	const leastSlack, slackInRows = 600e6, 20
	fallsShort := func(c, other input.Counts) bool {
		slack := max(leastSlack, slackInRows*float64(c.Last-c.First)/float64(c.Rows))
		return float64(max(c.First-other.First, other.Last-c.Last)) > slack && (c.Rows >= slackInRows ||
			float64(max(c.First-other.Last, other.First-c.Last)) > leastSlack)
	}
	return a.Last != 0 && b.Last != 0 && (fallsShort(a, b) || fallsShort(b, a))
}

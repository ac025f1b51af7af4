package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/store"
)

func init() {
	coders.RegisterJSON[Tally]()
}

// Tally is what the steps before the join have seen besides the jobs. Tallies add up.
type Tally struct {
	Files []input.Report `json:",omitempty"`
	// Repeats is the SUBMITs sent to deduplication, less those that came out of it.
	Repeats int64 `json:",omitempty"`
	// SelectedRows counts the task rows of the selected jobs, of the types that were read, and
	// SelectedSubmits the SUBMITs among them.
	SelectedRows, SelectedSubmits int64 `json:",omitempty"`
	// PerMinute and SelectedPerMinute count the SUBMITs of all jobs and of the selected ones by the
	// minute of the trace, if a command asked for it.
	PerMinute, SelectedPerMinute map[int64]int64 `json:",omitempty"`

	// Traits holds those of any file. It and the names are filled in for the sum that a [Render] gets.
	input.Traits `json:"-"`
	names        map[datatypes.JobID]string
}

// Add takes in o, and shares no memory with it but what its files hold.
func (t *Tally) Add(o Tally) {
	t.Files = append(t.Files, o.Files...)
	t.Repeats += o.Repeats
	t.SelectedRows += o.SelectedRows
	t.SelectedSubmits += o.SelectedSubmits
	t.PerMinute = addCounts(t.PerMinute, o.PerMinute)
	t.SelectedPerMinute = addCounts(t.SelectedPerMinute, o.SelectedPerMinute)
}

func addCounts[Key int64 | string](sum, more map[Key]int64) map[Key]int64 {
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
func (t *Tally) Edge() jobs.Edge {
	c := t.Counts(input.Tasks)
	return jobs.Edge{First: c.First, Last: c.Last}
}

// complete puts the files in order, gathers what they say, and finds the faults that no single reader can see.
func (t *Tally) complete() error {
	slices.SortFunc(t.Files, func(a, b input.Report) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), strings.Compare(a.Name, b.Name))
	})
	tables := map[string]input.Table{}
	t.names = map[datatypes.JobID]string{}
	for _, f := range t.Files {
		if table, seen := tables[f.Path]; seen && table != f.Table && f.Rows > 0 && !f.Joined && !store.IsStream(f.Path) {
			return fmt.Errorf("%s is given both as task events and as job events", f.Name)
		}
		tables[f.Path] = f.Table
		maps.Copy(t.names, f.Names)
		t.Named, t.Dated, t.BatchLog, t.BareTimes = t.Named || f.Named, t.Dated || f.Dated, t.BatchLog || f.BatchLog, t.BareTimes || f.BareTimes
	}
	return input.Disagreement(t.Files) // It also refuses two names with one ID.
}

func (t *Tally) summary() datatypes.Summary {
	tasks, jobs := t.Counts(input.Tasks), t.Counts(input.Jobs)
	s := datatypes.Summary{
		TaskRows: tasks.Rows, JobRows: jobs.Rows, AllocRows: tasks.AllocRows + jobs.AllocRows,
		Submits: tasks.Submits, SelectedSubmits: t.SelectedSubmits, Repeats: t.Repeats, BatchLog: t.BatchLog,
	}
	for _, f := range t.Files {
		s.Rejects += f.RejectCount()
		s.PassedOver = addCounts(s.PassedOver, f.PassedOver)
		format := f.Form
		if f.Year != 0 {
			format = fmt.Sprint(f.Year, " ", format)
		}
		if format != "" && !slices.Contains(s.Formats, format) {
			s.Formats = append(s.Formats, format)
		}
	}
	return s
}

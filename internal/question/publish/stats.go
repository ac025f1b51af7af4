package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/store"
)

func init() {
	coders.RegisterJSON[Stats]()
}

// Stats is what the steps before the join have seen besides the jobs. Stats add up. They are elements,
// since metrics count a retried bundle twice.
type Stats struct {
	// Readers counts the calls to a reader.
	Readers int            `json:",omitempty"`
	Files   []input.Report `json:",omitempty"`
	// Repeats counts the SUBMITs that deduplication dropped, and Filtered the task rows that failed a test
	// after that. Both are of the selected jobs.
	Repeats, Filtered int64 `json:",omitempty"`
	// SelectedRows counts the task rows of the selected jobs, of the types that were read, and
	// SelectedSubmits the SUBMITs among them.
	SelectedRows, SelectedSubmits int64 `json:",omitempty"`
	// PerMinute and SelectedPerMinute count the SUBMITs of all jobs and of the selected ones by the
	// minute, if the query has Pauses.
	PerMinute, SelectedPerMinute map[int64]int64 `json:",omitempty"`

	// Kept says how the values of each of the query's Keep are written.
	Kept []cell.Spellings `json:",omitempty"`

	Groups job.Groups `json:",omitempty"`
	// Grouped holds the keys that have those groups, if the output is in parts. It never leaves its step.
	Grouped map[job.Key]struct{} `json:"-"`
	// borrowsGroups means that Groups is the map of other stats, and must not change.
	borrowsGroups bool

	// The rest is filled in for the sum that a [Render] gets. AllSubmits and JobsAreUsers are true of all
	// task files, and the other traits of any file.
	HasJobTable bool `json:"-"`
	spec.Log    `json:"-"`
	names       map[datatypes.JobID]string
}

// Add takes in o, and never changes it.
func (t *Stats) Add(o Stats) {
	t.Readers += o.Readers
	t.Files = append(t.Files, o.Files...)
	t.Repeats += o.Repeats
	t.Filtered += o.Filtered
	t.SelectedRows += o.SelectedRows
	t.SelectedSubmits += o.SelectedSubmits
	t.PerMinute = addCounts(t.PerMinute, o.PerMinute)
	t.SelectedPerMinute = addCounts(t.SelectedPerMinute, o.SelectedPerMinute)
	t.addGroups(o.Groups)
	if t.Grouped == nil {
		t.Grouped = map[job.Key]struct{}{}
	}
	maps.Copy(t.Grouped, o.Grouped)
	if t.Kept == nil && o.Kept != nil {
		t.Kept = make([]cell.Spellings, len(o.Kept))
	}
	for i, seen := range o.Kept {
		t.Kept[i] |= seen
	}
}

// addGroups copies nothing while all groups come from one place, as they may be a million.
func (t *Stats) addGroups(more job.Groups) {
	switch {
	case len(more) == 0:
	case t.Groups == nil:
		t.Groups, t.borrowsGroups = more, true
	default:
		if t.borrowsGroups {
			t.Groups, t.borrowsGroups = maps.Clone(t.Groups), false
		}
		maps.Copy(t.Groups, more)
	}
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
func (t *Stats) Counts(table spec.Table) rows.Counts {
	var c rows.Counts
	for _, f := range t.Files {
		if f.Table == table {
			c.Add(f.Counts)
		}
	}
	return c
}

// Edge returns the edge of the task input.
func (t *Stats) Edge() job.Edge {
	c := t.Counts(spec.Tasks)
	return job.Edge{First: c.First, Last: c.Last, Trace: t.Trace}
}

// complete puts the files in order, gathers what they say, and finds the faults that no single reader can see.
func (t *Stats) complete(s spec.Spec) (err error) {
	if t.Files, err = input.JoinShares(t.Files); err != nil {
		return err
	}
	tables := map[string]spec.Table{}
	t.names = namesOf(t.Files)
	hasRows := t.Counts(spec.Tasks).Rows > 0
	t.AllSubmits, t.JobsAreUsers = hasRows, hasRows
	for _, f := range t.Files {
		if table, seen := tables[f.Path]; seen && table != f.Table && f.Rows > 0 && !f.Joined && !store.IsStream(f.Path) {
			return fmt.Errorf("%s is given both as task events and as job events", f.Name)
		}
		tables[f.Path] = f.Table
		t.addTraits(f)
	}
	return input.Disagreement(t.Files, s) // It also refuses two names with one ID.
}

func (t *Stats) addTraits(f input.Report) {
	t.Named = t.Named || f.Named
	t.Dated = t.Dated || f.Dated
	t.Trace = t.Trace || f.Trace
	t.BatchLog = t.BatchLog || f.BatchLog
	t.BareTimes = t.BareTimes || f.BareTimes
	t.NamedTasks = t.NamedTasks || f.NamedTasks
	t.Endings = t.Endings || f.Endings
	t.Starts = t.Starts || f.Starts
	t.Ends = t.Ends || f.Ends
	t.Zone = cmp.Or(t.Zone, f.Zone)
	if f.Table == spec.Jobs {
		t.HasJobTable = true
	} else if f.Rows > 0 {
		t.AllSubmits = t.AllSubmits && f.AllSubmits
		t.JobsAreUsers = t.JobsAreUsers && f.JobsAreUsers
	}
}

// Summary sums up the input.
func (t *Stats) Summary() datatypes.Summary {
	tasks, jobs := t.Counts(spec.Tasks), t.Counts(spec.Jobs)
	s := datatypes.Summary{
		TaskRows: tasks.Rows, JobRows: jobs.Rows, AllocRows: tasks.AllocRows + jobs.AllocRows,
		Submits: tasks.Submits, SelectedSubmits: t.SelectedSubmits, Repeats: t.Repeats, Filtered: t.Filtered, BatchLog: t.BatchLog,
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

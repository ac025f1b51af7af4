package question

import (
	"cmp"
	"io"
	"math"
	"slices"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Table says how a command's table looks.
type Table struct {
	Columns []table.Column
	// Usual is the format if none was asked for. Empty means CSV.
	Usual spec.Format
	// Rank names the column by which Top chooses rows. With Sorted, the rows are in its order without Top too.
	Rank   string
	Sorted bool
}

// WriteTable writes the rows that fill adds, and counts them in the summary.
func (in *Input) WriteTable(to io.Writer, t Table, fill func(*table.Writer)) error {
	for i, c := range t.Columns {
		if slices.ContainsFunc(t.Columns[:i], func(o table.Column) bool { return o.Name == c.Name }) {
			return fault.Configf("the output would have two columns named %q", c.Name)
		}
	}
	w := table.NewWriter(to, in.TableFormat(cmp.Or(t.Usual, spec.CSV)), t.Columns...)
	if (in.Top > 0 && t.Rank != "") || t.Sorted {
		w.Top(cmp.Or(in.Top, math.MaxInt), t.Rank)
	}
	w.Show(in.Shown)
	fill(w)
	err := w.Close()
	in.Summary.Lines = w.Rows()
	return err
}

// JobColumns are job_id, which holds names if jobs have them, and the columns that the query groups by.
func (in *Input) JobColumns() []table.Column {
	id := table.Ints("job_id")
	if in.Stats.Named {
		id = table.Texts("job_id")
	}
	return append(id, table.Texts(in.Query.By...)...)
}

// JobCells is what a job, or a group of it, has in the [Input.JobColumns].
type JobCells struct {
	id     int64
	name   string
	values []string
}

// JobCells looks up a job's name and its group's values, once for all of its rows.
func (in *Input) JobCells(key job.Key) JobCells {
	c := JobCells{id: int64(key.ID), values: in.Stats.Groups.Values(key.Group)}
	if key.Group == 0 {
		c.values = make([]string, len(in.Query.By))
	}
	if in.Stats.Named {
		c.name = in.Stats.Name(key.ID)
	}
	return c
}

// AddTo starts a row.
func (c JobCells) AddTo(w *table.Writer) {
	if c.name != "" {
		w.Text(c.name)
	} else {
		w.Int(c.id)
	}
	for _, value := range c.values {
		w.Text(value)
	}
}

// TimeColumns hold times: in microseconds, with _us after each name, or else as dates.
func (in *Input) TimeColumns(names ...string) (columns []table.Column) {
	if in.Dates {
		return table.Times(in.Zone, names...)
	}
	for _, name := range names {
		columns = append(columns, table.Column{Name: name + "_us", Kind: table.Int, Rising: true})
	}
	return columns
}

// MeasureColumns hold some measures.
func MeasureColumns(measures []spec.Measure) (columns []table.Column) {
	for _, m := range measures {
		columns = append(columns, table.Numbers(m.Name)...)
	}
	return columns
}

// AddMeasure adds a measure's result, or a null if it has none.
func AddMeasure(w *table.Writer, r job.Result) {
	if r.Present && !r.IsInt {
		w.Float(r.Float)
	} else {
		w.OptionalInt(r.Int, r.Present)
	}
}

// Outcome says how a job ended. It is empty without a job table.
func (in *Input) Outcome(state *job.State) string {
	if !in.Stats.HasJobTable {
		return ""
	}
	return state.Outcome()
}

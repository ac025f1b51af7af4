package question

import (
	"cmp"
	"io"
	"slices"
	"time"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/wire"
)

// JobColumns are job_id, which holds names if jobs have them, and the columns that the query groups by.
func (in *Input) JobColumns() []table.Column {
	id := table.Ints("job_id")
	if in.Stats.Named {
		id = table.Texts("job_id")
	}
	return append(id, table.Texts(in.Query.By...)...)
}

// TimeColumns hold times: in microseconds, with _us after each name, or else as dates.
func (in *Input) TimeColumns(names ...string) (columns []table.Column) {
	if in.Dates {
		zone, _ := time.LoadLocation(in.Layout.TimeZone) // The settings were checked.
		return table.Times(zone, names...)
	}
	for _, name := range names {
		columns = append(columns, table.Ints(name+"_us")...)
	}
	return columns
}

// MeasureColumns hold the query's measures.
func (in *Input) MeasureColumns() (columns []table.Column) {
	for _, m := range in.Query.Measures {
		columns = append(columns, table.Numbers(m.Name)...)
	}
	return columns
}

// Table writes a command's rows, cell by cell. With Top, it holds rows back until it knows the first.
type Table struct {
	in     *Input
	writer *table.Writer
	top    []heldRow
	// bar is the rank that a further row must exceed.
	bar int64
}

type heldRow struct {
	rank  int64
	cells []cell
}

// cell is empty unless it has a kind.
type cell struct {
	kind   byte
	whole  int64
	number float64
	text   string
}

const (
	intCell = iota + 1
	floatCell
	boolCell
	textCell
)

// NewTable starts a table with these columns.
func (in *Input) NewTable(w io.Writer, usual table.Format, columns ...[]table.Column) (*Table, error) {
	all, seen := slices.Concat(columns...), map[string]bool{}
	for _, c := range all {
		if seen[c.Name] {
			return nil, fault.Configf("the output would have two columns named %q", c.Name)
		}
		seen[c.Name] = true
	}
	return &Table{in: in, writer: table.NewWriter(w, in.TableFormat(usual), all...), bar: -1}, nil
}

// StartRow reports whether a row with so many SUBMITs is wanted. If it is, its cells must follow.
func (t *Table) StartRow(submits int64) bool {
	if t.in.Top == 0 {
		return true
	}
	if len(t.top)/2 > t.in.Top {
		t.keepTop()
		t.bar = t.top[len(t.top)-1].rank
	}
	if submits > t.bar {
		t.top = append(t.top, heldRow{rank: submits})
	}
	return submits > t.bar
}

func (t *Table) keepTop() {
	slices.SortStableFunc(t.top, func(a, b heldRow) int { return cmp.Compare(b.rank, a.rank) })
	t.top = t.top[:min(len(t.top), t.in.Top)]
}

func (t *Table) add(c cell) {
	if last := len(t.top) - 1; last >= 0 {
		t.top[last].cells = append(t.top[last].cells, c)
	} else {
		t.write(c)
	}
}

func (t *Table) write(c cell) {
	switch c.kind {
	case intCell:
		t.writer.Int(c.whole)
	case floatCell:
		t.writer.Float(c.number)
	case boolCell:
		t.writer.Bool(c.whole != 0)
	case textCell:
		t.writer.Text(c.text)
	default:
		t.writer.Null()
	}
}

// Close ends the table, and counts its lines in the summary.
func (t *Table) Close() error {
	t.keepTop()
	for _, row := range t.top {
		for _, c := range row.cells {
			t.write(c)
		}
	}
	t.in.Summary.Lines = t.writer.Rows()
	return t.writer.Close()
}

// Int adds numbers or times.
func (t *Table) Int(values ...int64) {
	for _, v := range values {
		t.add(cell{kind: intCell, whole: v})
	}
}

// Float adds a number that may have decimals.
func (t *Table) Float(v float64) { t.add(cell{kind: floatCell, number: v}) }

// Bool adds true or false.
func (t *Table) Bool(v bool) { t.add(cell{kind: boolCell, whole: wire.Bool(v)}) }

// Null adds an empty cell.
func (t *Table) Null() { t.add(cell{}) }

// OptionalInt adds a number, or an empty cell.
func (t *Table) OptionalInt(value int64, present bool) {
	if present {
		t.Int(value)
	} else {
		t.Null()
	}
}

// Text adds a text, or an empty cell if it is empty.
func (t *Table) Text(value string) {
	if value != "" {
		t.add(cell{kind: textCell, text: value})
	} else {
		t.Null()
	}
}

// Job adds the cells of the [Input.JobColumns].
func (t *Table) Job(key job.Key) {
	if t.in.Stats.Named {
		t.Text(t.in.Stats.Name(key.ID))
	} else {
		t.Int(int64(key.ID))
	}
	for i := range t.in.Query.By {
		if key.Group != 0 {
			t.Text(t.in.Stats.Groups[key.Group][i])
		} else {
			t.Null()
		}
	}
}

// Outcome adds how a job ended, which only a job table can tell.
func (t *Table) Outcome(state *job.State) {
	if t.in.Stats.HasJobTable {
		t.Text(state.Outcome())
	} else {
		t.Null()
	}
}

// Measure adds a measure's result, or an empty cell if it has no values.
func (t *Table) Measure(sum job.Sum) {
	if sum.Count == 0 {
		t.Null()
	} else if whole, isWhole := sum.Int(); isWhole {
		t.Int(whole)
	} else {
		t.Float(sum.Float())
	}
}

package input

import (
	"example.com/jobstages/internal/input/cell"
)

// Column asks for the values of a column.
type Column struct {
	Name     string
	Kind     Kind  `json:",omitempty"`
	Optional bool  `json:",omitempty"`
	Of       Types `json:",omitempty"`
}

// Kind says how a value is read.
type Kind int8

// The kinds of value.
const (
	Text Kind = iota
	Integer
	Number
)

// Value is a row's cell in a [Column].
type Value struct {
	Text    []byte
	Number  cell.Decimal
	Present bool
}

// Batch is some rows of one file.
type Batch struct {
	Rows []Row
	Traits
	File   int
	values []Value
	width  int
}

// Values returns the values of one of the batch's rows, in the order of Options.Columns.
func (b *Batch) Values(r Row) []Value { return b.values[int(r.Index)*b.width:][:b.width] }

func (d *decoder) readValues(v *values, r *Row) error {
	d.values = d.values[:len(d.rows)*len(d.opts.Columns)]
	for _, c := range d.opts.Columns {
		r.Index = int32(len(d.rows))
		text := v[meanings[cell.Name(c.Name)].column]
		if c.Name == "user" && d.layout.JobsAreUsers {
			text = v[colJob]
		}
		var value Value
		var err error
		switch {
		case c.Of != 0 && !c.Of.has(r.Type):
		case c.Kind == Text:
			value.Text = []byte(d.layout.text(text))
			value.Present = len(value.Text) > 0
		case cell.Absent(text):
		case c.Kind == Integer:
			value.Number.Digits, err = cell.Signed(text)
			value.Present = err == nil
		default:
			value.Number, err = cell.ParseDecimal(text)
			value.Present = err == nil
		}
		if err != nil && d.layout.traits().Trace {
			return cell.Explain(c.Name, string(text), err)
		}
		d.values = append(d.values, value)
	}
	return nil
}

func (l *layout) traits() Traits {
	t := l.Traits
	t.Trace, t.AllSubmits = l.year != 0 && !l.Dated && (!l.Named || l.told.byPosition()), l.allSubmits
	return t
}

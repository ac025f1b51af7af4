package rows

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// number reads one cell of a column of numbers.
func (b *Builder) number(c *valueColumn, text []byte) (cell.Number, error) {
	if n, ok := quickDigits(text); ok && c.Kind != columns.Boolean {
		return cell.Number{Digits: n, Present: true}, nil
	}
	text = cell.Trim(text)
	if cell.Absent(text) {
		return cell.Number{}, nil
	}
	var d cell.Decimal
	plain, err := b.Layout.Plain(b.plain[:], c.Place, text, false)
	switch {
	case err != nil:
	case c.Kind == columns.Integer:
		d.Digits, err = cell.Signed(plain)
	case c.Kind == columns.Boolean:
		var set bool
		if set, err = cell.Flag(plain); set {
			d.Digits = 1
		}
	default:
		if d, err = cell.ParseAmount(plain); err == nil {
			b.noteMark(c, text)
		}
	}
	if err != nil {
		return cell.Number{}, &cellError{text: text, cause: err}
	}
	return d.Number(), nil
}

// whole reads a job's or a task's number.
func (b *Builder) whole(r spec.Role, text []byte) (int64, error) {
	plain, err := b.Layout.Plain(b.plain[:], b.Layout.Roles[r].Place, text, false)
	if err != nil {
		plain = text // It may be a name such as 3.1, or a whole number that a data frame wrote as 3.0.
	}
	return cell.Whole(plain)
}

// noteMark looks for one number of each sort that [Marks] has.
func (b *Builder) noteMark(c *valueColumn, number []byte) {
	var found MarkedNumbers
	switch {
	case b.flags.Spec.Layout.Decimal != "":
		return
	case c.marked.Point == "" && cell.MayBeGrouped(number) && b.Layout.IsText(c.Place, number):
		found.Point, c.marked.Point = string(number), string(number)
	case c.marked.Comma == "" && bytes.IndexByte(number, ',') >= 0:
		found.Comma, c.marked.Comma = string(number), string(number)
	default:
		return
	}
	b.Marks.Add(Marks{c.Name: found})
}

// Marks holds, by the name of a column, the numbers that may put its decimal mark in doubt. Those may lie
// anywhere in the input, so only the sum of all readers' tells.
type Marks map[string]MarkedNumbers

// MarkedNumbers is a number with a decimal comma, and one whose point could group thousands. Either may be empty.
type MarkedNumbers struct {
	Comma, Point string `json:",omitempty"`
}

// Add takes in the marks of other rows.
func (m *Marks) Add(more Marks) {
	for name, found := range more {
		if *m == nil {
			*m = Marks{}
		}
		known := (*m)[name]
		(*m)[name] = MarkedNumbers{Comma: cmp.Or(known.Comma, found.Comma), Point: cmp.Or(known.Point, found.Point)}
	}
}

// Check refuses a column that has both sorts. Its error continues the name of what was read.
func (m Marks) Check() error {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if found := m[name]; found.Comma != "" && found.Point != "" {
			return fault.Errorf("has decimal commas in the column %s, as in %q, so %q there %w", name, found.Comma, found.Point, cell.ErrAmbiguous)
		}
	}
	return nil
}

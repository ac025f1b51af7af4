package rows

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
)

// addValues reads the values of a row that is to be delivered, and tests it. It adds all of them, or none.
func (b *Builder) addValues(t datatypes.EventType, cells [][]byte) error {
	l, before := b.Layout, len(b.values)
	b.values = append(b.values, make([]columns.Value, len(l.Values))...)
	values := b.values[before:]
	var bad error
	for i := range values {
		if c := &l.Flags.Columns[i]; c.Of.Has(t) {
			if err := b.readValue(&values[i], i, cells); err != nil && bad == nil && (!c.Optional || (l.Trace && !l.Custom)) {
				bad = err
			}
		}
	}
	if bad != nil && t != datatypes.Other && !b.failsTest(cells) {
		b.values = b.values[:before]
		return bad
	}
	if tests := l.Flags.Where; len(tests) > 0 {
		passes, tested := true, values[len(values)-len(tests):]
		for i := range tests {
			passes = passes && passesTest(&tests[i], &tested[i])
		}
		b.passes = append(b.passes, passes)
	}
	return nil
}

// failsTest reports whether a row fails a test whose value can be read.
func (b *Builder) failsTest(cells [][]byte) bool {
	tests := b.Layout.Flags.Where
	for i := range tests {
		var v columns.Value
		if b.readValue(&v, len(b.Layout.Values)-len(tests)+i, cells) == nil && !passesTest(&tests[i], &v) {
			return true
		}
	}
	return false
}

var groupedWarning = fault.Messagef("in a file with semicolons, numbers such as 1.200 were read as having a decimal point, not a thousands separator")

// readValue fills v, which is empty, with the row's value for the column with that index.
func (b *Builder) readValue(v *columns.Value, index int, cells [][]byte) error {
	l := b.Layout
	c, source := &l.Flags.Columns[index], &l.Values[index]
	text := source.Of(cells)
	switch {
	case source.Compute != nil:
		computed, err := source.Compute(cells)
		if err != nil || !computed.Present {
			return err
		}
		if computed.Text == nil && c.Kind != columns.Text {
			*v = computed
			return nil
		}
		text = computed.Text
		if text == nil {
			text = []byte(computed.Number.String())
		}
	case c.Name != columns.TaskName:
	case b.taskName != nil:
		text = b.taskName
	case !l.NamedTasks:
		text = trim(text)
		if _, err := cell.Whole(text); err == nil || cell.Absent(text) {
			return nil
		}
	}
	if c.Kind == columns.Text {
		b.setText(v, text)
		return nil
	}
	text = trim(text)
	if err := setNumber(v, c.Kind, text); err != nil {
		return cell.Explain(c.Name, string(text), err)
	}
	if l.DecimalCommas && v.Present && cell.MayBeGrouped(text) {
		b.Warn(groupedWarning)
	}
	return nil
}

// setText copies text, since a format may reuse its cells. A word such as NA is text like any other.
func (b *Builder) setText(v *columns.Value, text []byte) {
	if len(text) == 0 {
		return
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	start := len(b.texts)
	b.texts = append(b.texts, text...)
	v.Text, v.Present = slices.Clip(b.texts[start:]), true
}

func setNumber(v *columns.Value, kind columns.Kind, text []byte) (err error) {
	var n cell.Decimal
	switch {
	case cell.Absent(text):
		return nil
	case kind == columns.Integer:
		n.Digits, err = cell.Signed(text)
	case kind == columns.Boolean:
		var set bool
		set, err = cell.Flag(text)
		n.Digits = oneIf(set)
	default:
		n, err = cell.ParseDecimal(text)
	}
	if err == nil {
		v.Number, v.Present = n, true
	}
	return err
}

func passesTest(t *spec.Test, v *columns.Value) bool {
	if t.ByNumber() {
		return v.Present && t.PassesNumber(v.Number)
	}
	return t.PassesText(v.Text)
}

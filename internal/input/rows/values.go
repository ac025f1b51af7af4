package rows

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// valueReader reads the columns that were asked for, and those of the tests.
type valueReader struct {
	columns []valueColumn
	// arena holds the block's texts, since a format may reuse its cells.
	arena []byte
	// failed marks the rows that fail a test whose value can be read. Such a row is never bad.
	failed [MaxRows]bool
	// These are room for a column's cells, for those of one row, and for the rows that have the column.
	texts       [columns.MaxFrom][MaxRows][]byte
	row         [columns.MaxFrom][]byte
	rowTimes    [columns.MaxFrom]datatypes.Micros
	rows, index [MaxRows]uint16
	tested      Values
}

// valueColumn is one column, with what its reading remembers.
type valueColumn struct {
	*columns.Column
	*columns.Source
	// strict means that a cell which cannot be read makes its row bad.
	strict bool
	times  []timeReader
}

func (r *valueReader) use(l *columns.Layout) {
	r.columns = r.columns[:0]
	for i := range l.Values {
		c := valueColumn{Column: &l.Flags.Columns[i], Source: &l.Values[i]}
		c.strict = !c.Optional || (l.Trace && !l.Custom)
		if c.OfTimes != nil {
			c.times = slices.Repeat([]timeReader{newTimeReader(l)}, len(c.From))
		}
		r.columns = append(r.columns, c)
	}
}

// readValues appends the values of some rows to the block, and whether they pass the tests. It stops at the
// first bad row, and returns its index.
func (b *Builder) readValues(cells Cells, rows []uint16, types []datatypes.EventType) (bad int, err error) {
	r, block := &b.values, &b.Block
	hasTestErrors := b.test(cells, rows, extend(&block.Passes, len(rows)))
	read := r.columns[:len(block.Values)]
	if hasTestErrors {
		read = r.columns // Only now is it known which of those rows another test excuses.
	}
	for i := range read {
		c, into := &read[i], r.roomForTest()
		if i < len(block.Values) {
			into = &block.Values[i]
		}
		b.readColumn(c, cells, rows, types, into, func(at int, cause error) bool {
			if !c.strict || types[at] == datatypes.Other || r.failed[at] {
				return true
			}
			bad, err, rows = at, c.explain(cause), rows[:at]
			return false
		})
	}
	return bad, err
}

func (r *valueReader) roomForTest() *Values {
	r.tested.Texts, r.tested.Numbers = r.tested.Texts[:0], r.tested.Numbers[:0]
	return &r.tested
}

// test says which rows pass all tests, and marks those that have failed. It reports whether any cell could not be read.
func (b *Builder) test(cells Cells, rows []uint16, passes []bool) (hasErrors bool) {
	r := &b.values
	copy(passes, allTrue[:])
	failed := r.failed[:len(rows)]
	clear(failed)
	for i := range b.flags.Where {
		test, values := &b.flags.Where[i], r.roomForTest()
		var unreadable [MaxRows]bool
		b.readColumn(&r.columns[len(b.Block.Values)+i], cells, rows, nil, values, func(at int, _ error) bool {
			unreadable[at], hasErrors = true, true
			return true
		})
		note := func(at int, passed bool) {
			passes[at] = passes[at] && passed
			failed[at] = failed[at] || (!passed && !unreadable[at])
		}
		for at, text := range values.Texts {
			note(at, test.PassesText(text))
		}
		for at, n := range values.Numbers {
			note(at, n.Present && test.PassesNumber(n.Decimal()))
		}
	}
	return hasErrors
}

var allTrue = [MaxRows]bool(slices.Repeat([]bool{true}, MaxRows))

// failsTest reports whether a row fails a test whose value can be read.
func (b *Builder) failsTest(row *singleRow) bool {
	b.test(row, everyRow[:1], make([]bool, 1))
	return b.values.failed[0]
}

// readColumn appends a value for each row. It stays empty if the row's type has none, or it cannot be read.
// Then goOn is given the row's index, and says whether to read further.
func (b *Builder) readColumn(c *valueColumn, cells Cells, rows []uint16, types []datatypes.EventType, into *Values, goOn func(at int, cause error) bool) {
	r := &b.values
	var texts [][]byte
	var numbers []Number
	if c.Kind == columns.Text {
		texts = extend(&into.Texts, len(rows))
		clear(texts)
	} else {
		numbers = extend(&into.Numbers, len(rows))
		clear(numbers)
	}
	if c.IsAbsent() && c.NameOf != spec.Task {
		return
	}
	rows, index := r.rowsOfTypes(c.Column.Of, rows, types)
	if c.From == nil {
		textsOf(c.Source, cells, rows, &r.texts[0])
	}
	for i := range c.From {
		textsOf(&c.From[i], cells, rows, &r.texts[i])
	}
	var previous []byte
	for i, at := range index {
		v, err := b.value(c, i)
		switch {
		case err != nil:
		case c.Kind == columns.Text:
			previous = r.keepText(v, previous)
			texts[at] = previous
		case v.Text == nil:
			numbers[at] = Number{v.Number.Digits, v.Number.Exponent, v.Present}
		default:
			numbers[at], err = b.number(c.Kind, v.Text)
		}
		if err != nil && !goOn(int(at), err) {
			return
		}
	}
}

// rowsOfTypes narrows a selection, and gives the index that each row had in it.
func (r *valueReader) rowsOfTypes(set columns.Types, rows []uint16, types []datatypes.EventType) (kept, index []uint16) {
	if set == 0 {
		return rows, everyRow[:len(rows)]
	}
	n := 0
	for i, row := range rows {
		r.rows[n], r.index[n] = row, uint16(i)
		n += int(set >> (types[i] & 31) & 1)
	}
	return r.rows[:n], r.index[:n]
}

// value returns the cell, or what is derived from the cells, of row i of the texts.
func (b *Builder) value(c *valueColumn, i int) (columns.Value, error) {
	r := &b.values
	switch {
	case c.NameOf == spec.Task && b.taskName != nil:
		return columns.Value{Text: b.taskName}, nil
	case c.OfTimes != nil:
		for j := range c.times {
			t, err := c.times[j].reached(r.texts[j][i])
			if err != nil {
				return columns.Value{}, &cellError{b.Layout.TitleAt(c.From[j].Place), trim(r.texts[j][i]), err}
			}
			r.rowTimes[j] = t
		}
		return c.OfTimes(r.rowTimes[:len(c.times)]), nil
	case c.OfTexts != nil:
		for j := range c.From {
			r.row[j] = r.texts[j][i]
		}
		return c.OfTexts(r.row[:len(c.From)])
	}
	return columns.Value{Text: r.texts[0][i]}, nil
}

// keepText returns a copy of a value as valid UTF-8, or the previous text if that is the same. A word such as NA
// is text like any other.
func (r *valueReader) keepText(v columns.Value, previous []byte) []byte {
	text := v.Text
	switch {
	case text == nil && v.Present:
		text = []byte(v.Number.String())
	case len(text) == 0:
		return nil
	case bytes.Equal(text, previous):
		return previous
	case !isPlainName(text) && !utf8.Valid(text):
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	start := len(r.arena)
	r.arena = append(r.arena, text...)
	return slices.Clip(r.arena[start:])
}

var groupedWarning = fault.Messagef("in a file with semicolons, numbers such as 1.200 were read as having a decimal point, not a thousands separator")

func (b *Builder) number(kind columns.Kind, text []byte) (Number, error) {
	if n, ok := quickDigits(text); ok && kind != columns.Boolean {
		return Number{Digits: n, Present: true}, nil
	}
	var d cell.Decimal
	var err error
	switch text = trim(text); {
	case cell.Absent(text):
		return Number{}, nil
	case kind == columns.Integer:
		d.Digits, err = cell.Signed(text)
	case kind == columns.Boolean:
		var set bool
		if set, err = cell.Flag(text); set {
			d.Digits = 1
		}
	default:
		d, err = cell.ParseDecimal(text)
	}
	if err != nil {
		return Number{}, &cellError{text: text, cause: err}
	}
	if b.Layout.DecimalCommas && cell.MayBeGrouped(text) {
		b.Warn(groupedWarning)
	}
	return Number{d.Digits, d.Exponent, true}, nil
}

// cellError is worded only if it makes a row bad, as wording costs far more than reading.
type cellError struct {
	// title is empty for the cell of the column itself.
	title string
	text  []byte
	cause error
}

func (e *cellError) Error() string { return e.cause.Error() }

func (c *valueColumn) explain(err error) error {
	if e, ok := errors.AsType[*cellError](err); ok {
		return cell.Explain(cmp.Or(e.title, c.Name), string(e.text), e.cause)
	}
	return err
}

package rows

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/spec"
)

// valueReader reads the columns that were asked for, and those of the tests.
type valueReader struct {
	columns []valueColumn
	// arena holds the block's texts, since a format may reuse its cells.
	arena []byte
	// reading counts the rows at the block's end whose values are being read.
	reading int
	// failed marks the rows that fail a test whose value can be read. Such a row is never bad.
	failed [MaxRows]bool
	// These are room for a column's cells, for those of one row, and for the rows that have the column.
	texts       [columns.MaxFrom][MaxRows][]byte
	row         [columns.MaxFrom][]byte
	rows, index [MaxRows]uint16
	tested      Values
}

// valueColumn is one column, with what its reading remembers.
type valueColumn struct {
	*columns.Column
	*columns.Source
	// strict means that a cell which cannot be read makes its row bad.
	strict bool
	// folded means that the step derives the values itself.
	folded bool
	// marked holds what has been noted in the findings already.
	marked MarkedNumbers
	// date is the latest value of a column of dates, which holds from dateFrom up to dateTo.
	date             []byte
	dateFrom, dateTo datatypes.Micros
}

func (r *valueReader) use(l *columns.Layout) {
	r.columns = r.columns[:0]
	for i := range l.Values {
		c := valueColumn{Column: &l.Flags.Columns[i], Source: &l.Values[i]}
		c.strict = !c.Optional || (l.Trace && !l.Custom)
		c.folded = l.Flags.Folds && i < len(l.Values)-len(l.Flags.Where)
		r.columns = append(r.columns, c)
	}
}

// readValues appends the values of some rows to the block, and whether they pass the tests. It stops at the
// first bad row, and returns its index.
func (b *Builder) readValues(cells Cells, rows []uint16, types []datatypes.EventType) (bad int, err error) {
	r, block := &b.values, &b.Block
	r.reading = len(rows)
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
		for at := range rows {
			passed := values.Passes(test, at)
			passes[at] = passes[at] && passed
			failed[at] = failed[at] || (!passed && !unreadable[at])
		}
	}
	return hasErrors
}

var allTrue = [MaxRows]bool(slices.Repeat([]bool{true}, MaxRows))

// failsTest reports whether a row fails a test whose value can be read.
func (b *Builder) failsTest(row *singleRow) bool {
	if b.records.needs != 0 || slices.ContainsFunc(b.values.columns, func(c valueColumn) bool { return c.OfTime != "" }) {
		return false // Its record and its time are not read yet.
	}
	b.test(row, everyRow[:1], make([]bool, 1))
	return b.values.failed[0]
}

// readColumn appends a value for each row. It stays empty if the row's type has none, or it cannot be read.
// Then goOn is given the row's index, and says whether to read further.
func (b *Builder) readColumn(c *valueColumn, cells Cells, rows []uint16, types []datatypes.EventType, into *Values, goOn func(at int, cause error) bool) {
	r := &b.values
	var texts [][]byte
	var numbers []cell.Number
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
	if of := c.Source.OfRecord; of != 0 && of != batchjob.HowEnded && c.folded && len(b.records.flaws) == 0 {
		return // The fold derives it, and no row is bad.
	}
	times := b.Block.Times[max(b.Block.Len()-r.reading, 0):]
	rows, index := r.rowsOfTypes(c.Column.Of, rows, types)
	if c.From == nil && c.Source.OfRecord == 0 {
		textsOf(c.Source, cells, rows, &r.texts[0])
	}
	for i := range c.From {
		textsOf(&c.From[i], cells, rows, &r.texts[i])
	}
	var previous []byte
	for i, at := range index {
		var text []byte
		var n cell.Number
		var err error
		switch {
		case c.NameOf == spec.Task && b.told.Task != nil:
			text = b.told.Task
		case c.Source.OfRecord != 0:
			text, n, err = b.derive(c, int(at))
		case c.OfTime != "":
			text = b.dateText(c, times[at])
		case c.From == nil:
			text = r.texts[0][i]
		case c.OfTask != nil:
			text = c.OfTask(b.taskOr(r.texts[0][i]))
		case c.NumberOf != nil:
			n, err = c.NumberOf(r.cellsOf(c, i))
		default:
			text = c.TextOf(r.cellsOf(c, i))
		}
		switch {
		case err != nil:
		case c.Kind == columns.Text:
			if !bytes.Equal(text, previous) {
				previous = r.keep(text)
			}
			texts[at] = previous
		case text == nil:
			numbers[at] = n
		default:
			numbers[at], err = b.number(c, text)
		}
		if err != nil && !goOn(int(at), err) {
			return
		}
	}
}

// dateText returns nil for a time that is no date.
func (b *Builder) dateText(c *valueColumn, t datatypes.Micros) []byte {
	if t >= c.dateFrom && t < c.dateTo {
		return c.date
	}
	if !b.Layout.Dated && !columns.SinceEpoch(t, t) {
		return nil
	}
	local := time.UnixMicro(int64(t)).In(b.Layout.DateZone)
	c.date = local.AppendFormat(nil, c.OfTime)
	// No zone's day changes within a minute of the clock.
	c.dateFrom = t - datatypes.Micros(local.Second())*1e6 - datatypes.Micros(local.Nanosecond()/1e3)
	c.dateTo = c.dateFrom + 60e6
	return c.date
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

// cellsOf returns those that a column is derived from, in row i of the texts.
func (r *valueReader) cellsOf(c *valueColumn, i int) [][]byte {
	for j := range c.From {
		r.row[j] = r.texts[j][i]
	}
	return r.row[:len(c.From)]
}

// keep returns a copy of text as valid UTF-8, or nil if it is empty. A word such as NA is text like any other.
func (r *valueReader) keep(text []byte) []byte {
	if len(text) == 0 {
		return nil
	}
	if !isPlainName(text) && !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	start := len(r.arena)
	r.arena = append(r.arena, text...)
	return slices.Clip(r.arena[start:])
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

package input

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/csv"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// Records decodes the values of a broker's records. Each is one or more rows, in any format whose rows can
// stand alone, or a header and its rows. What a value gives does not depend on the values before it. It is for one goroutine.
type Records struct {
	*worker
	// forms is keyed by a format's index and its RecordKey.
	forms      map[string]*recordForm
	key, value []byte
	lines      []RecordLine
	// header is the latest one that a value began with, and underHeader the form of the rows after it.
	header      []byte
	underHeader *recordForm
	// underGiven is the form of delimited rows under the header of the flags, once one has come.
	underGiven *recordForm
}

// recordForm is how some rows are decoded, or the reason why they cannot be.
type recordForm struct {
	layout  *columns.Layout
	decoder format.Decoder
	err     error
}

// Record is what one value held. Its slices are valid until the next call of [Records.Decode].
type Record struct {
	// Block has the Log of the last good row.
	rows.Block
	Counts rows.Counts
	// Rejects have the number of their line within the value.
	Rejects []rows.Reject
	// Warnings name no record.
	Warnings []fault.Message
	// Year is 0 if nothing in the value depends on it.
	Year datatypes.Year
	// Lines holds the value's rows as they were written.
	Lines []RecordLine
}

// RecordLine is a row of a value. End is the length of the Block after it.
type RecordLine struct {
	Number int64
	Text   []byte
	End    int
}

// NewRecords returns a decoder of the records of one table.
func NewRecords(o Options) (*Records, error) {
	g, err := newGroup(o, 1)
	if err != nil {
		return nil, err
	}
	r := &Records{worker: g.newWorker(context.Background(), nil), forms: map[string]*recordForm{}}
	r.builder.Flush = func() bool { return true } // A record's rows are returned together.
	return r, nil
}

// Decode neither changes nor keeps value. With Options.KeepGoing, whatever is wrong is a reject, so there
// is no error.
func (r *Records) Decode(value []byte) (Record, error) {
	b := r.builder
	b.Clear()
	r.flags.Expanded.Store(0)
	r.value = append(append(r.value[:0], value...), '\n')
	r.lines = r.lines[:0]
	var record Record
	var form *recordForm
	for data, line := r.value, int64(1); len(data) > 0; {
		row, cause := r.decodeRow(data, form, &record)
		if cause != nil && line == 1 && len(row)+2 < len(data) && r.findHeader() {
			form, row, cause = r.underHeader, r.header[:len(r.header)-1], nil
		}
		if cause != nil && b.Refuse(line, row, cause) != nil {
			if !r.flags.KeepGoing {
				return Record{}, &rows.LineError{Line: line, Cause: cause}
			}
			b.Rejects = append(b.Rejects, rows.NewReject(line, row, cause)) // There is no file to put in doubt.
		}
		r.lines = append(r.lines, RecordLine{line, row, b.Block.Len()})
		data, line = data[len(row)+1:], line+1+int64(bytes.Count(row, []byte{'\n'}))
	}
	record.Counts, record.Rejects, record.Warnings, record.Lines = b.Counts, b.Rejects, b.Warnings, r.lines
	record.Dated = record.Dated || columns.SinceEpoch(b.First, b.Last)
	return record, nil
}

// decodeRow takes the first row of data, and returns it without its "\n". form is nil if the row stands alone.
func (r *Records) decodeRow(data []byte, form *recordForm, record *Record) (row []byte, cause error) {
	row = data[:bytes.IndexByte(data, '\n')]
	switch {
	case len(text.Trim(row)) == 0:
		return row, nil
	case len(row) > text.MaxRowBytes:
		return row, text.ErrLongRow
	}
	if form == nil {
		form = r.formOf(data, row)
	}
	if form.err != nil {
		return row, form.err
	}
	b, year := r.builder, form.layout.Year
	b.Use(form.layout)
	row = form.decoder.Next(data)
	if year != 0 && record.Year != 0 && year != record.Year {
		return row, fmt.Errorf("the row is of the %d trace, but the one before it of the %d trace", year, record.Year)
	}
	before := b.Rows
	cause = form.decoder.Row(row)
	if b.Rows > before {
		record.Block, record.Year = b.Block, cmp.Or(year, record.Year)
	}
	return row, cause
}

// findHeader reports whether the value, whose first line is no row, starts with a header.
func (r *Records) findHeader() bool {
	if r.header != nil && bytes.HasPrefix(r.value, r.header) {
		return true
	}
	file := r.newReading(piece{})
	err := r.open(file, bytes.NewReader(r.value))
	length := int(r.chunker.Offset)
	if err != nil || file.table == nil || file.table.Parts != nil || !file.content.IsStored() || length == 0 || r.value[length-1] != '\n' {
		return false
	}
	r.header, r.underHeader = slices.Clone(r.value[:length]), r.newForm(file.table)
	return true
}

// givenForm opens the header of the flags as a file with no rows, and returns the form of a row below it.
func (r *Records) givenForm(row []byte) *recordForm {
	if !csv.HasDelimiterOf(r.flags.Spec.Layout.Header, row) {
		return &recordForm{err: fault.Errorf("the record %w", csv.ErrOtherDelimiter)}
	}
	if r.underGiven != nil {
		return r.underGiven
	}
	file := r.newReading(piece{})
	err := r.open(file, strings.NewReader(r.flags.Spec.Layout.Header+"\n"))
	if err == nil && file.table == nil {
		err = format.ErrUnknown
	}
	if err != nil {
		r.underGiven = &recordForm{err: fault.Errorf("the record, under {header}, %w", err)}
	} else {
		r.underGiven = r.newForm(file.table)
	}
	return r.underGiven
}

func (r *Records) newForm(t *format.Table) *recordForm {
	t.Clock.AllowEither()
	r.builder.Use(t.Layout)
	return &recordForm{layout: t.Layout, decoder: t.NewDecoder(r.builder)}
}

// formOf returns the form of the row that starts data with the line first.
func (r *Records) formOf(data, first []byte) *recordForm {
	const maxForms, maxKeyBytes = 1000, 4096
	var chosen *format.Format
	for i := 0; chosen == nil; i++ {
		if f := &formats[i]; f.RecordKey != nil {
			var ok bool
			r.key, ok = f.RecordKey(append(r.key[:0], byte(i)), data, r.flags)
			if ok {
				chosen = f
			}
		}
	}
	if chosen == &formats[len(formats)-1] && r.flags.Spec.Layout.Header != "" && !r.flags.ByPosition() {
		return r.givenForm(first)
	}
	if form, ok := r.forms[string(r.key)]; ok {
		return form
	}
	t, err := chosen.Open(&format.Head{Flags: r.flags, Schemas: schemas, Data: data, Lines: []text.Line{{Text: first, Number: 1}}, Record: true})
	if err == nil && t == nil {
		err = fmt.Errorf("is not %s", chosen.Name)
	} else if err == nil {
		err = t.Complete(r.options.Input)
	}
	if err != nil {
		return &recordForm{err: fmt.Errorf("the record %w", err)}
	}
	form := r.newForm(t)
	if len(r.forms) == maxForms {
		clear(r.forms)
	}
	if len(r.key) <= maxKeyBytes {
		r.forms[string(r.key)] = form
	}
	return form
}

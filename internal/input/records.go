package input

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"example.com/jobstages/datatypes"
)

// Records decodes the values of a broker's records. Each is one or more rows, of headerless CSV or of JSON
// Lines. What a value gives does not depend on the values before it. It is for one goroutine.
type Records struct {
	file    *file
	decoder *decoder
	// forms is keyed by a JSON object's keys, or by a delimiter and a number of cells.
	forms      map[string]*recordForm
	key, value []byte
}

// recordForm is the layout of some rows, or the reason why they have none.
type recordForm struct {
	layout  *layout
	scanner jsonScanner
	err     error
}

// Record is what one value held. Its slices are valid until the next call of [Records.Decode].
type Record struct {
	Rows []Row
	Counts
	// Rejects have the number of their line within the value.
	Rejects []Reject
	// Year is 0 if nothing in the value depends on it.
	Year datatypes.Year
	Traits
}

var errNamedRecords = errors.New("jobs with names cannot be read from a broker's records")

// NewRecords returns a decoder of the records of one table.
func NewRecords(o Options) (*Records, error) {
	told, err := settingsFor(o)
	if err != nil {
		return nil, err
	} else if told.namedJobs {
		return nil, errNamedRecords
	}
	return &Records{file: &file{opts: o, told: told}, decoder: newDecoder(o), forms: map[string]*recordForm{}}, nil
}

// Decode neither changes nor keeps value. With Options.KeepGoing, whatever is wrong is a reject, so there
// is no error.
func (r *Records) Decode(value []byte) (Record, error) {
	d := r.decoder
	d.empty()
	r.value = append(append(r.value[:0], value...), '\n')
	var record Record
	for data, number := r.value, int64(1); len(data) > 0; {
		row, cause := r.decodeRow(data, &record)
		if cause != nil && !d.opts.KeepGoing {
			return Record{}, &lineError{number, cause}
		} else if cause != nil {
			d.rejects = append(d.rejects, newReject(number, row, cause))
		}
		data, number = data[len(row)+1:], number+1+int64(bytes.Count(row, []byte{'\n'}))
	}
	record.Rows, record.Counts, record.Rejects = d.rows, d.sums(), d.rejects
	record.Dated = sinceEpoch(record.Counts)
	return record, nil
}

// decodeRow takes the first row of data, and returns it without its "\n".
func (r *Records) decodeRow(data []byte, record *Record) (row []byte, cause error) {
	d := r.decoder
	row = data[:bytes.IndexByte(data, '\n')]
	text := trimLine(row)
	switch {
	case len(text) == 0:
		return row, nil
	case len(row) > maxRowBytes:
		return row, errLongRow
	}
	var form *recordForm
	if text[0] == '{' {
		form = r.formOfObject(text)
	} else {
		row, form = r.formOfCells(data, row)
	}
	if form.err != nil {
		return row, form.err
	}
	year := form.layout.year
	if year != 0 && record.Year != 0 && year != record.Year {
		return row, fmt.Errorf("the row is of the %d trace, but the one before it of the %d trace", year, record.Year)
	}
	before := d.counts.Rows
	if d.layout = form.layout; text[0] == '{' {
		cause = d.decodeObject(&form.scanner, text)
	} else {
		cause = d.decodeRow(row)
	}
	if year != 0 && d.counts.Rows > before {
		record.Year = year
	}
	return row, cause
}

func (r *Records) formOfObject(object []byte) *recordForm {
	r.key = append(r.key[:0], '{')
	for key := range members(object) {
		r.key = append(append(r.key, key...), '\xff')
	}
	form := r.form(func() (*layout, error) { return r.file.jsonLayout(r.file.jsonHeader([][]byte{object}, true)) })
	if form.err != nil && skipValue(object, 0, 0) != len(object) {
		return &recordForm{err: errSyntax}
	}
	return form
}

// formOfCells also returns the whole row, which may go on after its first line.
func (r *Records) formOfCells(data, first []byte) (row []byte, form *recordForm) {
	f, d := r.file, r.decoder
	delimiter, most := delimiters[0], 0
	for _, candidate := range delimiters[:commonDelimiters] {
		if n := bytes.Count(first, []byte{candidate}); n > most {
			delimiter, most = candidate, n
		}
	}
	row, width := first, most+1
	if bytes.IndexByte(first, '"') >= 0 {
		length, _ := rowLength(data, delimiter)
		row = data[:length-1]
		d.cells, _ = splitCells(d.cells[:0], row, delimiter)
		width = len(d.cells)
	}
	r.key = append(r.key[:0], delimiter)
	if f.told.byPosition() {
		r.key = strconv.AppendInt(r.key, int64(width), 10)
	}
	form = r.form(func() (*layout, error) {
		if f.told.byPosition() {
			return f.positionsLayout(delimiter, width)
		}
		return f.publishedLayout(delimiter, published[f.opts.Table])
	})
	if len(row) > len(first) && form.err == nil {
		if d.layout = form.layout; !d.isOneRow(row) {
			row = first
		}
	}
	return row, form
}

// form returns the form of r.key, and finds it if it is new.
func (r *Records) form(find func() (*layout, error)) *recordForm {
	const mostForms, longestKey = 1000, 4096
	if form, ok := r.forms[string(r.key)]; ok {
		return form
	}
	form := &recordForm{}
	switch l, err := find(); {
	case err != nil:
		form.err = fmt.Errorf("the record %w", err)
	case l.Named:
		form.err = errNamedRecords
	default:
		l.clock.kind, form.layout = eitherTimes, l
		form.scanner.reset(l)
	}
	if len(r.forms) == mostForms {
		clear(r.forms)
	}
	if len(r.key) <= longestKey {
		r.forms[string(r.key)] = form
	}
	return form
}

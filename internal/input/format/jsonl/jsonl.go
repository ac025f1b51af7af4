// Package jsonl is JSON objects: one to a line, or in an array.
package jsonl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// Format is JSON Lines.
var Format = format.Format{Name: "JSON Lines", Rewrite: rewriteArray, Open: open, RecordKey: recordKey}

func recordKey(key, data []byte, _ *columns.Flags) ([]byte, bool) {
	object := text.Trim(data[:bytes.IndexByte(data, '\n')])
	for title := range members(object) {
		key = append(append(key, title...), '\xff')
	}
	return key, object[0] == '{'
}

// open takes the keys of the first objects for a header.
func open(head *format.Head) (*format.Table, error) {
	if head.Record {
		return openRecord(head)
	}
	if !slices.ContainsFunc(head.Lines, text.Line.IsObject) ||
		slices.ContainsFunc(head.Lines, func(l text.Line) bool { return !l.IsObject() && l.IsData() }) {
		return nil, nil
	}
	sample := head.Rows()
	var objects [][]byte
	for _, row := range sample {
		if object := text.Trim(row.Text); checkObject(object) == nil {
			objects = append(objects, object)
		}
	}
	switch first := text.Trim(sample[0].Text); {
	case objects == nil && first[0] != '{':
		return nil, nil
	case objects == nil, string(first) == "{":
		return nil, head.NotATable(fmt.Errorf("is not JSON Lines, nor an array: line %d is not one whole object; "+
			"write one to a line with jq -c, or take an array out of its object, as with jq .items", sample[0].Number))
	}
	if err := checkNoPositions(head.Flags); err != nil {
		return nil, err
	}
	isLone := len(objects) == 1 && !head.Rewritten
	l, err := layoutOf(head, objects)
	if err != nil || l.Complete("") != nil {
		// A log may mix kinds of events, or leave out empty fields.
		ahead, readErr := head.Ahead()
		if readErr != nil {
			return nil, readErr
		}
		objects = slices.Concat(objects, objectsWith(head.Flags.Wanted(), head.Data), objectsWith(head.Flags.Wanted(), ahead))
		l, err = layoutOf(head, objects)
	}
	if err != nil && isLone && !errors.Is(err, errZerosLeftOut) {
		return nil, head.NotATable(err)
	} else if err != nil {
		return nil, err
	}
	var times [][]byte
	for _, object := range objects {
		if time := member(object, l.Title(spec.Time)); time != nil {
			if (time[0] == '{' || time[0] == '[') && isLone && !head.Flags.MapsAny() {
				return nil, format.ErrJSONFrame
			}
			times = append(times, valueText(time))
		}
	}
	l.SeeTimes(times...)
	return newTable(head, l, sample[0]), nil
}

func openRecord(head *format.Head) (*format.Table, error) {
	object := text.Trim(head.Lines[0].Text)
	l, err := layoutOf(head, [][]byte{object})
	switch err = cmp.Or(checkNoPositions(head.Flags), err); {
	case err == nil:
		return newTable(head, l, head.Lines[0]), nil
	case checkObject(object) != nil:
		return nil, fmt.Errorf("cannot be read: %w", errSyntax)
	}
	return nil, err
}

// file is what the decoders of one file share.
type file struct {
	*columns.Layout
	// titles has one for each place in a row's cells.
	titles []string
}

func newTable(head *format.Head, l *columns.Layout, first text.Line) *format.Table {
	f := &file{l, l.AllowLate()}
	l.IsTyped = isBare
	t := &format.Table{Layout: l, First: first}
	if head.Rewritten {
		t.Form = "JSON array"
	}
	t.NewDecoder = func(b *rows.Builder) format.Decoder { return f.newDecoder(b, head.Record) }
	return t
}

// isBare tells a number from a string's content by what follows it in its line, between the length and the
// capacity of the cell. So the fast paths need not note which cells had quotes.
func isBare(place int, cell []byte) bool {
	after := bytes.TrimLeft(cell[len(cell):cap(cell)], " \t\r")
	return place >= 0 && len(after) > 0 && (after[0] == ',' || after[0] == '}')
}

type decoder struct {
	into    *rows.Builder
	scanner *scanner
	// shapes are the fast paths, which learn from each good row.
	shapes []*shapes
}

func (d *decoder) row(line []byte) error {
	object := line
	if len(line) == 0 || line[0] != '{' {
		object = text.Trim(line)
		if len(object) == 0 || (text.Line{Text: object}).IsComment() {
			return nil
		}
	}
	if err := d.scanner.object(object); err != nil {
		return err
	}
	cells := d.scanner.cells
	if err := d.into.Add(cells); err != nil {
		return err
	}
	for _, s := range d.shapes {
		s.learn(line[:len(line)+1], cells)
	}
	return nil
}

// Package jsonl is text with one JSON object to a line.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// Format is JSON Lines.
var Format = format.Format{Name: "JSON Lines", Open: open, RecordKey: recordKey}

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
	var firstErr error
	checker := newScanner(nil)
	for _, row := range sample {
		if err := checker.object(text.Trim(row.Text)); err == nil {
			objects = append(objects, text.Trim(row.Text))
		} else if firstErr == nil {
			firstErr = fmt.Errorf("is not JSON Lines, with one object to a line: at line %d, %w", row.Number, err)
		}
	}
	if objects == nil {
		return nil, head.NotATable(firstErr)
	}
	h := headerOf(head, objects)
	if leavesOutZeros(objects, h) && h.Has(columns.Type) {
		return nil, errZerosLeftOut
	} else if leavesOutZeros(objects, h) {
		return nil, fmt.Errorf("%w. Otherwise it %w", errZerosLeftOut, h.ErrMissing(columns.Type))
	}
	t, err := newTable(head, h, sample[0])
	if err != nil && len(objects) == 1 {
		return nil, head.NotATable(err)
	} else if err != nil {
		return nil, err
	}
	var times [][]byte
	for _, object := range objects {
		if time := member(object, h.Title(columns.Time)); time != nil {
			if (time[0] == '{' || time[0] == '[') && len(objects) == 1 && !head.Flags.MapsAny() {
				return nil, format.ErrJSONFrame
			}
			times = append(times, valueText(time))
		}
	}
	t.SeeTimes(times...)
	return t, nil
}

func openRecord(head *format.Head) (*format.Table, error) {
	object := text.Trim(head.Lines[0].Text)
	t, err := newTable(head, headerOf(head, [][]byte{object}), head.Lines[0])
	if err != nil && skipValue(object, 0, 0) != len(object) {
		return nil, fmt.Errorf("cannot be read: %w", errSyntax)
	}
	return t, err
}

// file is what the decoders of one file share.
type file struct {
	*columns.Layout
	// titles has one for each place in a row's cells.
	titles []string
}

func newTable(head *format.Head, h *columns.Header, first text.Line) (*format.Table, error) {
	for r := range columns.NumRoles {
		if head.Flags.Position(r) > 0 {
			return nil, fault.Errorf("is JSON, whose columns have no positions; give them in %s by name", head.Flags.Table.Setting())
		}
	}
	l, err := h.Layout(head.File.Name)
	if err != nil {
		return nil, err
	}
	f := &file{l, l.AllowLate()}
	return &format.Table{Layout: l, First: first, NewDecoder: func(b *rows.Builder) format.Decoder {
		d := &decoder{into: b, scanner: newScanner(f)}
		fast := newShapes(f)
		scanner := b.NewScanner(fast)
		if scanner != nil && !head.Record {
			d.shapes = fast
		}
		return format.Decoder{Row: d.row, Scanner: scanner}
	}}, nil
}

// headerOf gathers the objects' keys. A mapped path is a column if an object has it, and in a lone record always.
func headerOf(head *format.Head, objects [][]byte) *columns.Header {
	const maxObjects, maxKeys = 20, 100
	var titles, nested []string
	addPath := func(path string, always bool) {
		if path != "" && !slices.Contains(titles, path) &&
			(always || slices.ContainsFunc(objects, func(object []byte) bool { return member(object, path) != nil })) {
			titles = append(titles, path)
		}
	}
	for r := range columns.NumRoles {
		addPath(head.Flags.Mapped(r), head.Record)
	}
	addPath(head.Flags.OtherJob(), false)
	seen := map[string]bool{}
	for _, object := range objects[:min(len(objects), maxObjects)] {
		for key, value := range members(object) {
			title, name := string(key), cell.Name(string(key))
			if known := columns.InSchema(title, head.Flags.Table); !seen[name] && !slices.Contains(titles, title) && (known || len(titles) < maxKeys) {
				titles, seen[name] = append(titles, title), known
			}
			for inner := range members(value) {
				if path := title + "." + string(inner); len(nested) < maxKeys && !slices.Contains(nested, path) {
					nested = append(nested, path)
				}
			}
		}
	}
	h := head.Header(titles)
	h.Nested = nested
	return h
}

var errZerosLeftOut = errors.New("seems to leave out fields with the value 0, as Protocol Buffers' JSON does by default, " +
	"so a SUBMIT has no type; write it again with default values included")

// leavesOutZeros reports whether objects of a trace lack a type, and no value in them is 0.
func leavesOutZeros(objects [][]byte, h *columns.Header) bool {
	ofTrace := h.Name(columns.Job) == "collectionid" || (h.Name(columns.Job) == "jobid" && h.Has(columns.Type))
	inFolder := slices.Contains(h.Titles[h.Width:], h.Title(columns.Type)) && !slices.Contains(h.Titles[:h.Width], h.Title(columns.Type))
	if !ofTrace || h.Flags.MapsAny() || !h.Flags.ReadsCodes() || inFolder {
		return false
	}
	untyped := 0
	for _, object := range objects {
		for _, value := range members(object) {
			if text := string(valueText(value)); text == "0" || strings.EqualFold(text, "submit") {
				return false
			}
		}
		if !h.Has(columns.Type) || member(object, h.Title(columns.Type)) == nil {
			untyped++
		}
	}
	return untyped > 1 || untyped == len(objects)
}

type decoder struct {
	into    *rows.Builder
	scanner *scanner
	// shapes is nil if there is no fast path.
	shapes *shapes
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
	l, cells := d.into.Layout, d.scanner.cells
	for _, r := range [...]columns.Role{columns.Time, columns.Job, columns.Type} {
		if l.Roles[r].Of(cells) == nil && (r != columns.Type || !l.AllSubmits) {
			return fmt.Errorf("the object has no %s", l.Describe(r))
		}
	}
	err := d.into.Add(cells)
	if err == nil && d.shapes != nil && line[0] == '{' {
		d.shapes.learn(line[:len(line)+1], cells)
	}
	return err
}

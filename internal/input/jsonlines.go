package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/internal/input/cell"
)

// jsonLines is text with one JSON object to a line.
type jsonLines struct{}

// open takes the keys of the first objects for a header.
func (jsonLines) open(f *file) (*layout, parts, error) {
	s, err := f.sample()
	if err != nil || !slices.ContainsFunc(s.lines, line.isObject) ||
		slices.ContainsFunc(s.lines, func(l line) bool { return !l.isObject() && l.isData() }) {
		return nil, nil, err
	}
	rows := s.rows()
	l, err := f.sniffJSON(rows)
	if err != nil {
		if _, whole := errors.AsType[fileError](err); !whole {
			err = notATable(s.text(), err)
		}
		return nil, nil, refuseForm(err)
	}
	return l, f.chunksFrom(rows[0], 0, (*decoder).decodeJSON), nil
}

// sniffJSON returns a [fileError] where the objects are sound and could well be events.
func (f *file) sniffJSON(rows []line) (*layout, error) {
	var objects [][]byte
	var firstErr error
	var scanner jsonScanner
	scanner.reset(&layout{})
	for _, row := range rows {
		if err := scanner.object(trimLine(row.text), new(values)); err == nil {
			objects = append(objects, trimLine(row.text))
		} else if firstErr == nil {
			firstErr = fmt.Errorf("is not JSON Lines, with one object to a line: at line %d, %w", row.number, err)
		}
	}
	if objects == nil {
		return nil, firstErr
	}
	h := f.jsonHeader(objects, false)
	if leavesOutZeros(objects, &h) {
		err := errZerosLeftOut
		if !h.has(colType) {
			err = fmt.Errorf("%w. Otherwise it %w", err, h.errMissing(colType))
		}
		return nil, fileError{err}
	}
	l, err := f.jsonLayout(h)
	if err != nil && len(objects) > 1 {
		return nil, fileError{err}
	} else if err != nil {
		return nil, err
	}
	var times [][]byte
	for _, object := range objects {
		if time := member(object, l.title(colTime)); time != nil {
			if (time[0] == '{' || time[0] == '[') && len(objects) == 1 && !f.told.tellsAny() {
				return nil, fileError{errJSONFrame}
			}
			times = append(times, jsonText(time))
		}
	}
	l.seeTimes(times...)
	return l, nil
}

func (f *file) jsonLayout(h header) (*layout, error) {
	if f.told.lastPosition() > 0 {
		return nil, fmt.Errorf("is JSON, whose columns have no positions; give them in %s by name", f.opts.Table.columnsSetting())
	}
	return f.newLayout("JSON Lines", h)
}

// jsonHeader gathers the objects' keys. A told path is a column if an object has it, or on trust.
func (f *file) jsonHeader(objects [][]byte, trust bool) header {
	const mostObjects, mostKeys = 20, 100
	var titles, nested []string
	seen := map[string]bool{}
	for _, path := range append(f.told.places[:], f.told.otherJob) {
		if path != "" && !slices.Contains(titles, path) && ((trust && path != f.told.otherJob) ||
			slices.ContainsFunc(objects, func(object []byte) bool { return member(object, path) != nil })) {
			titles = append(titles, path)
		}
	}
	for _, object := range objects[:min(len(objects), mostObjects)] {
		for key, value := range members(object) {
			title, name := string(key), cell.Name(string(key))
			if _, known := meaningOf(title, name, f.opts.Table); !seen[name] && !slices.Contains(titles, title) && (known || len(titles) < mostKeys) {
				titles, seen[name] = append(titles, title), name != "" && known
			}
			for inner := range members(value) {
				if path := title + "." + string(inner); len(nested) < mostKeys && !slices.Contains(nested, path) {
					nested = append(nested, path)
				}
			}
		}
	}
	h := f.readHeader(titles)
	h.nested = nested
	return h
}

var errZerosLeftOut = errors.New("seems to leave out fields with the value 0, as Protocol Buffers' JSON does by default, " +
	"so a SUBMIT has no type; write it again with default values included")

// leavesOutZeros reports whether objects of a trace lack a type, and no value in them is 0.
func leavesOutZeros(objects [][]byte, h *header) bool {
	ofTrace := h.name(colJob) == "collectionid" || (h.name(colJob) == "jobid" && h.has(colType))
	if !ofTrace || h.told.tellsAny() || h.told.types != nil || h.told.allSubmits || slices.Contains(h.inFolders, colType) {
		return false
	}
	untyped := 0
	for _, object := range objects {
		for _, value := range members(object) {
			if text := string(jsonText(value)); text == "0" || strings.EqualFold(text, "submit") {
				return false
			}
		}
		if !h.has(colType) || member(object, h.title(colType)) == nil {
			untyped++
		}
	}
	return untyped > 1 || untyped == len(objects)
}

func (d *decoder) decodeJSON(c *chunk) *lineError {
	if d.shapes == nil {
		if rules, ok := d.plainRules(); ok && len(d.layout.borrowed) == 0 {
			d.shapes = newJSONShapes(rules)
		}
	}
	for data, number := c.data, c.line; len(data) > 0; number++ {
		if d.shapes != nil {
			length, lines := d.takePlain(d.shapes.plainScanner, data)
			if data, number = data[length:], number+lines; len(data) == 0 {
				break
			}
		}
		text := data[:bytes.IndexByte(data, '\n')+1]
		if cause := d.decodeObject(&d.json, text); cause != nil {
			if err := d.refuse(number, text[:len(text)-1], cause); err != nil {
				return err
			}
		}
		data = data[len(text):]
	}
	return nil
}

// decodeObject takes a line, or returns what is wrong with it.
func (d *decoder) decodeObject(scanner *jsonScanner, text []byte) error {
	object := text
	if text[0] != '{' {
		if object = trimLine(text); len(object) == 0 || (line{text: object}).isComment() {
			return nil
		}
	}
	var v values
	if err := scanner.object(object, &v); err != nil {
		return err
	}
	d.layout.complete(&v)
	for _, c := range [...]column{colTime, colJob, colType} {
		if v[c] == nil && (c != colType || !d.layout.allSubmits) {
			return fmt.Errorf("the object has no %s", d.layout.describe(c))
		}
	}
	err := d.parse(&v)
	if err == nil && d.shapes != nil && text[0] == '{' {
		d.shapes.learn(text, &v)
	}
	return err
}

package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/jobstages/internal/input/cell"
)

// sniffJSON takes the keys of the first objects for a header.
func sniffJSON(sample []line, fileName string, o Options) (*layout, error) {
	var keys [][]byte
	for _, l := range sample[:min(len(sample), 20)] {
		var object map[string]json.RawMessage
		if json.Unmarshal(trimLine(l.text), &object) != nil {
			continue
		}
		for key := range object {
			if _, known := meanings[cell.Name(key)]; (known || len(keys) < 100) &&
				!slices.ContainsFunc(keys, func(k []byte) bool { return cell.Name(string(k)) == cell.Name(key) }) {
				keys = append(keys, []byte(key))
			}
		}
	}
	if keys == nil {
		var s jsonScanner
		s.reset(&layout{})
		if err := s.object(trimLine(sample[0].text), new(values)); err != nil {
			return nil, fmt.Errorf("is not JSON Lines, with one object to a line: at line %d, %w", sample[0].number, err)
		}
	}
	slices.SortFunc(keys, bytes.Compare)
	return newLayout(readHeader(keys, o.Table), 0, fileName, o)
}

func (d *decoder) decodeJSON(c *chunk) *lineError {
	number := c.line
	for text := range bytes.Lines(c.data) {
		if r, ok := d.shapes.scan(text, d.layout.year); ok {
			d.accept(r)
		} else if err := d.decodeObject(text); err != nil {
			if err := d.refuse(number, text[:len(text)-1], err); err != nil {
				return err
			}
		}
		number++
	}
	return nil
}

func (d *decoder) decodeObject(text []byte) error {
	if text[0] != '{' {
		if text = trimLine(text); len(text) == 0 || (line{text: text}).isComment() {
			return nil
		}
	}
	var v values
	if err := d.json.object(text, &v); err != nil {
		return err
	}
	for _, c := range [...]column{colTime, colJob, colType} {
		if v[c] == nil {
			return fmt.Errorf("the object has no %s", columnTitles[c])
		}
	}
	allocRows := d.counts.AllocRows
	err := d.parse(&v)
	if err == nil && d.whole == nil && d.counts.AllocRows == allocRows {
		d.shapes.learn(text, &v)
	}
	return err
}

// jsonScanner checks a line of JSON from end to end, and picks out the values that we know at its top
// level. It is several times faster than encoding/json (see BenchmarkScanJSON), and does not allocate.
type jsonScanner struct {
	layout *layout
	// keys is indexed by a key as it is written, with its quotes.
	keys map[string]*jsonKey
	// start is a made-up key, before the first of each object.
	start jsonKey
}

type jsonKey struct {
	written string
	column  column
	// err is set if the key shows that the row does not belong in this file.
	err error
	// next is the key that followed last time. Rows mostly repeat their keys' order.
	next *jsonKey
}

var (
	errNotObject = errors.New("the line is not a JSON object")
	errSyntax    = errors.New("the JSON is malformed or cut short")
	errNesting   = fatalf("the JSON nests deeper than the limit of %d levels", maxJSONDepth)
)

func (s *jsonScanner) reset(l *layout) {
	*s = jsonScanner{layout: l}
}

// object fills v from the one object that data must hold. A null leaves its column nil.
func (s *jsonScanner) object(data []byte, v *values) error {
	i := skipSpace(data, 0)
	if byteAt(data, i) != '{' {
		return errNotObject
	}
	var seen uint32
	key := &s.start
	i = skipSpace(data, i+1)
	for more := byteAt(data, i) != '}'; more; {
		if key, i = s.key(data, i, key); i < 0 {
			return errSyntax
		}
		if i = skipSpace(data, i); byteAt(data, i) != ':' {
			return errSyntax
		}
		start := skipSpace(data, i+1)
		if i = skipValue(data, start, 1); i == tooDeep {
			return errNesting
		} else if i < 0 {
			return errSyntax
		}
		if key.err != nil {
			return key.err
		}
		if c := key.column; c != colOther {
			if seen&(1<<c) != 0 && c.inRow() {
				return fmt.Errorf("the object has the %s twice", columnTitles[c])
			}
			seen |= 1 << c
			v[c] = jsonText(data[start:i])
		}
		i = skipSpace(data, i)
		if more = byteAt(data, i) == ','; more {
			i = skipSpace(data, i+1)
		}
	}
	if byteAt(data, i) != '}' || skipSpace(data, i+1) != len(data) {
		return errSyntax
	}
	return nil
}

// key reads the key at data[i], and returns the index after it, or a negative one.
func (s *jsonScanner) key(data []byte, i int, previous *jsonKey) (*jsonKey, int) {
	if k := previous.next; k != nil && len(data)-i >= len(k.written) && string(data[i:i+len(k.written)]) == k.written {
		return k, i + len(k.written)
	}
	end := skipString(data, i)
	if end < 0 {
		return nil, end
	}
	k := s.keys[string(data[i:end])]
	if k == nil {
		k = s.learn(data[i:end])
	}
	previous.next = k
	return k, end
}

func (s *jsonScanner) learn(written []byte) *jsonKey {
	const mostKeys, longestKey = 1000, 200
	k := &jsonKey{}
	name := cell.Name(string(jsonText(written)))
	m := meanings[name]
	switch chosen := s.layout.name(m.column); {
	case chosen == name || chosen == "" || m.column == colOther:
		k.column = m.column
	case m.column == colJob && !slices.Contains(s.layout.names, name):
		k.err = fatalf("the key %s differs from the file's first rows; one run cannot mix the years", written)
	}
	if len(s.keys) == mostKeys || s.keys == nil {
		s.keys, s.start = map[string]*jsonKey{}, jsonKey{}
	}
	k.written = string(written)
	if len(written) <= longestKey {
		s.keys[k.written] = k
	}
	return k
}

// jsonText returns a valid string's content, nil for null, and any other value as it is written.
func jsonText(value []byte) []byte {
	switch {
	case value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') >= 0:
		var text string
		if json.Unmarshal(value, &text) == nil {
			return []byte(text)
		}
	}
	return value[1 : len(value)-1]
}

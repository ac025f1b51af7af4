package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.com/jobstages/internal/input/cell"
)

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
	// inner lists the told paths that go on inside the key's value.
	inner []jsonPath
	// err is set if the key shows that the row does not belong in this file.
	err error
	// next is the key that followed last time. Rows mostly repeat their keys' order.
	next *jsonKey
}

type jsonPath struct {
	path   string
	column column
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
			if err := s.set(v, c, data[start:i]); err != nil {
				return err
			}
		}
		for _, p := range key.inner {
			if err := s.set(v, p.column, member(data[start:i], p.path)); err != nil {
				return err
			}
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

func (s *jsonScanner) set(v *values, c column, value []byte) error {
	if len(value) == 0 {
		return nil
	}
	if (value[0] == '{' || value[0] == '[') && s.layout.ownLog && (c == colJob || s.layout.told.tells(c)) {
		return fmt.Errorf("the %s is not a single value; a path such as a.b reaches inside an object", s.layout.describe(c))
	}
	v[c] = jsonText(value)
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
	k := s.layout.keyFor(string(jsonText(written)))
	if len(s.keys) == mostKeys || s.keys == nil {
		s.keys, s.start = map[string]*jsonKey{}, jsonKey{}
	}
	k.written = string(written)
	if len(written) <= longestKey {
		s.keys[k.written] = k
	}
	return k
}

// keyFor says what a key at the top of an object means. The first rows need not have had it.
func (l *layout) keyFor(title string) *jsonKey {
	k := &jsonKey{}
	if l.told == nil {
		return k
	}
	for i, c := range l.columns {
		if path, ok := strings.CutPrefix(l.titles[i], title+"."); ok && l.told.tells(c) {
			k.inner = append(k.inner, jsonPath{path, c})
		}
	}
	name := cell.Name(title)
	i := slices.Index(l.titles[:len(l.columns)], title)
	if j := slices.Index(l.names[:len(l.columns)], name); i < 0 && j >= 0 && !l.told.tells(l.columns[j]) {
		i = j
	}
	switch m, _ := meaningOf(title, name, l.told.table); {
	case i >= 0:
		k.column = l.columns[i]
	case l.ignores(m.column):
	case !l.has(m.column):
		k.column = m.column
	case m.column == colJob && !l.ownLog:
		k.err = fatalf("the key %q differs from the file's first rows; one run cannot mix the years", title)
	}
	return k
}

// members yields the keys and values at the top of data, as far as it is a JSON object.
func members(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		i := skipSpace(data, 0)
		for mark := byte('{'); byteAt(data, i) == mark; mark = ',' {
			key := skipSpace(data, i+1)
			keyEnd := skipString(data, key)
			if keyEnd < 0 || byteAt(data, skipSpace(data, keyEnd)) != ':' {
				return
			}
			value := skipSpace(data, skipSpace(data, keyEnd)+1)
			if i = skipValue(data, value, 1); i < 0 || !yield(jsonText(data[key:keyEnd]), data[value:i]) {
				return
			}
			i = skipSpace(data, i)
		}
	}
}

// member returns the value at a path such as a.b, or nil. A key may have dots of its own.
func member(object []byte, path string) []byte {
	for key, value := range members(object) {
		if string(key) == path {
			return value
		}
		if n := len(key); n < len(path) && path[n] == '.' && path[:n] == string(key) {
			if found := member(value, path[n+1:]); found != nil {
				return found
			}
		}
	}
	return nil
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
		if json.Unmarshal(value, &text) != nil {
			break
		}
		// encoding/json writes U+FFFD for what is not Unicode, which could make two names one.
		const replacement = "\uFFFD"
		if strings.Count(text, replacement) > bytes.Count(value, []byte(replacement))+bytes.Count(bytes.ToLower(value), []byte(`\ufffd`)) {
			text = strings.ReplaceAll(text, replacement, "\xff")
		}
		return []byte(text)
	}
	return value[1 : len(value)-1]
}

package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/rows"
)

// maxDepth bounds the nesting of objects and arrays.
const maxDepth = 100

// scanner checks a line of JSON from end to end, and picks out the cells that are needed. It is several times
// faster than encoding/json (see BenchmarkScanJSON), and does not allocate.
type scanner struct {
	// file is nil if lines are only checked.
	file *file
	// cells holds those of the last object, and needed the places that can be set.
	cells  [][]byte
	needed []int
	// keys is indexed by a key as it is written, with its quotes.
	keys map[string]*key
	// start is a made-up key, before the first of each object.
	start key
}

type key struct {
	written string
	// targets lists the cells that lie in the key's value.
	targets []target
	// err is set if the key shows that the row does not belong in this file.
	err error
	// next is the key that followed last time. Rows mostly repeat their keys' order.
	next *key
}

// target is a cell: a key's value, or what lies at a path inside it.
type target struct {
	place int
	path  string
	// role is the cell's, if hasRole. single means that it must not be an object or an array.
	role            spec.Role
	hasRole, single bool
}

var (
	errNotObject = errors.New("the line is not a JSON object")
	errSyntax    = errors.New("the JSON is malformed or cut short")
	errNesting   = rows.Fatalf("the JSON nests deeper than the limit of %d levels", maxDepth)
)

func newScanner(f *file) *scanner {
	s := &scanner{file: f}
	if f != nil {
		s.cells = make([][]byte, len(f.titles))
	}
	for place := range s.cells {
		if f.Needs(place) {
			s.needed = append(s.needed, place)
		}
	}
	return s
}

// object fills s.cells from the one object that data must hold. A null leaves its cell nil.
func (s *scanner) object(data []byte) error {
	for _, place := range s.needed {
		s.cells[place] = nil
	}
	i := skipSpace(data, 0)
	if byteAt(data, i) != '{' {
		return errNotObject
	}
	var seen uint32
	k := &s.start
	i = skipSpace(data, i+1)
	for more := byteAt(data, i) != '}'; more; {
		k, i = s.key(data, i, k)
		if i < 0 {
			return errSyntax
		}
		i = skipSpace(data, i)
		if byteAt(data, i) != ':' {
			return errSyntax
		}
		start := skipSpace(data, i+1)
		i = skipValue(data, start, 1)
		switch {
		case i == tooDeep:
			return errNesting
		case i < 0:
			return errSyntax
		case k.err != nil:
			return k.err
		}
		for t := range k.targets {
			if err := s.set(&k.targets[t], data[start:i], &seen); err != nil {
				return err
			}
		}
		i = skipSpace(data, i)
		more = byteAt(data, i) == ','
		if more {
			i = skipSpace(data, i+1)
		}
	}
	if byteAt(data, i) != '}' || skipSpace(data, i+1) != len(data) {
		return errSyntax
	}
	return nil
}

// set fills a cell from a key's value. seen has a bit for each role that the object has had.
func (s *scanner) set(t *target, value []byte, seen *uint32) error {
	if t.path != "" {
		value = member(value, t.path)
	} else if t.hasRole {
		if *seen&(1<<t.role) != 0 {
			return fmt.Errorf("the object has the %s twice", t.role)
		}
		*seen |= 1 << t.role
	}
	if len(value) == 0 {
		return nil
	}
	if t.single && (value[0] == '{' || value[0] == '[') {
		return fmt.Errorf("the %s is not a single value; a path such as a.b reaches inside an object", s.file.Describe(t.role))
	}
	s.cells[t.place] = valueText(value)
	return nil
}

// key reads the key at data[i], and returns the index after it, or a negative one.
func (s *scanner) key(data []byte, i int, previous *key) (*key, int) {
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

func (s *scanner) learn(written []byte) *key {
	const maxKeys, maxKeyBytes = 1000, 200
	k := &key{written: string(written)}
	if s.file != nil {
		s.findTargets(k, string(valueText(written)))
	}
	if len(s.keys) == maxKeys || s.keys == nil {
		s.keys, s.start = map[string]*key{}, key{}
	}
	if len(written) <= maxKeyBytes {
		s.keys[k.written] = k
	}
	return k
}

// findTargets says what a key at the top of an object holds. The first rows need not have had it.
func (s *scanner) findTargets(k *key, title string) {
	f := s.file
	own, err := f.PlaceOf(title)
	if err != nil {
		k.err = rows.Fatalf("%w", err)
	}
	for _, place := range s.needed {
		t := target{place: place}
		t.role, t.hasRole = f.RoleAt(place)
		mapped := t.hasRole && f.Flags.Maps(t.role)
		t.single = f.Custom && (mapped || (t.hasRole && t.role == spec.Job))
		outer, inner, nested := strings.Cut(f.titles[place], ".")
		if path, ok := strings.CutPrefix(f.titles[place], title+"."); ok {
			t.path = path
		} else if nested && !mapped && cell.Name(outer) == cell.Name(title) {
			t.path = inner
		}
		if place == own || t.path != "" {
			k.targets = append(k.targets, t)
		}
	}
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
			i = skipValue(data, value, 1)
			if i < 0 || !yield(valueText(data[key:keyEnd]), data[value:i]) {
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

// valueText returns a valid string's content, nil for null, and any other value as it is written.
func valueText(value []byte) []byte {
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

package jsonl

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/rows"
)

// scanner picks the needed cells out of any line of JSON. It serves the lines that fit no shape.
type scanner struct {
	file *file
	// cells holds those of the last object, and needed the places that can be set.
	cells  [][]byte
	needed []int
	// keys remembers what each key at the top of an object holds.
	keys map[string]*key
}

type key struct {
	// targets lists the cells that lie in the key's value.
	targets []target
	// err is set if the key shows that the row does not belong in this file.
	err error
}

// target is a cell: a key's value, or what lies at a path inside it.
type target struct {
	place int
	path  string
	// role is the cell's, if hasRole. single means that it must not be an object or an array.
	role            spec.Role
	hasRole, single bool
}

func newScanner(f *file) *scanner {
	return &scanner{file: f, cells: make([][]byte, len(f.titles)), keys: map[string]*key{}, needed: f.Places()}
}

// object fills s.cells from the one object that data must hold. A null leaves its cell nil.
func (s *scanner) object(data []byte) (err error) {
	for _, place := range s.needed {
		s.cells[place] = nil
	}
	var seen uint32
	syntaxErr := eachMember(data, func(title, value []byte) bool {
		k := s.key(title)
		err = k.err
		for t := 0; err == nil && t < len(k.targets); t++ {
			err = s.set(&k.targets[t], value, &seen)
		}
		return err == nil
	})
	return cmp.Or(syntaxErr, err)
}

// key returns what a title holds. The limits bound the memory where keys are data, such as IDs.
func (s *scanner) key(title []byte) *key {
	const maxKeys, maxKeyBytes = 100_000, 200
	k := s.keys[string(title)]
	if k != nil {
		return k
	}
	if len(s.keys) == maxKeys {
		clear(s.keys)
	}
	k = &key{}
	s.findTargets(k, string(title))
	if len(title) <= maxKeyBytes {
		s.keys[string(title)] = k
	}
	return k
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

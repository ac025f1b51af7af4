package spec

import (
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
)

var eventTypes = func() map[string]datatypes.EventType {
	byName := map[string]datatypes.EventType{}
	for t := range datatypes.Other {
		byName[cell.Name(t.String())] = t
	}
	return byName
}()

// EventTypeNamed finds a type by its name, whatever the case and punctuation.
func EventTypeNamed(name string) (datatypes.EventType, bool) {
	var buf [24]byte
	t, ok := eventTypes[string(cell.AppendName(buf[:0], name))]
	return t, ok
}

// ParseEndings reads a comma-separated list out of finish, fail, kill and lost, or the word any.
func ParseEndings(list string) (datatypes.Endings, error) {
	var set datatypes.Endings
	for word := range strings.SplitSeq(list, ",") {
		t, known := EventTypeNamed(word)
		switch {
		case cell.Name(word) == "any":
			set = datatypes.AnyJob
		case known && datatypes.AnyJob.Has(t):
			set |= 1 << t
		default:
			return 0, fmt.Errorf("%q is not one of finish, fail, kill, lost and any", word)
		}
	}
	return set, nil
}

package input

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

var (
	errEitherYear = fatalf("means different things in the 2011 and the 2019 trace, and the columns could be of either; " +
		"set `TraceYear` to 2011 or 2019, or give a log's own codes in `EventTypes`")
	errNoType    = errors.New("is neither a code nor the name of a type; `EventTypes` says what other values mean")
	errNotListed = errors.New("is not listed in `EventTypes`; add it, or *=other for all the rest")
)

// eventType reads a code of the year, or a name.
func eventType(text []byte, year datatypes.Year) (datatypes.EventType, error) {
	code, err := cell.Whole(text)
	if err == nil && year == 0 {
		return 0, errEitherYear
	}
	if err == nil {
		if t, ok := year.EventType(code); ok {
			return t, nil
		}
		return 0, fmt.Errorf("is not a code of the %d trace", year)
	}
	if t, ok := datatypes.EventTypeNamed(string(text)); ok {
		return t, nil
	}
	return 0, errNoType
}

func isAllocSet(text []byte) (bool, error) {
	if cell.Absent(text) {
		return false, nil
	}
	if code, err := cell.Whole(text); err == nil && code <= 1 {
		return code == 1, nil
	}
	if name := cell.Name(string(text)); name == "job" || name == "allocset" {
		return name == "allocset", nil
	}
	return false, errors.New("is neither 0 (a job) nor 1 (an alloc set)")
}

// typeMap is a list of VALUE=TYPE.
type typeMap struct {
	exact map[string]datatypes.EventType
	// folded is keyed by [foldValue]. It is nil if that would take two listed values for one.
	folded map[string]datatypes.EventType
}

const anyValue = "*"

func parseTypes(list string) (*typeMap, error) {
	items, err := splitList(list)
	if err != nil {
		return nil, fmt.Errorf("`EventTypes` %w", err)
	} else if len(items) == 0 {
		return nil, nil
	}
	m := &typeMap{exact: map[string]datatypes.EventType{}, folded: map[string]datatypes.EventType{}}
	for _, item := range items {
		i := strings.LastIndexByte(item, '=')
		if i < 0 {
			return nil, fmt.Errorf("`EventTypes` has %q, which is not VALUE=TYPE", item)
		}
		value, name := strings.TrimSpace(item[:i]), item[i+1:]
		t, known := datatypes.EventTypeNamed(name)
		if cell.Name(name) == "other" {
			t = datatypes.Other
		} else if !known {
			return nil, fmt.Errorf("`EventTypes` has the type %q, which is not one of submit, schedule, evict, fail, finish, kill, "+
				"lost, update_pending, update_running, queue, enable and other", name)
		}
		if old, twice := m.exact[value]; twice && old != t {
			return nil, fmt.Errorf("`EventTypes` gives %q two types", value)
		}
		m.exact[value] = t
	}
	for value, t := range m.exact {
		if old, twice := m.folded[foldValue(value)]; twice && old != t {
			m.folded = nil
			break
		}
		m.folded[foldValue(value)] = t
	}
	return m, nil
}

// foldValue makes Done equal to done, and 4.0 to 4.
func foldValue(value string) string {
	if n, err := cell.Whole(value); err == nil {
		return strconv.FormatInt(n, 10)
	}
	return strings.ToLower(value)
}

func (m *typeMap) find(text []byte) (datatypes.EventType, error) {
	if t, ok := m.exact[string(text)]; ok {
		return t, nil
	}
	if t, ok := m.folded[foldValue(string(text))]; ok {
		return t, nil
	}
	if t, ok := m.exact[anyValue]; ok && len(text) > 0 {
		return t, nil
	}
	return 0, errNotListed
}

package columns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// ErrEitherYear is about a type's code. It puts the whole file in doubt.
var ErrEitherYear = fault.Errorf("means different things in the 2011 and the 2019 trace, and the columns could be of either; " +
	"set {trace_year} to 2011 or 2019, or give a log's own codes in {event_types}")

var (
	errNoType    = fault.Errorf("is neither a code nor the name of a type; {event_types} says what other values mean")
	errNotListed = fault.Errorf("is not listed in {event_types}; add it, or *=other for all the rest")
)

// Types is a set of event types.
type Types uint32

// TypesOf returns the set of the given types.
func TypesOf(types ...datatypes.EventType) (set Types) {
	for _, t := range types {
		set |= 1 << t
	}
	return set
}

// Has reports whether t is in the set. The empty set stands for all types.
func (set Types) Has(t datatypes.EventType) bool { return set == 0 || set>>(t&31)&1 != 0 }

// eventType reads a code of the year, or a name.
func eventType(text []byte, year datatypes.Year) (datatypes.EventType, error) {
	code, err := cell.Whole(text)
	if err == nil && year == 0 {
		return 0, ErrEitherYear
	}
	if err == nil {
		if t, ok := year.EventType(code); ok {
			return t, nil
		}
		return 0, fmt.Errorf("is not a code of the %d trace", year)
	}
	if t, ok := spec.EventTypeNamed(string(text)); ok {
		return t, nil
	}
	return 0, errNoType
}

// typeMap is a list of VALUE=TYPE.
type typeMap struct {
	exact map[string]*listedValue
	// folded is keyed by [foldValue]. It is nil if that would take two listed values for one.
	folded map[string]*listedValue
}

type listedValue struct {
	t datatypes.EventType
	// unseen means that no row has had it yet, though * could hide a slip in it.
	unseen atomic.Bool
}

func newTypeMap(types map[string]datatypes.EventType) *typeMap {
	if len(types) == 0 {
		return nil
	}
	m := &typeMap{exact: map[string]*listedValue{}, folded: map[string]*listedValue{}}
	for value, t := range types {
		m.exact[value] = &listedValue{t: t}
	}
	clash := false
	for value, v := range m.exact {
		v.unseen.Store(m.exact[spec.AnyValue] != nil && value != spec.AnyValue && v.t != datatypes.Other)
		old := m.folded[foldValue(value)]
		clash = clash || (old != nil && old.t != v.t)
		m.folded[foldValue(value)] = v
	}
	if clash {
		m.folded = nil
	}
	return m
}

// foldValue makes Done equal to done, and 4.0 to 4.
func foldValue(value string) string {
	if n, err := cell.Whole(value); err == nil {
		return strconv.FormatInt(n, 10)
	}
	return strings.ToLower(value)
}

// find returns nil for a value that is not listed.
func (m *typeMap) find(text []byte) *listedValue {
	if v := m.exact[string(text)]; v != nil {
		return v
	}
	if v := m.folded[foldValue(string(text))]; v != nil || len(text) == 0 {
		return v
	}
	return m.exact[spec.AnyValue]
}

func (m *typeMap) read(text []byte) (datatypes.EventType, error) {
	v := m.find(text)
	if v == nil {
		return 0, errNotListed
	}
	if v.unseen.Load() {
		v.unseen.Store(false)
	}
	return v.t, nil
}

// UnseenTypes lists the values of the types that no row has had yet, if * stands beside them.
func (f *Flags) UnseenTypes() (values []string) {
	if f.types == nil {
		return nil
	}
	for value, v := range f.types.exact {
		if v.unseen.Load() {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

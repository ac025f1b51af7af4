package columns

import (
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
)

// AllowLate is for a format whose rows name their cells, so that the first rows need not have every column.
// It gives a place to each field of the schema that is wanted and was not found, and returns the titles of
// all places.
func (l *Layout) AllowLate() []string {
	titles := slices.Clone(l.Titles[:l.Width])
	l.late = map[string]int{}
	reserve := func(s *Source, field string) {
		if s.Place >= 0 || s.Fixed != nil {
			return
		}
		if _, ok := l.late[field]; !ok {
			l.late[field] = len(titles)
			titles = append(titles, nestedFields[field])
		}
		s.Place = l.late[field]
	}
	for _, r := range []spec.Role{spec.Task, spec.CollectionType} {
		if l.isOpen(r) {
			reserve(&l.Roles[r], roleFields[r])
		}
	}
	for i, c := range l.Flags.Columns {
		if field := FieldNamed(c.Name); field != "" && (c.Optional || l.Trace) && !c.BatchLog && !l.BatchLog {
			reserve(&l.Values[i], field)
		}
	}
	return titles
}

// PlaceOf returns the place of the cell that a row calls title, or -1. The error is for a title which shows
// that the row does not belong in this file.
func (l *Layout) PlaceOf(title string) (int, error) {
	if i := slices.Index(l.Titles[:l.Width], title); i >= 0 {
		return i, nil
	}
	name := cell.Name(title)
	if i := slices.Index(l.names[:l.Width], name); i >= 0 && name != "" {
		if r, hasRole := l.RoleAt(i); !hasRole || !l.Flags.Maps(r) {
			return i, nil
		}
	}
	field := aliasOf(title, name, l.Flags.Table).field
	if place, ok := l.late[field]; ok {
		return place, nil
	}
	if field == roleFields[spec.Job] && !l.Custom {
		return -1, fmt.Errorf("the key %q differs from the file's first rows; one run cannot mix the years", title)
	}
	return -1, nil
}

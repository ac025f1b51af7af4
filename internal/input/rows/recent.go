package rows

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
)

// This file remembers what the last rows' cells came to, since most rows repeat a type and a day.

// recentTypes is a table of the spellings of types that a builder has met in one layout.
type recentTypes [64]struct {
	of   *columns.Layout
	text string
	t    datatypes.EventType
}

func (b *Builder) eventType(text []byte) (datatypes.EventType, error) {
	l, n := b.Layout, len(text)
	if n == 0 {
		return l.Type(text)
	}
	recent := &b.types[(n+int(text[0])*3+int(text[n/2])*5+int(text[n-1])*7)%len(b.types)]
	if recent.of == l && recent.text == string(text) {
		return recent.t, nil
	}
	t, err := l.Type(trim(text))
	if err == nil && n <= 100 {
		recent.of, recent.text, recent.t = l, string(text), t
	}
	return t, err
}

func (b *Builder) time(text []byte) (t datatypes.Micros, ambiguous bool, err error) {
	return b.Layout.Time(text)
}

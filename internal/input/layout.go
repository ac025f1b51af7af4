package input

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/jobstages/datatypes"
)

// layout is how one file's rows are to be read. It does not change once the format has returned it.
type layout struct {
	// form names the format, and rowWord what a bad row is numbered as, if not as a line.
	form, rowWord string
	// header is made up for a file that has none.
	header
	Traits
	// ownLog means that it is not one of Google's traces.
	ownLog bool
	// year gives the meaning of codes, unless types does, or every row is a SUBMIT.
	year       datatypes.Year
	types      *typeMap
	allSubmits bool
	clock      clock
	// wants lets a format leave out the columns that this run does not look at.
	wants func(c column) bool

	// These are for delimited text.
	dialect
	// repeats holds the header and the lines around it, which come again where files were joined.
	repeats map[string]bool
}

// layoutOf returns the layout of a file whose columns have these titles.
func (f *file) layoutOf(form string, titles []string) (*layout, error) {
	l, err := f.newLayout(form, f.readHeader(titles))
	return l, refuseForm(err)
}

func (f *file) newLayout(form string, h header) (*layout, error) {
	if err := h.check(f.Name, f.opts); err != nil {
		return nil, err
	}
	l := &layout{form: form, header: h, wants: f.wants, types: f.told.types, allSubmits: f.told.allSubmits}
	l.Named, l.Joined = h.namedJobs, h.joined || f.told.bothTold
	l.ownLog = f.told.tellsAny() || l.Named || l.types != nil
	var err error
	if l.types == nil && !l.allSubmits {
		if l.year, err = h.year(f.opts.Year); err != nil {
			return nil, err
		}
	}
	l.clock, err = newClock(h.title(colTime), f.told)
	return l, err
}

// newBatchLayout is for the log of a batch system, in which each row is a SUBMIT and a number counts seconds.
func (f *file) newBatchLayout(form string, h header) (*layout, error) {
	if f.opts.Table == Jobs {
		return nil, fmt.Errorf("is a batch system's log (%s), which is a table of tasks and needs no job table", form)
	}
	l := &layout{form: form, header: h, ownLog: true, allSubmits: true, clock: clockIn("s", f.told.zone)}
	l.Named, l.BatchLog = h.namedJobs, true
	return l, nil
}

// complete adds the values that have no cell of their own.
func (l *layout) complete(v *values) {
	for _, c := range l.borrowed {
		if c.from == colOther {
			v[c.to] = l.fixed[c.to]
		} else {
			v[c.to] = v[c.from]
		}
	}
}

// bareNumbers reports whether a time, a job and a task of bare digits are just that number, and nothing
// but the row's own cells goes into it.
func (l *layout) bareNumbers() bool {
	return !l.Named && !l.namedTasks && !l.has(colRemark) && l.clock.kind == numberTimes && l.clock.origin == 0 &&
		!slices.ContainsFunc(l.borrowed, func(c borrowedValue) bool { return c.to != colType || c.from != colOther })
}

// typesByCode lists the types for the fast paths: one for each code, or the only one. It returns none if
// those paths cannot read the layout.
func (l *layout) typesByCode() []datatypes.EventType {
	const mostCodes = 256
	if !l.bareNumbers() || l.clock.power < 0 || (l.types != nil && l.types.folded == nil) {
		return nil
	}
	if !slices.Contains(l.columns, colType) {
		if t, err := l.eventType(l.fixed[colType]); err == nil {
			return []datatypes.EventType{t}
		}
		return nil
	}
	var types []datatypes.EventType
	for code := range int64(mostCodes) {
		t, known := l.year.EventType(code)
		if l.types != nil {
			var err error
			if t, err = l.types.find(strconv.AppendInt(nil, code, 10)); err != nil {
				t = noType
			}
		} else if !known {
			break
		}
		types = append(types, t)
	}
	return types
}

package columns

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Column asks for the values of one of a table's columns.
type Column struct {
	// Name is a title, a position, a JSON path, a standard column of batch logs, a field of the traces'
	// schema, or [spec.InputColumn].
	Name string `json:",omitempty"`
	// NameOf, in place of a Name, asks for the job's or the task's name. That is empty where it is a number.
	NameOf spec.Role `json:",omitempty"`
	// OfRecord, in place of a Name, asks for what follows from a batch job, whatever columns the log has.
	OfRecord batchjob.Column `json:",omitempty"`
	Kind     Kind            `json:",omitempty"`
	// Optional asks for an attribute, which is only found as a standard column or a field of the schema. Its
	// value is empty where a log lacks it, or a log other than a trace has a cell that is not of the Kind.
	Optional bool `json:",omitempty"`
	// BatchLog makes the value empty in any other log.
	BatchLog bool `json:",omitempty"`
	// Of limits the rows whose cell is read. The empty set means all that are delivered.
	Of Types `json:",omitempty"`
}

// DateColumns are those that follow from a row's time, with their layouts in Go's terms.
var DateColumns = map[string]string{"day": time.DateOnly, "month": "2006-01"}

// Kind says how a cell is read.
type Kind int8

// A Boolean is read as the number 0 or 1.
const (
	Text Kind = iota
	Integer
	Number
	Boolean
)

// Tested returns the column that a test looks at.
func Tested(t spec.Test) Column {
	if t.ByNumber() {
		return Column{Name: t.Column, Kind: Number}
	}
	return Column{Name: t.Column}
}

// Wanted lists the columns that the flags name, for a format whose rows name their own cells.
func (f *Flags) Wanted() []string {
	wanted := slices.Concat(f.Mapped[:], f.Batch.Columns(), []string{f.otherJob})
	for _, c := range f.Columns {
		if !c.Optional && !c.BatchLog && c.Name != spec.InputColumn && DateColumns[c.Name] == "" {
			wanted = append(wanted, c.Name)
		}
	}
	return slices.DeleteFunc(wanted, func(name string) bool { return name == "" })
}

// PlaceValues finds the column of each value. A format calls it again if it has changed the titles.
func (l *Layout) PlaceValues() {
	for i, c := range l.Flags.Columns {
		l.Values[i] = l.sourceOf(c)
	}
}

func (l *Layout) sourceOf(c Column) Source {
	standard, isStandard := l.Standard[c.Name]
	switch {
	case c.NameOf != 0:
		return l.nameOf(c.NameOf)
	case c.Name == spec.InputColumn:
		return Source{Place: -1, Fixed: []byte(l.input)}
	case c.BatchLog && !l.BatchLog:
		return absent
	case c.OfRecord != 0:
		return Source{Place: -1, OfRecord: c.OfRecord}
	case isStandard && (c.Optional || !slices.Contains(l.Titles, c.Name)):
		return standard
	}
	place := -1
	if !c.Optional {
		place = l.find(c.Name)
	}
	// A scheduler's priority and its other fields are not the trace's.
	if field := FieldNamed(c.Name); place < 0 && field != "" && !l.BatchLog {
		place, _ = l.findField(field, nil)
	}
	if format, ok := DateColumns[c.Name]; ok && place < 0 && !l.Trace {
		return Source{Place: -1, OfTime: format}
	}
	return l.source(place)
}

func (l *Layout) nameOf(r spec.Role) Source {
	switch {
	case l.IsName(r):
		return l.Roles[r]
	case r == spec.Task && l.Custom && !l.Flags.Maps(r): // Nobody said that this log's tasks are numbers.
		return DerivedText(unlessNumber, l.Roles[r])
	}
	return absent
}

func unlessNumber(texts [][]byte) []byte {
	text := cell.Trim(texts[0])
	if _, err := cell.Whole(text); err == nil || cell.Absent(text) {
		return nil
	}
	return text
}

// Complete gives the layout the [spec.InputColumn] that its file came from, and its Warnings. It returns an error if a column is missing.
func (l *Layout) Complete(input string) error {
	l.input = input
	if l.Flags.Spec.Layout.TimeUnit != "" && l.Clock.kind == dateTimes && !l.BatchLog {
		l.Warnings = append(l.Warnings, fault.Messagef("{time_unit} has no effect on times that are written as date-times"))
	}
	if l.Flags.types != nil && l.AllSubmits && (l.BatchLog || !l.Flags.jobTableMapped) {
		l.Warnings = append(l.Warnings, fault.Messagef("{event_types} has no effect on task events that are all SUBMITs"))
	}
	for i, c := range l.Flags.Columns {
		switch s := &l.Values[i]; {
		case c.Name == spec.InputColumn:
			*s = l.sourceOf(c)
		case s.IsAbsent() && !c.Optional && !c.BatchLog && c.NameOf == 0:
			if _, isStandard := l.Standard[c.Name]; !isStandard {
				return fmt.Errorf("has no column %q; %s", c.Name, l.List(slices.Sorted(maps.Keys(l.Standard))...))
			}
		}
	}
	return nil
}

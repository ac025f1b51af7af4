package columns

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// ErrNoColumn is part of the error for a file that lacks a [Column].
var ErrNoColumn = errors.New("has no column")

// Column asks for the values of one of a table's columns.
type Column struct {
	// Name is a title, a position, a JSON path, a standard column of batch logs, a field of the traces'
	// schema, [Input] or [TaskName].
	Name string
	Kind Kind `json:",omitempty"`
	// Optional asks for an attribute, which is only found as a standard column or a field of the schema. Its
	// value is empty where a log lacks it, or a log other than a trace has a cell that is not of the Kind.
	Optional bool `json:",omitempty"`
	// BatchLog makes the value empty in any other log.
	BatchLog bool `json:",omitempty"`
	// Of limits the rows whose cell is read. The empty set means all that are delivered.
	Of Types `json:",omitempty"`
}

const (
	// TaskName is the task as the log spells it. It is empty where a task is a number.
	TaskName = "\x00task"
)

// Kind says how a cell is read.
type Kind int8

// A Boolean is read as the number 0 or 1.
const (
	Text Kind = iota
	Integer
	Number
	Boolean
)

// Value is a row's cell in a [Column]. It has a Text or a Number, by the column's kind.
type Value struct {
	Text    []byte
	Number  cell.Decimal
	Present bool
}

// Wanted lists the columns that the flags name, for a format whose rows name their own cells.
func (f *Flags) Wanted() []string {
	wanted := append(slices.Clone(f.Mapped[:]), f.otherJob)
	for _, c := range f.Columns {
		if !c.Optional && !c.BatchLog && c.Name != spec.InputColumn && c.Name != TaskName {
			wanted = append(wanted, c.Name)
		}
	}
	return slices.DeleteFunc(wanted, func(name string) bool { return name == "" })
}

// PlaceValues finds the column of each value. A format calls it again if it has changed Standard or the titles.
func (l *Layout) PlaceValues() {
	for i, c := range l.Flags.Columns {
		l.Values[i] = l.sourceOf(c)
	}
}

func (l *Layout) sourceOf(c Column) Source {
	standard, isStandard := l.Standard[c.Name]
	switch mayBeText := l.NamedTasks || (l.Custom && !l.Flags.Maps(spec.Task)); {
	case c.Name == spec.InputColumn:
		return Source{Place: -1, Fixed: []byte(l.input)}
	case c.Name == TaskName && mayBeText:
		return l.Roles[spec.Task]
	case c.Name == TaskName, c.BatchLog && !l.BatchLog:
		return Source{Place: -1}
	case isStandard && (c.Optional || c.BatchLog || !slices.Contains(l.Titles, c.Name)):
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
	return l.source(place)
}

// Complete gives the layout the [Input] that its file came from, and its Warnings. It returns an error if a column is missing.
func (l *Layout) Complete(input string) error {
	l.input = input
	if l.Flags.timeUnit != "" && l.Clock.kind == dateTimes && !l.BatchLog {
		l.Warnings = append(l.Warnings, fault.Messagef("{time_unit} has no effect on times that are written as date-times"))
	}
	if l.Flags.types != nil && l.AllSubmits && (l.BatchLog || !l.Flags.jobTableMapped) {
		l.Warnings = append(l.Warnings, fault.Messagef("{event_types} has no effect on task events that are all SUBMITs"))
	}
	for i, c := range l.Flags.Columns {
		switch s := &l.Values[i]; {
		case c.Name == spec.InputColumn:
			*s = l.sourceOf(c)
		case s.Place < 0 && s.Fixed == nil && s.Compute == nil && !c.Optional && !c.BatchLog && c.Name != TaskName:
			if _, isStandard := l.Standard[c.Name]; !isStandard {
				return fmt.Errorf("%w %q; %s", ErrNoColumn, c.Name, l.List(slices.Sorted(maps.Keys(l.Standard))...))
			}
		}
	}
	return nil
}

// Package input turns event logs, in every form that we take, into rows. It does not import Beam's core.
//
// The way of a file is through the packages below this one: unpack gives its content, one of the [formats]
// knows that and cuts it into cells, columns says which cell is which, and rows checks them and makes rows.
// This package shares the work between cores, and reports what each file held.
package input

import (
	"errors"
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/csv"
	"example.com/jobstages/internal/input/format/gridengine"
	"example.com/jobstages/internal/input/format/jsonl"
	"example.com/jobstages/internal/input/format/lsf"
	"example.com/jobstages/internal/input/format/parquet"
	"example.com/jobstages/internal/input/format/pbs"
	"example.com/jobstages/internal/input/format/sacct"
	"example.com/jobstages/internal/input/format/swf"
	"example.com/jobstages/internal/input/format/trace"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/unpack"
)

// formats are tried in order, on files and on a broker's records. The last takes whatever is left.
var formats = []format.Format{
	parquet.Format,
	trace.Published,
	csv.Standard,
	swf.Format,
	pbs.Format,
	gridengine.Format,
	lsf.Format,
	sacct.Format,
	csv.WithHeader,
	jsonl.Format,
	csv.ByPosition,
	trace.Exported,
}

// schemas are tried on the titles of the columns, in any format that has such.
var schemas = []format.Schema{sacct.Schema, sacct.JSONSchema, gridengine.Schema}

// These types are defined in the packages below.
type (
	// Table is one of the two tables that we read.
	Table = columns.Table
	// Types is a set of event types.
	Types = columns.Types
	// Traits says what kind of log a file is.
	Traits = columns.Traits
	// Column asks for the values of one of a table's columns.
	Column = columns.Column
	// Kind says how a cell is read.
	Kind = columns.Kind
	// Value is a row's cell in a [Column].
	Value = columns.Value
	// Test is a condition on one column of a row.
	Test = columns.Test
	// Row is what the stage jobs need of an event.
	Row = rows.Row
	// Batch is some rows of one file.
	Batch = rows.Batch
	// Counts sums up good rows.
	Counts = rows.Counts
	// Reject is a bad row.
	Reject = rows.Reject
)

// The tables, the kinds of value, the absent task, and the columns that no file has.
const (
	Tasks       = columns.Tasks
	Jobs        = columns.Jobs
	Text        = columns.Text
	Integer     = columns.Integer
	Number      = columns.Number
	NoTask      = rows.NoTask
	InputColumn = columns.Input
	TaskName    = columns.TaskName
)

var (
	// ErrCutShort means that a file ends early, and may be whole later.
	ErrCutShort = unpack.ErrCutShort
	// ErrNotBatchLog is the error of Options.NeedBatchLog.
	ErrNotBatchLog = errors.New("is not a batch system's log")
)

// TypesOf returns the set of the given types.
func TypesOf(types ...datatypes.EventType) Types {
	var set Types
	for _, t := range types {
		set |= 1 << t
	}
	return set
}

// Options says how to read a table.
type Options struct {
	Table Table
	// Year decides for a file that could be of either year. It may be 0.
	Year datatypes.Year
	// Layout has passed [CheckLayout].
	Layout datatypes.Layout `json:",omitzero"`
	// From and To pass over good rows outside From ≤ time < To, which are then in no count. 0 is no bound.
	From, To datatypes.Micros `json:",omitempty"`
	// Columns lists those whose values are delivered with the rows.
	Columns []Column `json:",omitempty"`
	// Where has tests that [Batch.Passes] gives the outcome of. A row that fails one is still delivered, but
	// is never bad for its task or its values.
	Where []Test `json:",omitempty"`
	// Input is the [InputColumn] of records, and of files that have none.
	Input string `json:",omitempty"`
	// MixNames lets some files have jobs with names, and others jobs with numbers.
	MixNames bool `json:",omitempty"`
	// Share limits the reading to a part of each file, so that several workers can read one. Each row is in
	// one share. The first has all the rows of a file that cannot be cut, such as an archive.
	Share Share `json:",omitzero"`
	// NegativeTimes allows times before 0, except in a trace.
	NegativeTimes bool `json:",omitempty"`
	// NeedBatchLog refuses, with [ErrNotBatchLog], a file with rows that is not of a batch system.
	NeedBatchLog bool `json:",omitempty"`
	// Only limits the rows that are delivered. The empty set means all. Every row is checked.
	Only Types
	// WantsJob, if set, says whose rows the caller looks at. Those of other jobs are checked and counted, and
	// may or may not be delivered. It is called from several goroutines.
	WantsJob func(datatypes.JobID) bool `json:"-"`
	// NeedTask refuses task events without a task. Outside the traces, only a SUBMIT needs one.
	NeedTask bool
	// SkipTask says that the caller does not look at Row.Task, so that a format may leave it at [NoTask].
	SkipTask bool `json:",omitempty"`
	// KeepGoing lists bad rows in the report, where otherwise the first would be an error.
	KeepGoing bool
	// Progress, if set, is called with the stored bytes read, from several goroutines.
	Progress func(bytes int64) `json:"-"`
}

func (o *Options) flags() (*columns.Flags, error) {
	return columns.ParseFlags(o.Layout, columns.Needs{
		Table: o.Table, Year: o.Year, NeedTask: o.NeedTask, NegativeTimes: o.NegativeTimes, Columns: o.Columns, Where: o.Where,
	})
}

func (o *Options) newBuilder() *rows.Builder {
	return &rows.Builder{
		Selection: rows.Selection{From: o.From, To: o.To, Only: o.Only, WantsJob: o.WantsJob, SkipTask: o.SkipTask, KeepGoing: o.KeepGoing},
	}
}

// ParseTest reads a test such as queue=short,long or cores>=8. Its error continues the name of a setting.
func ParseTest(text string) (Test, error) { return columns.ParseTest(text) }

// CheckLayout reports what is wrong with l, whatever the files hold.
func CheckLayout(l datatypes.Layout) error {
	_, err := columns.ParseFlags(l, columns.Needs{})
	return err
}

// NamesJobs reports whether l says that jobs have names. A file may also show that itself: see [Traits].
func NamesJobs(l datatypes.Layout) bool {
	flags, err := columns.ParseFlags(l, columns.Needs{})
	return err == nil && flags.NamedJobs()
}

// ParseInstant reads a date-time in the layout's format, or else in a spelling that needs none.
func ParseInstant(text string, l datatypes.Layout) (datatypes.Micros, error) {
	calendar, err := columns.NewCalendar(l)
	if err != nil {
		return 0, err
	}
	trimmed := []byte(strings.TrimSpace(text))
	if !calendar.IsDateTime(trimmed) && cell.StartsWithDate(trimmed) {
		calendar = calendar.WithoutFormat()
	}
	micros, _, err := calendar.Parse(trimmed)
	if err == nil && micros < 0 {
		err = cell.ErrBefore1970
	}
	if err != nil {
		return 0, fmt.Errorf("%q %w", text, err)
	}
	return datatypes.Micros(micros), nil
}

// Package input turns event logs, in every form that we take, into rows. It does not import Beam's core.
//
// The way of a file is through the packages below this one: unpack gives its content, one of the [formats]
// knows that and cuts it into cells, columns says which cell is which, and rows checks them and makes rows.
// This package shares the work between cores, and reports what each file held.
package input

import (
	"errors"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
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
	// Types is a set of event types.
	Types = columns.Types
	// Needs is what a step asks of a table.
	Needs = columns.Needs
	// Column asks for the values of one of a table's columns.
	Column = columns.Column
	// Kind says how a cell is read.
	Kind = columns.Kind
	// Value is a row's cell in a [Column].
	Value = columns.Value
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
	Text     = columns.Text
	Integer  = columns.Integer
	Number   = columns.Number
	NoTask   = rows.NoTask
	TaskName = columns.TaskName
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
	Spec spec.Spec
	columns.Needs
	// Input is the spec.InputColumn of records, and of files that have none.
	Input string `json:",omitempty"`
	// Share limits the reading to a part of each file, so that several workers can read one. Each row is in
	// one share. The first has all the rows of a file that cannot be cut, such as an archive.
	Share Share `json:",omitzero"`
	// NeedBatchLog refuses, with [ErrNotBatchLog], a file with rows that is not of a batch system.
	NeedBatchLog bool `json:",omitempty"`
	// Only limits the rows that are delivered. The empty set means all. Every row is checked.
	Only Types
	// WantsJob, if set, says whose rows the caller looks at. Those of other jobs are checked and counted, and
	// may or may not be delivered. It is called from several goroutines.
	WantsJob func(datatypes.JobID) bool `json:"-"`
	// SkipTask says that the caller does not look at Row.Task, so that a format may leave it at [NoTask].
	SkipTask bool `json:",omitempty"`
	// KeepGoing lists bad rows in the report, where otherwise the first would be an error.
	KeepGoing bool
	// Progress, if set, is called with the stored bytes read, from several goroutines.
	Progress func(bytes int64) `json:"-"`
}

func (o *Options) newBuilder() *rows.Builder {
	return &rows.Builder{
		Selection: rows.Selection{From: o.Spec.From, To: o.Spec.To, Only: o.Only, WantsJob: o.WantsJob, SkipTask: o.SkipTask, KeepGoing: o.KeepGoing},
	}
}

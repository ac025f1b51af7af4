// Package input turns event logs, in every form that we take, into rows. It does not import Beam's core.
//
// The way of a file is through the packages below this one: unpack gives its content, one of the [formats]
// knows that and cuts it into cells, columns says which cell is which, and rows checks them and fills blocks.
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
	// Needs is what a step asks of a table.
	Needs = columns.Needs
	// Counts sums up good rows.
	Counts = rows.Counts
	// Reject is a bad row.
	Reject = rows.Reject
)

var (
	// ErrCutShort means that a file ends early, and may be whole later.
	ErrCutShort = unpack.ErrCutShort
	// ErrNotBatchLog is the error of Options.NeedBatchLog.
	ErrNotBatchLog = errors.New("is not a batch system's log")
)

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
	Only columns.Types
	// WantsJob, if set, says whose rows the caller looks at. Those of other jobs are checked and counted, and
	// may or may not be delivered. It is called from several goroutines.
	WantsJob func(datatypes.JobID) bool `json:"-"`
	// SkipTask says that the caller does not look at the tasks, so that a format may leave them at rows.NoTask.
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

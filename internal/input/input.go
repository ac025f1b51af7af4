// Package input turns event logs, in every form that we take, into rows. It does not import Beam's core.
//
// The way of a file is through the packages below this one: unpack gives its content, one of the [formats]
// knows that and cuts it into cells, columns says which cell is which, and rows checks them and fills blocks.
// This package shares the work between cores, and reports what each file held.
package input

import (
	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/csv"
	"example.com/jobstages/internal/input/format/gridengine"
	"example.com/jobstages/internal/input/format/jobtable"
	"example.com/jobstages/internal/input/format/jsonl"
	"example.com/jobstages/internal/input/format/lsf"
	"example.com/jobstages/internal/input/format/parquet"
	"example.com/jobstages/internal/input/format/pbs"
	"example.com/jobstages/internal/input/format/sacct"
	"example.com/jobstages/internal/input/format/swf"
	"example.com/jobstages/internal/sdk/fault"
)

// formats are tried in order, on files and on a broker's records. The last takes whatever is left.
var formats = []format.Format{
	parquet.Format,
	csv.Evident,
	swf.Format,
	pbs.Format,
	gridengine.Format,
	lsf.Format,
	sacct.Completions,
	sacct.Format,
	jsonl.Format,
	csv.Format,
}

// schemas are tried on the titles of the columns, in any format that has such.
var schemas = []format.Schema{sacct.Schema, sacct.JSONSchema, sacct.SqueueSchema, gridengine.Schema, jobtable.Schema}

// ErrNotBatchLog is the error of Options.NeedBatchLog. It continues a file's name.
var ErrNotBatchLog = fault.Configf("is not a batch system's log, so both {task_input} and {job_input} are needed, " +
	"or {trace} for a folder with both tables; without a job table, set {ended_by} any")

// NotBatchLog returns that error, or one with the advice that suits the command.
func NotBatchLog(s spec.Spec) error {
	if s.BatchLogOnly {
		return fault.Configf("is not a batch system's log; for a table with a row for each job, name its user and time in {task_columns}, " +
			"and for a log of events, use the commands stages and jobs")
	}
	return ErrNotBatchLog
}

// Options says how to read a table.
type Options struct {
	columns.Request
	// Input is the spec.InputColumn of records, and of files that have none.
	Input string `json:",omitempty"`
	// Share limits the reading to a part of each file, so that several workers can read one.
	Share Share `json:",omitzero"`
	// NeedBatchLog refuses, with [ErrNotBatchLog], a file with rows that is not of a batch system.
	NeedBatchLog bool `json:",omitempty"`
	// Progress, if set, is called with the stored bytes read, from several goroutines.
	Progress func(bytes int64) `json:"-"`
	// OnRow, if set, is called before each row of text is decoded, and the next blocks hold only what that row
	// gives. It is for a reading with one sink, which it makes several times slower.
	OnRow func(line int64, text []byte) `json:"-"`
}

// NewOptions returns those that deliver every row of a table, as the settings have it.
func NewOptions(s spec.Spec, table spec.Table) Options {
	return Options{Request: columns.Request{Spec: s, Table: table, KeepGoing: s.Rejects != ""}, NeedBatchLog: s.NeedsBatchLog()}
}

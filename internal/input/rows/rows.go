// Package rows turns the cells that a format has cut into rows, by the file's layout. Every format's rows are
// checked and counted here, so that they mean the same in each.
package rows

import (
	"fmt"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/words"
)

// Row is what the stage jobs need of an event.
type Row struct {
	Time datatypes.Micros
	Job  datatypes.JobID
	// Task is [NoTask] for a job event, and where the input has no task index.
	Task int64
	Type datatypes.EventType
	// Index is for [Batch.Values].
	Index int32
}

// NoTask stands for an absent task index.
const NoTask = -1

// Batch is some rows of one file. Its receiver may change the Rows, but keep nothing of it.
type Batch struct {
	Rows []Row
	spec.Log
	// File is the file's index among those that are read together.
	File int

	// Each row has stride values, of which the first width were asked for, and the others are for tests.
	values        []columns.Value
	width, stride int
	passes        []bool
	names         map[datatypes.JobID]string
}

// Values returns those of one of the batch's rows, in the order of the columns that were asked for.
func (b *Batch) Values(r Row) []columns.Value { return b.values[int(r.Index)*b.stride:][:b.width] }

// Passes reports whether one of the batch's rows passes every test.
func (b *Batch) Passes(r Row) bool { return b.width == b.stride || b.passes[r.Index] }

// Name returns that of the job of one of the batch's rows, or "" if jobs have no names.
func (b *Batch) Name(job datatypes.JobID) string { return b.names[job] }

// Counts sums up good rows.
type Counts struct {
	// Rows includes the AllocRows, which belong to alloc sets and are not delivered.
	Rows, AllocRows, Submits int64
	// First and Last bound the times, less a trace's before and after. They are 0 unless Timed.
	First, Last datatypes.Micros
	Timed       bool `json:",omitempty"`
}

// Add takes in the counts of other rows.
func (c *Counts) Add(o Counts) {
	c.Rows += o.Rows
	c.AllocRows += o.AllocRows
	c.Submits += o.Submits
	if o.Timed {
		c.addTimes(o.First, o.Last)
	}
}

func (c *Counts) addTimes(first, last datatypes.Micros) {
	if c.Timed {
		first, last = min(c.First, first), max(c.Last, last)
	}
	c.First, c.Last, c.Timed = first, last, true
}

// Reject is a bad row.
type Reject struct {
	Line int64
	// Reason names settings by their flags, since it is written for people to read.
	Reason, Text string
}

// MaxRejectBytes is how much of a bad row's text is kept.
const MaxRejectBytes = 1000

// NewReject returns the bad row that starts at line.
func NewReject(line int64, text []byte, cause error) Reject {
	kept := strings.TrimSuffix(string(text[:min(len(text), MaxRejectBytes)]), "\r")
	if len(text) > MaxRejectBytes {
		kept += "..."
	}
	return Reject{Line: line, Reason: fault.Of(cause).AsFlags(), Text: strings.ToValidUTF8(kept, "\uFFFD")}
}

// LineError ends the reading of a file at a line.
type LineError struct {
	Line  int64
	Cause error
	// OfFile means that the Cause is about the whole file, and continues its name.
	OfFile bool
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

func (e *LineError) Unwrap() error { return e.Cause }

// fatalError is a fault in one row that puts the whole file in doubt.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatalf is fault.Errorf for a row that cannot be a [Reject], since it puts the whole file in doubt.
func Fatalf(format string, args ...any) error { return fatalError{fault.Errorf(format, args...)} }

// ErrWidth is the error for a row with the wrong number of cells.
func ErrWidth(found, want int) error {
	return fmt.Errorf("the row has %s, not %d", words.Count(int64(found), "column"), want)
}

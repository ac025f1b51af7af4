// Package input turns event logs, in every form that we take, into rows. A file's content picks its format.
// The format finds the layout, a value that says which column is which, and cuts the file into parts that
// any core can decode. The package does not import Beam's core.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"example.com/jobstages/datatypes"
)

// The limits keep memory bounded. Each lies far above what a real trace needs.
const (
	maxRowBytes    = 1 << 20
	maxJSONDepth   = 100
	maxZstdWindow  = 128 << 20
	maxLayers      = 3 // of compression, one inside the other
	maxRejects     = 1_000_000
	maxRejectBytes = 1000      // of a bad row's text that are kept
	maxPackedBytes = 64 << 20  // of all rejects, compressed
	maxPending     = 5_000_000 // tasks in the pending arrays of one file from sacct
)

// Table is one of the two tables that we read.
type Table int

// The 2019 trace calls these instance_events and collection_events.
const (
	Tasks Table = iota
	Jobs
)

func (t Table) String() string {
	if t == Jobs {
		return "job events"
	}
	return "task events"
}

// Prefixes returns how the names of the table's files or folders start, in 2011 and in 2019.
func (t Table) Prefixes() []string {
	if t == Jobs {
		return []string{"job_events", "collection_events"}
	}
	return []string{"task_events", "instance_events"}
}

// Row is what the stage jobs need of an event.
type Row struct {
	Time datatypes.Micros
	Job  datatypes.JobID
	// Task is [NoTask] for a job event, and where the input has no task index.
	Task int64
	Type datatypes.EventType
	// Priority is that of a task SUBMIT, or [NoPriority]. It means nothing without Options.Attributes.
	Priority int32
	// Index is for [Batch.Values].
	Index int32
}

// NoPriority stands for an absent priority.
const NoPriority = math.MinInt32

// Attributes is what a job event says of its job. An empty string stands for an absent value.
type Attributes struct {
	User, LogicalName string
	Class             datatypes.Optional[int64]
}

// NoTask stands for an absent task index.
const NoTask = -1

// Types is a set of event types.
type Types uint32

// TypesOf returns the set of the given types.
func TypesOf(types ...datatypes.EventType) Types {
	var set Types
	for _, t := range types {
		set |= 1 << t
	}
	return set
}

func (set Types) has(t datatypes.EventType) bool { return set>>(t&31)&1 != 0 }

// Options says how to read a table.
type Options struct {
	Table Table
	// Year decides for a file that could be of either year. It may be 0.
	Year datatypes.Year
	// Layout has passed [CheckLayout].
	Layout datatypes.Layout `json:",omitzero"`
	// From and To pass over good rows outside From ≤ time < To, which are then in no count. A To of 0
	// means no end.
	From, To datatypes.Micros `json:",omitempty"`
	// Attributes fills in the priority of task SUBMITs.
	Attributes bool `json:",omitempty"`
	// Columns lists those whose values are delivered with the rows.
	Columns []Column `json:",omitempty"`
	// NegativeTimes allows times before 0, except in a trace.
	NegativeTimes bool `json:",omitempty"`
	// NeedBatchLog refuses, with [ErrNotBatchLog], a file with rows that is not of a batch system.
	NeedBatchLog bool `json:",omitempty"`
	// Only limits the rows that are delivered. The empty set means all. Every row is checked.
	Only Types
	// NeedTask refuses task events without a task. Outside the traces, only a SUBMIT needs one.
	NeedTask bool
	// SkipTask says that the caller does not look at Row.Task, so that a format may leave it at [NoTask].
	SkipTask bool `json:",omitempty"`
	// KeepGoing lists bad rows in the report, where otherwise the first would be an error.
	KeepGoing bool
	// PackRejects lists them in Report.Packed, which is many times smaller than Report.Rejects.
	PackRejects bool `json:",omitempty"`
	// Progress, if set, is told of the stored bytes read, from several goroutines.
	Progress func(bytes int64) `json:"-"`
}

// Report says what one file held.
type Report struct {
	Name  string
	Path  string
	Table Table
	// Year is 0 if nothing in the file depends on it.
	Year datatypes.Year
	// Form is, for instance, "CSV, gzip". It is empty for a file with no rows.
	Form string
	Counts
	// Rejects and Packed hold the bad rows. [Report.AllRejects] yields those of both.
	Rejects []Reject
	Packed  []PackedRejects `json:",omitempty"`
	Traits
	// Names holds the name of each job in a delivered row, if jobs have names. A job's ID is then
	// [datatypes.JobNamed] of it.
	Names map[datatypes.JobID]string `json:",omitempty"`
	// PassedOver counts, by what they are, the good rows that the format does not take for events, such
	// as "job steps". They are not among the Rows.
	PassedOver map[string]int64 `json:",omitempty"`
	// Warnings are sentences that name no file, so that the same one from several files is shown once.
	Warnings []string `json:",omitempty"`
}

// Traits says how the jobs and times of a file are to be shown. They are also set for a header with no rows.
type Traits struct {
	// Trace means that times 0 and 2^63-1 stand for before and after the trace.
	Trace bool `json:",omitempty"`
	// AllSubmits means that the log has no other type of event.
	AllSubmits bool `json:",omitempty"`
	// JobsAreUsers means that it is a batch log, grouped by its users.
	JobsAreUsers bool `json:",omitempty"`
	// Named means that jobs have names.
	Named bool `json:",omitempty"`
	// Dated means that times count from 1970.
	Dated bool `json:",omitempty"`
	// BatchLog means that it is a batch system's log, where a job is a user and a stage is a session.
	BatchLog bool `json:",omitempty"`
	// BareTimes means that the times are numbers, and neither the file nor the Layout gives their unit.
	BareTimes bool `json:",omitempty"`
	// Joined means that each row holds an event of both tables, so one file may be given as both.
	Joined bool `json:",omitempty"`
}

// ErrNotBatchLog is the error of Options.NeedBatchLog.
var ErrNotBatchLog = errors.New("is not a batch system's log")

// Counts sums up good rows.
type Counts struct {
	// Rows includes the AllocRows, which belong to alloc sets and are not delivered.
	Rows, AllocRows, Submits int64
	// First and Last bound the times within the trace. They are 0 if there is no such time.
	First, Last datatypes.Micros
	// Timed means that there is such a time.
	Timed bool `json:",omitempty"`
}

// Add takes in the counts of other rows.
func (c *Counts) Add(o Counts) {
	c.Rows += o.Rows
	c.AllocRows += o.AllocRows
	c.Submits += o.Submits
	switch {
	case !o.Timed:
	case c.Timed:
		c.First, c.Last = min(c.First, o.First), max(c.Last, o.Last)
	default:
		c.First, c.Last, c.Timed = o.First, o.Last, true
	}
}

// These errors are about an archive, and no option excuses them.
var (
	// ErrCutShort means that the file ends early, and may be whole later.
	ErrCutShort = errors.New("is incomplete")
	// ErrDamaged means that the bytes are wrong.
	ErrDamaged = errors.New("is damaged")
)

// lineError ends the reading of a file at a line.
type lineError struct {
	line  int64
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }

// fileError, as the cause of a [lineError], is about the whole file, and continues its name.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// formError says that a file's start is not that of the table.
type formError struct{ error }

func (e *formError) Unwrap() error { return e.error }

// refuseForm makes err, unless it is nil, a [formError].
func refuseForm(err error) error {
	if err == nil {
		return nil
	}
	return &formError{err}
}

// fatalError is a fault in one row that puts the whole file in doubt, so that it cannot be a reject.
type fatalError struct{ error }

func fatalf(format string, args ...any) error {
	return fatalError{fmt.Errorf(format, args...)}
}

// Disagreement returns an error if the files cannot be read together: they are of both traces, or only
// some give their jobs names, or two names have one ID.
func Disagreement(reports []Report) error {
	return cmp.Or(MixedYears(reports), mixedNames(reports))
}

// MixedYears returns an error if the reports are of both traces.
func MixedYears(reports []Report) error {
	var first *Report
	for i := range reports {
		switch r := &reports[i]; {
		case r.Year == 0:
		case first == nil:
			first = r
		case r.Year != first.Year:
			return fmt.Errorf("%s is of the %d trace but %s is of the %d trace; one run cannot mix the years",
				first.Name, first.Year, r.Name, r.Year)
		}
	}
	return nil
}

// Package columns finds out which of a file's columns means what, whatever the file's format. [Flags] is
// what the user has said, a [Header] matches that with the file's titles, and the [Layout] that follows
// from both says where a row's time, job and values are, and how they are written.
package columns

import (
	"slices"
	"sync/atomic"
	_ "time/tzdata" // A worker's machine may have no zones.

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// Request is what a step asks of a table.
type Request struct {
	Spec  spec.Spec
	Table spec.Table
	// Columns lists those whose values are delivered with the rows.
	Columns []Column `json:",omitempty"`
	// Only limits the rows that are delivered. The empty set means all. Every row is checked.
	Only Types `json:",omitempty"`
	// WantsJob, if set, says whose rows the step looks at. Those of other jobs are checked and counted, and
	// may or may not be delivered. It is called from several goroutines.
	WantsJob func(datatypes.JobID) bool `json:"-"`
	// NeedTask refuses task events without a task. Outside the traces, only a SUBMIT needs one.
	// SkipTask says that the step does not look at the tasks, so that they may be left out.
	NeedTask, SkipTask bool `json:",omitempty"`
	// Folds asks for a batch log's records and notes, of which the step makes jobs. It then gets the standard
	// columns from those. AsFirstRead means that it cannot wait for a job's later records.
	Folds, AsFirstRead bool `json:",omitempty"`
	// NoNegativeTimes refuses times before 0, which otherwise only a trace cannot have.
	NoNegativeTimes bool `json:",omitempty"`
	// KeepGoing lists bad rows, where otherwise the first would be an error.
	KeepGoing bool `json:",omitempty"`
}

// Flags is a request, with what the settings say of its table. All files of one reading share it.
type Flags struct {
	// The request's Columns go on with the column of each test.
	Request
	spec.Mapping
	Where []spec.Test
	// Expanded counts the tasks that the job arrays of all the files stand for.
	Expanded *atomic.Int64
	// otherJob is the other table's column of job names.
	otherJob string
	// jobTableMapped means that the job table's job is mapped, so that it may be the task table's file.
	jobTableMapped bool
	// types is nil if the types are codes or names.
	types    *typeMap
	calendar *cell.Calendar
	mark     cell.Mark
}

// NewFlags fails only if this machine does not know the time zone.
func NewFlags(r Request) (*Flags, error) {
	s := &r.Spec
	calendar, err := spec.NewCalendar(s.Layout)
	f := &Flags{
		Request: r, Mapping: s.Mappings[r.Table], Where: s.Tests[r.Table], Expanded: new(atomic.Int64),
		types: newTypeMap(s.EventTypes), calendar: calendar, mark: cell.Marks[s.Layout.Decimal],
	}
	f.Columns = slices.Clip(f.Columns)
	for _, t := range f.Where {
		f.Columns = append(f.Columns, Tested(t))
	}
	// Tests on the job table may pick its rows out of the task table's file.
	f.jobTableMapped = s.Mappings[spec.Jobs].Maps(spec.Job) || (f.Table == spec.Jobs && len(f.Where) > 0)
	if other := s.Mappings[1-f.Table]; other.NamedJobs {
		f.NamedJobs, f.otherJob = true, other.Mapped[spec.Job]
	}
	return f, err
}

// ReadsCodes reports whether the types are a trace's codes or names, and not given by the flags.
func (f *Flags) ReadsCodes() bool { return f.types == nil && !f.AllSubmits }

// OtherJob returns the other table's column of job names, which this one may have too.
func (f *Flags) OtherJob() string { return f.otherJob }

// LastPosition returns the highest that the flags give, or 0.
func (f *Flags) LastPosition() (last int) {
	for _, column := range f.Wanted() {
		if column != f.otherJob || slices.Contains(f.Mapped[:], column) {
			last = max(last, spec.Position(column))
		}
	}
	return last
}

// CheckPositions returns an error unless the positions that are given are all that a file with no header needs.
func (f *Flags) CheckPositions() error {
	if f.Maps(spec.Time) && f.Maps(spec.Job) && (f.Maps(spec.Type) || f.AllSubmits) {
		return nil
	}
	return fault.Configf("cannot be read: %s has only positions, which means a file with no header, so it needs all of time, job or job_name, and type",
		f.Table.Setting())
}

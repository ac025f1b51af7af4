package rows

import (
	"bytes"
	"errors"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
)

// Selection says which rows are wanted.
type Selection struct {
	// From and To pass over good rows outside From ≤ time < To, which are then in no count. 0 is no bound.
	From, To datatypes.Micros
	// Only limits the rows that are delivered. Every row is checked.
	Only columns.Types
	// WantsJob, if set, lets a format leave out the rows of other jobs, where that is quicker.
	WantsJob func(datatypes.JobID) bool
	// SkipTask says that nobody looks at Row.Task.
	SkipTask bool
	// KeepGoing makes a bad row a [Reject], where otherwise it is an error.
	KeepGoing bool
}

// Builder gathers the rows that one goroutine decodes. It keeps its buffers from file to file.
type Builder struct {
	Selection
	// Layout is that of the rows that come next.
	Layout *columns.Layout
	// Flush delivers what has been found so far, and reports whether to go on. A format calls it if it makes
	// very many rows at once.
	Flush func() bool
	// Cells is room for a format to cut a row in.
	Cells [][]byte
	Findings

	rows   []Row
	values []columns.Value
	passes []bool
	// texts holds the Text of the values.
	texts  []byte
	names  jobNames
	recent recent
	// taskName, if set, is the one that the layout's Rule gave the row.
	taskName []byte
}

// Findings is what a [Builder] has seen since it was cleared, besides the rows that it delivers.
type Findings struct {
	Counts
	// Outside counts the good rows outside the range of times.
	Outside int64
	Rejects []Reject
	// FirstReject is the error that the first of the Rejects would have been.
	FirstReject *LineError
	// PassedOver counts, by what they are, the good rows that are no events.
	PassedOver map[string]int64
	Warnings   []fault.Message
	// NewNames holds the jobs with names that were not seen before.
	NewNames []NamedJob
}

// Start readies the builder for another file.
func (b *Builder) Start(l *columns.Layout) {
	b.Layout, b.names = l, jobNames{}
	b.Clear()
}

// Batch returns the rows since the builder was cleared.
func (b *Builder) Batch() Batch {
	l := b.Layout
	return Batch{
		Rows: b.rows, Log: l.Log, values: b.values, passes: b.passes, names: b.names.byID,
		width: len(l.Values) - len(l.Flags.Where), stride: len(l.Values),
	}
}

// Full reports whether it is time to call Flush.
func (b *Builder) Full() bool { return len(b.rows) >= 1<<15 }

// Clear drops the rows and the findings.
func (b *Builder) Clear() {
	clear(b.PassedOver)
	b.Findings = Findings{Rejects: b.Rejects[:0], PassedOver: b.PassedOver, NewNames: b.NewNames[:0]}
	b.rows, b.values, b.texts = b.rows[:0], b.values[:0], b.texts[:0]
	b.passes = b.passes[:0]
	b.names.trim()
}

// inRange reports whether a good row at time t counts, and notes it if not.
func (b *Builder) inRange(t datatypes.Micros) bool {
	if (b.From != 0 && t < b.From) || (b.To != 0 && t >= b.To) {
		b.Outside++
		return false
	}
	return true
}

// PassOver takes a good row that is no event, such as a job's step.
func (b *Builder) PassOver(what string, cells [][]byte) {
	if t, _, err := b.Layout.Time(b.cell(spec.Time, cells)); err == nil && !b.inRange(t) {
		return
	}
	if b.PassedOver == nil {
		b.PassedOver = map[string]int64{}
	}
	b.PassedOver[what]++
}

// ruleOutput is the builder as a layout's Rule sees it.
type ruleOutput struct{ *Builder }

var errStopped = Fatalf("the reading was stopped")

func (b ruleOutput) Add(cells [][]byte, task []byte) error {
	b.taskName = task
	err := b.add(cells)
	b.taskName = nil
	if err == nil && b.Full() && !b.Flush() {
		return errStopped
	}
	return err
}

// Warn notes a warning, which names no file, unless it is noted already.
func (f *Findings) Warn(warning fault.Message) {
	if !slices.ContainsFunc(f.Warnings, func(m fault.Message) bool { return slices.Equal(m, warning) }) {
		f.Warnings = append(f.Warnings, warning)
	}
}

// roundedWarning is needed since awk, which rounds, and R, which does not, spell a short number alike.
var roundedWarning = fault.Messagef("some rejected numbers have lost digits, so others such as 1e+09, which were read as exact, may have too")

// Refuse takes a bad row, and returns an error if the reading must stop there.
func (b *Builder) Refuse(line int64, text []byte, cause error) *LineError {
	if errors.Is(cause, errOtherRow) {
		b.Rows++
		return nil
	}
	if _, fatal := errors.AsType[fatalError](cause); fatal || !b.KeepGoing || errors.Is(cause, columns.ErrEitherYear) {
		return &LineError{Line: line, Cause: cause}
	}
	if errors.Is(cause, cell.ErrRounded) && bytes.Contains(text, []byte("e+")) {
		b.Warn(roundedWarning)
	}
	if len(b.Rejects) == 0 {
		b.FirstReject = &LineError{Line: line, Cause: cause}
	}
	b.Rejects = append(b.Rejects, NewReject(line, text, cause))
	return nil
}

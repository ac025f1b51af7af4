package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
)

// reading gathers what the workers find in one file.
type reading struct {
	piece
	options *Options
	source  *source
	content unpack.Content
	table   *format.Table
	budget  *rejectBudget
	// hasGivenHeader means that the header is that of the flags.
	hasGivenHeader bool
	// partial means that only some of the file is read.
	partial bool
	// linesBefore, if set, counts those before the share, whose own are numbered from 1.
	linesBefore func() int64
	// parts counts those that were dealt.
	parts   int64
	pending sync.WaitGroup
	failed  atomic.Bool
	// stopped is the error, if any, of finding the format or of cutting the parts.
	stopped error

	mu     sync.Mutex
	report Report
	// outside counts the good rows outside the range of times.
	outside               rows.Counts
	firstBad, firstReject *rows.LineError
}

func earlier(a, b *rows.LineError) *rows.LineError {
	if a == nil || b.Line < a.Line {
		return b
	}
	return a
}

func (r *reading) fail(err *rows.LineError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.firstBad = earlier(r.firstBad, err)
	r.failed.Store(true)
}

// add takes in what a builder has found.
func (r *reading) add(found *rows.Findings) *rows.LineError {
	var packed PackedRejects
	if n := len(found.Rejects); n > 0 {
		last := found.Rejects[n-1].Line
		for i := range found.Rejects {
			found.Rejects[i].Line = r.lineInFile(found.Rejects[i].Line)
		}
		packed = PackRejects(found.Rejects)
		if err := r.budget.spend(packed); err != nil {
			return &rows.LineError{Line: last, Cause: err}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if packed.Count > 0 {
		r.report.Rejects = append(r.report.Rejects, packed)
		r.firstReject = earlier(r.firstReject, found.FirstReject)
	}
	r.outside.Add(found.Outside)
	if err := r.report.add(found); err != nil {
		return &rows.LineError{Cause: fmt.Errorf("cannot be read: %w", err), OfFile: true}
	}
	return nil
}

// finish returns the file's report or its error, once all its parts are decoded.
func (r *reading) finish() (Report, error) {
	if err := r.finalError(); err != nil {
		return Report{}, err
	}
	report, t := &r.report, r.table
	if t == nil {
		return *report, nil
	}
	if err := cmp.Or(r.checkRange(), report.Marks.Check()); err != nil {
		return Report{}, r.locate(err)
	}
	slices.SortFunc(report.Rejects, func(a, b PackedRejects) int { return cmp.Compare(a.FirstLine, b.FirstLine) })
	report.Log = t.Log
	report.MayBeNoTrace, report.DecimalCommas = t.MayBeNoTrace(), t.DecimalCommas
	report.Dated = t.Dated || columns.SinceEpoch(report.First, report.Last)
	_ = report.add(&rows.Findings{Warnings: t.Warnings}) // Only names can clash.
	if report.Rows > 0 || len(report.PassedOver) > 0 {
		report.Year, report.Form = t.Year, t.Form
		if r.content.Compression != "" && t.Parts == nil {
			report.Form += ", " + r.content.Compression
		}
	}
	return *report, nil
}

// checkRange refuses a bound such as 1d, which on a log with dates would lie in 1970.
func (r *reading) checkRange() error {
	all := r.outside
	all.Add(r.report.Counts)
	if r.table.Dated || columns.SinceEpoch(all.First, all.Last) {
		return r.options.Spec.CheckRangeOnDates()
	}
	return nil
}

func (r *reading) finalError() error {
	stopped := r.stopped
	_, badForm := errors.AsType[*formError](stopped)
	_, longRow := errors.AsType[*rows.LineError](stopped)
	switch first := r.firstReject; {
	case badForm:
		return r.locate(r.preferChecksumError(stopped))
	case r.firstBad != nil && (stopped == nil || longRow):
		return r.locate(r.preferChecksumError(r.firstBad))
	case stopped != nil:
		return r.locate(stopped)
	case first != nil && !r.partial && r.report.Rows+r.outside.Rows == 0 && len(r.report.PassedOver) == 0:
		err := fault.Errorf("has no good row, which {rejects} does not excuse; at %s %d, %w", r.lineWord(), first.Line, first.Cause)
		return r.locate(&rows.LineError{Line: first.Line, Cause: err, OfFile: true})
	}
	return nil
}

// preferChecksumError returns the damage to the file's archive if there is any, and otherwise err. Damage
// shows first as a bad row, which would be the wrong thing to report.
func (r *reading) preferChecksumError(err error) error { return cmp.Or(r.content.Verify(), err) }

func (r *reading) lineInFile(line int64) int64 {
	if r.linesBefore == nil {
		return line
	}
	return r.linesBefore() + line
}

func (r *reading) lineWord() string {
	if r.table != nil && r.table.Parts != nil {
		return "row"
	}
	return "line"
}

// locate puts the file's name, and the line if there is one, before err.
func (r *reading) locate(err error) error {
	name := r.report.Name
	switch at, ok := errors.AsType[*rows.LineError](err); {
	case !ok:
		return fault.Located(name, 0, fault.Errorf("%s %w", name, err))
	case at.OfFile:
		return fault.Located(name, at.Line, fault.Errorf("%s %w", name, at.Cause))
	default:
		line, cause := r.lineInFile(at.Line), at.Cause
		if r.hasGivenHeader && r.table != nil && line == r.table.First.Number {
			cause = fault.Errorf("%w; check that {header} has the columns of the rows", cause)
		}
		return fault.Located(name, line, fault.Errorf("%s, %s %d: %w", name, r.lineWord(), line, cause))
	}
}

package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/jobstages/datatypes"
)

// reading gathers what the workers find in one file.
type reading struct {
	file    *file
	index   int
	layout  *layout
	budget  *rejectBudget
	pending sync.WaitGroup
	failed  atomic.Bool

	mu     sync.Mutex
	report Report
	// outside counts the good rows outside the range of times.
	outside               int64
	firstBad, firstReject *lineError
}

func earlier(a, b *lineError) *lineError {
	if a == nil || b.line < a.line {
		return b
	}
	return a
}

func (r *reading) fail(err *lineError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.firstBad = earlier(r.firstBad, err)
	r.failed.Store(true)
}

// add takes in what a decoder has found.
func (r *reading) add(counts Counts, found *findings) *lineError {
	if err := r.addRejects(found.rejects); err != nil {
		return &lineError{found.rejects[len(found.rejects)-1].Line, err}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Add(counts)
	r.outside += found.outside
	for _, warning := range found.warnings {
		r.warn(warning)
	}
	for what, n := range found.passedOver {
		if r.report.PassedOver == nil {
			r.report.PassedOver = map[string]int64{}
		}
		r.report.PassedOver[what] += n
	}
	for _, job := range found.names.fresh {
		if r.report.Names == nil {
			r.report.Names = map[datatypes.JobID]string{}
		}
		if err := addName(r.report.Names, job); err != nil {
			return &lineError{cause: fileError{fmt.Errorf("cannot be read: %w", err)}}
		}
		if job.name != strings.TrimSpace(job.name) {
			r.warn(paddedNamesWarning)
		}
	}
	return nil
}

func (r *reading) warn(warning string) {
	if i, found := slices.BinarySearch(r.report.Warnings, warning); !found {
		r.report.Warnings = slices.Insert(r.report.Warnings, i, warning)
	}
}

func (r *reading) addRejects(rejects []Reject) (err error) {
	if len(rejects) == 0 {
		return nil
	}
	var packed PackedRejects
	if r.file.opts.PackRejects {
		packed, err = packRejects(rejects)
	}
	if err := cmp.Or(err, r.budget.spend(len(rejects), len(packed.Data))); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.firstReject = earlier(r.firstReject, &lineError{rejects[0].Line, errors.New(rejects[0].Reason)})
	if r.file.opts.PackRejects {
		r.report.Packed = append(r.report.Packed, packed)
	} else {
		r.report.Rejects = append(r.report.Rejects, rejects...)
	}
	return nil
}

// finish returns the file's report or its error, once all its parts are decoded. stopped is the error, if
// any, of finding the format or of cutting the parts.
func (r *reading) finish(stopped error) (Report, error) {
	if err := r.verdict(stopped); err != nil {
		return Report{}, r.sentence(err)
	}
	report, l := &r.report, r.layout
	report.Name, report.Path, report.Table = r.file.Name, r.file.Path, r.file.opts.Table
	slices.SortFunc(report.Rejects, func(a, b Reject) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortFunc(report.Packed, func(a, b PackedRejects) int { return cmp.Compare(a.FirstLine, b.FirstLine) })
	if l == nil {
		report.Named = r.file.told.namedJobs
		return *report, nil
	}
	report.Traits = l.traits()
	report.BareTimes = !l.Dated && l.clock.unit == ""
	report.Dated = l.Dated || sinceEpoch(report.Counts)
	if report.Rows > 0 || len(report.PassedOver) > 0 {
		report.Year, report.Form = l.year, l.form
		if compression := r.file.chunker.text.compression; compression != "" {
			report.Form += ", " + compression
		}
	}
	return *report, nil
}

func (r *reading) verdict(stopped error) error {
	_, badForm := errors.AsType[*formError](stopped)
	_, longRow := errors.AsType[*lineError](stopped)
	switch {
	case badForm:
		return r.file.blame(stopped)
	case r.firstBad != nil && (stopped == nil || longRow):
		return r.file.blame(r.firstBad)
	case stopped == nil && r.firstReject != nil && r.report.Rows+r.outside == 0 && len(r.report.PassedOver) == 0:
		return &noGoodRowError{r.firstReject, r.rowWord()}
	}
	return stopped
}

// noGoodRowError is about a file of only rejects.
type noGoodRowError struct {
	first   *lineError
	rowWord string
}

func (e *noGoodRowError) Error() string {
	return fmt.Sprintf("has no good row, which `Rejects` does not excuse; at %s %d, %v", e.rowWord, e.first.line, e.first.cause)
}

func (e *noGoodRowError) Unwrap() error { return e.first }

func (r *reading) rowWord() string {
	if r.layout == nil {
		return "line"
	}
	return cmp.Or(r.layout.rowWord, "line")
}

// sentence puts the file's name before err.
func (r *reading) sentence(err error) error {
	at, atLine := errors.AsType[*lineError](err)
	if _, whole := errors.AsType[*noGoodRowError](err); whole || !atLine {
		return fmt.Errorf("%s %w", r.file.Name, err)
	}
	if whole, ok := errors.AsType[fileError](at.cause); ok {
		return fmt.Errorf("%s %w", r.file.Name, whole)
	}
	if word := r.rowWord(); word != "line" {
		return fmt.Errorf("%s, %s %d: %w", r.file.Name, word, at.line, at.cause)
	}
	return fmt.Errorf("%s, %w", r.file.Name, err)
}

package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

var errTooManyRejects = fmt.Errorf("there are more than %d bad rows, which is the limit", maxRejects)

// formError says that a file's start is not that of the table.
type formError struct{ error }

// reading gathers what the workers find in one file.
type reading struct {
	layout  *layout
	pending sync.WaitGroup
	failed  atomic.Bool

	mu     sync.Mutex
	report Report
	first  *lineError
}

func (r *reading) add(counts Counts, rejects []Reject, err *lineError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Add(counts)
	r.report.Rejects = append(r.report.Rejects, rejects...)
	if err != nil && (r.first == nil || err.line < r.first.line) {
		r.first = err
		r.failed.Store(true)
	}
}

// verdict picks the file's error, if any, once all its chunks are scanned. stopped is what ended k.
func (r *reading) verdict(k *chunker, stopped error) error {
	slices.SortFunc(r.report.Rejects, func(a, b Reject) int { return cmp.Compare(a.Line, b.Line) })
	_, badForm := errors.AsType[*formError](stopped)
	_, longRow := errors.AsType[*lineError](stopped)
	switch {
	case badForm:
		return cmp.Or(damage(k), stopped)
	case r.first != nil && (stopped == nil || longRow):
		return cmp.Or(damage(k), error(r.first))
	case stopped == nil && r.report.Rows == 0 && len(r.report.Rejects) > 0:
		first := r.report.Rejects[0]
		return fmt.Errorf("has no good row, which --rejects does not excuse; at line %d, %s", first.Line, first.Reason)
	}
	return stopped
}

// damage reads on to an archive's checksum. Damage shows first as a bad row, and that would be the wrong
// thing to report. It gives up on a huge file rather than keep the user waiting.
func damage(k *chunker) error {
	const mostBytes = 512 << 20
	if k.text.compression == "" || k.eof {
		return nil
	}
	if _, err := io.CopyN(io.Discard, k.text, mostBytes); err != nil && !errors.Is(err, io.EOF) {
		return k.text.explain(err)
	}
	return nil
}

func (r *reading) sentence(err error) error {
	if _, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s, %w", r.report.Name, err)
	}
	return fmt.Errorf("%s %w", r.report.Name, err)
}

func (r *reading) finish(compression string) Report {
	if r.report.Rows > 0 {
		r.report.Year, r.report.Form = r.layout.year, r.layout.form()
		if compression != "" {
			r.report.Form += ", " + compression
		}
	}
	return r.report
}

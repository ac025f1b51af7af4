package outbox

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"example.com/jobstages/internal/store"
)

// statusTimeout is how long a write of the status may take, with its retries.
const statusTimeout = 10 * time.Second

// statusWriter writes a run's status in the background: always the newest, and at the folder's pace.
type statusWriter struct {
	folder Folder

	// writing is held for the whole of a write, and guards wroteAt and warning.
	writing sync.Mutex
	wroteAt time.Time
	// warning is about the first write that failed.
	warning *Warning

	mu sync.Mutex
	// next is the status that waits, and unwritten the last one, if writing it failed with err.
	next, unwritten *Status
	err             error
	closed          bool
}

// post has the status written, and does not wait for that.
func (w *statusWriter) post(ctx context.Context, s Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	if w.next == nil {
		go w.flush(ctx)
	}
	w.next = &s
}

// flush returns once all that was posted has been written, or has failed to be.
func (w *statusWriter) flush(ctx context.Context) {
	w.writing.Lock()
	defer w.writing.Unlock()
	time.Sleep(w.folder.pace() - time.Since(w.wroteAt))
	w.mu.Lock()
	s := w.next
	w.next = nil
	w.mu.Unlock()
	if s == nil {
		return
	}

	err := w.folder.writeStatus(context.WithoutCancel(ctx), s.with(w.warning))
	w.wroteAt = time.Now()
	var unwritten *Status
	if err != nil && !isFinal(err) {
		if w.warning == nil {
			w.warning = &Warning{Number: s.WarningCount + 1, At: time.Now().UTC(), Text: fmt.Sprintf("%v; the job goes on, but that file may be out of date", err)}
			log.Warn(ctx, w.warning.Text)
		}
		unwritten = new(s.with(w.warning))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unwritten, w.err = unwritten, err
}

func (f Folder) writeStatus(ctx context.Context, s Status) error {
	ctx, cancel := context.WithTimeoutCause(ctx, statusTimeout, fmt.Errorf("it did not succeed within %v", statusTimeout))
	defer cancel()
	if err := f.checkOwner(ctx, s.Run); err != nil {
		return err
	}
	if err := writeJSON(ctx, f.statusFile(), s); err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: f.metricsFile(), Data: s.metrics()})
}

// with returns the status with a further warning, if that is not nil.
func (s Status) with(w *Warning) Status {
	if w != nil {
		s.Warnings = append(slices.Clip(s.Warnings), *w)
		s.WarningCount++
	}
	return s
}

// lastWrite returns the error of the last write, and the status that it was for unless the folder is lost.
func (w *statusWriter) lastWrite() (unwritten *Status, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unwritten, w.err
}

// close writes the status that waits, and no later one.
func (w *statusWriter) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.flush(context.Background())
}

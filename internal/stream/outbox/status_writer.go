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
	lease *lease

	mu sync.Mutex
	// next is the status that waits, and unwritten the last one, if writing it failed.
	next, unwritten *Status
	// done is nil unless a goroutine is at work, which closes it in the end.
	done chan struct{}
	// err is that of the last write, and warning is about the first that failed.
	err     error
	warning *Warning
	closed  bool

	wroteAt time.Time // only for the goroutine at work
}

// post has the status written, and does not wait for that.
func (w *statusWriter) post(ctx context.Context, s Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.next = &s
	if w.done == nil {
		w.done = make(chan struct{})
		go w.work(context.WithoutCancel(ctx))
	}
}

func (w *statusWriter) work(ctx context.Context) {
	for more := true; more; {
		time.Sleep(w.lease.folder.pace() - time.Since(w.wroteAt))
		s := w.takeNext()
		err := w.lease.writeStatus(ctx, s)
		w.wroteAt = time.Now()
		more = w.finishWrite(ctx, s, err)
	}
}

func (w *statusWriter) takeNext() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := *w.next
	w.next = nil
	if w.warning != nil {
		s.addWarning(*w.warning)
	}
	return s
}

func (l *lease) writeStatus(ctx context.Context, s Status) error {
	ctx, cancel := context.WithTimeoutCause(ctx, statusTimeout, fmt.Errorf("it did not succeed within %v", statusTimeout))
	defer cancel()
	if err := l.check(ctx); err != nil {
		return err
	}
	if err := writeJSON(ctx, l.folder.statusFile(), s); err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: l.folder.metricsFile(), Data: s.metrics()})
}

// finishWrite records how the write of s went, and reports whether another status waits.
func (w *statusWriter) finishWrite(ctx context.Context, s Status, err error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err, w.unwritten = err, nil
	if err != nil && !isFinal(err) {
		if w.warning == nil {
			w.warning = &Warning{Number: s.WarningCount + 1, At: time.Now().UTC(), Text: fmt.Sprintf("%v; the job goes on, but that file may be out of date", err)}
			log.Warn(ctx, w.warning.Text)
			s.addWarning(*w.warning)
		}
		w.unwritten = &s
	}
	if w.next == nil {
		close(w.done)
		w.done = nil
	}
	return w.next != nil
}

func (s *Status) addWarning(w Warning) {
	s.Warnings = append(slices.Clip(s.Warnings), w)
	s.WarningCount++
}

// lastWrite returns the error of the last write, and the status that it was for unless the folder is lost.
func (w *statusWriter) lastWrite() (unwritten *Status, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unwritten, w.err
}

// flush waits until no status waits.
func (w *statusWriter) flush() {
	w.mu.Lock()
	done := w.done
	w.mu.Unlock()
	if done != nil {
		<-done
	}
}

// close writes the status that waits, and no later one.
func (w *statusWriter) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.flush()
}

package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/store"
)

const (
	// localPace and remotePace are the least times between two writes of one file. Cloud Storage takes
	// about one a second.
	localPace, remotePace = 50 * time.Millisecond, 1100 * time.Millisecond
	// statusPatience is how long a write of the status may take, with its retries.
	statusPatience = 10 * time.Second
)

// reporter writes a run's status in the background: always the newest, and at the folder's pace. A runner
// may keep several copies of the writer, so there is one reporter for all in a process.
type reporter struct {
	folder Folder
	run    string
	place  fs.FileInfo
	// watched means that the run's launcher is this process, and so needs no file to learn the status.
	watched atomic.Bool
	// tally is the writer's, between two bundles of a job with no checkpoints.
	tally atomic.Pointer[tally]

	mu sync.Mutex
	// next is the status that waits, and unwritten the last one, if writing it failed.
	next, unwritten *Status
	// idle is nil unless a goroutine is at work, which closes it in the end.
	idle    chan struct{}
	wroteAt time.Time
	// failure is that of the last write, and warning tells of the first.
	failure error
	warning *Warning
	closed  bool
}

// reporters holds the *reporter of each Folder.
var reporters sync.Map

func reporterFor(f Folder, run string) *reporter {
	if r, ok := reporters.Load(f); ok && r.(*reporter).run == run {
		return r.(*reporter)
	}
	r := &reporter{folder: f, run: run, place: f.identity()}
	reporters.Store(f, r)
	return r
}

// Status returns the status that was last written, or that this process failed to write. If there is
// none, the error matches fs.ErrNotExist.
func (f Folder) Status(ctx context.Context) (Status, error) {
	if found, ok := reporters.Load(f); ok {
		r := found.(*reporter)
		r.mu.Lock()
		unwritten := r.unwritten
		r.mu.Unlock()
		if unwritten != nil {
			return *unwritten, nil
		}
	}
	return readJSON[Status](ctx, f.statusFile())
}

// checkFolder returns a [lostError] if the folder is no longer the run's, or is a copy of what it was.
func (r *reporter) checkFolder(ctx context.Context) error {
	if now := r.folder.identity(); r.place != nil && now != nil && !os.SameFile(r.place, now) {
		return r.folder.gone()
	}
	return r.folder.checkOwner(ctx, r.run)
}

// post has the status written. It waits only for the final one. A failure is a warning, unless the
// folder is lost, or nobody else could ever learn that the job has finished.
func (r *reporter) post(ctx context.Context, s Status) error {
	r.mu.Lock()
	if !r.closed {
		r.next = &s
		if r.idle == nil {
			r.idle = make(chan struct{})
			go r.work(context.WithoutCancel(ctx))
		}
	}
	r.mu.Unlock()
	if s.Finished {
		r.wait()
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if _, lost := errors.AsType[lostError](r.failure); lost || s.Finished && !r.watched.Load() {
		return r.failure
	}
	return nil
}

func (r *reporter) work(ctx context.Context) {
	pace := localPace
	if store.IsRemote(string(r.folder)) {
		pace = remotePace
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.next != nil {
		if early := pace - time.Since(r.wroteAt); early > 0 {
			r.mu.Unlock()
			time.Sleep(early)
			r.mu.Lock()
			continue
		}
		s := *r.next
		warned := r.warned(s)
		r.next = nil
		r.mu.Unlock()
		err := r.write(ctx, warned)
		r.mu.Lock()

		r.wroteAt, r.failure, r.unwritten = time.Now(), err, nil
		if _, lost := errors.AsType[lostError](err); err == nil || lost {
			continue
		}
		if r.warning == nil {
			r.warning = &Warning{Number: s.WarningCount + 1, At: time.Now().UTC(), Text: fmt.Sprintf("%v; the job goes on, but that file may be out of date", err)}
			log.Warn(ctx, r.warning.Text)
		}
		r.unwritten = new(r.warned(s))
	}
	close(r.idle)
	r.idle = nil
}

func (r *reporter) warned(s Status) Status {
	if r.warning != nil {
		s.Warnings, s.WarningCount = append(slices.Clip(s.Warnings), *r.warning), s.WarningCount+1
	}
	return s
}

func (r *reporter) write(ctx context.Context, s Status) error {
	ctx, cancel := context.WithTimeoutCause(ctx, statusPatience, fmt.Errorf("it did not succeed within %v", statusPatience))
	defer cancel()
	if err := r.checkFolder(ctx); err != nil {
		return err
	}
	return writeJSON(ctx, r.folder.statusFile(), s)
}

func (r *reporter) wait() {
	r.mu.Lock()
	idle := r.idle
	r.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

// close writes the status that waits, and no later one.
func (r *reporter) close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.wait()
	reporters.CompareAndDelete(r.folder, r)
	launcher.Link{Run: r.run}.Close()
}

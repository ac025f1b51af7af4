package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

// deadAfter is how long a job's status must stand still before the job counts as dead, where neither a
// lock nor a cluster can tell. A job that has yet to write one gets twice that.
const deadAfter = 3 * source.Heartbeat

// OnFlink reports whether Flink still runs a job that was started on the cluster at master. An error
// means that the cluster did not say.
type OnFlink func(ctx context.Context, master, job string) (running bool, err error)

// owner is the record of the job that has the folder. It is there from a job's start to its end, and
// stays behind when the job is killed or detached.
type owner struct {
	Run   string    `json:"run"`
	Host  string    `json:"host"`
	PID   int       `json:"pid"`
	Since time.Time `json:"since"`
	// FlinkMaster and FlinkJob are set for a job that can outlive the process that started it.
	FlinkMaster string `json:"flink_master,omitempty"`
	FlinkJob    string `json:"flink_job,omitempty"`
}

func newOwner(run string) owner {
	host, _ := os.Hostname() // With none, the lock decides.
	return owner{Run: run, Host: host, PID: os.Getpid(), Since: time.Now().UTC()}
}

// setOwner refuses one of two jobs that find the folder vacant in the same instant, with no lock to part them.
func (f Folder) setOwner(ctx context.Context, o owner, vacant bool) error {
	if !vacant {
		return writeJSON(ctx, f.ownerFile(), o)
	}
	data, err := json.Marshal(o)
	if err == nil {
		err = store.Create(ctx, f.ownerFile(), data)
	}
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case f.checkOwner(ctx, o.Run) == nil: // An upload that is tried again may find its own first try.
		return nil
	}
	return f.inUse(owner{})
}

// inUse is the refusal of a second job.
func (f Folder) inUse(o owner) error {
	who := "another job"
	switch {
	case o.FlinkJob != "":
		who = fmt.Sprintf("another job, %s on Flink at %s, which is still running", o.FlinkJob, o.FlinkMaster)
	case o.PID != 0:
		who = fmt.Sprintf("another job, which process %d on %s is still running", o.PID, o.Host)
	}
	return fmt.Errorf("%s is in use by %s; stop that first, or choose another folder", f, who)
}

// checkEnded refuses the folder while its earlier owner is alive. locked means that this process has the
// folder's lock, which settles it for a process on this machine.
func (f Folder) checkEnded(ctx context.Context, earlier owner, locked bool, onFlink OnFlink) error {
	last, _ := f.Status(ctx) // A status that cannot be read is no sign of life.
	if last.Run == earlier.Run && (last.Finished || last.State == Stopped) {
		return nil
	}
	if earlier.FlinkJob != "" {
		switch running, err := onFlink(ctx, earlier.FlinkMaster, earlier.FlinkJob); {
		case running:
			return f.inUse(earlier)
		case err == nil:
			return nil
		}
	} else if locked && earlier.Host == newOwner("").Host {
		return nil
	}

	wait := 2*deadAfter - max(time.Since(earlier.Since), 0)
	if last.Run == earlier.Run {
		wait = deadAfter - max(time.Since(last.Updated), 0)
	}
	for end := time.Now().Add(wait); time.Now().Before(end); {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second / 2):
		}
		if now, err := f.Status(ctx); err == nil && !now.Updated.Equal(last.Updated) && !now.Finished {
			return f.inUse(earlier)
		}
	}
	return nil
}

// finalError is one that no restart can mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	return final
}

// checkOwner returns a [finalError] if the folder is no longer the run's. Asking before each write keeps
// a job that was wrongly taken for dead from writing on.
func (f Folder) checkOwner(ctx context.Context, run string) error {
	o, err := readJSON[owner](ctx, f.ownerFile())
	if errors.Is(err, fs.ErrNotExist) || err == nil && o.Run != run {
		return f.lost()
	}
	return err
}

func (f Folder) lost() error {
	return finalError{fmt.Errorf("the output folder %s was removed or replaced, or taken by another job, or the job's workers do not see it", f)}
}

package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"example.com/jobstages/internal/store"
)

// Claim is a job's hold on its folder, in the process that starts the job.
type Claim struct {
	folder Folder
	owner  owner
	// lock is on a local folder itself, and a kill frees it. It is nil where there are no locks.
	lock   *flock.Flock
	shared *shared
	// printed is what the tables held at the claim, and what [Claim.Print] has written since.
	printed Sizes
}

// Claim makes the folder if need be, and readies it for a run. It refuses one that another job is using,
// or whose rows were made with other settings or by something else, and then changes nothing.
func (p Params) Claim(ctx context.Context, onFlink OnFlink) (*Claim, error) {
	c := &Claim{folder: p.folder(), owner: newOwner(p.Link.Run)}
	if err := c.take(ctx, p, onFlink); err != nil {
		c.Leave()
		return nil, err
	}
	c.shared = sharedOf(p)
	c.shared.launcherIsHere.Store(true)
	return c, nil
}

func (c *Claim) take(ctx context.Context, p Params, onFlink OnFlink) error {
	f := c.folder
	if err := c.lockLocal(ctx); err != nil {
		return err
	}
	if err := store.CheckWithoutWriting(f.ownerFile()); err != nil {
		return err
	}
	earlier, err := readJSON[owner](ctx, f.ownerFile())
	vacant := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		err = f.checkEnded(ctx, earlier, c.lock != nil, onFlink)
	}
	if err != nil && !vacant {
		return err
	}
	if c.printed, err = f.checkRows(ctx, settingsOf(p.Spec)); err != nil {
		return err
	}
	if err := f.setOwner(ctx, c.owner, vacant); err != nil {
		return err
	}
	if c.printed == nil {
		if err := f.dropOtherStore(ctx, settingsOf(p.Spec)); err != nil {
			return err
		}
		if err := f.writeSettings(ctx, settingsOf(p.Spec)); err != nil {
			return err
		}
	}
	if p.Spec.PublishTo.Name != "" {
		if err := startPublishing(ctx, f.publishedFile(), p.Spec.PublishTo.Name, c.printed); err != nil {
			return err
		}
	}
	store.RemoveLeftovers(string(f), "")
	return f.clearStop(ctx)
}

// lockLocal makes and locks a folder that is not in a bucket.
func (c *Claim) lockLocal(ctx context.Context) error {
	name := string(c.folder)
	if strings.Contains(name, "://") {
		return nil
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return fmt.Errorf("cannot write to %s: it is a file, and follow needs a folder", name)
	}
	if err := os.MkdirAll(name, 0o777); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	lock := flock.New(name, flock.SetFlag(os.O_RDONLY))
	switch locked, err := lock.TryLock(); {
	case locked:
		c.lock = lock
	case err == nil:
		o, _ := readJSON[owner](ctx, c.folder.ownerFile()) // It only adds to the message.
		return c.folder.inUse(o)
	}
	// Some network file systems lock no folder. There, as in a bucket, the status shows a living job.
	return nil
}

// SetFlinkJob records the job on Flink that holds the folder from now on, even if this process ends.
func (c *Claim) SetFlinkJob(ctx context.Context, job, master string) error {
	if err := c.shared.checkOwner(ctx); err != nil {
		return err
	}
	c.owner.FlinkJob, c.owner.FlinkMaster = job, master
	return writeJSON(ctx, c.folder.ownerFile(), c.owner)
}

// Status returns the run's latest status, even one that this process has failed to write. It is zero
// while there is none that can be read.
func (c *Claim) Status(ctx context.Context) Status {
	if s := c.shared.latest.Load(); s != nil {
		return *s
	}
	if s, err := c.folder.Status(ctx); err == nil && s.Run == c.owner.Run {
		return s
	}
	return Status{}
}

// Statuses yields each new status of the run, up to the one that stands once ended is closed. Each
// has only the warnings that are new.
func (c *Claim) Statuses(ctx context.Context, ended <-chan struct{}) iter.Seq[Status] {
	return func(yield func(Status) bool) {
		var last Status
		for running := true; running; {
			select {
			case <-ended:
				running = false
			case <-time.After(max(2*c.folder.pace(), 200*time.Millisecond)):
			}
			if s := c.Status(ctx); s.Run != "" && !s.Updated.Equal(last.Updated) {
				news := s.since(last.Totals)
				last = s
				s.Warnings = news
				if !yield(s) {
					return
				}
			}
		}
	}
}

// Warn adds a warning to the next status. It needs the writer in this process.
func (c *Claim) Warn(text string) { c.shared.warnf("%s", text) }

// Stop is [Folder.Stop] for a signal, unless the folder has become another job's.
func (c *Claim) Stop(ctx context.Context) error {
	if err := c.shared.checkOwner(ctx); err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: c.folder.StopFile(), Data: []byte(interruption)})
}

// End records the state that the job is left in, and releases the folder unless that is Running. A job
// that never started has the empty state.
func (c *Claim) End(ctx context.Context, state State, cause error) {
	defer c.Leave()
	c.shared.close()
	switch state {
	case Running:
		return
	case Stopped:
		_ = c.folder.SetEnded(ctx, c.owner.Run, nil) // A status that cannot be written has had its warning.
	case Failed:
		_ = c.folder.SetEnded(ctx, c.owner.Run, cause)
	}
	// What this fails to remove, the next start does.
	if c.shared.checkOwner(ctx) == nil {
		_ = c.folder.clearStop(ctx)
		_ = store.Remove(ctx, c.folder.ownerFile())
	}
}

// Leave ends this process's part, and leaves the folder to a job that may go on.
func (c *Claim) Leave() {
	if c.shared != nil {
		c.shared.close()
	}
	if c.lock != nil {
		_ = c.lock.Close() // Closing frees it, whatever it reports.
	}
}

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/shell"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
)

// savedState is the checkpoint folder of a job.
type savedState struct {
	dir    string
	record snapshot.Record
	// restoreFrom is the snapshot that the job starts from, if any.
	restoreFrom string
	running     outbox.OnFlink
	// unreachable is the cluster of the folder's earlier job, if it did not say whether that has ended.
	unreachable string
}

func (s *savedState) uri() string { return snapshot.URI(s.dir) }

// restores reports whether the job starts from a snapshot. A nil s stands for a job without checkpoints.
func (s *savedState) restores() bool { return s != nil && s.restoreFrom != "" }

// withSnapshot adds the snapshot, if there is one, to the error of a job that did not start.
func (s *savedState) withSnapshot(err error) error {
	if err == nil || !s.restores() {
		return err
	}
	return fmt.Errorf("cannot restore from %s: %w", s.restoreFrom, err)
}

// openSavedState refuses a start that cannot be right. It changes no file.
func (r Runner) openSavedState(ctx context.Context, j Job) (*savedState, error) {
	c := r.Checkpoints
	// The kind of worker is part of the name under which Flink files each step's state.
	settings := map[string]string{"environment_type": r.workers().Kind()}
	maps.Copy(settings, j.Settings)
	s := &savedState{running: r.Running, record: snapshot.Record{
		Settings: settings, MaxParallelism: maxParallelism,
		FlinkMaster: string(r.cluster()), Command: c.Command, Output: string(j.Output), Run: j.Link.Run,
	}}
	s.record.Directory, _ = os.Getwd()
	if c.Dir != "" {
		s.dir = paths.Abs(snapshot.Path(c.Dir))
	}

	if c.RestoreFrom != "" {
		from, err := snapshot.Find(ctx, c.RestoreFrom)
		if err == nil {
			err = s.checkSnapshot(ctx, from, r.Parallelism)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot restore from %s: %w", c.RestoreFrom, err)
		}
		s.dir, s.restoreFrom = cmp.Or(s.dir, from.Folder), from.Path
		if s.dir == "" {
			return nil, fault.Errorf("%s is not in a checkpoint folder, so give one in {checkpoint_dir}", from.Path)
		}
	}
	return s, cmp.Or(s.checkFolder(ctx), checkWritable(s.dir))
}

// checkWritable tries a folder or, if that is still to be made, the nearest one above it.
func checkWritable(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && !store.IsRemote(dir) {
		return checkWritable(filepath.Dir(dir))
	}
	if err := store.CheckWithoutWriting(store.Join(dir, snapshot.RecordName)); err != nil {
		return fault.Errorf("{checkpoint_dir}: %w", err)
	}
	return nil
}

// checkSnapshot reports why the job cannot go on from a snapshot.
func (s *savedState) checkSnapshot(ctx context.Context, from snapshot.Snapshot, parallelism int) error {
	if err := outbox.Flags(from.Record.Settings).Check(s.record.Settings); err != nil {
		return fault.Errorf("its state was saved %w", err)
	}
	if parallelism > from.Record.MaxParallelism {
		return fault.Errorf("its state is split %d ways, so {parallelism} cannot be %d", from.Record.MaxParallelism, parallelism)
	}
	if err := s.checkEnded(ctx, from.Record, cmp.Or(from.Folder, from.Path)); err != nil {
		return err
	}
	// Such a snapshot has no source left, so the job would start and read nothing.
	if at, flushed := finalFlush(ctx, cmp.Or(from.Record.Output, s.record.Output), from.Record.Run); flushed && !from.Written.Before(at) {
		return fault.Errorf("it was taken after the stream's final flush, and holds nothing to go on from: start afresh with an empty {checkpoint_dir}")
	}
	return nil
}

// checkFolder keeps a checkpoint folder to one job at a time and one set of settings.
func (s *savedState) checkFolder(ctx context.Context) error {
	earlier, recordErr := snapshot.ReadRecord(ctx, s.dir)
	if err := s.checkEnded(ctx, earlier, s.dir); err != nil {
		return err
	}
	newest, err := snapshot.Newest(ctx, s.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && newest == "":
		return nil
	case err != nil:
		return err
	case !s.restores():
		return fault.Errorf("%s holds saved state: go on from it with {restore_from} %s, or start afresh with an empty {checkpoint_dir}", s.dir, shell.Quote(s.dir))
	case errors.Is(recordErr, fs.ErrNotExist):
		return nil
	case recordErr != nil:
		return recordErr
	}
	if err := outbox.Flags(earlier.Settings).Check(s.record.Settings); err != nil {
		return fault.Errorf("{checkpoint_dir} %s belongs to another job: its state was saved %w", s.dir, err)
	}
	return nil
}

// checkEnded keeps a second job from writing beside the one that checkpoints to dir.
func (s *savedState) checkEnded(ctx context.Context, earlier snapshot.Record, dir string) error {
	if earlier.JobID == "" || earlier.FlinkMaster == s.unreachable {
		return nil
	}
	running, unanswered := s.running(ctx, earlier.FlinkMaster, earlier.JobID)
	if running {
		return fmt.Errorf("the job that checkpoints to %s is still running on Flink: end it first with %s", dir, stopLine(dir))
	}
	if unanswered != nil { // Restoring after the loss of a cluster must work, so this is no refusal.
		s.unreachable = earlier.FlinkMaster
	}
	return nil
}

// claim writes the settings before any snapshot that depends on them.
func (s *savedState) claim(ctx context.Context) error {
	if !store.IsRemote(s.dir) {
		if err := os.MkdirAll(s.dir, 0o777); err != nil {
			return fault.Errorf("cannot make {checkpoint_dir}: %w", err)
		}
	}
	return s.record.Write(ctx, s.dir)
}

// finalFlush reports whether, and when, a run wrote its final flush to an output folder. An empty
// run stands for any. Flink's barriers travel behind the end of time, so the flush is there before
// any snapshot in which the source has ended.
func finalFlush(ctx context.Context, output, run string) (at time.Time, flushed bool) {
	if output == "" {
		return at, false
	}
	status, err := outbox.Folder(output).Status(ctx)
	return status.Updated, err == nil && status.Finished && (run == "" || run == status.Run)
}

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/shell"
	"example.com/jobstages/internal/stream/outbox"
)

// StopConfig names a stream on Flink, by its checkpoint folder.
type StopConfig struct {
	CheckpointDir string
	// FlinkMaster, if empty, is the cluster that the stream was started on.
	FlinkMaster string
	// Cancel takes no savepoint, as a stream that keeps failing cannot. Its newest snapshot stands in.
	Cancel bool
}

// Stopped is what [Stop] leaves. It is empty if there is nothing to resume from:
// the stream had flushed, or was cancelled before its first checkpoint.
type Stopped struct {
	// Snapshot is the value for Checkpoints.RestoreFrom.
	Snapshot string
	// Resume is a shell command that goes on from there, if the job's Checkpoints had a Command.
	Resume string
}

// Stop ends a stream with a savepoint in its checkpoint folder.
func Stop(ctx context.Context, c StopConfig) (Stopped, error) {
	dir := c.CheckpointDir
	if dir == "" {
		return Stopped{}, fault.Configf("{checkpoint_dir} is needed, to name the job")
	}
	s := &savedState{dir: paths.Abs(snapshot.Path(dir))}
	var err error
	s.record, err = snapshot.ReadRecord(ctx, s.dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && s.record.JobID == "" {
		return Stopped{}, fault.Errorf("no job was started with {checkpoint_dir} %s", dir)
	}
	if err != nil {
		return Stopped{}, err
	}

	onFlink := flink.Job{Cluster: flink.Cluster(cmp.Or(c.FlinkMaster, s.record.FlinkMaster)), ID: s.record.JobID}
	status, err := onFlink.Status(ctx)
	if err != nil {
		return Stopped{}, err
	}
	if status.ID == "" || status.Ended() {
		if s.flushed(ctx) {
			return Stopped{}, fmt.Errorf("the job of %s is not running: it has ended for good, and left no state to resume from", dir)
		}
		return Stopped{}, fault.Errorf("the job of %s is not running; {restore_from} %s goes on from its newest snapshot", dir, shell.Quote(dir))
	}
	// A flushed job needs no savepoint. It is finished if it can be, since that leaves no checkpoint behind.
	flushed := s.flushed(ctx)
	if flushed && status.Working() && onFlink.Finish(ctx, s.uri()) == nil {
		return Stopped{}, nil
	}
	if flushed || c.Cancel {
		return s.cancel(ctx, onFlink)
	}
	stopped, err := s.stop(ctx, onFlink)
	if err != nil && stopped.Snapshot == "" {
		return stopped, fault.Errorf("%w; the job is left running, and stop {cancel} ends it at its last checkpoint", err)
	}
	return stopped, err
}

// flushed reports whether the folder's job has written its final flush.
func (s *savedState) flushed(ctx context.Context) bool {
	_, flushed := finalFlush(ctx, s.record.Output, s.record.Run)
	return flushed
}

func (s *savedState) stop(ctx context.Context, onFlink flink.Job) (Stopped, error) {
	uri, err := onFlink.Stop(ctx, s.uri())
	if err != nil {
		return Stopped{}, err
	}
	if s.flushed(ctx) { // The stream ended just ahead of the savepoint.
		return Stopped{}, onFlink.Cluster.Discard(ctx, uri)
	}
	// With a record of its own, the savepoint can be moved.
	savepoint := snapshot.Path(uri)
	s.markStopped(ctx)
	return s.stoppedAt(savepoint), s.record.Write(ctx, savepoint)
}

func (s *savedState) cancel(ctx context.Context, onFlink flink.Job) (Stopped, error) {
	if err := onFlink.Cancel(ctx); err != nil || s.flushed(ctx) {
		return Stopped{}, err
	}
	s.markStopped(ctx)
	newest, err := snapshot.Newest(ctx, s.dir)
	if newest == "" {
		return Stopped{}, err
	}
	return s.stoppedAt(newest), nil
}

// markStopped does what it can: the output folder may be out of this machine's reach, or gone.
func (s *savedState) markStopped(ctx context.Context) {
	if s.record.Output != "" {
		_ = outbox.Folder(s.record.Output).SetEnded(ctx, s.record.Run, nil)
	}
}

func (s *savedState) stoppedAt(path string) Stopped {
	here, _ := os.Getwd()
	return Stopped{Snapshot: path, Resume: resumeLine(s.record, path, here)}
}

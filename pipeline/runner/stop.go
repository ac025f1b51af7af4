package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"example.com/jobstages/internal/runners/flink"
	"example.com/jobstages/internal/runners/snapshot"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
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
		return Stopped{}, fault.Config(errors.New("--checkpoint_dir is needed, to name the job"))
	}
	s := &savedState{dir: store.Abs(snapshot.Path(dir))}
	var err error
	if s.record, err = snapshot.ReadRecord(ctx, s.dir); errors.Is(err, fs.ErrNotExist) || err == nil && s.record.JobID == "" {
		return Stopped{}, fmt.Errorf("no job was started with --checkpoint_dir %s", dir)
	} else if err != nil {
		return Stopped{}, err
	}

	onFlink := flink.Job{Cluster: flink.Cluster(cmp.Or(c.FlinkMaster, s.record.FlinkMaster)), ID: s.record.JobID}
	status, err := onFlink.Status(ctx)
	if err != nil {
		return Stopped{}, err
	}
	if status.ID == "" || status.Ended() {
		return Stopped{}, fmt.Errorf("the job of %s is not running; --restore_from %s goes on from its newest snapshot", dir, shellWord(dir))
	}
	if flushed, _ := onFlink.Flushed(ctx); flushed {
		return Stopped{}, onFlink.Finish(ctx, s.uri())
	}
	if c.Cancel {
		return s.cancel(ctx, onFlink)
	}
	stopped, err := s.stop(ctx, onFlink)
	if err != nil && stopped.Snapshot == "" {
		return stopped, fmt.Errorf("%w; the job is left running, and stop --cancel ends it at its last checkpoint", err)
	}
	return stopped, err
}

func (s *savedState) stop(ctx context.Context, onFlink flink.Job) (Stopped, error) {
	uri, err := onFlink.Stop(ctx, s.uri())
	if err != nil {
		return Stopped{}, err
	}
	savepoint := snapshot.Path(uri)
	return s.stoppedAt(savepoint), snapshot.Seal(ctx, savepoint, s.record)
}

func (s *savedState) cancel(ctx context.Context, onFlink flink.Job) (Stopped, error) {
	if err := onFlink.Abandon(ctx); err != nil {
		return Stopped{}, err
	}
	newest, err := snapshot.Newest(ctx, s.dir)
	if newest == "" {
		return Stopped{}, err
	}
	return s.stoppedAt(newest), nil
}

func (s *savedState) stoppedAt(path string) Stopped {
	here, _ := os.Getwd()
	return Stopped{Snapshot: path, Resume: resumeLine(s.record, path, here)}
}

// stopOnInterrupt ends the job in any case, since its workers may be about to end with this process.
func (r Runner) stopOnInterrupt(ctx context.Context, onFlink flink.Job, s *savedState) error {
	r.Notef("Stopping with a savepoint.")
	stopped, err := s.stop(ctx, onFlink)
	if stopped.Snapshot == "" {
		r.Notef("Cancelling instead, since %v", err)
		stopped, err = s.cancel(ctx, onFlink)
	}
	if stopped.Snapshot != "" {
		r.Notef("To resume: %s", cmp.Or(stopped.Resume, "restore from "+stopped.Snapshot))
	}
	return err
}

// resumeLine returns the job's command with the savepoint in place of any earlier
// --restore_from, for a shell whose working directory is here.
func resumeLine(record snapshot.Record, savepoint, here string) string {
	if len(record.Command) == 0 {
		return ""
	}
	var words []string
	if record.Directory != "" && record.Directory != here {
		words = append(words, "cd", shellWord(record.Directory), "&&")
	}
	for i := 0; i < len(record.Command); i++ {
		switch name, _, joined := strings.Cut(record.Command[i], "="); {
		case name != "--restore_from" && name != "-restore_from":
			words = append(words, shellWord(record.Command[i]))
		case !joined:
			i++
		}
	}
	return strings.Join(append(words, "--restore_from", shellWord(savepoint)), " ")
}

var plainWord = regexp.MustCompile(`^[-\w./:=,@%+]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/internal/runners/flink"
	"example.com/jobstages/internal/runners/snapshot"
	"example.com/jobstages/internal/store"
)

const (
	// maxParallelism is the number of key groups of a stream's state. Saved state depends on it.
	maxParallelism = 128

	defaultCheckpointInterval = time.Minute
	minCheckpointInterval     = 10 * time.Millisecond // Flink's own limit
)

// stateBackends gives Beam's name for each --state_backend.
var stateBackends = map[string]string{"": "rocksdb", "rocksdb": "rocksdb", "heap": "filesystem", "filesystem": "filesystem"}

// Checkpoints has Flink save a stream's state as it runs, and restart the stream
// from there after a failure. Its zero value turns that off.
type Checkpoints struct {
	// Dir is the folder for checkpoints and savepoints: a path that this process
	// and every machine of the cluster share, or a gs:// address.
	Dir string
	// Interval is the time between checkpoints. Zero means a minute.
	Interval time.Duration
	// RestoreFrom is a checkpoint, a savepoint, or a folder of them, whose newest is
	// taken. The folder that holds it is the default for Dir.
	RestoreFrom string
	// StateBackend is rocksdb (the default), with incremental checkpoints, or heap, with full ones.
	StateBackend string
	// Command is the command line that starts the job. Stop makes the line to resume with from it.
	Command []string
}

// Checkpointing reports whether a stream's state is saved.
func (r Runner) Checkpointing() bool {
	return r.Checkpoints.Dir != "" || r.Checkpoints.RestoreFrom != ""
}

func (r Runner) checkCheckpoints(streaming bool) error {
	const flags = "--checkpoint_dir, --checkpoint_interval, --restore_from and --state_backend"
	c := r.Checkpoints
	switch {
	case !r.Checkpointing() && c.Interval == 0 && c.StateBackend == "":
		return nil
	case !streaming:
		return errors.New(flags + " are for follow on Flink: a batch job keeps no checkpoints, so after a failure run it again")
	case !r.Can().Checkpoints:
		return fmt.Errorf("%s keeps no checkpoints, so %s need --runner flink; on %[1]s, start follow again on the same folders, and it adds no line twice", r.name(), flags)
	case !r.Checkpointing():
		return errors.New("--checkpoint_interval and --state_backend need --checkpoint_dir")
	case c.Interval != 0 && c.Interval < minCheckpointInterval:
		return fmt.Errorf("--checkpoint_interval %v is below %v", c.Interval, minCheckpointInterval)
	case stateBackends[c.StateBackend] == "":
		return fmt.Errorf("--state_backend %q is neither rocksdb nor heap", c.StateBackend)
	}
	for _, place := range []string{c.Dir, c.RestoreFrom} {
		if place = snapshot.Path(place); strings.Contains(place, "://") && !store.IsRemote(place) {
			return fmt.Errorf("%s is neither a path nor a gs:// address, so snapshots there cannot be checked", place)
		}
	}
	return nil
}

// savedState is the checkpoint folder of a job.
type savedState struct {
	dir    string
	record snapshot.Record
}

func (s *savedState) uri() string { return snapshot.URI(s.dir) }

func (s *savedState) remember(ctx context.Context, onFlink flink.Job) error {
	s.record.JobID = onFlink.ID
	return s.record.Write(ctx, s.dir)
}

// openSavedState refuses a start that cannot be right, and adds Flink's
// checkpoint options to options. It changes no file.
func (r Runner) openSavedState(ctx context.Context, j Job, options map[string]string) (*savedState, error) {
	c := r.Checkpoints
	// The kind of worker is part of the name under which Flink files each step's state.
	settings := map[string]string{"environment_type": r.workers().Kind()}
	maps.Copy(settings, j.Settings)
	s := &savedState{record: snapshot.Record{
		Settings: settings, MaxParallelism: maxParallelism, FlinkMaster: string(r.cluster()), Command: c.Command,
	}}
	s.record.Directory, _ = os.Getwd()
	if c.Dir != "" {
		s.dir = store.Abs(snapshot.Path(c.Dir))
	}

	if c.RestoreFrom != "" {
		from, err := snapshot.Find(ctx, c.RestoreFrom)
		if err == nil {
			err = cmp.Or(from.Record.Admits(settings, r.Parallelism), r.checkEnded(ctx, from.Record, from.Folder))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot restore from %s: %w", c.RestoreFrom, err)
		}
		if s.dir = cmp.Or(s.dir, from.Folder); s.dir == "" {
			return nil, fmt.Errorf("%s is not in a checkpoint folder, so give one in --checkpoint_dir", from.Path)
		}
		options["savepoint_path"] = snapshot.URI(from.Path)
		r.Notef("Restoring from %s.", from.Path)
	}
	if err := r.checkFolder(ctx, s); err != nil {
		return nil, err
	}

	maps.Copy(options, map[string]string{
		"checkpointing_interval":                          strconv.FormatInt(cmp.Or(c.Interval, defaultCheckpointInterval).Milliseconds(), 10),
		"state_backend":                                   stateBackends[c.StateBackend],
		"state_backend_storage_path":                      s.uri(),
		"externalized_checkpoints_enabled":                "true",
		"retain_externalized_checkpoints_on_cancellation": "true",
	})
	return s, nil
}

// checkFolder keeps a checkpoint folder to one job at a time and one set of settings.
func (r Runner) checkFolder(ctx context.Context, s *savedState) error {
	earlier, recordErr := snapshot.ReadRecord(ctx, s.dir)
	if err := r.checkEnded(ctx, earlier, s.dir); err != nil {
		return err
	}
	newest, err := snapshot.Newest(ctx, s.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && newest == "":
		return nil
	case err != nil:
		return err
	case r.Checkpoints.RestoreFrom == "":
		return fmt.Errorf("%s holds saved state: go on from it with --restore_from %s, or start afresh with an empty --checkpoint_dir", s.dir, shellWord(s.dir))
	case errors.Is(recordErr, fs.ErrNotExist):
		return nil
	case recordErr != nil:
		return recordErr
	}
	if err := earlier.Admits(s.record.Settings, 0); err != nil {
		return fmt.Errorf("--checkpoint_dir %s belongs to another job: %w", s.dir, err)
	}
	return nil
}

// checkEnded keeps a second job from writing beside the one that checkpoints to dir.
func (r Runner) checkEnded(ctx context.Context, record snapshot.Record, dir string) error {
	if record.JobID == "" {
		return nil
	}
	// A cluster that does not answer is reported when the job is submitted.
	if status, _ := (flink.Job{Cluster: r.cluster(), ID: record.JobID}).Status(ctx); status.ID != "" && !status.Ended() {
		return fmt.Errorf("the job that checkpoints to %s is still running: end it first with jobstages stop --checkpoint_dir %s", dir, shellWord(dir))
	}
	return nil
}

// claimSavedState writes the settings before any snapshot that depends on them.
func (r Runner) claimSavedState(ctx context.Context, s *savedState) error {
	if stateBackends[r.Checkpoints.StateBackend] == stateBackends[""] {
		if incremental, err := r.cluster().Incremental(ctx); err == nil && !incremental {
			r.Notef("Every checkpoint will be a full one: set execution.checkpointing.incremental to true in the cluster's configuration.")
		}
	}
	if !store.IsRemote(s.dir) {
		if err := os.MkdirAll(s.dir, 0o777); err != nil {
			return fmt.Errorf("cannot make --checkpoint_dir: %w", err)
		}
	}
	return s.record.Write(ctx, s.dir)
}

package runner

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	config "example.com/jobstages/pipeline/runner"
)

const (
	// maxParallelism is the number of key groups of a stream's state. Saved state depends on it.
	maxParallelism = 128

	defaultCheckpointInterval = time.Minute
	minCheckpointInterval     = 10 * time.Millisecond // Flink's own limit
)

// stateBackends gives Beam's name for each StateBackend.
var stateBackends = map[string]string{"": "rocksdb", "rocksdb": "rocksdb", "heap": "filesystem", "filesystem": "filesystem"}

// checkpointing reports whether a stream's state is saved.
func (r Runner) checkpointing() bool {
	return r.Checkpoints.Dir != "" || r.Checkpoints.RestoreFrom != ""
}

// Recovers reports whether a stream goes on from its saved state after a worker has failed.
func (r Runner) Recovers() bool { return r.checkpointing() || r.name() == config.Dataflow }

func (r Runner) checkCheckpoints(streaming bool) error {
	settings := fault.Messagef("{checkpoint_dir}, {checkpoint_interval}, {restore_from} and {state_backend}")
	c := r.Checkpoints
	switch {
	case !r.checkpointing() && c.Interval == 0 && c.StateBackend == "":
		return nil
	case !streaming:
		return fault.Errorf("%s are for follow on Flink: a batch job keeps no checkpoints, so after a failure run it again", settings)
	case r.name() == config.Dataflow:
		return fault.Errorf("%s are for {runner} flink: Dataflow keeps a running job's state by itself", settings)
	case r.name() != config.Flink:
		return fault.Errorf("%s keeps no checkpoints, so %s need {runner} flink; on %s, start follow again on the same folders, and it adds no line twice", r.name(), settings, r.name())
	case !r.checkpointing():
		return fault.Errorf("{checkpoint_interval} and {state_backend} need {checkpoint_dir}")
	case c.Interval != 0 && c.Interval < minCheckpointInterval:
		return fault.Errorf("{checkpoint_interval} %v is below %v", c.Interval, minCheckpointInterval)
	case stateBackends[c.StateBackend] == "":
		return fault.Errorf("{state_backend} %q is neither rocksdb nor heap", c.StateBackend)
	}
	for _, place := range []string{c.Dir, c.RestoreFrom} {
		if place = snapshot.Path(place); strings.Contains(place, "://") && !store.IsRemote(place) {
			return fmt.Errorf("%s is neither a path nor a gs:// address, so snapshots there cannot be checked", place)
		}
	}
	return nil
}

// flinkOptions returns Beam's options for a stream that checkpoints to s.
func (s *savedState) flinkOptions(c config.Checkpoints) map[string]string {
	options := map[string]string{
		"checkpointing_interval":                          strconv.FormatInt(cmp.Or(c.Interval, defaultCheckpointInterval).Milliseconds(), 10),
		"state_backend":                                   stateBackends[c.StateBackend],
		"state_backend_storage_path":                      s.uri(),
		"externalized_checkpoints_enabled":                "true",
		"retain_externalized_checkpoints_on_cancellation": "true",
	}
	if s.restores() {
		options["savepoint_path"] = snapshot.URI(s.restoreFrom)
	}
	return options
}

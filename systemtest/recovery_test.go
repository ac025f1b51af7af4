//go:build recovery

package systemtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// unsaved is work that a job has done and published since its last checkpoint.
type unsaved struct {
	checkpoint checkpoint
	status     outbox.Status
	lines      []string
}

// midStream leaves the job with input that only its checkpoint holds, and with results that no checkpoint holds.
func (s *stream) midStream() unsaved {
	s.t.Helper()
	s.feedThrough(6)
	s.dropInput()
	last, delivered := s.checkpoints().Latest.Completed, time.Now()
	s.deliverNext()
	return unsaved{checkpoint: last, status: s.awaitWritten(delivered), lines: feed.Lines(s.t, s.out)}
}

// replayed waits for the job to recover from a break at a moment, and checks that it went back to the
// checkpoint, did the unsaved work again, and wrote none of its lines twice.
func (s *stream) replayed(work unsaved, moment time.Time) {
	s.t.Helper()
	s.recovered(moment)
	restored := s.checkpoints().Latest.Restored
	if snapshot.Path(restored.Path) != snapshot.Path(work.checkpoint.Path) {
		s.t.Fatalf("restored from %s, want %s, which lacks the last part", restored.Path, work.checkpoint.Path)
	}
	// The restored state has not seen the last part, so only reading it again can bring the counts back.
	if again := s.awaitWritten(time.UnixMilli(restored.At)); again.Tasks.Rows != work.status.Tasks.Rows || again.Jobs.Rows != work.status.Jobs.Rows {
		s.t.Errorf("after the replay the status is %+v, want the rows of %+v", again, work.status)
	}
	if diff := cmp.Diff(work.lines, feed.Lines(s.t, s.out)); diff != "" {
		s.t.Errorf("the replay changed the results (-before +after):\n%.2000s", diff)
	}
}

// newHeldStream is a stream that checkpoints only on demand, so that a break has a known amount to replay.
func newHeldStream(t *testing.T) *stream {
	t.Helper()
	s := newStream(t)
	s.onDemand = true
	return s
}

func TestTaskManagerKilled(t *testing.T) {
	s := newHeldStream(t)
	s.follow(2)
	work := s.midStream()
	taskManagers := slices.Collect(maps.Values(s.c.workers(t)))
	killed := time.Now()
	kill(t, taskManagers[0])
	s.replayed(work, killed)
	s.finish()
	s.launcher.exits(0, "Flink is recovering from a failure")
}

func TestWorkerKilled(t *testing.T) {
	for _, backend := range []string{"rocksdb", "heap"} {
		t.Run(backend, func(t *testing.T) {
			s := newHeldStream(t)
			s.follow(2, "--detach", "--state_backend", backend)
			s.launcher.exits(0, "jobstages stop --checkpoint_dir")
			work := s.midStream()
			if last := work.checkpoint; (last.Uploaded == last.Full) != (backend == "heap") {
				t.Errorf("a checkpoint uploaded %d of %d bytes", last.Uploaded, last.Full)
			}
			killed := time.Now()
			s.c.killWorkers(t)
			s.replayed(work, killed)
			s.finish()
		})
	}
}

func TestClusterKilled(t *testing.T) {
	s := newHeldStream(t)
	s.follow(2, "--detach")
	s.launcher.exits(0)
	work := s.midStream()
	testenv.Must(t, s.c.script("down"))
	upCluster(t)
	started := time.Now()
	s.follow(2, "--restore_from", s.saved)
	s.replayed(work, started)
	s.finish()
}

func TestSavepointRescaled(t *testing.T) {
	s := newStream(t)
	s.follow(1, "--detach")
	for i, parallelism := range []int{3, 2} {
		s.launcher.exits(0)
		s.feedThrough(4 + 4*i)
		s.dropInput()
		s.deliverNext()
		resume := start(t, "stop", "--checkpoint_dir", s.saved).exits(0).stdout.String()

		started := time.Now()
		p := startCommand(t, "sh", "-c", fmt.Sprint(strings.TrimSpace(resume), " --parallelism ", parallelism))
		s.c.own(t, p)
		s.adopt(p, parallelism)
		s.recovered(started)
		if from := s.checkpoints().Latest.Restored; !from.Savepoint {
			t.Errorf("restored from %s, which is no savepoint", from.Path)
		}
		s.deliverAgain(s.lastRemoved)
	}
	s.finish()
}

func TestIncrementalCheckpointRescaled(t *testing.T) {
	s := newHeldStream(t)
	s.follow(3, "--environment_type", "LOOPBACK")
	work := s.midStream()
	start(t, "stop", "--cancel", "--checkpoint_dir", s.saved).exits(0)
	s.launcher.exits(1, "cancelled")
	last := work.checkpoint
	if last.Uploaded >= last.Full {
		t.Fatalf("the checkpoint is not incremental: %+v", last)
	}

	started := time.Now()
	s.follow(2, "--environment_type", "LOOPBACK", "--restore_from", last.Path)
	s.replayed(work, started)
	s.finish()
}

func TestCheckpointsUploadLittle(t *testing.T) {
	// Each part gets one checkpoint, which has to carry all of that part.
	s := newHeldStream(t)
	s.follow(1)
	var uploaded, full int64
	for part := range lastPart + 1 {
		s.feedThrough(part)
		c := s.awaitCheckpointAfter(time.Now())
		t.Logf("part %d: uploaded %d of %d bytes in %d ms", part, c.Uploaded, c.Full, c.Millis)
		// Four in a row include one of RocksDB's compactions, after which nearly all is uploaded.
		if part > lastPart-4 {
			uploaded, full = uploaded+c.Uploaded, full+c.Full
		}
	}
	t.Logf("the last four uploaded %d%% of what full checkpoints would", 100*uploaded/full)
	if 2*uploaded >= full {
		t.Errorf("the last four checkpoints uploaded %d of %d bytes, want less than half", uploaded, full)
	}
	s.finish()
}

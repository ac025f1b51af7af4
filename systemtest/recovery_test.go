//go:build recovery

package systemtest

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/runners/snapshot"
	"example.com/jobstages/internal/testenv"
)

// midStream leaves the job with input that only its checkpoint holds, and with fresh results
// that a recovery is likely to make again.
func (s *stream) midStream() {
	s.t.Helper()
	s.feedThrough(6)
	s.dropInput()
	s.deliverNext()
}

func TestTaskManagerKilled(t *testing.T) {
	s := newStream(t)
	s.follow(2)
	s.midStream()
	taskManagers := slices.Collect(maps.Values(s.c.workers(t)))
	killed := time.Now()
	kill(t, taskManagers[0])
	s.recovered(killed)
	s.finish()
	s.launcher.exits(0, "Flink is recovering from a failure")
}

func TestWorkerKilled(t *testing.T) {
	for _, backend := range []string{"rocksdb", "heap"} {
		t.Run(backend, func(t *testing.T) {
			s := newStream(t)
			s.follow(2, "--detach", "--state_backend", backend)
			s.launcher.exits(0, "jobstages stop --checkpoint_dir")
			s.midStream()
			if last := s.checkpoints().Latest.Completed; (last.Uploaded == last.Full) != (backend == "heap") {
				t.Errorf("a checkpoint uploaded %d of %d bytes", last.Uploaded, last.Full)
			}
			killed := time.Now()
			s.c.killWorkers(t)
			s.recovered(killed)
			s.finish()
		})
	}
}

func TestClusterKilled(t *testing.T) {
	s := newStream(t)
	s.follow(2, "--detach")
	s.launcher.exits(0)
	s.midStream()
	testenv.Must(t, s.c.script("down"))
	upCluster(t)
	started := time.Now()
	s.follow(2, "--restore_from", s.saved)
	s.recovered(started)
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
	s := newStream(t)
	s.follow(3, "--environment_type", "LOOPBACK")
	s.midStream()
	start(t, "stop", "--cancel", "--checkpoint_dir", s.saved).exits(0)
	s.launcher.exits(1, "cancelled")
	last := s.checkpoints().Latest.Completed
	if last.Uploaded >= last.Full {
		t.Fatalf("the checkpoint is not incremental: %+v", last)
	}

	started := time.Now()
	s.follow(2, "--environment_type", "LOOPBACK", "--restore_from", last.Path)
	s.recovered(started)
	s.finish()
}

func TestCheckpointsUploadLittle(t *testing.T) {
	s := newStream(t)
	// Each part gets one checkpoint, asked for here, which has to carry all of that part.
	s.follow(1, "--checkpoint_interval", "100000h")
	var shares []float64
	for part := range lastPart + 1 {
		s.feedThrough(part)
		asked := time.Now()
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, fmt.Sprintf("http://%s/jobs/%s/checkpoints", s.c.rest, s.job.ID), strings.NewReader("{}"))
		testenv.Must(t, err)
		resp, err := http.DefaultClient.Do(req)
		testenv.Must(t, err)
		testenv.Must(t, resp.Body.Close())

		c := s.awaitCheckpointAfter(asked)
		t.Logf("part %d: uploaded %d of %d bytes in %d ms", part, c.Uploaded, c.Full, c.Millis)
		if part >= 10 {
			shares = append(shares, float64(c.Uploaded)/float64(c.Full))
		}
	}
	slices.Sort(shares)
	if median := (shares[1] + shares[2]) / 2; median >= 0.25 {
		t.Errorf("parts 10 to 13 uploaded %.2f of the state, want less than a quarter at the median", shares)
	}
	s.finish()
}

// spoil changes a file until the returned function is called. Nil removes it.
func spoil(t *testing.T, path string, change func(string) string) (undo func()) {
	t.Helper()
	testenv.Must(t, os.Rename(path, path+".whole"))
	if change != nil {
		testenv.WriteFile(t, "", path, change(testenv.ReadFile(t, path+".whole")))
	}
	return func() { testenv.Must(t, os.Rename(path+".whole", path)) }
}

func TestWrongRestoresAreRefused(t *testing.T) {
	s := newStream(t)
	s.follow(1)
	s.feedThrough(1)
	s.dropInput()
	s.command("--restore_from", s.saved).exits(1, "is still running")
	start(t, "stop", "--cancel", "--checkpoint_dir", s.saved).exits(0)
	checkpoint := snapshot.Path(s.checkpoints().Latest.Completed.Path)
	s.follow(1, "--restore_from", checkpoint)
	s.launcher.interrupt().exits(130, "To resume: ", "savepoint-")
	savepoint, err := snapshot.Newest(t.Context(), s.saved)
	testenv.Must(t, err)

	jobsBefore, err := s.c.rest.Jobs(t.Context())
	testenv.Must(t, err)
	s.command().exits(1, "holds saved state")
	s.command("--restore_from", filepath.Join(s.saved, "nothing")).exits(1, "cannot restore from")
	s.command("--restore_from", s.saved, "--gap", "5m", "--output", t.TempDir()).exits(1, "saved with --gap 10m0s, not 5m0s")
	s.command("--restore_from", s.saved, "--dedup_range", "1h").exits(1, "saved with --dedup_range 24h0m0s, not 1h0m0s")
	s.command("--restore_from", s.saved, "--environment_type", "LOOPBACK").exits(1, "saved with --environment_type PROCESS")
	s.command("--restore_from", s.saved, "--parallelism", "129").exits(2, "above the maximum of 128")

	half := func(content string) string { return content[:len(content)/2] }
	for dir, files := range map[string]string{savepoint: savepoint, checkpoint: filepath.Join(checkpoint, "../shared")} {
		stateFiles, err := filepath.Glob(filepath.Join(files, "*-*"))
		testenv.Must(t, err)
		metadata := testenv.ReadFile(t, filepath.Join(dir, "_metadata"))
		stateFile := stateFiles[slices.IndexFunc(stateFiles, func(f string) bool { return strings.Contains(metadata, filepath.Base(f)) })]
		for _, file := range []string{filepath.Join(dir, "_metadata"), stateFile} {
			for _, change := range []func(string) string{half, nil} {
				undo := spoil(t, file, change)
				s.command("--restore_from", dir).exits(1, "cannot restore from")
				undo()
			}
		}
	}
	if jobs, err := s.c.rest.Jobs(t.Context()); err != nil || len(jobs) != len(jobsBefore) {
		t.Errorf("a refused job reached the cluster (%v)", err)
	}

	// Only Flink can find damage within a file. The job must end then, not restart for ever or start empty.
	stateFiles, err := filepath.Glob(filepath.Join(savepoint, "*-*"))
	if err != nil || len(stateFiles) == 0 {
		t.Fatalf("%s has no state file (%v)", savepoint, err)
	}
	undo := spoil(t, stateFiles[0], func(content string) string { return strings.Repeat("\xff", len(content)) })
	s.command("--restore_from", savepoint).exits(1, "the job could not start")
	undo()

	s.follow(2, "--restore_from", s.saved)
	s.finish()
}

//go:build recovery

package systemtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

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
	s.command("--restore_from", s.saved, "--output", t.TempDir()).exits(1, "is still running")
	start(t, "stop", "--cancel", "--checkpoint_dir", s.saved).exits(0)
	s.launcher.exits(1, "cancelled")
	s.follow(1, "--restore_from", s.checkpoints().Latest.Completed.Path)
	s.launcher.interrupt().exits(130, "To resume: ", "savepoint-")
	savepoint, err := snapshot.Newest(t.Context(), s.saved)
	testenv.Must(t, err)
	metadata := filepath.Join(savepoint, "_metadata")

	jobsBefore, err := s.c.rest.Jobs(t.Context())
	testenv.Must(t, err)
	s.command().exits(1, "holds saved state")
	s.command("--restore_from", filepath.Join(s.saved, "nothing")).exits(1, "cannot restore from")
	s.command("--restore_from", s.saved, "--gap", "5m", "--output", t.TempDir()).exits(1, "saved with --gap 10m0s, not 5m0s")
	s.command("--restore_from", s.saved, "--dedup_range", "1h").exits(1, "saved with --dedup_range 24h0m0s, not 1h0m0s")
	s.command("--restore_from", s.saved, "--environment_type", "LOOPBACK").exits(1, "saved with --environment_type PROCESS")
	s.command("--restore_from", s.saved, "--parallelism", "129").exits(2, "above the maximum of 128")
	undo := spoil(t, metadata, nil)
	s.command("--restore_from", savepoint).exits(1, "no complete checkpoint or savepoint")
	undo()
	if jobs, err := s.c.rest.Jobs(t.Context()); err != nil || len(jobs) != len(jobsBefore) {
		t.Errorf("a refused job reached the cluster (%v)", err)
	}

	// Flink judges the rest. The job must end with its cause, not restart for ever or start empty.
	stateFiles, err := filepath.Glob(filepath.Join(savepoint, "*-*"))
	if err != nil || len(stateFiles) == 0 {
		t.Fatalf("%s has no state file (%v)", savepoint, err)
	}
	for _, damage := range []struct {
		file   string
		change func(string) string
		cause  string
	}{
		{metadata, func(content string) string { return content[:len(content)/2] }, "EOFException"},
		{metadata, func(string) string { return "not Flink's" }, "magic number"},
		{stateFiles[0], nil, filepath.Base(stateFiles[0])},
		{stateFiles[0], func(content string) string { return strings.Repeat("\xff", len(content)) }, "the job could not start"},
	} {
		undo := spoil(t, damage.file, damage.change)
		p := s.command("--restore_from", savepoint, "--detach").exits(1, "cannot restore from "+savepoint, damage.cause)
		if strings.Contains(p.stderr.String(), "\tat ") {
			t.Error("the message holds Java's stack")
		}
		undo()
	}

	s.follow(2, "--restore_from", s.saved)
	s.finish()
}

// A job goes on taking checkpoints after its final flush. They have no source, and would read nothing.
func TestNothingResumesAfterTheFinalFlush(t *testing.T) {
	s := newStream(t)
	s.follow(1, "--detach")
	s.launcher.exits(0)
	s.feedThrough(0)
	testenv.Must(t, outbox.Folder(s.out).Stop(t.Context()))
	await(t, "the final flush", func() bool { return s.status().Finished })
	s.awaitCheckpointAfter(time.Now())
	testenv.Must(t, s.job.Cancel(t.Context()))

	start(t, "stop", "--checkpoint_dir", s.saved).exits(1, "has ended for good")
	s.command("--restore_from", s.saved).exits(1, "after the stream's final flush")
}

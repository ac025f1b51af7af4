//go:build recovery

package systemtest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// releaseBinary builds the release in the cache, beside its source. Go leaves a binary that is up to date.
func releaseBinary(t *testing.T) string {
	t.Helper()
	source := strings.TrimSpace(startCommand(t, filepath.Join(testenv.Root(t), ".ci", "release")).exits(0).stdout.String())
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/jobstages", "./cmd/jobstages")
	build.Dir = source
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the release: %v\n%s", err, out)
	}
	return filepath.Join(source, "bin", "jobstages")
}

// The input up to the savepoint is gone, and a part of it comes again, so the answer is right only if
// today's code reads all of the release's state: the source's, dedup's, the tracker's and the writer's.
func TestReleaseSavepointRescaled(t *testing.T) {
	s := newStream(t)
	s.program = releaseBinary(t)
	s.follow(1, "--detach")
	s.launcher.exits(0)
	s.feedThrough(6)
	s.dropInput()
	s.deliverNext()
	resume := strings.Fields(startCommand(t, s.program, "stop", "--checkpoint_dir", s.saved).exits(0).stdout.String())
	savepoint := filepath.Join(s.saved, filepath.Base(strings.Trim(resume[len(resume)-1], "'")))
	released := feed.Lines(t, s.out)

	s.program = binary(t)
	started := time.Now()
	s.follow(3, "--detach", "--restore_from", savepoint)
	s.launcher.exits(0)
	s.recovered(started)
	if from := s.checkpoints().Latest.Restored; !from.Savepoint {
		t.Errorf("restored from %s, which is no savepoint", from.Path)
	}
	s.finish()
	if all := feed.Lines(t, s.out); len(all) <= len(released) || !slices.Equal(all[:len(released)], released) {
		t.Errorf("the release's %d lines do not start today's %d", len(released), len(all))
	}
}

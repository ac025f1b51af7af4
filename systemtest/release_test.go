//go:build recovery

package systemtest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// releaseScript runs .ci/release, and returns what it prints.
func releaseScript(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(startCommand(t, filepath.Join(testenv.Root(t), ".ci", "release"), args...).exits(0).stdout.String())
}

// releases lists their commits, oldest first.
func releases(t *testing.T) []string { return strings.Fields(releaseScript(t)) }

// buildRelease builds one in the cache, beside its source. Go leaves a binary that is up to date.
func buildRelease(t *testing.T, commit string) (program string) {
	t.Helper()
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/jobstages", "./cmd/jobstages")
	build.Dir = releaseScript(t, commit)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the release: %v\n%s", err, out)
	}
	return filepath.Join(build.Dir, "bin", "jobstages")
}

func forEachRelease(t *testing.T, test func(t *testing.T, program string)) {
	t.Helper()
	for _, commit := range releases(t) {
		t.Run(commit, func(t *testing.T) { test(t, buildRelease(t, commit)) })
	}
}

// partWay has s.program run the first parts of the trace, and returns its savepoint. The input up to there
// is gone, and a part of it will come again, so the answer is right only if the next job reads all of the
// state: the source's, dedup's, the tracker's and the writer's.
func (s *stream) partWay() (savepoint string) {
	s.t.Helper()
	s.follow(1, "--detach")
	s.launcher.exits(0)
	// A checkpoint waits behind all input that was read, and the first release is slow. So it gets a part at a time.
	for part := range 3 {
		s.feedThrough(part)
	}
	s.dropInput()
	s.deliverNext()
	resume := strings.Fields(startCommand(s.t, s.program, "stop", "--checkpoint_dir", s.saved).exits(0).stdout.String())
	return filepath.Join(s.saved, filepath.Base(strings.Trim(resume[len(resume)-1], "'")))
}

// finishFrom has today's build resume a savepoint at another parallelism, and checks the results.
func (s *stream) finishFrom(savepoint string) {
	s.t.Helper()
	earlier, started := feed.Lines(s.t, s.out), time.Now()
	s.program = binary(s.t)
	s.follow(3, "--detach", "--restore_from", savepoint)
	s.launcher.exits(0)
	s.recovered(started)
	if from := s.checkpoints().Latest.Restored; !from.Savepoint {
		s.t.Errorf("restored from %s, which is no savepoint", from.Path)
	}
	s.finish()
	checkContinues(s.t, earlier, feed.Lines(s.t, s.out))
}

func checkContinues(t *testing.T, earlier, all []string) {
	t.Helper()
	if len(earlier) == 0 || len(all) <= len(earlier) || !slices.Equal(all[:len(earlier)], earlier) {
		t.Errorf("the earlier job's %d lines do not start the folder's %d", len(earlier), len(all))
	}
}

func TestReleaseSavepointRescaled(t *testing.T) {
	forEachRelease(t, func(t *testing.T, program string) {
		s := newStream(t)
		// The early releases take many seconds for a checkpoint behind a backlog. Only their savepoint is of interest.
		s.program, s.onDemand = program, true
		savepoint := s.partWay()
		s.onDemand = false
		s.finishFrom(savepoint)
	})
}

// On Prism, the output folder is all that is left of an earlier run.
func TestReleaseFolder(t *testing.T) {
	forEachRelease(t, func(t *testing.T, program string) {
		s := &stream{t: t, in: t.TempDir(), out: t.TempDir()}
		follow := []string{"follow", "--trace", s.in, "--output", s.out, "--settle", "0s", "--stop_when_idle", "0s"}
		s.deliver(0, "")
		startCommand(t, program, follow...).exits(0)
		earlier := feed.Lines(t, s.out)
		s.deliver(1, "")
		start(t, follow...).exits(0)

		all := feed.Lines(t, s.out)
		checkContinues(t, earlier, all)
		if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(distinct) < len(all) {
			t.Errorf("%d lines were written twice", len(all)-len(distinct))
		}
		want := start(t, "run", "--trace", s.in, "--dedup", "--quiet").exits(0).stdout.String()
		if diff := cmp.Diff(want, feed.Largest(t, all)); diff != "" {
			t.Errorf("largest counts (-batch +follow):\n%.2000s", diff)
		}
	})
}

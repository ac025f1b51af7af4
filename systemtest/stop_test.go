//go:build recovery

package systemtest

import (
	"testing"
	"time"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// With no checkpoint taken, the restarted source knows of no file, and finds the stop file first.
func TestAStopCoversEveryFileThroughAKill(t *testing.T) {
	s := newStream(t)
	s.onDemand = true
	s.follow(1, "--detach")
	s.launcher.exits(0)
	s.command("--checkpoint_dir", t.TempDir()).exits(1, "is in use by another job, "+s.job.ID)

	for part := range 2 {
		s.deliver(part, "")
	}
	s.awaitRead()
	testenv.Must(t, outbox.Folder(s.out).Stop(t.Context()))
	s.c.killWorkers(t)
	killed := time.Now()
	await(t, "the final flush", func() bool {
		s.alive()
		now := s.status()
		return now.Finished && now.Updated.After(killed)
	})

	want := start(t, "run", "--trace", s.in, "--dedup", "--quiet").exits(0).stdout.String()
	if got := feed.Largest(t, feed.Lines(t, s.out)); got != want || want == "" {
		t.Errorf("the results have %d bytes, and the batch job's %d; the status is %+v", len(got), len(want), s.status())
	}
	start(t, "stop", "--checkpoint_dir", s.saved).exits(0)
}

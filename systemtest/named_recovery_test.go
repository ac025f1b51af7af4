//go:build recovery

package systemtest

import (
	"slices"
	"testing"
	"time"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// Each break comes in the middle of a burst that has raised its alert.
func TestNamedJobsThroughKillsAndRescaling(t *testing.T) {
	log, s := burstLog(1, 7), newHeldStream(t)
	reading := append([]string{"--by", "queue"}, burstFlags...)
	s.input = slices.Concat(reading, []string{"--task_input", s.in + "/log", "--emit", "results,stages", "--alert_at", "20"})
	deliver := func(parts ...int) {
		for _, part := range parts {
			alerts, delivered := len(alertsIn(t, s.out)), time.Now()
			feed.Deliver(t, s.in, "log", partName(part), log[part])
			s.files++
			s.awaitWritten(delivered)
			await(t, "a new alert", func() bool { return len(alertsIn(t, s.out)) > alerts })
		}
	}
	killWorkers := func() {
		killed := time.Now()
		s.c.killWorkers(t)
		s.recovered(killed)
		s.awaitWritten(time.UnixMilli(s.checkpoints().Latest.Restored.At))
	}

	testenv.WriteFile(t, s.in, "log/.keep", "")
	s.follow(1, "--detach")
	s.launcher.exits(0)
	deliver(0, 1)
	s.dropInput()
	deliver(2) // No checkpoint holds it, so its rows are all made again.
	killWorkers()
	deliver(3)
	s.dropInput()

	start(t, "stop", "--checkpoint_dir", s.saved).exits(0)
	if state := s.status().State; state != outbox.Stopped {
		t.Errorf("after stop, the status says %s", state)
	}
	restarted := time.Now()
	s.follow(3, "--restore_from", s.saved)
	s.recovered(restarted)
	deliver(4)
	s.dropInput()
	deliver(5)
	killWorkers()
	deliver(6)

	testenv.Must(t, outbox.Folder(s.out).Stop(t.Context()))
	s.launcher.exits(0)
	stages := checkCollect(t, s.out, append(reading, "--task_input", writeLog(t, log))...)
	checkAlerts(t, s.out, stages, 20)
	if end := s.status(); end.Late > 0 || end.Repeats == 0 {
		t.Errorf("%d rows were too late, and %d were repeats", end.Late, end.Repeats)
	}
}

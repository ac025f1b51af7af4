//go:build recovery

package systemtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

// The log is one growing file. Each break comes in the middle of a row, and of a burst that has raised its
// alert. No row before a restored offset is read again, so only restored state can give the right answer.
//
// Up to the savepoint the job is the latest release's, so today's build must read its names, groups and offsets.
func TestNamedJobsThroughKillsAndRescaling(t *testing.T) {
	s := newHeldStream(t)
	log, err := os.Create(filepath.Join(s.in, "log.csv"))
	testenv.Must(t, err)
	defer log.Close()
	reading := slices.Concat(burstFlags, []string{"--task_input", log.Name(), "--by", "queue"})
	s.input = slices.Concat(reading, []string{"--tail", "--emit", "results,stages", "--alert_at", "20"})

	parts, unwritten, rows := burstLog(1, 5), burstHeader, int64(-1) // The header is no row.
	write := func(text string) {
		_, err := log.WriteString(text)
		testenv.Must(t, err)
		rows += int64(strings.Count(text, "\n"))
	}
	catchUp := func(moment time.Time) {
		await(t, "all rows to be read, and their results written", func() bool {
			s.alive()
			now := s.status()
			return now.Updated.After(moment) && now.Tasks.Rows >= rows && now.Written == now.Watermark
		})
	}
	grow := func(part int) {
		alerts, text := len(alertsIn(t, s.out)), unwritten+strings.TrimPrefix(parts[part], burstHeader)
		unwritten = text[len(text)-20:]
		write(strings.TrimSuffix(text, unwritten))
		catchUp(time.Time{})
		await(t, "a new alert", func() bool { return len(alertsIn(t, s.out)) > alerts })
	}
	// No checkpoint holds the part, so all its rows are made again.
	growAndKill := func(part int) {
		s.awaitCheckpointAfter(time.Now())
		grow(part)
		killed := time.Now()
		s.c.killWorkers(t)
		s.recovered(killed)
		catchUp(time.UnixMilli(s.checkpoints().Latest.Restored.At))
	}

	all := releases(t)
	s.program = buildRelease(t, all[len(all)-1])
	s.follow(1, "--detach")
	s.launcher.exits(0)
	grow(0)
	growAndKill(1)
	grow(2)
	start(t, "stop", "--checkpoint_dir", s.saved).exits(0)
	if state := s.status().State; state != outbox.Stopped {
		t.Errorf("after stop, the status says %s", state)
	}

	restarted := time.Now()
	s.program = binary(t)
	s.follow(2, "--restore_from", s.saved)
	s.recovered(restarted)
	growAndKill(3)
	write(unwritten + strings.TrimPrefix(parts[4], burstHeader))
	testenv.Must(t, outbox.Folder(s.out).Stop(t.Context()))
	s.launcher.exits(0)

	checkAlerts(t, s.out, checkCollect(t, s.out, reading...), 20)
	if end := s.status(); end.Tasks.Rows != rows || end.Late > 0 || end.Repeats == 0 {
		t.Errorf("%d rows of %d were read, %d were too late, and %d were repeats", end.Tasks.Rows, rows, end.Late, end.Repeats)
	}
}

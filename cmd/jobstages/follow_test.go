package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/pipeline"
)

func TestFollowFlushesOnCtrlCAndAddsNoLineWhenStartedAgain(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	args := []string{"follow", "--trace", testenv.Testdata(t, "rules"), "--output", out, "--settle", "0"}
	first := program(t, args...)
	testenv.Must(t, first.Start())
	feed.Await(t, "a result", func() bool { return len(feed.Lines(t, out)) > 0 })
	testenv.Must(t, first.Process.Signal(os.Interrupt))
	if status := first.status(t); status != exitInterrupted {
		t.Fatalf("status %d: %s", status, &first.err)
	}
	if want := "watermark 5h30m40s, 2 files read, 0 repeats, 0 late, 15 results"; !strings.Contains(first.err.String(), want) {
		t.Errorf("standard error lacks %q:\n%s", want, &first.err)
	}
	lines := feed.Lines(t, out)
	if diff := cmp.Diff(testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), feed.Largest(t, lines)); diff != "" {
		t.Error(diff)
	}

	again := program(t, append(args, "--stop_when_idle", "0s", "--quiet")...)
	if status := again.status(t); status != exitDone || again.err.Len() > 0 || again.out.Len() > 0 {
		t.Errorf("status %d: %s%s", status, &again.out, &again.err)
	}
	if diff := cmp.Diff(lines, feed.Lines(t, out)); diff != "" {
		t.Error(diff)
	}
}

func TestQuietKeepsOneLineOnRejectedRows(t *testing.T) {
	tasks := testenv.WriteFile(t, t.TempDir(), "tasks.csv", testenv.ReadFile(t, testenv.Testdata(t, "rules/task_events.csv"))+"bad\nworse\n")
	common := []string{"--task_input", tasks, "--job_input", testenv.Testdata(t, "rules/job_events.csv"), "--output", "out", "--rejects", "bad.csv", "--quiet"}
	for _, command := range []string{"run", "report", "follow --settle 0 --stop_when_idle 0"} {
		p := program(t, append(strings.Fields(command), common...)...)
		if status := p.status(t); status != exitDone || !regexp.MustCompile(`^jobstages: warning: .*\b2 .*rows .*bad.csv\n$`).MatchString(p.err.String()) {
			t.Errorf("%s: status %d: %s", command, status, &p.err)
		}
	}
}

func TestFollowRefusesWrongCalls(t *testing.T) {
	for _, wrong := range []string{"--alert_at=0", "--emit=alerts", "--emit=all", "--dedup=false", "--settle=5", "--dedup_range=-1h", "--output=-", "--runner=direct", "--checkpoint_dir=saved"} {
		var text strings.Builder
		if status := execute(t.Context(), console{&text, &text}, []string{"follow", "--trace=absent", "--output=out", wrong}); status != exitWrongCall {
			t.Errorf("%s: status %d: %s", wrong, status, &text)
		}
	}
}

func TestTheStatusLineMakesWayForWarningsOnATerminal(t *testing.T) {
	var screen strings.Builder
	line := &statusLine{con: console{err: &screen}, terminal: true}
	line.show(pipeline.FollowStatus{})
	last := pipeline.FollowStatus{Watermark: 61e6}
	last.Written, last.Tasks.Files, last.Stuck, last.Waiting = 61e6, 1, []string{"a.gz"}, "idle"
	last.Warnings = []outbox.Warning{{Text: "\x1b[2J"}}
	line.show(last)
	line.finish()
	const status = "watermark 0h01m01s, 1 file read, 0 repeats, 0 late, 0 results, 1 stuck"
	want := []string{
		"", "watermark none, 0 files read, 0 repeats, 0 late, 0 results",
		"jobstages: warning: \\u001b[2J\njobstages: idle\n", status,
		status + "\n",
	}
	if diff := cmp.Diff(want, strings.Split(screen.String(), eraseLine)); diff != "" {
		t.Error(diff)
	}
}

func TestCollectGivesWhatTheBatchCommandsGiveForABatchLog(t *testing.T) {
	out, log := t.TempDir(), testenv.Testdata(t, "logs/sacct.txt")
	stdout := func(args ...string) string {
		p := program(t, args...)
		if status := p.status(t); status != exitDone {
			t.Fatalf("%s: status %d: %s", args, status, &p.err)
		}
		return p.out.String()
	}
	printed := stdout("follow", "--task_input", log, "--output", out, "--emit", "results,stages", "--alert_at", "3", "--print", "--settle", "0", "--stop_when_idle", "0")
	if !strings.Contains(printed, `{"table":"alerts","job_id":"`) {
		t.Errorf("no alert among:\n%s", printed)
	}
	firstFiveColumns := regexp.MustCompile(`(?m)^((?:[^,\n]*,){4}[^,\n]*).*`).ReplaceAllString(stdout("stages", "--dedup", "--task_input", log), "$1")
	for table, want := range map[string]string{"results": stdout("run", "--dedup", "--task_input", log), "stages": firstFiveColumns} {
		if diff := cmp.Diff(want, stdout("collect", "--input", out, "--table", table)); diff != "" {
			t.Errorf("%s: %s", table, diff)
		}
	}
}

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline"
)

const logHeader = "time,task,user\n"

// followed is a log with one row to a SUBMIT, and the folder for its results.
type followed struct {
	t       *testing.T
	in, out string
}

func (f followed) add(text string) {
	file, err := os.OpenFile(filepath.Join(f.in, "log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	testenv.Must(f.t, err)
	_, err = file.WriteString(text)
	testenv.Must(f.t, err)
	testenv.Must(f.t, file.Close())
}

// start runs follow up to its first watermark. What it returns waits for the end.
func (f followed) start(ctx context.Context, args ...string) (end func() (status int, stderr string)) {
	var text strings.Builder
	ended := make(chan int, 1)
	args = append([]string{"follow", "--task_input", f.in, "--output", f.out, "--task_columns", "job_name=user,task=task,type=none", "--ended_by", "any", "--tail", "--quiet"}, args...)
	go func() { ended <- execute(ctx, console{&text, &text}, args) }()
	for len(ended) == 0 {
		if s, _ := outbox.Folder(f.out).Status(ctx); s.Watermark > 0 {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return func() (int, string) {
		status := <-ended
		return status, text.String()
	}
}

func (f followed) wantCollected(wantStatus int, rows, message string) {
	f.t.Helper()
	var out, stderr strings.Builder
	status := execute(f.t.Context(), console{&out, &stderr}, []string{"collect", "--input", f.out})
	if _, got, _ := strings.Cut(out.String(), "\n"); status != wantStatus || got != rows || !strings.Contains(stderr.String(), message) {
		f.t.Errorf("collect: status %d:\n%s%s", status, &out, &stderr)
	}
}

func TestALateRowIsListedAndFailsTheRunUnlessRejectsTakeIt(t *testing.T) {
	for _, rejects := range []bool{false, true} {
		f := followed{t, t.TempDir(), t.TempDir()}
		f.add(logHeader + "2026-03-10T09:00:00Z,1,anna\n2026-03-10T09:00:01Z,2,anna\n")
		list, want, args := filepath.Join(f.out, "_late.csv"), exitFailed, []string(nil)
		if rejects {
			list, want = filepath.Join(t.TempDir(), "bad.csv"), exitDone
			args = []string{"--rejects", list}
		}
		end := f.start(t.Context(), args...)
		f.add("2026-03-01T09:00:00Z,3,bob\n2026-03-10T09:00:02Z,4,anna\n")
		testenv.Must(t, outbox.Folder(f.out).Stop(t.Context()))
		if status, text := end(); status != want || !strings.Contains(text, list) {
			t.Errorf("status %d: %s", status, text)
		}
		listed := testenv.ReadFile(t, list)
		if !strings.HasPrefix(listed, "file,line,reason,text\n"+filepath.Join(f.in, "log")+",4,") || !strings.HasSuffix(listed, `,"2026-03-01T09:00:00Z,3,bob"`+"\n") {
			t.Errorf("listed:\n%s", listed)
		}
		if s, _ := outbox.Folder(f.out).Status(t.Context()); s.Late != 1 || s.Rejects != 0 || s.State != outbox.Finished {
			t.Errorf("the status is %+v", s)
		}
		if !rejects {
			f.wantCollected(exitFailed, "anna,3\n", list)
			testenv.Must(t, os.Remove(list))
		}
		f.wantCollected(exitDone, "anna,3\n", "")
	}
}

func TestAStuckFileFailsTheFinalFlushOfASignalToo(t *testing.T) {
	f := followed{t, t.TempDir(), t.TempDir()}
	f.add(logHeader + "2026-03-10T09:00:00Z,1,anna\n2026-03-10T09:00:01Z,2,anna\n")
	cut := testenv.WriteFile(t, f.in, "more.gz", "\x1f\x8b\x08")
	ctx, interrupt := context.WithCancel(t.Context())
	end := f.start(ctx)
	interrupt()
	if status, text := end(); status != exitFailed || !strings.Contains(text, cut+" was still incomplete") {
		t.Errorf("status %d: %s", status, text)
	}
	f.wantCollected(exitFailed, "anna,2\n", cut)
}

func TestASignalInTheMiddleOfARowInventsNoUser(t *testing.T) {
	f := followed{t, t.TempDir(), t.TempDir()}
	f.add(logHeader + "2026-03-10T09:00:00Z,1,anna\n2026-03-10T09:00:01Z,2,anna\n2026-03-10T09:00:02Z,3,an")
	ctx, interrupt := context.WithCancel(t.Context())
	end := f.start(ctx)
	interrupt()
	if status, text := end(); status != exitInterrupted {
		t.Errorf("status %d: %s", status, text)
	}
	f.wantCollected(exitDone, "anna,2\n", "")
	f.add("na")
	if status, text := f.start(t.Context(), "--stop_when_idle", "0")(); status != exitDone {
		t.Errorf("status %d: %s", status, text)
	}
	f.wantCollected(exitDone, "anna,3\n", "")
}

func TestWithNoTerminalTheStatusGetsALineAMinute(t *testing.T) {
	var log strings.Builder
	line := &statusLine{con: console{err: &log}}
	s := pipeline.FollowStatus{Watermark: 1e6}
	for i := range 100 {
		s.Results, s.Waiting = i, []string{"", "idle"}[i%2]
		if i == 51 {
			line.loggedAt = line.loggedAt.Add(-logPause)
		}
		line.show(s)
	}
	line.finish()
	if lines := strings.Split(log.String(), "\n"); len(lines) != 4 || !strings.Contains(lines[1], "51 results") || !strings.HasSuffix(lines[1], "; idle") || !strings.Contains(lines[2], "99 results") {
		t.Errorf("the log is:\n%s", &log)
	}
}

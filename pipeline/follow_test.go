package pipeline

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/transforms/stages"
)

// follower is a call of Follow in the background.
type follower struct {
	FollowConfig
	interrupt func()
	ended     chan struct{}
	err       error

	mu       sync.Mutex
	status   FollowStatus
	warnings []string
}

func startFollower(t *testing.T, c FollowConfig) *follower {
	ctx, cancel := context.WithCancel(t.Context())
	f := &follower{interrupt: cancel, ended: make(chan struct{})}
	c.Settle, c.OnStatus = time.Nanosecond, func(s FollowStatus) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.status = s
		for _, w := range s.Warnings {
			f.warnings = append(f.warnings, w.Text)
		}
	}
	f.FollowConfig = c
	go func() {
		defer close(f.ended)
		_, f.err = Follow(ctx, c)
	}()
	t.Cleanup(func() {
		if err := f.wait(); t.Failed() {
			t.Logf("Follow returned %v after %+v", err, f.status)
		}
	})
	return f
}

func (f *follower) wait() error {
	<-f.ended
	return f.err
}

func (f *follower) hasEnded() bool {
	select {
	case <-f.ended:
		return true
	default:
		return false
	}
}

func (f *follower) await(t *testing.T, what string, done func(FollowStatus) bool) {
	t.Helper()
	feed.Await(t, what, func() bool {
		if f.hasEnded() {
			t.Fatalf("Follow ended before %s", what)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		return done(f.status)
	})
}

func TestFollowParts0To13(t *testing.T) {
	testenv.Shared(t, "trace-2011")
	for name, replay := range map[string]feed.Replay{
		"with repeats":        {Order: feed.InOrder, Repeats: true},
		"part 5 after part 9": {Order: feed.FifthIsLate},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFollower(t, FollowConfig{Trace: t.TempDir(), Output: t.TempDir(), StopWhenIdle: 4 * time.Second})
			replay.In, replay.Out, replay.Ended = f.Trace, f.Output, f.hasEnded
			replay.Run(t)
			testenv.Must(t, f.wait())
			replay.Check(t)
		})
	}
}

func TestFollowGivesTheRulesResultOnceHoweverOftenItIsStarted(t *testing.T) {
	output := t.TempDir()
	for _, trace := range []string{"rules", "rules", "rules-2019"} {
		if trace == "rules-2019" { // The tables alone are then the memory, as in the folder of an earlier release.
			testenv.Must(t, os.RemoveAll(outbox.Folder(output).StoreDir()))
		}
		testenv.Must(t, startFollower(t, FollowConfig{Trace: testenv.Testdata(t, trace), Output: output, StopWhenIdle: 1}).wait())
		sameLines(t, trace, testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), feed.Largest(t, feed.Lines(t, output)))
	}
	for _, other := range []FollowConfig{{Gap: time.Minute}, {EndedBy: datatypes.EndedByKill}} {
		other.Trace, other.Output = testenv.Testdata(t, "rules"), output
		if _, err := Follow(t.Context(), other); err == nil || !strings.Contains(err.Error(), "was written with `") {
			t.Errorf("with %+v: %v", other, err)
		}
	}
}

func TestFollowAgreesWithTheOracleOnOtherSettings(t *testing.T) {
	const gap = 1500
	trace, dir := oracle.Random(1, gap), t.TempDir()
	c := FollowConfig{
		TaskInputs: []string{filepath.Join(dir, "task_events", "*.gz")}, JobInputs: []string{filepath.Join(dir, "job_events")},
		Gap: gap * time.Microsecond, EndedBy: datatypes.EndedByFail | datatypes.EndedByKill, Output: t.TempDir(), StopWhenIdle: 1,
	}
	testenv.Must(t, trace.Write(dir, 5))
	testenv.Must(t, startFollower(t, c).wait())
	sameLines(t, "the results", trace.Distinct().Tuples(gap, oracle.Fail, oracle.Kill), feed.Largest(t, feed.Lines(t, c.Output)))
}

func TestFollowTakesLateRowsWithinTheRangeAndFlushesOnInterrupt(t *testing.T) {
	at := func(job int64, kind int, minutes ...int64) (events []oracle.Event) {
		for _, m := range minutes {
			events = append(events, oracle.Event{Time: m * 60e6, Job: job, Type: kind})
		}
		return events
	}
	f := startFollower(t, FollowConfig{Trace: t.TempDir(), Output: t.TempDir(), DedupRange: time.Hour, ForgetAfter: 90 * time.Minute})
	tasks := func(name string, events ...[]oracle.Event) {
		feed.Deliver(t, f.Trace, "task_events", name, string(oracle.TaskCSV(slices.Concat(events...))))
	}
	tasks("1.csv", at(3, oracle.Submit, 1), at(1, oracle.Submit, 100, 101, 120), at(2, oracle.Submit, 150))
	f.await(t, "word of the missing table", func(s FollowStatus) bool { return strings.Contains(s.Waiting, "job events") })
	feed.Deliver(t, f.Trace, "job_events", "1.csv", string(oracle.JobCSV(append(at(1, oracle.Finish, 121), at(2, oracle.Finish, 150)...))))
	f.await(t, "the first result", func(s FollowStatus) bool { return s.Results == 1 && s.Forgotten == 1 })

	tasks("2.csv", at(1, oracle.Submit, 110, 100, 89))
	f.await(t, "a further line", func(s FollowStatus) bool { return s.Late == 1 && s.Repeats == 1 && len(feed.Lines(t, f.Output)) == 2 })
	f.interrupt()
	if err := f.wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("Follow returned %v", err)
	}
	sameLines(t, "the lines", "(1,2)\n(1,4)\n(2,1)\n", strings.Join(feed.Lines(t, f.Output), ""))
	if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "2.csv") || !f.status.Finished || f.status.Forgotten != 1 {
		t.Errorf("warnings %q, status %+v", f.warnings, f.status)
	}
}

func TestFollowAndBadInput(t *testing.T) {
	config := func(broken string) FollowConfig {
		return FollowConfig{
			TaskInputs: []string{testenv.Testdata(t, "broken/"+broken)}, JobInputs: []string{testenv.Testdata(t, "rules/job_events.csv")},
			Output: t.TempDir(), StopWhenIdle: 1,
		}
	}
	for name, want := range map[string]string{"blank-job-id.csv": "blank-job-id.csv, line 5", "wrong-checksum.csv.gz": "is damaged", "absent": "cannot read"} {
		c := config(name)
		if err := startFollower(t, c).wait(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v, want one line with %q", name, err, want)
		}
		if s, _ := outbox.Folder(c.Output).Status(t.Context()); name != "absent" && (s.State != outbox.Failed || s.Finished || !strings.Contains(s.Error, want)) {
			t.Errorf("%s: the status is %+v", name, s)
		}
	}

	f := startFollower(t, config("cut-short.csv.gz"))
	if !errors.Is(f.wait(), ErrIncomplete) || len(f.status.Stuck) != 1 || len(f.warnings) != 1 || len(feed.Lines(t, f.Output)) != 0 {
		t.Errorf("a file that is cut short gave %+v and the warnings %q", f.status, f.warnings)
	}

	c := config("blank-job-id.csv")
	c.Rejects = filepath.Join(t.TempDir(), "bad.csv")
	testenv.Must(t, startFollower(t, c).wait())
	if got := testenv.ReadFile(t, c.Rejects); strings.Count(got, "\n") != 2 || !strings.Contains(got, "blank-job-id.csv,5,") {
		t.Errorf("the rejects file holds %q", got)
	}
	c.Rejects = testenv.WriteFile(t, t.TempDir(), "precious.csv", "a,b,c,d\n")
	if _, err := Follow(t.Context(), c); err == nil || testenv.ReadFile(t, c.Rejects) != "a,b,c,d\n" {
		t.Errorf("another file was taken for the rejects file: %v", err)
	}
}

func TestFollowABucket(t *testing.T) {
	server := cloud.Start(t, "live")
	put := func(table string) {
		server.Put("gs://live/in/"+table+"/part-0.csv", testenv.ReadFile(t, testenv.Testdata(t, "rules/"+table+".csv")))
	}
	put("task_events")
	f := startFollower(t, FollowConfig{TaskInputs: []string{"gs://live/in/task_events"}, JobInputs: []string{"gs://live/in/job_events/*"}, Output: "gs://live/out"})
	f.await(t, "the first file", func(s FollowStatus) bool { return s.Tasks.Files+s.Jobs.Files == 1 })
	put("job_events")
	f.await(t, "results", func(s FollowStatus) bool { return s.Results > 0 })
	f.interrupt()
	if err := f.wait(); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	sameLines(t, "the results", testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), feed.Largest(t, bucketLines(t, server, f.Output)))
}

func bucketLines(t *testing.T, server *cloud.Storage, folder string) (lines []string) {
	files, err := store.Entries(t.Context(), folder, "results")
	testenv.Must(t, err)
	for _, file := range files {
		lines = slices.AppendSeq(lines, strings.Lines(server.Get(t, file)))
	}
	return lines
}

func TestFollowConfigCheck(t *testing.T) {
	for want, spoil := range map[string]func(*FollowConfig){
		"--output":             func(c *FollowConfig) { c.Output = "" },
		"--task_input":         func(c *FollowConfig) { c.Trace = "" },
		"negative":             func(c *FollowConfig) { c.MaxDelay = -1 },
		"--forget_after 1m0":   func(c *FollowConfig) { c.ForgetAfter = time.Minute },
		"pass for results":     func(c *FollowConfig) { c.Rejects = "out/bad.txt" },
		"needs --ended_by any": func(c *FollowConfig) { c.Emit = stages.StagesTable },
		"need --alert_at":      func(c *FollowConfig) { c.Emit = stages.AlertsTable },
		"by number alone":      func(c *FollowConfig) { c.Format, c.AlertAt = "tuple", 5 },
		"not parquet":          func(c *FollowConfig) { c.Format = "parquet" },
		"two columns":          func(c *FollowConfig) { c.By = []string{"table"} },
		"--where":              func(c *FollowConfig) { c.Where = []string{"priority"} },
		"--publish: a topic's": func(c *FollowConfig) { c.Publish = "bursts" },
		"no process to print":  func(c *FollowConfig) { c.Print, c.Runner.Detach = io.Discard, true },
		"not on direct":        func(c *FollowConfig) { c.Runner.Name = "direct" },
		"--endpoint":           func(c *FollowConfig) { c.Runner.Name = "flink" },
	} {
		c := FollowConfig{Trace: "in", Output: "out"}
		testenv.Must(t, c.Check())
		spoil(&c)
		if err := c.Check(); !errors.Is(err, ErrConfig) || !strings.Contains(fault.Of(err).AsFlags(), want) {
			t.Errorf("got %v, want a wrong call with %q", err, want)
		}
	}
}

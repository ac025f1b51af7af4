package watch

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/transforms/dedup"
)

// bench runs the source by hand, on a clock of its own. Trace times are in seconds.
type bench struct {
	t      *testing.T
	dir    string
	params Params
	ledger ledger
	clock  time.Time
	// events holds "time@timestamp" for each event emitted.
	events, warnings []string
}

func newBench(t *testing.T) *bench {
	dir := t.TempDir()
	return &bench{t: t, dir: dir, clock: time.Unix(1e9, 0), params: Params{
		Run: "first", Trace: dir, StopFile: filepath.Join(dir, "_stop"), EndedBy: datatypes.EndedByFinish,
		Gap: time.Minute, Range: 100 * time.Second, Settle: time.Second,
	}}
}

func rowsAt(format string, seconds []int64) (text string) {
	for _, s := range seconds {
		text += fmt.Sprintf(format, max(s*1e6, s>>63&int64(datatypes.AfterTrace)))
	}
	return text
}

// In submits and finishes, -1 stands for "after the trace".
func submits(seconds ...int64) string { return rowsAt("%d,,1,0,,0,u,0,0,,,,\n", seconds) }

func finishes(seconds ...int64) string { return rowsAt("%d,,1,4,u,0,n,l\n", seconds) }

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// put writes a file, which is newer than all before it.
func (b *bench) put(name, content string) {
	path := filepath.Join(b.dir, name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o777))
	b.must(os.WriteFile(path, []byte(content), 0o666))
	b.clock = b.clock.Add(time.Millisecond)
	b.must(os.Chtimes(path, b.clock, b.clock))
}

// try lets time pass and takes a turn. The ledger goes through its coder, as on a runner.
func (b *bench) try(after time.Duration) (next, error) {
	b.clock = b.clock.Add(after)
	w := watcher{Params: b.params, ledger: b.ledger.clone(), now: func() time.Time { return b.clock }}
	w.update = func(_ beam.EventTime, u Update) { b.warnings = append(b.warnings, u.Warnings...) }
	w.emit = func(at beam.EventTime, _ string, batch dedup.Batch) {
		for e := range batch.All() {
			b.events = append(b.events, fmt.Sprintf("%d@%d", e.Micros/1e6, at/1000))
		}
	}
	next, err := w.takeTurn(b.t.Context())
	stored, codeErr := encodeLedger(w.ledger)
	b.must(codeErr)
	b.ledger, codeErr = decodeLedger(stored)
	b.must(codeErr)
	return next, err
}

func (b *bench) turn(after time.Duration) next {
	b.t.Helper()
	next, err := b.try(after)
	b.must(err)
	return next
}

// want lets the files settle, and checks the events since the last check.
func (b *bench) want(events ...string) {
	b.t.Helper()
	b.turn(0)
	b.turn(time.Second)
	if diff := cmp.Diff(events, b.events); diff != "" {
		b.t.Errorf("events (-want +got):\n%s", diff)
	}
	b.events = nil
}

// wantWarning checks that there was just one since the last check.
func (b *bench) wantWarning(parts ...string) {
	b.t.Helper()
	if len(b.warnings) != 1 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(b.warnings[0], part) }) {
		b.t.Errorf("warnings %q, want one with %q", b.warnings, parts)
	}
	b.warnings = nil
}

func TestTakesEachFileOnceFromTheSlowerTable(t *testing.T) {
	b := newBench(t)
	b.put("task_events/part-10.csv", submits(25, 30))
	b.put("task_events/part-9\xff.csv", submits(10, 20))
	b.put("job_events/part-9.csv", finishes(15)+"16000000,,1,5,u,0,n,l\n")
	b.put("job_events/part-10.csv", finishes(40))
	b.put("task_events.tmp", submits(99))
	b.want("10@0", "20@0", "15@0", "40@16", "25@20", "30@20")
	b.want()
	if got := b.ledger.Progress.Watermark(); got != 30e6 {
		t.Errorf("the watermark is %d, want 30 s", got)
	}
}

func TestACopyWithAnEarlyNameDoesNotJumpTheQueue(t *testing.T) {
	b := newBench(t)
	b.put("job_events.csv", finishes(9000))
	b.put("task_events/part-1.csv", submits(10))
	b.put("task_events/part-2.csv", submits(5000))
	b.put("task_events/again-2.csv", submits(5000))
	b.want("10@0", "9000@0", "5000@10", "5000@5000")
}

func TestWaitsForAFileToSettleAndReadsItAgainWhenItChanges(t *testing.T) {
	b := newBench(t)
	for i := range int64(3) {
		b.put("task_events.csv", submits(i+1))
		b.turn(900 * time.Millisecond)
	}
	b.want("3@0")
	b.put("task_events.csv", submits(4)) // the same size
	b.want("4@0")
}

func TestWaitsForTheRestOfAFile(t *testing.T) {
	var archive bytes.Buffer
	z := gzip.NewWriter(&archive)
	_, _ = z.Write([]byte(submits(1, 2)))
	_ = z.Close()
	text := submits(1, 2)
	for _, tc := range []struct {
		name, whole string
		cut         int
	}{
		{"task_events.gz", archive.String(), archive.Len() - 4},
		{"task_events.gz", archive.String(), 0},
		{"task_events.csv", text, len(text) - 9},
		{"task_events.csv", text, 9},
	} {
		b := newBench(t)
		b.put(tc.name, tc.whole[:tc.cut])
		b.want()
		b.turn(time.Hour)
		b.wantWarning(tc.name, "waiting for the rest")
		if got := b.ledger.Progress; len(got.Stuck) != 1 || got.Tasks != (TableProgress{}) {
			t.Errorf("progress: %+v", got)
		}
		b.put(tc.name, tc.whole)
		b.want("1@0", "2@0")
		if got := b.ledger.Progress.Stuck; len(got) != 0 {
			t.Errorf("still stuck: %v", got)
		}
	}
}

func TestABadFileEndsTheRunAndEmitsNothing(t *testing.T) {
	for content, want := range map[string]string{
		submits(1) + "x,,1,0,,0,u,0,0,,,,\n" + strings.TrimSpace(submits(2)): "task_events.csv, line 2",
		finishes(1):                       "swapped",
		"time,job_id,event_type\n1,1,0\n": "task index",
	} {
		b := newBench(t)
		b.put("task_events.csv", content)
		b.turn(0)
		if _, err := b.try(time.Second); err == nil || !strings.Contains(err.Error(), want) || b.events != nil {
			t.Errorf("got %v and %v, want an error with %q", err, b.events, want)
		}
	}
}

func TestRefusesASecondYear(t *testing.T) {
	b := newBench(t)
	b.put("task_events.csv", submits(1))
	b.want("1@0")
	b.put("collection_events.json", `{"time":"5","type":"6","collection_id":"1"}`+"\n")
	b.turn(0)
	if _, err := b.try(time.Second); err == nil || !strings.Contains(err.Error(), "cannot mix") {
		t.Errorf("got %v", err)
	}
}

func TestLeavesOutOnlyRowsBeyondTheRange(t *testing.T) {
	b := newBench(t)
	b.put("task_events/1.csv", submits(1000))
	b.put("job_events/1.csv", finishes(2000))
	b.want("1000@0", "2000@0")
	b.put("task_events/2.csv", submits(0, 900, -1)+"899999999,,1,0,,0,u,0,0,,,,\n")
	b.want("0@1000", "900@1000", "9223372036854@1000")
	b.wantWarning("2.csv", "1 of its rows", "too late")
	if got := b.ledger.Progress; got.Late != 1 || got.Watermark() != 1000e6 {
		t.Errorf("progress: %+v", got)
	}
}

func TestSaysWhatItWaitsFor(t *testing.T) {
	b := newBench(t)
	for _, step := range []struct{ name, content, want string }{
		{"task_events/1.csv", submits(4000), "waiting for the first job events; no result can come before"},
		{"job_events/1.csv", finishes(400), "waiting for job events, which lag 1h00m00s behind the task events"},
		{"job_events/2.csv", finishes(4001), "idle, waiting for new files in both tables"},
	} {
		b.put(step.name, step.content)
		b.turn(0)
		b.turn(time.Second)
		b.turn(idlePatience)
		if got := b.ledger.Progress.Waiting; got != step.want {
			t.Errorf("after %s: %q, want %q", step.name, got, step.want)
		}
	}
}

func TestForgetsRemovedFilesButNotOnAFailedListing(t *testing.T) {
	b := newBench(t)
	b.put("task_events/1.csv", submits(1))
	b.want("1@0")
	broken := filepath.Join(b.dir, "task_events/2.csv")
	b.must(os.Symlink("nowhere", broken))
	b.want()
	b.wantWarning("2.csv", "trying again")
	b.must(os.Remove(broken))
	b.want()

	b.must(os.RemoveAll(filepath.Join(b.dir, "task_events")))
	b.want()
	if len(b.ledger.Files) != 0 || b.warnings != nil {
		t.Errorf("files %v, warnings %v", b.ledger.Files, b.warnings)
	}
}

func TestIgnoresItsOwnOutput(t *testing.T) {
	b := newBench(t)
	b.params.Results, b.params.Rejects = filepath.Join(b.dir, "task_events/out/results-*.txt"), filepath.Join(b.dir, "task_events/bad.csv")
	b.put("task_events/out/results-1.txt", "(1,2)\n")
	b.put("task_events/bad.csv", "file,line,reason,text\n")
	b.put("task_events/results-1.txt", submits(1))
	b.want("1@0")
}

func TestStopsWhenIdleOrAsked(t *testing.T) {
	b := newBench(t)
	b.params.StopWhenIdle = 500 * time.Millisecond
	b.put("task_events.csv", submits(1))
	got := []next{b.turn(0), b.turn(900 * time.Millisecond), b.turn(100 * time.Millisecond), b.turn(499 * time.Millisecond)}
	b.params.Run = "restored"
	got = append(got, b.turn(time.Hour), b.turn(500*time.Millisecond))
	b.params.StopWhenIdle = 0
	got = append(got, b.turn(time.Hour))
	b.put("_stop", "")
	got = append(got, b.turn(0))
	if diff := cmp.Diff([]next{rest, rest, rest, rest, rest, stop, rest, stop}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTurnHandsOnTheLedgerOnlyOnceItHasEnded(t *testing.T) {
	tracker := &turn{}
	if _, residual, _ := tracker.TrySplit(0); residual != nil || tracker.IsDone() {
		t.Fatal("a running turn was split")
	}
	tracker.end(ledger{Run: "next"}, false)
	if _, residual, _ := tracker.TrySplit(0); !cmp.Equal(residual, ledger{Run: "next"}) || !tracker.IsDone() {
		t.Fatalf("the residual is %v", residual)
	}
	if _, residual, _ := tracker.TrySplit(0); residual != nil {
		t.Error("there were two residuals")
	}
}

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
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/transforms/dedup"
)

// bench runs the source by hand, on a clock of its own. Trace times are in seconds.
type bench struct {
	t          *testing.T
	dir        string
	params     source.Params
	feeds      Feeds
	checkpoint checkpoint
	clock      time.Time
	// events holds "time@timestamp" for each event emitted.
	events, warnings []string
	// leftOut holds "name:line:text" for each late or bad row.
	leftOut []string
}

func newBench(t *testing.T) *bench {
	dir := t.TempDir()
	b := &bench{t: t, dir: dir, clock: time.Unix(1e9, 0), params: source.Params{Link: launcher.Link{Run: "first"}, StopFile: filepath.Join(dir, "_stop")}}
	b.params.Spec.Settings = spec.Settings{
		Paths: spec.Paths{Trace: dir, Output: t.TempDir()}, Gap: time.Minute, Stream: spec.Stream{DedupRange: 100 * time.Second, Settle: time.Second},
	}
	return b
}

func rowsAt(format string, seconds []int64) string {
	var text strings.Builder
	for _, s := range seconds {
		fmt.Fprintf(&text, format, max(s*1e6, s>>63&int64(datatypes.AfterTrace)))
	}
	return text.String()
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

// try lets time pass and polls. The checkpoint goes through its coder, as on a runner.
func (b *bench) try(after time.Duration) (source.Next, error) {
	b.clock = b.clock.Add(after)
	poll := source.Poll{Params: b.params, State: &b.checkpoint.State, Now: func() time.Time { return b.clock }}
	poll.Update = func(_ beam.EventTime, u source.Update) {
		b.warnings = append(b.warnings, u.Warnings...)
		for _, bad := range u.BadRows {
			for _, row := range bad.Rows {
				b.leftOut = append(b.leftOut, fmt.Sprintf("%s:%d:%s", filepath.Base(bad.File), row.Line, row.Text))
			}
		}
	}
	poll.Emit = func(at beam.EventTime, _ string, batch dedup.Batch) {
		for e := range batch.All() {
			b.events = append(b.events, fmt.Sprintf("%d@%d", e.Micros/1e6, at/1000))
		}
	}
	next, err := b.feeds.Poll(b.t.Context(), poll, &b.checkpoint.Read)
	stored, codeErr := encodeCheckpoint(b.checkpoint)
	b.must(codeErr)
	b.checkpoint, codeErr = decodeCheckpoint(stored)
	b.must(codeErr)
	return next, err
}

func (b *bench) poll(after time.Duration) source.Next {
	b.t.Helper()
	next, err := b.try(after)
	b.must(err)
	return next
}

// want lets the files settle, and checks the events since the last check.
func (b *bench) want(events ...string) {
	b.t.Helper()
	b.poll(0)
	b.poll(time.Second)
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

func TestTakesEachFileOnceInTheOrderOfTheirTimes(t *testing.T) {
	b := newBench(t)
	b.put("task_events/part-10.csv", submits(25, 30))
	b.put("task_events/part-9\xff.csv", submits(10, 20))
	b.put("job_events/part-9.csv", finishes(15)+"16000000,,1,5,u,0,n,l\n")
	b.put("job_events/part-10.csv", finishes(40))
	b.put("task_events.tmp", submits(99))
	b.want("10@0", "20@0", "15@0", "25@0", "30@0", "40@0")
	b.want()
	if got := b.checkpoint.State.Progress.Watermark(); got != 30e6 {
		t.Errorf("the watermark is %d, want 30 s", got)
	}
}

func TestACopyWithAnEarlyNameDoesNotJumpTheQueue(t *testing.T) {
	b := newBench(t)
	b.put("job_events.csv", finishes(9000))
	b.put("task_events/part-1.csv", submits(10))
	b.put("task_events/part-2.csv", submits(5000))
	b.put("task_events/again-2.csv", submits(5000))
	b.want("10@0", "5000@0", "5000@0", "9000@0")
}

func TestWaitsForAFileToSettleAndReadsItAgainWhenItChanges(t *testing.T) {
	b := newBench(t)
	for i := range int64(3) {
		b.put("task_events.csv", submits(i+1))
		b.poll(900 * time.Millisecond)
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
		{"task_events.csv", text, 9},
	} {
		b := newBench(t)
		b.put(tc.name, tc.whole[:tc.cut])
		b.want()
		b.poll(time.Hour)
		b.wantWarning(tc.name, "waiting for the rest")
		if got := b.checkpoint.State.Progress; len(got.Stuck) != 1 || got.Tasks != (source.TableProgress{}) {
			t.Errorf("progress: %+v", got)
		}
		b.put(tc.name, tc.whole)
		b.want("1@0", "2@0")
		if got := b.checkpoint.State.Progress.Stuck; len(got) != 0 {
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
		b.poll(0)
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
	b.poll(0)
	if _, err := b.try(time.Second); err == nil || !strings.Contains(err.Error(), "cannot mix") {
		t.Errorf("got %v", err)
	}
}

func TestLeavesOutOnlyRowsBeyondTheRange(t *testing.T) {
	b := newBench(t)
	b.put("task_events/1.csv", submits(999, 1000))
	b.put("job_events/1.csv", finishes(1050))
	b.want("999@0", "1000@0", "1050@0")
	b.put("task_events/2.csv", submits(0, 900, -1)+"899999999,,1,0,,0,u,0,0,,,,\n")
	b.want("0@1000", "900@1000", "9223372036854@1000")
	b.wantWarning("2.csv", "1 of its rows", "too late")
	if got := b.checkpoint.State.Progress; got.Late != 1 || got.Watermark() != 1000e6 {
		t.Errorf("progress: %+v", got)
	}
}

func TestSaysWhatItWaitsFor(t *testing.T) {
	b := newBench(t)
	for _, step := range []struct{ name, content, want string }{
		{"task_events/1.csv", submits(3999, 4000), "waiting for the first job events; no result can come before"},
		{"job_events/1.csv", finishes(400), "waiting for job events, which lag 1h00m00s behind the task events"},
		{"job_events/2.csv", finishes(4001), "idle, waiting for new rows"},
	} {
		b.put(step.name, step.content)
		b.poll(0)
		b.poll(time.Second)
		b.poll(5 * time.Second)
		if got := b.checkpoint.State.Progress.Waiting; got != step.want {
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
	if len(b.checkpoint.Read[0]) != 0 || b.warnings != nil {
		t.Errorf("files %v, warnings %v", b.checkpoint.Read, b.warnings)
	}
}

func TestIgnoresItsOwnOutput(t *testing.T) {
	b := newBench(t)
	b.params.Spec.Output, b.params.Spec.Rejects = filepath.Join(b.dir, "task_events/out"), filepath.Join(b.dir, "task_events/bad.csv")
	b.put("task_events/out/results-1.txt", "(1,2)\n")
	b.put("task_events/bad.csv", "file,line,reason,text\n")
	b.put("task_events/results-1.txt", submits(1))
	b.want("1@0")
}

func TestStopsWhenIdleOrAsked(t *testing.T) {
	const soon, now, stop = source.ResumeSoon, source.ResumeNow, source.Stop
	b := newBench(t)
	b.params.Spec.Stream.StopWhenIdle = 500 * time.Millisecond
	b.put("task_events.csv", submits(1))
	got := []source.Next{b.poll(0), b.poll(900 * time.Millisecond), b.poll(100 * time.Millisecond), b.poll(499 * time.Millisecond)}
	b.restore("second")
	got = append(got, b.poll(time.Hour), b.poll(500*time.Millisecond), b.poll(0))
	b.restore("third")
	b.params.Spec.Stream.StopWhenIdle = 0
	got = append(got, b.poll(time.Hour), b.poll(time.Minute))
	b.put("_stop", "")
	got = append(got, b.poll(0))
	if diff := cmp.Diff([]source.Next{soon, soon, soon, soon, soon, now, stop, soon, source.ResumeIdle, stop}, got); diff != "" {
		t.Error(diff)
	}
}

// restore stands for a new worker, which has the checkpoint and nothing else.
func (b *bench) restore(run string) {
	b.params.Link.Run, b.feeds = run, Feeds{}
}

func TestAStopCoversEveryFileThatIsThere(t *testing.T) {
	b := newBench(t)
	b.params.Spec.Stream.Settle = time.Hour
	b.poll(0)
	checkpoint := b.checkpoint
	b.put("task_events/1.csv", submits(1))
	b.put("job_events/1.csv", finishes(2))
	b.put("_stop", "")
	for range 2 {
		if first, second := b.poll(0), b.poll(time.Second); first == source.Stop || second != source.Stop || !b.checkpoint.State.Progress.Ended {
			t.Errorf("the polls ended with %v and %v", first, second)
		}
		b.want("1@0", "2@0")
		b.restore("first")
		b.checkpoint = checkpoint
	}
}

func TestAStopDoesNotPassOverAFolderThatCannotBeListed(t *testing.T) {
	b := newBench(t)
	b.put("task_events/1.csv", submits(1))
	b.must(os.Symlink("nowhere", filepath.Join(b.dir, "task_events/2.csv")))
	b.put("_stop", "")
	if b.poll(0) == source.Stop || b.poll(time.Second) == source.Stop {
		t.Error("the stream ended")
	}
	if _, err := b.try(stopTimeout); err == nil || !strings.Contains(err.Error(), "2.csv") {
		t.Errorf("got %v", err)
	}
}

// part returns ten times, of which the last lies 60 seconds after that of the part before.
func part(number int64) (seconds []int64) {
	for i := range int64(10) {
		seconds = append(seconds, number*60+i*6+6)
	}
	return seconds
}

func TestOutlierTimesMakeNoRowLate(t *testing.T) {
	for name, outliers := range map[string][2][]int64{
		"in the task events": {{1e9}, nil}, "in the job events": {nil, {1e9}}, "in both": {{1e9, 1e9 + 1, 5e9}, {1e9}}, "less far": {{900}, {900}},
	} {
		for _, backlog := range []bool{true, false} {
			b := newBench(t)
			for i := range int64(30) {
				var extra [2][]int64
				if i == 0 || i == 3 {
					extra = outliers
				}
				// The names are no guide to the order.
				b.put(fmt.Sprintf("task_events/%d.csv", i*7%30), submits(append(extra[0], part(i)...)...))
				b.put(fmt.Sprintf("job_events/%d.csv", i*7%30), finishes(append(part(i), extra[1]...)...))
				if !backlog || i == 29 {
					b.poll(0)
					b.poll(time.Second)
				}
			}
			if got := b.checkpoint.State.Progress; got.Late != 0 || got.Watermark() != 1800e6 || got.Tasks.Latest != got.Jobs.Latest {
				t.Errorf("%s, backlog %v: %+v", name, backlog, got)
			}
			if !slices.ContainsFunc(b.warnings, func(w string) bool { return strings.Contains(w, "21.csv: the time") }) {
				t.Errorf("%s, backlog %v: the warnings are %q", name, backlog, b.warnings)
			}
		}
	}
}

func TestFollowsAPauseButNotPastAFileThatWaits(t *testing.T) {
	b := newBench(t)
	for _, i := range []int64{0, 1e7} {
		b.put(fmt.Sprintf("task_events/%d.csv", i), submits(part(i)...))
		b.put(fmt.Sprintf("job_events/%d.csv", i), finishes(part(i)...))
	}
	b.poll(0)
	b.put("job_events/1.csv", finishes(part(1)...))
	b.poll(time.Second)
	if got := b.checkpoint.State.Progress; got.Tasks.Files != 2 || got.Watermark() != 66e6 {
		t.Errorf("while a file settles: %+v", got)
	}
	b.poll(time.Second)
	if got := b.checkpoint.State.Progress; got.Late != 0 || got.Watermark() != (1e7+1)*60e6 || b.warnings != nil {
		t.Errorf("in the end: %+v, with the warnings %q", got, b.warnings)
	}
}

func TestReadsAFileAgainThatWasReplacedByOneOfTheSameSizeAndTime(t *testing.T) {
	b := newBench(t)
	path := filepath.Join(b.dir, "task_events.csv")
	b.put("task_events.csv", submits(1))
	was := b.clock
	b.want("1@0")
	replace := func(content, via string) {
		time.Sleep(20 * time.Millisecond) // The file system's clock is coarse.
		b.must(os.WriteFile(via, []byte(content), 0o666))
		b.must(os.Chtimes(via, was, was))
		b.must(os.Rename(via, path))
	}
	replace(submits(2), path+".tmp")
	b.want("2@0")
	replace(submits(3), path)
	b.restore("second")
	b.want("3@0")

	// Neither a copy of the same bytes nor new permissions make it new.
	replace(submits(3), path+".tmp")
	b.want()
	b.must(os.Chmod(path, 0o600))
	b.restore("third")
	b.want()
}

func TestHalfARowIsNoBadRow(t *testing.T) {
	whole := "x" + submits(1, 2, 3)
	for _, cut := range []int{len(whole) - 9, len(whole) - len(submits(3)) + 1} {
		b := newBench(t)
		b.params.Spec.Rejects = "bad.csv"
		b.put("task_events.csv", submits(4)+whole[:cut])
		b.want("4@0", "2@0")
		b.poll(time.Hour)
		if got := b.checkpoint.State.Progress; got.Rejects != 1 || len(got.Stuck) != 1 {
			t.Errorf("progress: %+v", got)
		}
		b.warnings = b.warnings[1:]
		b.wantWarning("task_events.csv", "waiting for the rest")
		b.put("task_events.csv", submits(4)+whole)
		b.want("4@0", "2@0", "3@0")
		b.wantLeftOut("task_events.csv:2:x"+strings.TrimSpace(submits(1)), "task_events.csv:2:x"+strings.TrimSpace(submits(1)))
		if got := b.checkpoint.State.Progress.Stuck; len(got) != 0 {
			t.Errorf("still stuck: %v", got)
		}
	}
}

// The real trace starts with more rows at time 0 than one batch holds.
func TestAnOutlierAmongUndatedRowsIsNotAFilesStart(t *testing.T) {
	b := newBench(t)
	b.put("task_events/0.csv", submits(1e9)+strings.Repeat(submits(0), 100_000)+submits(part(0)...))
	for i := range int64(9) {
		b.put(fmt.Sprintf("task_events/%d.csv", i+1), submits(part(i+1)...))
		b.put(fmt.Sprintf("job_events/%d.csv", i), finishes(part(i)...))
	}
	b.poll(0)
	b.poll(time.Second)
	if got := b.checkpoint.State.Progress; got.Late != 0 || got.Watermark() != 540e6 {
		t.Errorf("progress: %+v", got)
	}
}

func TestWaitsForAParquetFilesFooter(t *testing.T) {
	whole, err := os.ReadFile("../../input/format/parquet/testdata/duckdb.parquet")
	b := newBench(t)
	b.must(err)
	b.params.Spec.Year = datatypes.Trace2011
	for _, cut := range []int{2, len(whole) / 2, len(whole) - 1} {
		b.put("task_events/1.parquet", string(whole[:cut]))
		b.want()
		b.wantWarning("1.parquet", "waiting for the rest")
	}
	b.put("task_events/1.parquet", string(whole))
	b.poll(0)
	b.poll(time.Second)
	if got := b.checkpoint.State.Progress; got.Tasks.Files != 1 || len(got.Stuck) != 0 || len(b.events) == 0 {
		t.Errorf("%d events, and the progress %+v", len(b.events), got)
	}
}

func TestOnlyItsContentShowsThatAFileIsNoData(t *testing.T) {
	for _, tail := range []bool{false, true} {
		b := newLog(t, ".", tail)
		b.put("README", "These are the logs.\n")
		b.put("license-server.csv", submits(1))
		b.put("checksum-worker.csv", submits(2)[:5])
		b.want("1@0")
		b.put("checksum-worker.csv", submits(2))
		b.want("2@1")
	}
}

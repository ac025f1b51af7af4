package outbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv/statetest"
)

var usual spec.Settings

func specOf(t *testing.T, f Folder, settings spec.Settings) spec.Spec {
	t.Helper()
	settings.Trace, settings.Output = "in", string(f)
	s, err := spec.ParseStream(settings)
	must(t, err)
	return s
}

func paramsOf(t *testing.T, f Folder, run string, settings spec.Settings) Params {
	return Params{Spec: specOf(t, f, settings), Link: link(t, run)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// claimed returns a folder that the run "run" holds.
func claimed(t *testing.T) Folder {
	f := Folder(filepath.Join(t.TempDir(), "new", "out"))
	claim(t, f, "run")
	return f
}

func link(t *testing.T, run string) launcher.Link {
	l := launcher.Link{Run: run}
	t.Cleanup(l.Close)
	return l
}

func claim(t *testing.T, f Folder, run string) *Claim {
	t.Helper()
	c, err := paramsOf(t, f, run, usual).Claim(t.Context(), runsOnFlink)
	must(t, err)
	t.Cleanup(c.Leave)
	return c
}

func runBundle(t *testing.T, fn *writeFn, key *statetest.Key, at beam.EventTime, notes ...note) {
	t.Helper()
	fn.StartBundle()
	for _, n := range notes {
		must(t, fn.ProcessElement(at, key, key, writerKey, n))
	}
	must(t, fn.FinishBundle(t.Context()))
}

func tableTexts(t *testing.T, f Folder) (texts []string) {
	files, err := filepath.Glob(f.path("*-*"))
	must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		texts = append(texts, string(data))
	}
	return texts
}

func line(job datatypes.JobID, submits int64) note { return note{Job: job, Submits: submits} }

func TestWritersAddOnlyCountsThatGrow(t *testing.T) {
	f := claimed(t)
	first, second := newWriteFn(paramsOf(t, f, "run", usual)), newWriteFn(paramsOf(t, f, "run", usual))
	second.shared = &shared{} // as in another process
	second.shared.init(second.Params)
	defer second.shared.close()
	runBundle(t, first, statetest.NewKey(), 0, line(10, 1), line(9, 2), line(10, 3), line(10, 2))
	runBundle(t, first, statetest.NewKey(), 0, line(9, 2))               // a retried bundle
	runBundle(t, second, statetest.NewKey(), 0, line(10, 2), line(9, 5)) // a restart
	runBundle(t, first, statetest.NewKey(), 0, line(9, 5), line(8, 1))   // an old worker is used again
	if diff := cmp.Diff([]string{"(9,2)\n(10,3)\n", "(9,5)\n", "(8,1)\n"}, tableTexts(t, f)); diff != "" {
		t.Error(diff)
	}
}

func TestWritersAtTheSameTimeAddNoLineTwice(t *testing.T) {
	const jobs = 20
	f := claimed(t)
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			r := &tables{folder: f}
			for job := range datatypes.JobID(jobs) {
				if err := r.add(t.Context(), map[spec.Emit][]row{spec.EmitResults: {line(job, 1).row()}}, false); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	var want []string
	for job := range jobs {
		want = append(want, fmt.Sprintf("(%d,1)\n", job))
	}
	if diff := cmp.Diff(want, tableTexts(t, f)); diff != "" {
		t.Error(diff)
	}
}

func TestStatusSumsUpTheNotes(t *testing.T) {
	t.Run("in memory", func(t *testing.T) { checkTheSums(t, false) })
	t.Run("in state", func(t *testing.T) { checkTheSums(t, true) })
}

func checkTheSums(t *testing.T, restarts bool) {
	f, key := Folder(t.TempDir()), statetest.NewKey()
	c := claim(t, f, "run")
	fn := newWriteFn(Params{Spec: specOf(t, f, usual), Link: link(t, "run"), Restarts: restarts})
	newer := source.Progress{Serial: 2, Tasks: source.TableProgress{Latest: 9e6}, Jobs: source.TableProgress{Latest: 5.9e6}}
	runBundle(t, fn, key, 4000,
		note{Source: &source.Update{Progress: newer, Warnings: make([]string, keptWarnings)}},
		note{Source: &source.Update{Progress: source.Progress{Serial: 1}, Warnings: []string{"last"}}},
		note{Bucket: "a", Bytes: 7}, note{Bucket: "b", Repeats: 2, Bytes: 1}, note{Bucket: "b", Repeats: 1, Bytes: 3},
		note{Forgotten: true, Jobs: 2}, line(1, 1))
	fn = newWriteFn(fn.Params)
	runBundle(t, fn, key, 5901, note{Bucket: "a"}, note{Forgotten: true}, line(1, 2))

	fn.StartBundle()
	key.Advance(4999, func(_ beam.EventTime, timer timers.Context) { must(t, fn.OnTimer(key, key, writerKey, timer)) })
	must(t, fn.FinishBundle(t.Context()))

	c.Leave()
	got, err := f.Status(t.Context())
	must(t, err)
	if n := len(got.Warnings); n != keptWarnings || got.Warnings[n-1].Text != "last" {
		t.Errorf("warnings: %v", got.Warnings)
	}
	got.Updated, got.Warnings = time.Time{}, nil
	want := Status{
		State: Running, Tables: Sizes{"results": {Files: 2, Rows: 2}}, Watermark: 5.9e6, DedupBuckets: 1, DedupBytes: 3, Lines: 2, Results: 1,
		Totals: Totals{Run: "run", Progress: newer, Written: 5.9e6, Repeats: 3, Forgotten: 2, WarningCount: keptWarnings + 1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	metrics := filesIn(t, f)["_metrics.prom"]
	for _, want := range []string{
		"# TYPE jobstages_repeats_total counter\njobstages_repeats_total 3\n", "\njobstages_watermark_seconds 5.9\n",
		"\njobstages_state{state=\"running\"} 1\njobstages_state{state=\"finished\"} 0\n", "\njobstages_output_rows_total{table=\"results\"} 2\n",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %q:\n%s", want, metrics)
		}
	}
}

func TestAWorkerOfADetachedJobPutsItsErrorIntoTheStatus(t *testing.T) {
	f := claimed(t)
	worker := link(t, "run")
	worker.Close() // What the launcher holds is not in a worker's process.
	_ = f.Fail(t.Context(), worker, fault.Errorf("set {time_unit}"))
	must(t, f.SetEnded(t.Context(), "run", nil))
	if err := f.SetEnded(t.Context(), "an earlier run", errors.New("late")); !isFinal(err) {
		t.Errorf("another run's end gave %v", err)
	}
	if s, err := f.Status(t.Context()); err != nil || s.State != Failed || s.Error != "set --time_unit" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestTheEndOfTimeIsNoFinalFlushUnlessTheSourceEnded(t *testing.T) {
	f, key := claimed(t), statetest.NewKey()
	fn := newWriteFn(paramsOf(t, f, "run", usual))
	for serial, ended := range []bool{false, true} {
		runBundle(t, fn, key, 0, note{Source: &source.Update{Progress: source.Progress{Serial: int64(serial + 1), Ended: ended}}})
		fn.StartBundle()
		must(t, fn.OnTimer(key, key, writerKey, timers.Context{Tag: endTag}))
		must(t, fn.FinishBundle(t.Context()))
		fn.shared.statusFile.flush()
		if s, err := f.Status(t.Context()); err != nil || s.Finished != ended {
			t.Errorf("with input_ended %v: finished is %v, %v", ended, s.Finished, err)
		}
	}
}

func TestBadRowsAreListedOnce(t *testing.T) {
	f := claimed(t)
	fn := newWriteFn(paramsOf(t, f, "run", spec.Settings{Paths: spec.Paths{Rejects: f.path("bad.csv")}}))
	for i, file := range []string{"a", "b", "a", "b"} {
		if i == 3 { // A worker was killed as it wrote.
			must(t, os.Truncate(fn.Params.Spec.Rejects, 60))
			fn = newWriteFn(fn.Params)
		}
		bad := []source.BadRows{{File: file, Rows: []rows.Reject{{Line: 2, Reason: "why", Text: "=1,\"x\""}}}}
		runBundle(t, fn, statetest.NewKey(), 0, note{Source: &source.Update{BadRows: bad}})
	}
	got, err := os.ReadFile(fn.Params.Spec.Rejects)
	must(t, err)
	if diff := cmp.Diff("file,line,reason,text\na,2,why,\"'=1,\"\"x\"\"\"\nb,2,why,\"'=1,\"\"x\"\"\"\n", string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestStoredFormat(t *testing.T) {
	const progress = `"serial":1,"task_events":{"files":0,"rows":0,"latest_us":0},"job_events":{"files":0,"rows":0,"latest_us":0},` +
		`"late_rows":0,"bad_rows":0,"backlog_files":0,"stuck_files":null,"waiting":""`
	totals := Totals{Run: "r", Progress: source.Progress{Serial: 1}, Written: 6, Repeats: 2, Forgotten: 3, WarningCount: 4, Warnings: []Warning{{4, time.Unix(1, 0).UTC(), "w"}}}
	statetest.Stored(t, writerState{Totals: totals, Buckets: map[string]int64{"0/1": 5}},
		"\x01"+`{"totals":{"run":"r",`+progress+`,"written_us":6,"repeats":2,"forgotten_jobs":3,"warning_count":4,`+
			`"warnings":[{"number":4,"at":"1970-01-01T00:00:01Z","text":"w"}]},"buckets":{"0/1":5}}`, encodeState, decodeState)
	statetest.Stored(t, note{Job: 1, Submits: 2, Forgotten: true, Source: &source.Update{Progress: totals.Progress}, Bucket: "b", Repeats: 3, Bytes: 4},
		"\x01"+`{"job":1,"submits":2,"forgotten":true,"source":{"progress":{`+progress+`}},"bucket":"b","repeats":3,"bytes":4}`, encodeNote, decodeNote)
}

package publish

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

func newTarget(t *testing.T, settings spec.Settings) Target {
	t.Helper()
	settings.EndedBy = datatypes.AnyJob
	parsed, err := spec.Parse(settings)
	testenv.Must(t, err)
	link := launcher.New()
	t.Cleanup(link.Close)
	return Target{Spec: parsed, Link: link}
}

// file returns the report of so many rows between two times, in seconds.
func file(name string, table spec.Table, rows int64, first, last datatypes.Micros) input.Report {
	r := input.Report{Name: name, Path: "/" + name, Table: table, Form: "CSV"}
	r.Rows, r.First, r.Last, r.Timed = rows, first*1e6, last*1e6, rows > 0
	return r
}

func writeNew(w io.Writer, _ *Stats, _ *datatypes.Summary) ([]store.Output, error) {
	_, err := io.WriteString(w, "new")
	return nil, err
}

// commit gives each file a reader of its own.
func commit(t *testing.T, to Target, render Render, files ...input.Report) error {
	var stats []Stats
	for _, f := range files {
		stats = append(stats, Stats{Readers: 1, Files: []input.Report{f}, Repeats: 2})
	}
	return to.Commit(t.Context(), slices.Values(stats), render)
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testenv.Must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		testenv.Must(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func TestTheOutputTheRejectsAndTheSummaryArePublishedTogether(t *testing.T) {
	dir := t.TempDir()
	to := newTarget(t, spec.Settings{Paths: spec.Paths{Output: filepath.Join(dir, "out"), Rejects: filepath.Join(dir, "bad")}})
	to.Readers, to.SummaryFile = 2, filepath.Join(dir, "summary")
	tasks := file("tasks", spec.Tasks, 5, 0, 9000)
	tasks.Rejects = []input.PackedRejects{input.PackRejects([]rows.Reject{{Line: 3, Reason: "no time", Text: "=1\x1b"}})}
	testenv.Must(t, commit(t, to, writeNew, tasks, file("jobs", spec.Jobs, 3, 0, 9000)))

	want := &datatypes.Summary{Formats: []string{"CSV"}, TaskRows: 5, JobRows: 3, Rejects: 1, Repeats: 4}
	stored, err := TakeSummary(t.Context(), to.SummaryFile)
	testenv.Must(t, err)
	for _, got := range []*datatypes.Summary{stored, &OutcomeOf(to.Link).Summary} {
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("summary (-want +got):\n%s", diff)
		}
	}
	wantFiles := map[string]string{"out": "new", "bad": "file,line,reason,text\ntasks,3,no time,'=1\\u001b\n"}
	if diff := cmp.Diff(wantFiles, contents(t, dir)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestAFaultLeavesTheOldOutput(t *testing.T) {
	good := file("a", spec.Tasks, 1, 0, 0)
	named := func(name, job string) input.Report {
		r := file(name, spec.Tasks, 1, 0, 0)
		r.Named, r.Names = true, map[datatypes.JobID]string{1: job}
		return r
	}
	failHalfway := func(w io.Writer, all *Stats, s *datatypes.Summary) ([]store.Output, error) {
		_, _ = writeNew(w, all, s)
		return nil, errors.New("a number is too large")
	}
	for want, c := range map[string]struct {
		files  []input.Report
		dates  bool
		render Render
	}{
		"a part of the input was not read": {nil, false, writeNew},
		"both as task events and as job":   {[]input.Report{good, file("a", spec.Jobs, 1, 0, 0)}, false, writeNew},
		"the times of a are not dates":     {[]input.Report{good}, true, writeNew},
		"have the same 63-bit hash":        {[]input.Report{named("a", "x"), named("b", "y")}, false, writeNew},
		"a number is too large":            {[]input.Report{good}, false, failHalfway},
	} {
		dir := t.TempDir()
		output := filepath.Join(dir, "out")
		testenv.Must(t, os.WriteFile(output, []byte("old"), 0o600))
		to := newTarget(t, spec.Settings{Dates: c.dates, Paths: spec.Paths{Output: output, Rejects: filepath.Join(dir, "bad")}})
		to.Readers = 1
		if err := commit(t, to, c.render, c.files...); !strings.Contains(fmt.Sprint(err), want) || OutcomeOf(to.Link) != nil {
			t.Errorf("got %v, want %q and no outcome", err, want)
		}
		if diff := cmp.Diff(map[string]string{"out": "old"}, contents(t, dir)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want, diff)
		}
	}
}

func TestAMissingReaderDoesNotHideTheErrorThatItRecorded(t *testing.T) {
	to := newTarget(t, spec.Settings{})
	to.Readers = 1
	_ = to.Link.Fail(t.Context(), errors.New("a bad row"))
	if err := commit(t, to, writeNew); err == nil || fmt.Sprint(to.Link.Cause(t.Context())) != "a bad row" {
		t.Errorf("got %v, and the cause %v", err, to.Link.Cause(t.Context()))
	}
}

func TestWarningsThatTakeAllFiles(t *testing.T) {
	bare := file("tasks", spec.Tasks, 100, 0, 30)
	bare.Trace, bare.BareTimes = true, true
	for name, c := range map[string]struct {
		from  datatypes.Micros
		files []input.Report
		want  string
	}{
		"the same times":   {0, []input.Report{file("tasks", spec.Tasks, 1000, 0, 9000), file("jobs", spec.Jobs, 1000, 10, 9000)}, ""},
		"a sparse table":   {0, []input.Report{file("tasks", spec.Tasks, 1000, 0, 9000), file("jobs", spec.Jobs, 2, 4000, 4001)}, ""},
		"a table is short": {0, []input.Report{file("tasks", spec.Tasks, 1000, 0, 9000), file("jobs", spec.Jobs, 1000, 0, 4000)}, "cover different times"},
		"an empty range":   {1, []input.Report{file("tasks", spec.Tasks, 0, 0, 0)}, "no row lies in the range"},
		"another unit":     {0, []input.Report{bare}, "less than one gap"},
	} {
		to := newTarget(t, spec.Settings{From: c.from})
		testenv.Must(t, commit(t, to, writeNew, c.files...))
		if got := OutcomeOf(to.Link).Summary.Messages; (len(got) == 0) != (c.want == "") || !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/stages"
)

func TestFollowKeepsItsFolderToItself(t *testing.T) {
	f := startFollower(t, FollowConfig{Trace: testenv.Testdata(t, "rules"), Output: filepath.Join(t.TempDir(), "out")})
	f.await(t, "both files", func(s FollowStatus) bool { return s.Tasks.Files+s.Jobs.Files == 2 })
	if _, err := Follow(t.Context(), FollowConfig{Trace: f.Trace, Output: f.Output, StopWhenIdle: 1}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second job: %v", err)
	}
	testenv.Must(t, os.Rename(f.Output, f.Output+".old"))
	testenv.Must(t, os.Mkdir(f.Output, 0o777))
	if err := f.wait(); err == nil || !strings.HasPrefix(err.Error(), "the output folder "+f.Output+" was removed or replaced") {
		t.Errorf("Follow returned %v", err)
	}
}

func TestARefusedFollowWritesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*FollowConfig){
		"no input":           func(c *FollowConfig) { c.Trace += "-absent" },
		"not a rejects file": func(c *FollowConfig) { c.Rejects = testenv.WriteFile(t, t.TempDir(), "mine.csv", "a,b\n") },
		"no folder for it":   func(c *FollowConfig) { c.Rejects = filepath.Join(t.TempDir(), "absent", "bad.csv") },
		"no snapshot": func(c *FollowConfig) {
			c.Runner = runner.Runner{Name: "flink", Endpoint: "localhost:1", Checkpoints: runner.Checkpoints{RestoreFrom: t.TempDir()}}
		},
	} {
		dir := t.TempDir()
		c := FollowConfig{Trace: testenv.Testdata(t, "rules"), Output: filepath.Join(dir, "out"), Rejects: filepath.Join(dir, "out", "bad.csv"), StopWhenIdle: 1}
		spoil(&c)
		_, err := Follow(t.Context(), c)
		if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
			t.Errorf("%s: got %v, and the files %v", name, err, left)
		}
	}
}

func TestFollowPacesItsStatusAndCanDoWithout(t *testing.T) {
	server := cloud.Start(t, "live")
	var mu sync.Mutex
	var writes []time.Time
	server.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodPost || r.URL.Query().Get("name") != "out/_status.json" {
			server.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		writes = append(writes, time.Now())
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "no", http.StatusForbidden)
	})
	f := startFollower(t, FollowConfig{Trace: testenv.Testdata(t, "rules"), Output: "gs://live/out"})
	f.await(t, "both files", func(s FollowStatus) bool { return s.Tasks.Files+s.Jobs.Files == 2 })
	f.interrupt()
	if err := f.wait(); !errors.Is(err, context.Canceled) || !f.status.Finished || len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "_status.json") {
		t.Errorf("Follow returned %v after %+v, with the warnings %q", err, f.status, f.warnings)
	}
	for i := 1; i < len(writes); i++ {
		if apart := writes[i].Sub(writes[i-1]); apart < time.Second {
			t.Errorf("two writes of the status were %v apart", apart)
		}
	}
	sameLines(t, "the results", testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), feed.Largest(t, bucketLines(t, server, f.Output)))
}

func TestFollowAnyLog(t *testing.T) {
	dir := t.TempDir()
	c := FollowConfig{
		TaskInputs: []string{testenv.WriteFile(t, dir, "t.csv", "at,build,step,what\n2024-05-01T10:00:00Z,7,1,queued\n2024-05-01T10:05:00Z,7,2,queued\n2024-05-01T11:00:00Z,7,3,queued\n")},
		JobInputs:  []string{testenv.WriteFile(t, dir, "j.csv", "at,build,what\n2024-05-01T11:01:00Z,7,done\n")},
		Layout: datatypes.Layout{
			TaskColumns: "time=at,job=build,task=step,type=what", JobColumns: "time=at,job=build,type=what", EventTypes: "queued=submit,done=finish",
		},
		Output: t.TempDir(), StopWhenIdle: 1,
	}
	testenv.Must(t, startFollower(t, c).wait())
	sameLines(t, "the results", "(7,2)\n", strings.Join(feed.Lines(t, c.Output), ""))

	c.Layout.TimeZone = "Europe/Oslo"
	if _, err := Follow(t.Context(), c); err == nil || !strings.Contains(err.Error(), "no `TimeZone`, not with Europe/Oslo") {
		t.Errorf("with another layout: %v", err)
	}
}

// Each folder is what that release wrote for the rules' jobs 101 to 105.
func TestFollowGoesOnInTheFolderOfARelease(t *testing.T) {
	for release, layout := range map[string]datatypes.Layout{"ba27a36": {}, "a2d23d5": {TaskColumns: "time=1,job=3,task=4,type=6"}} {
		released := testenv.Testdata(t, "folders/"+release)
		c := FollowConfig{Trace: testenv.Testdata(t, "rules"), Layout: layout, Output: t.TempDir(), StopWhenIdle: 1}
		sameLines(t, release+", collected", "(101,2)\n(102,3)\n(103,1)\n(104,1)\n(105,5)\n", collect(t, released, 0))
		testenv.Must(t, os.CopyFS(c.Output, os.DirFS(released)))
		testenv.Must(t, startFollower(t, c).wait())
		lines := feed.Lines(t, c.Output)
		sameLines(t, release, testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), feed.Largest(t, lines))
		sameLines(t, release+", its own lines", strings.Join(feed.Lines(t, released), ""), strings.Join(lines[:5], ""))
		sameLines(t, release+", its settings", testenv.ReadFile(t, released+"/_settings.json"), testenv.ReadFile(t, c.Output+"/_settings.json"))
	}
}

// The release tailed the log up to bob's first row, into all three tables.
func TestFollowGoesOnInTheFolderOfAReleaseWithNames(t *testing.T) {
	const log = `at,who,what,queue,cores
2024-03-04 09:00:00,ann,a1,gpu,8
2024-03-04 09:01:00,ann,a2,gpu,8
2024-03-04 09:02:00,"Zoë, =x",z1,,4
2024-03-04 09:03:00,ann,a3,gpu,1
2024-03-04 10:00:00,bob,b1,cpu,2
2024-03-04 10:05:00,bob,b2,cpu,2
`
	released := testenv.Testdata(t, "folders/8bd25f4")
	sameLines(t, "collected", "job_id,queue,submits\n\"Zoë, =x\",,1\nann,gpu,2\nbob,cpu,1\n", collect(t, released, 0))
	c := FollowConfig{
		TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "log.csv", log)}, Tail: true, StopWhenIdle: 1,
		Layout:  datatypes.Layout{TaskColumns: "time=at,job_name=who,task_name=what,type=none", TimeZone: "Europe/Oslo"},
		EndedBy: datatypes.AnyJob, Where: []string{"cores>1"}, By: []string{"queue"},
		Output: t.TempDir(), Emit: stages.ResultsTable | stages.StagesTable, AlertAt: 2,
	}
	testenv.Must(t, os.CopyFS(c.Output, os.DirFS(released)))
	testenv.Must(t, startFollower(t, c).wait())

	const bobsStage = "job_id,queue,start_us,end_us,submits\nbob,cpu,1709542800000000,1709543100000000,2\n"
	want := tablesAndSettings(t, released)
	want["results-0000000003.csv"] = "job_id,queue,submits\nbob,cpu,2\n"
	want["stages-0000000003.csv"], want["alerts-0000000002.csv"] = bobsStage, bobsStage
	if diff := cmp.Diff(want, tablesAndSettings(t, c.Output)); diff != "" {
		t.Errorf("the folder (-want +got):\n%s", diff)
	}
}

// tablesAndSettings returns the content of those files of a folder, by name.
func tablesAndSettings(t *testing.T, folder string) map[string]string {
	tables, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	testenv.Must(t, err)
	files := map[string]string{}
	for _, file := range append(tables, filepath.Join(folder, "_settings.json")) {
		files[filepath.Base(file)] = testenv.ReadFile(t, file)
	}
	return files
}

func TestFollowReadsTheFilesThatTheBatchJobReads(t *testing.T) {
	dir := t.TempDir()
	for name, tasks := range map[string][]int{
		"a.csv": {1, 2}, "same bytes.csv": {1, 2}, "a.csv.bak": {1, 2, 3}, "a (1).csv": {1, 4}, "_www.csv": {5},
		"b.csv.crdownload": {6}, "a.csv.tmp": {7}, ".hidden.csv": {8}, "_temporary/c.csv": {9},
	} {
		text := "time,job_id,task_index,event_type\n"
		for _, task := range tasks {
			text += fmt.Sprintf("%d000000,1,%[1]d,0\n", task)
		}
		testenv.WriteFile(t, dir, name, text)
	}
	testenv.WriteFile(t, dir, "README.md", "# Our logs\n")
	for _, tail := range []bool{false, true} {
		c := FollowConfig{TaskInputs: []string{dir}, EndedBy: datatypes.AnyJob, Tail: tail, Output: t.TempDir(), StopWhenIdle: 1}
		f := startFollower(t, c)
		var collected strings.Builder
		for _, err := range []error{f.wait(), Collect(t.Context(), CollectConfig{Input: c.Output, Writer: &collected})} {
			if !errors.Is(err, ErrIncomplete) {
				t.Errorf("without the unfinished file: %v", err)
			}
		}
		sameLines(t, "the stuck files", filepath.Join(dir, "b.csv.crdownload"), strings.Join(f.status.Stuck, " "))
		sameLines(t, fmt.Sprint("the results with tail ", tail), "(1,5)\n", collected.String())
	}
}

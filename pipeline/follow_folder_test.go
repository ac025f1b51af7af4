package pipeline

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/pipeline/runner"
)

func TestFollowKeepsItsFolderToItself(t *testing.T) {
	f := startFollower(t, FollowConfig{Trace: testenv.Testdata(t, "rules"), Output: filepath.Join(t.TempDir(), "out")})
	f.await(t, "both files", func(s FollowStatus) bool { return s.Files == 2 })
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
	f.await(t, "both files", func(s FollowStatus) bool { return s.Files == 2 })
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

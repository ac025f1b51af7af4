package runner

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	config "example.com/jobstages/pipeline/runner"
)

const jobID = "0123456789abcdef0123456789abcdef"

// site is a stream's two folders, with a stand-in for the REST API of the cluster that runs it.
// The tests in systemtest hold these answers against Flink's own.
type site struct {
	t             *testing.T
	saved, output string
	server        *httptest.Server

	mu    sync.Mutex
	state string
	// beforeSavepoint is what the job does between the request to stop and the savepoint.
	beforeSavepoint func()
}

func newSite(t *testing.T, state string) *site {
	t.Helper()
	s := &site{t: t, saved: t.TempDir(), output: t.TempDir(), state: state, beforeSavepoint: func() {}}
	s.server = httptest.NewServer(s)
	t.Cleanup(s.server.Close)
	testenv.Must(t, snapshot.Record{
		Settings: map[string]string{"gap": "10m0s", "environment_type": "LOOPBACK"}, MaxParallelism: 64, FlinkMaster: s.master(), JobID: jobID,
		Command: []string{"jobstages", "follow"}, Output: s.output, Run: "this",
	}.Write(t.Context(), s.saved))
	testenv.WriteFile(t, s.saved, jobID+"/chk-1/_metadata", "")
	return s
}

func (s *site) master() string { return s.server.Listener.Addr().String() }

func (s *site) savepoint() string { return filepath.Join(s.saved, "savepoint-1") }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := `{"request-id": "1", "status": {"id": "COMPLETED"}}`
	switch strings.TrimPrefix(r.URL.Path, "/jobs/"+jobID) {
	case "/jobs/overview":
		answer = fmt.Sprintf(`{"jobs": [{"jid": %q, "state": %q, "tasks": {"total": 1, "running": 1}}]}`, jobID, s.state)
	case "":
		s.state = "CANCELED"
	case "/jobmanager/config":
		answer = "[]"
	case "/stop":
		s.beforeSavepoint()
		testenv.WriteFile(s.t, s.savepoint(), "_metadata", "")
		s.state = "FINISHED"
	case "/savepoints/1":
		answer = fmt.Sprintf(`{"status": {"id": "COMPLETED"}, "operation": {"location": "file:%s"}}`, s.savepoint())
	case "/savepoint-disposal":
		testenv.Must(s.t, os.RemoveAll(s.savepoint()))
	}
	_, _ = fmt.Fprint(w, answer)
}

// flush writes the status of a run that wrote its final flush at a moment.
func (s *site) flush(run string, at time.Time) {
	status := outbox.Status{Finished: true, Updated: at}
	status.Run = run
	data, err := json.Marshal(status)
	testenv.Must(s.t, err)
	testenv.WriteFile(s.t, s.output, "_status.json", string(data))
}

func TestStopGivesALineToResumeWithOnlyIfThatWouldGoOn(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*site)
		resumes bool
	}{
		"at work":                    {func(*site) {}, true},
		"after an earlier run's end": {func(s *site) { s.flush("earlier", time.Now()) }, true},
		"after the final flush":      {func(s *site) { s.flush("this", time.Now()) }, false},
	} {
		for _, cancel := range []bool{false, true} {
			s := newSite(t, "RUNNING")
			c.prepare(s)
			stopped, err := Stop(t.Context(), StopConfig{CheckpointDir: s.saved, Cancel: cancel})
			if err != nil || (stopped != Stopped{}) != c.resumes {
				t.Errorf("%s, cancel %v: got %+v, %v", name, cancel, stopped, err)
			}
		}
	}
}

func TestStopDiscardsASavepointThatTheFinalFlushOvertook(t *testing.T) {
	s := newSite(t, "RUNNING")
	s.beforeSavepoint = func() { s.flush("this", time.Now()) }
	if stopped, err := Stop(t.Context(), StopConfig{CheckpointDir: s.saved}); err != nil || stopped != (Stopped{}) {
		t.Errorf("got %+v, %v; want nothing to resume from", stopped, err)
	}
	if _, err := os.Stat(s.savepoint()); err == nil {
		t.Error("the savepoint was kept")
	}
}

// jobServer returns the address of a server that takes connections, and refuses every job.
func jobServer(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	server := grpc.NewServer()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// files returns all that is below dir, by path.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	testenv.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		found[path] = ""
		if err == nil && !entry.IsDir() {
			found[path] = testenv.ReadFile(t, path)
		}
		return err
	}))
	return found
}

// restorer returns a runner that restores s on another cluster, where its job is not running.
func (s *site) restorer() (Runner, Job) {
	r := Runner{Name: config.Flink, Endpoint: jobServer(s.t), FlinkMaster: newSite(s.t, "CANCELED").master(), Checkpoints: config.Checkpoints{RestoreFrom: s.saved}}
	return r, Job{Settings: outbox.Flags{"gap": "10m0s"}, Output: outbox.Folder(s.output), Link: launcher.New()}
}

func TestAdmit(t *testing.T) {
	for name, c := range map[string]struct {
		state  string
		change func(*site, *Runner, *Job)
		want   string
	}{
		"the job has ended":             {"CANCELED", func(*site, *Runner, *Job) {}, ""},
		"its cluster is gone":           {"RUNNING", func(s *site, _ *Runner, _ *Job) { s.server.Close() }, ""},
		"a new folder":                  {"CANCELED", func(s *site, r *Runner, _ *Job) { r.Checkpoints.Dir = s.saved + "/a/b" }, ""},
		"a flush after the snapshot":    {"CANCELED", func(s *site, _ *Runner, _ *Job) { s.flush("this", time.Now().Add(time.Hour)) }, ""},
		"another run's flush before it": {"CANCELED", func(s *site, _ *Runner, _ *Job) { s.flush("earlier", time.Now().Add(-time.Hour)) }, ""},

		"its flush before it":        {"CANCELED", func(s *site, _ *Runner, _ *Job) { s.flush("this", time.Now().Add(-time.Hour)) }, "after the stream's final flush"},
		"it runs on its own cluster": {"RUNNING", func(*site, *Runner, *Job) {}, "is still running"},
		"its cluster has moved": {"RUNNING", func(s *site, r *Runner, _ *Job) {
			s.server.Close()
			r.FlinkMaster = newSite(s.t, "RUNNING").master()
		}, "is still running"},
		"it runs, for a fresh start": {"RESTARTING", func(s *site, r *Runner, _ *Job) { r.Checkpoints = config.Checkpoints{Dir: s.saved} }, "is still running"},
		"another gap":                {"CANCELED", func(_ *site, _ *Runner, j *Job) { j.Settings["gap"] = "1m0s" }, "saved with --gap 10m0s, not 1m0s"},
		"a setting less":             {"CANCELED", func(_ *site, _ *Runner, j *Job) { delete(j.Settings, "gap") }, "saved with --gap 10m0s, not without it"},
		"a setting more":             {"CANCELED", func(_ *site, _ *Runner, j *Job) { j.Settings["time_unit"] = "ms" }, "saved with no --time_unit, not with ms"},
		"too many subtasks":          {"CANCELED", func(_ *site, r *Runner, _ *Job) { r.Parallelism = 65 }, "split 64 ways"},
		"a file for a folder":        {"CANCELED", func(s *site, r *Runner, _ *Job) { r.Checkpoints.Dir = s.saved + "/jobstages.json/a" }, "not a directory"},
		"a folder for the record": {"CANCELED", func(s *site, r *Runner, _ *Job) {
			r.Checkpoints.Dir = s.saved + "/other"
			testenv.WriteFile(s.t, r.Checkpoints.Dir, "jobstages.json/a", "")
		}, "--checkpoint_dir: cannot write"},
		"no worker":     {"CANCELED", func(s *site, r *Runner, _ *Job) { r.EnvironmentType, r.WorkerBinary = "PROCESS", s.saved+"/none" }, "--worker_binary"},
		"no job server": {"CANCELED", func(s *site, r *Runner, _ *Job) { r.Endpoint = s.master() }, "no Beam job server answers"},
	} {
		s := newSite(t, c.state)
		r, j := s.restorer()
		c.change(s, &r, &j)
		before := files(t, s.saved)
		if _, err := r.Admit(t.Context(), j); (err == nil) != (c.want == "") || err != nil && !strings.Contains(fault.Of(err).AsFlags(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if diff := cmp.Diff(before, files(t, s.saved)); diff != "" {
			t.Errorf("%s: the folder changed:\n%s", name, diff)
		}
	}
}

func TestQuietDropsProgressAndKeepsWarnings(t *testing.T) {
	for _, quiet := range []bool{false, true} {
		s := newSite(t, "RUNNING")
		s.server.Close()
		r, j := s.restorer()
		var notes strings.Builder
		r.Notes, r.Quiet = &notes, quiet
		p := beam.NewPipeline()
		beam.Impulse(p.Root())
		if err := r.Execute(t.Context(), p, j); err == nil || !strings.Contains(err.Error(), "the job server refused the job") {
			t.Fatalf("got %v, want the job server's refusal", err)
		}
		for text, want := range map[string]bool{"Restoring from": !quiet, "0 free slots": true, "does not answer": true, "a full one": true} {
			if strings.Contains(notes.String(), text) != want {
				t.Errorf("quiet %v: want %q (%v) in:\n%s", quiet, text, want, &notes)
			}
		}
	}
}

//go:build dataflow

package systemtest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/google/go-cmp/cmp"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/protobuf/proto"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
)

const jobsPath = "/v1b3/projects/my-project/locations/europe-west4/jobs"

// service stands in for Dataflow's jobs API, beside a fake Cloud Storage that holds
// a trace. It runs nothing. Any request to the metadata server fails the test.
type service struct {
	*cloud.Storage
	url string

	mu        sync.Mutex
	script    script
	created   []*df.Job
	polls     int
	requested string // the state that the client asked for
}

// script is how the service answers.
type script struct {
	refusal, state, message, running string
}

func startService(t *testing.T, answers script) *service {
	t.Helper()
	s := &service{Storage: cloud.Start(t, "data", "staging"), script: answers}
	for _, name := range []string{"task_events.csv", "job_events.csv"} {
		s.Put("gs://data/trace/"+name, testenv.ReadFile(t, testenv.Testdata(t, "rules/"+name)))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.serve(w, r); err != nil {
			t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *service) serve(w http.ResponseWriter, r *http.Request) error {
	if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
		return fmt.Errorf("no credentials in %v", r.Header)
	}
	var job df.Job
	if r.Method != http.MethodGet {
		if err := json.NewDecoder(r.Body).Decode(&job); err != nil {
			return err
		}
	}
	answer := json.NewEncoder(w)
	switch r.Method + " " + strings.TrimPrefix(r.URL.Path, jobsPath) {
	case "GET ":
		return answer.Encode(df.ListJobsResponse{Jobs: []*df.Job{{Id: "job-0", Name: s.script.running}}})
	case "POST ":
		if s.script.refusal != "" {
			w.WriteHeader(http.StatusForbidden)
			_, err := fmt.Fprintf(w, `{"error": {"code": 403, "message": %q}}`, s.script.refusal)
			return err
		}
		s.created = append(s.created, &job)
		return answer.Encode(df.Job{Id: "job-1"})
	case "GET /job-1":
		s.polls++
		return answer.Encode(df.Job{Id: "job-1", CurrentState: s.script.state})
	case "PUT /job-1":
		s.requested = job.RequestedState
		return answer.Encode(job)
	case "GET /job-1/messages":
		return answer.Encode(df.ListJobMessagesResponse{JobMessages: []*df.JobMessage{{MessageText: s.script.message}}})
	}
	return io.ErrUnexpectedEOF
}

// seen returns what the service has been asked so far.
func (s *service) seen() (created []*df.Job, polls int, requested string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.created, s.polls, s.requested
}

// submit starts jobstages with no Go toolchain in reach. Later flags replace earlier ones.
func (s *service) submit(t *testing.T, args ...string) *process {
	t.Helper()
	return s.call(t, "run", append([]string{"--output", "gs://data/result.txt"}, args...)...)
}

func (s *service) call(t *testing.T, command string, args ...string) *process {
	t.Helper()
	return startCommand(t, "env", append([]string{"PATH=", binary(t), command, "--runner", "dataflow", "--dataflow_endpoint", s.url,
		"--project", "my-project", "--region", "europe-west4", "--staging_location", "gs://staging/jobs",
		"--trace", "gs://data/trace"}, args...)...)
}

func (s *service) objects(t *testing.T, bucket string) (names []string) {
	t.Helper()
	listing, err := s.ListObjectsWithOptionsPaginated(bucket, fakestorage.ListOptions{})
	testenv.Must(t, err)
	for _, o := range listing.Objects {
		names = append(names, o.Name)
	}
	return names
}

type sdkOptions struct{ PipelineURL, Region, TempLocation string }

func optionsOf(t *testing.T, job *df.Job) sdkOptions {
	t.Helper()
	var all struct{ Options sdkOptions }
	testenv.Must(t, json.Unmarshal(job.Environment.SdkPipelineOptions, &all))
	return all.Options
}

// checkStaged checks the graph and the worker that a job request points to.
func (s *service) checkStaged(t *testing.T, job *df.Job) {
	t.Helper()
	var model pipepb.Pipeline
	testenv.Must(t, proto.Unmarshal([]byte(s.Get(t, optionsOf(t, job).PipelineURL)), &model))
	var windows []string
	for _, strategy := range model.GetComponents().GetWindowingStrategies() {
		windows = append(windows, strategy.GetWindowFn().GetUrn())
	}
	if !slices.Contains(windows, graphx.URNSessionsWindowFn) {
		t.Errorf("the staged graph has no Sessions window, only %v", windows)
	}

	worker := job.Environment.WorkerPools[0].Packages[0]
	program := testenv.ReadFile(t, binary(t))
	if s.Get(t, worker.Location) != program || worker.Sha256 != fmt.Sprintf("%x", sha256.Sum256([]byte(program))) {
		t.Errorf("the staged worker %s is not this program", worker.Location)
	}
}

func TestDataflowRequest(t *testing.T) {
	s := startService(t, script{})
	s.submit(t, "--detach", "--quiet", "--job_name", "nightly", "--num_workers", "2", "--max_num_workers", "9", "--worker_machine_type", "n2-standard-4",
		"--service_account_email", "worker@example.com", "--subnetwork", "regions/europe-west4/subnetworks/a", "--no_use_public_ips",
		"--labels", `{"team": "sre"}`, "--experiments", "one,two",
	).exits(0, "/dataflow/jobs/europe-west4/job-1?project=my-project")

	created, polls, _ := s.seen()
	if len(created) != 1 || polls != 0 {
		t.Fatalf("%d jobs created and %d polls, want 1 and 0", len(created), polls)
	}
	job := created[0]
	pool, options := job.Environment.WorkerPools[0], optionsOf(t, job)
	got := []string{job.ProjectId, job.Name, job.Type, job.Labels["team"], options.Region, options.TempLocation,
		fmt.Sprint(pool.NumWorkers, pool.AutoscalingSettings.MaxNumWorkers), pool.MachineType, pool.Subnetwork, pool.IpConfiguration,
		job.Environment.ServiceAccountEmail, strings.Join(job.Environment.Experiments, " ")}
	want := []string{"my-project", "nightly", "JOB_TYPE_BATCH", "sre", "europe-west4", "gs://staging/jobs/tmp",
		"2 9", "n2-standard-4", "regions/europe-west4/subnetworks/a", "WORKER_IP_PRIVATE",
		"worker@example.com", "one two beam_fn_api use_runner_v2 use_unified_worker use_portable_job_submission"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("request (-want +got):\n%s", diff)
	}
	s.checkStaged(t, job)
}

func TestDataflowTemplate(t *testing.T) {
	s := startService(t, script{})
	s.submit(t, "--template_location", "gs://staging/template.json").exits(0, "Wrote the template to gs://staging/template.json")
	var job df.Job
	testenv.Must(t, json.Unmarshal([]byte(s.Get(t, "gs://staging/template.json")), &job))
	s.checkStaged(t, &job)
	if created, _, _ := s.seen(); len(created) > 0 {
		t.Error("a job was created too")
	}
}

func TestDataflowDryRunWritesNothing(t *testing.T) {
	s := startService(t, script{})
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			t.Errorf("Cloud Storage was sent %s %s", r.Method, r.URL)
		}
		server.ServeHTTP(w, r)
	})
	var job df.Job
	p := s.submit(t, "--dry_run", "--quiet", "--rejects", "gs://data/rejects.csv", "--template_location", "gs://staging/template.json").exits(0)
	testenv.Must(t, json.Unmarshal([]byte(p.stderr.String()), &job))
	if created, _, _ := s.seen(); job.ProjectId != "my-project" || len(created) > 0 {
		t.Errorf("the dry run printed %+v, and created %d jobs", job, len(created))
	}
}

func TestDataflowRefusalsUploadNothing(t *testing.T) {
	s := startService(t, script{running: "taken"})
	s.submit(t, "--experiments", "one,disable_runner_v2").exits(2, "Runner v2")
	s.submit(t, "--worker_machine_type", "t2a-standard-4").exits(2, "--worker_binary", "GOARCH=arm64")
	s.submit(t, "--region", "").exits(2, "needs --region")
	s.submit(t, "--trace", testenv.Testdata(t, "rules")).exits(2, "is a local path")
	s.submit(t, "--output", "result.txt").exits(2, "is a local path")
	s.submit(t, "--staging_location", "/tmp").exits(2, "not a gs:// address")
	s.submit(t, "--worker_binary", testenv.Testdata(t, "rules/expected.txt")).exits(2, "GOOS=linux")
	s.submit(t, "--trace", "gs://data/nothing").exits(1, "gs://data/nothing")
	s.submit(t, "--job_name", "taken").exits(1, "already running on Dataflow, as job-0")

	created, _, _ := s.seen()
	if staged, data := s.objects(t, "staging"), s.objects(t, "data"); len(created)+len(staged) > 0 || len(data) != 2 {
		t.Errorf("%d jobs created, %v staged, and %v beside the trace", len(created), staged, data)
	}
}

func TestDataflowFailures(t *testing.T) {
	for name, c := range map[string]struct {
		answers script
		want    string
	}{
		"refused":   {script{refusal: "Dataflow API has not been used in project my-project."}, "submitting to Dataflow: Dataflow API has not been used in project my-project."},
		"failed":    {script{state: "JOB_STATE_FAILED", message: "Quota exceeded."}, "job job-1 failed on Dataflow: Quota exceeded."},
		"cancelled": {script{state: "JOB_STATE_CANCELLED"}, "the job was cancelled on the runner"},
	} {
		t.Run(name, func(t *testing.T) {
			startService(t, c.answers).submit(t).exits(1, "jobstages: "+c.want+"\n")
		})
	}
}

func TestDataflowInterrupt(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_RUNNING"})
	p := s.submit(t)
	await(t, "a poll", func() bool { _, polls, _ := s.seen(); return polls > 0 })
	p.interrupt().exits(130)
	if _, _, requested := s.seen(); requested != "JOB_STATE_CANCELLED" {
		t.Errorf("the client asked for the state %q", requested)
	}
}

// The stand-in runs no worker, so the job leaves neither a result nor a summary.
func TestDataflowDoneWithoutAResult(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_DONE"})
	s.submit(t).exits(1, "gs://data/result.txt")
	s.Put("gs://data/result.txt", "an earlier job's")
	s.submit(t).exits(1, "gs://data/result.txt")
}

// setting returns a text field of the job's DoFns, once the command waits for the job. With it, a test can play a worker.
func (s *service) setting(t *testing.T, field string) string {
	t.Helper()
	await(t, "a poll", func() bool { _, polls, _ := s.seen(); return polls > 0 })
	created, _, _ := s.seen()
	found := regexp.MustCompile(`"` + field + `":"([^"]+)"`).FindStringSubmatch(stepSettings(t, s.Get(t, optionsOf(t, created[0]).PipelineURL)))
	if found == nil {
		t.Fatalf("the graph has no %s", field)
	}
	return found[1]
}

func (s *service) setState(state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script.state = state
}

func TestDataflowDone(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_RUNNING"})
	p := s.submit(t)
	s.Put(s.setting(t, "SummaryFile"), "{}")
	s.Put("gs://data/result.txt", "(1,1)\n")
	s.setState("JOB_STATE_DONE")
	p.exits(0)
	if left := s.objects(t, "data"); len(left) != 3 {
		t.Errorf("the bucket holds %v, want the trace and the result", left)
	}
}

// failAsAWorker records an error as a DoFn of the job would.
func (s *service) failAsAWorker(t *testing.T) (message string) {
	t.Helper()
	link := launcher.Link{ErrorFile: s.setting(t, "ErrorFile")}
	_ = link.Fail(t.Context(), fault.At("part-1.csv", 7, fault.Errorf("the time needs {time_unit}")))
	return "jobstages: part-1.csv: line 7: the time needs --time_unit\n"
}

func TestDataflowBadRow(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_RUNNING", message: "process bundle failed"})
	p := s.submit(t)
	message := s.failAsAWorker(t)
	s.setState("JOB_STATE_FAILED")
	p.exits(1, message)
	if left := s.objects(t, "data"); len(left) != 2 {
		t.Errorf("the bucket holds %v, want the trace alone", left)
	}
}

// stepSettings returns the serialised DoFns of a graph, whose fields are JSON.
func stepSettings(t *testing.T, graph string) (all string) {
	t.Helper()
	var model pipepb.Pipeline
	testenv.Must(t, proto.Unmarshal([]byte(graph), &model))
	for _, step := range model.GetComponents().GetTransforms() {
		if step.GetSpec().GetUrn() != graphx.URNParDo {
			continue
		}
		var parDo pipepb.ParDoPayload
		testenv.Must(t, proto.Unmarshal(step.GetSpec().GetPayload(), &parDo))
		fn, err := base64.StdEncoding.DecodeString(string(parDo.GetDoFn().GetPayload()))
		testenv.Must(t, err)
		all += string(fn)
	}
	return all
}

//go:build dataflow

package systemtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/google/go-cmp/cmp"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/protobuf/proto"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

const followFolder = "gs://data/out"

func (s *service) follow(t *testing.T, args ...string) *process {
	t.Helper()
	return s.call(t, "follow", append([]string{"--output", followFolder}, args...)...)
}

func (s *service) checkCancelled(t *testing.T) {
	t.Helper()
	if _, _, requested := s.seen(); requested != "JOB_STATE_CANCELLED" {
		t.Errorf("the job was left running: the client asked for the state %q", requested)
	}
}

// flushAsAWorker writes the final status as the job's writer would.
func (s *service) flushAsAWorker(t *testing.T) {
	t.Helper()
	status := outbox.Status{Finished: true, Updated: time.Now()}
	status.Run = s.setting(t, "Run")
	data, err := json.Marshal(status)
	testenv.Must(t, err)
	s.Put(followFolder+"/_status.json", string(data))
}

func TestDataflowFollowRequest(t *testing.T) {
	s := startService(t, script{})
	s.follow(t, "--detach").exits(0, "/dataflow/jobs/europe-west4/job-1", followFolder+"/_stop")
	created, _, requested := s.seen()
	if len(created) != 1 || requested != "" {
		t.Fatalf("%d jobs were created, and the state %q was asked for", len(created), requested)
	}
	job := created[0]
	var version struct {
		JobType string `json:"job_type"`
	}
	testenv.Must(t, json.Unmarshal(job.Environment.Version, &version))
	want := []string{"JOB_TYPE_STREAMING", "FNAPI_STREAMING",
		"beam_fn_api use_runner_v2 use_unified_worker use_portable_job_submission enable_streaming_engine enable_windmill_service"}
	if diff := cmp.Diff(want, []string{job.Type, version.JobType, strings.Join(job.Environment.Experiments, " ")}); diff != "" {
		t.Errorf("request (-want +got):\n%s", diff)
	}

	graph := s.Get(t, optionsOf(t, job).PipelineURL)
	var model pipepb.Pipeline
	testenv.Must(t, proto.Unmarshal([]byte(graph), &model))
	for _, feature := range []string{"stateful", "splittable_dofn"} {
		if !slices.Contains(model.GetRequirements(), fmt.Sprintf("beam:requirement:pardo:%s:v1", feature)) {
			t.Errorf("the graph requires %v, and not %s", model.GetRequirements(), feature)
		}
	}
	// Dataflow moves a key from worker to worker, so the writer must keep its state with the runner.
	if !strings.Contains(stepSettings(t, graph), `"Restarts":true`) {
		t.Error("the writer keeps its state in its process")
	}

	// Its workers have yet to start, so nothing in the folder shows that it runs.
	owner := s.Get(t, followFolder+"/_job.json")
	s.mu.Lock()
	s.script.running = job.Name
	s.mu.Unlock()
	s.follow(t, "--detach", "--output", followFolder+"/").exits(1, "already running on Dataflow")
	if s.Get(t, followFolder+"/_job.json") != owner {
		t.Error("the refused job has taken the folder")
	}
}

func TestDataflowFollowDryRunAndRefusalsWriteNothing(t *testing.T) {
	s := startService(t, script{})
	var job df.Job
	testenv.Must(t, json.Unmarshal([]byte(s.follow(t, "--dry_run", "--quiet").exits(0).stderr.String()), &job))
	if job.Type != "JOB_TYPE_STREAMING" {
		t.Errorf("the dry run printed %+v", job)
	}
	s.follow(t, "--output", "out").exits(2, "is a local path")
	s.follow(t, "--checkpoint_dir", "gs://data/saved").exits(2, "are for --runner flink")
	s.follow(t, "--template_location", "gs://staging/template.json").exits(2, "cannot take --template_location")

	created, _, _ := s.seen()
	if staged, data := s.objects(t, "staging"), s.objects(t, "data"); len(created)+len(staged) > 0 || len(data) != 2 {
		t.Errorf("%d jobs created, %v staged, and %v beside the trace", len(created), staged, data)
	}
}

func TestDataflowFollowIsCancelledAfterItsFinalFlush(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_RUNNING"})
	p := s.follow(t, "--stop_when_idle", "1m")
	s.flushAsAWorker(t)
	p.exits(0)
	s.checkCancelled(t)
}

func TestDataflowFollowFlushesOnInterrupt(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_RUNNING"})
	p := s.follow(t)
	s.setting(t, "Run")
	p.interrupt()
	await(t, "the stop file", func() bool { return slices.Contains(s.objects(t, "data"), "out/_stop") })
	if _, _, requested := s.seen(); requested != "" {
		t.Errorf("the client asked for %s before the final flush", requested)
	}
	s.flushAsAWorker(t)
	p.exits(130)
	s.checkCancelled(t)
}

func TestDataflowFollowIsCancelledAfterABadRow(t *testing.T) {
	s := startService(t, script{state: "JOB_STATE_RUNNING"})
	p := s.follow(t)
	p.exits(1, s.failAsAWorker(t))
	s.checkCancelled(t)
}

func TestDataflowFollowDoneWithoutAFinalFlush(t *testing.T) {
	startService(t, script{state: "JOB_STATE_DONE"}).follow(t).exits(1, "no final status")
}

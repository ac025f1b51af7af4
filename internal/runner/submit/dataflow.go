package submit

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/gcsx"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"
)

// maxPollFailures, at the longest pause, outlasts an outage of a few minutes.
const (
	longestPause    = 30 * time.Second
	maxPollFailures = 10
)

// Dataflow is a job for Google Cloud Dataflow.
type Dataflow struct {
	// Options are Beam's. The worker, the image and the temporary folder have defaults.
	Options         dataflowlib.JobOptions
	StagingLocation string
	// Endpoint replaces the address of the jobs API.
	Endpoint string
}

type staging struct {
	options             dataflowlib.JobOptions
	model               *pipepb.Pipeline
	workerURL, modelURL string
}

func (j Dataflow) plan(ctx context.Context, p *beam.Pipeline) (s staging, err error) {
	s.options = j.Options
	o := &s.options
	if o.Worker, err = DataflowProgram(o.Worker, o.MachineType); err != nil {
		return s, err
	}
	if o.ContainerImage == "" {
		o.ContainerImage = "gcr.io/cloud-dataflow/v1beta3/beam_go_sdk:" + core.SdkVersion
	}
	if o.TempLocation == "" {
		o.TempLocation = gcsx.Join(j.StagingLocation, "tmp")
	}
	// Dataflow runs Go only on its portable runner, which these choose.
	o.Experiments = slices.Concat(o.Experiments, []string{"beam_fn_api", "use_runner_v2", "use_unified_worker", "use_portable_job_submission"})
	if o.Streaming {
		// That runner keeps a stream's state only in Streaming Engine.
		o.Experiments = append(o.Experiments, "enable_streaming_engine", "enable_windmill_service")
	}
	o.Options = workerOptions()

	folder := gcsx.Join(j.StagingLocation, "go-"+strings.ToLower(rand.Text()))
	s.workerURL, s.modelURL = gcsx.Join(folder, "worker"), gcsx.Join(folder, "model")
	s.model, err = marshal(ctx, p, graphx.URNEnvDocker, o.ContainerImage)
	return s, err
}

// Request returns, as JSON, the job that Start would ask for. It reaches no server.
func (j Dataflow) Request(ctx context.Context, p *beam.Pipeline) ([]byte, error) {
	s, err := j.plan(ctx, p)
	if err != nil {
		return nil, err
	}
	job, err := dataflowlib.Translate(ctx, s.model, &s.options, s.workerURL, s.modelURL, "")
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(job, "", "  ")
}

// CheckName refuses the name of a job that is running. Beam would take that job for this one.
func (j Dataflow) CheckName(ctx context.Context) error {
	client, err := dataflowlib.NewClient(ctx, j.Endpoint)
	if err != nil {
		return fmt.Errorf("cannot sign in to Dataflow: %w", err)
	}
	if other, err := dataflowlib.GetRunningJobByName(client, j.Options.Project, j.Options.Region, j.Options.Name); err == nil {
		return fmt.Errorf("a job named %s is already running on Dataflow, as %s", other.Name, other.Id)
	}
	return nil
}

// Start uploads the worker and the graph, and submits the job. With a
// TemplateLocation it writes the request there instead, and the ID is empty.
func (j Dataflow) Start(ctx context.Context, p *beam.Pipeline) (id string, err error) {
	s, err := j.plan(ctx, p)
	if err != nil {
		return "", err
	}
	template := s.options.TemplateLocation != ""
	if !template {
		if err := j.CheckName(ctx); err != nil {
			return "", err
		}
	}
	const async = true // Beam's own wait ignores ctx, hides a failure's cause, and takes a cancelled job for a success.
	result, err := dataflowlib.Execute(ctx, s.model, &s.options, s.workerURL, s.modelURL, j.Endpoint, async)
	switch {
	case err != nil:
		return "", fmt.Errorf("submitting to Dataflow: %s", serviceMessage(err))
	case template:
		return "", nil
	}
	return result.JobID(), nil
}

// Wait returns when the job has ended. It cancels the job if ctx ends first, or if isOver reports true:
// a streaming job neither ends nor fails by itself.
func (j Dataflow) Wait(ctx context.Context, id string, isOver func() bool) error {
	client, err := dataflowlib.NewClient(context.WithoutCancel(ctx), j.Endpoint)
	if err != nil {
		return err
	}
	jobs, project, region := client.Projects.Locations.Jobs, j.Options.Project, j.Options.Region
	failures := 0
	for pause := time.Second; ctx.Err() == nil && !isOver(); pause = min(2*pause, longestPause) {
		job, err := jobs.Get(project, region, id).Context(ctx).Do()
		if err != nil {
			failures++
			if failures == maxPollFailures {
				return fmt.Errorf("lost contact with Dataflow, and job %s may still be running: %s", id, serviceMessage(err))
			}
			job = &df.Job{}
		} else {
			failures = 0
		}
		switch job.CurrentState {
		case "JOB_STATE_DONE":
			return nil
		case "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED":
			return ErrCancelled
		case "JOB_STATE_FAILED":
			return fmt.Errorf("job %s failed on Dataflow: %s", id, j.causes(ctx, jobs, id))
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}

	cancelling, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	if _, err := jobs.Update(project, region, id, &df.Job{RequestedState: "JOB_STATE_CANCELLED"}).Context(cancelling).Do(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("job %s may still be running, since cancelling it failed: %s", id, serviceMessage(err)))
	}
	return ctx.Err()
}

// causes returns the errors that the service logged for a job, each once.
func (j Dataflow) causes(ctx context.Context, jobs *df.ProjectsLocationsJobsService, id string) string {
	list, err := jobs.Messages.List(j.Options.Project, j.Options.Region, id).MinimumImportance("JOB_MESSAGE_ERROR").Context(ctx).Do()
	if err != nil {
		return "its messages cannot be read: " + serviceMessage(err)
	}
	var texts []string
	for _, m := range list.JobMessages {
		if !slices.Contains(texts, m.MessageText) {
			texts = append(texts, m.MessageText)
		}
	}
	if len(texts) == 0 {
		return "the service gave no cause"
	}
	return strings.Join(texts, "\n")
}

func serviceMessage(err error) string {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok && refusal.Message != "" {
		return refusal.Message
	}
	return err.Error()
}

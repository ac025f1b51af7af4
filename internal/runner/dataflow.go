package runner

import (
	"cmp"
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
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/gcsx"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"

	"example.com/jobstages/internal/runner/submit"
)

const (
	// maxPollFailures, at the longest pause, outlasts an outage of a few minutes.
	maxPollFailures = 10
	longestPause    = 30 * time.Second
	cancelTimeout   = 20 * time.Second
)

func (s *Submission) dataflowOptions() (*dataflowlib.JobOptions, error) {
	d := s.Dataflow
	worker, err := submit.DataflowProgram(s.WorkerBinary, d.MachineType)
	// Dataflow runs Go only on its portable runner, which these choose.
	experiments := slices.Concat(s.Experiments, []string{"beam_fn_api", "use_runner_v2", "use_unified_worker", "use_portable_job_submission"})
	if s.job.isStream() {
		// That runner keeps a stream's state only in Streaming Engine.
		experiments = append(experiments, "enable_streaming_engine", "enable_windmill_service")
	}
	return &dataflowlib.JobOptions{
		Name: s.JobName, Streaming: s.job.isStream(), Project: s.Project, Region: s.Region,
		Experiments: experiments, Worker: worker, Options: submit.WorkerOptions(),
		ContainerImage:   cmp.Or(d.ContainerImage, "gcr.io/cloud-dataflow/v1beta3/beam_go_sdk:"+core.SdkVersion),
		TemplateLocation: d.TemplateLocation, TempLocation: cmp.Or(d.TempLocation, gcsx.Join(s.StagingLocation, "tmp")),
		NumWorkers: d.NumWorkers, MaxNumWorkers: d.MaxNumWorkers, DiskSizeGb: d.DiskSizeGB,
		MachineType: d.MachineType, WorkerZone: d.WorkerZone, ServiceAccountEmail: d.ServiceAccountEmail, KmsKey: d.KMSKey,
		Network: d.Network, Subnetwork: d.Subnetwork, NoUsePublicIPs: d.NoUsePublicIPs, Labels: d.Labels,
	}, err
}

// checkDataflowName refuses the name of a job that is running. Beam would take that job for this one.
func (s *Submission) checkDataflowName(ctx context.Context) error {
	if s.Dataflow.DryRun || s.Dataflow.TemplateLocation != "" {
		return nil
	}
	client, err := dataflowlib.NewClient(ctx, s.Dataflow.Endpoint)
	if err != nil {
		return fmt.Errorf("cannot sign in to Dataflow: %w", err)
	}
	if other, err := dataflowlib.GetRunningJobByName(client, s.Project, s.Region, s.JobName); err == nil {
		return fmt.Errorf("a job named %s is already running on Dataflow, as %s", other.Name, other.Id)
	}
	return nil
}

func (s *Submission) executeOnDataflow(ctx context.Context, p *beam.Pipeline) error {
	id, err := s.submitToDataflow(ctx, p)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	page := fmt.Sprintf("Dataflow job: https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s", s.Region, id, s.Project)
	if s.Detach {
		s.Notef("%s", page) // Nothing else leads to the job.
		if s.job.isStream() {
			s.Notef("It runs until it is cancelled. To keep what is pending, first create %s, and wait for the final status.", s.job.Output.StopFile())
		}
		return ErrNotWaited
	}
	s.progressf("%s", page)

	// Dataflow tries a stream's failed work again for ever, and keeps its workers after the final flush.
	var cause error
	err = s.awaitDataflow(ctx, id, func() bool {
		if !s.job.isStream() {
			return false
		}
		cause = s.job.Link.Cause(ctx)
		return cause != nil || s.claim.Status(ctx).Finished
	})
	if cause != nil && err != nil {
		s.Notef("The stream has failed, and %v.", err)
	}
	return cmp.Or(cause, err)
}

// submitToDataflow uploads the worker and the graph, and starts the job. After a dry run, which reaches
// no server, or a template, it returns [ErrNotWaited].
func (s *Submission) submitToDataflow(ctx context.Context, p *beam.Pipeline) (id string, err error) {
	options, err := s.dataflowOptions()
	if err != nil {
		return "", err
	}
	model, err := submit.ModelForImage(ctx, p, options.ContainerImage)
	if err != nil {
		return "", err
	}
	folder := gcsx.Join(s.StagingLocation, "go-"+strings.ToLower(rand.Text()))
	workerURL, modelURL := gcsx.Join(folder, "worker"), gcsx.Join(folder, "model")
	if s.Dataflow.DryRun {
		job, err := dataflowlib.Translate(ctx, model, options, workerURL, modelURL, "")
		if err != nil {
			return "", err
		}
		request, err := json.MarshalIndent(job, "", "  ")
		s.Notef("%s", request)
		return "", cmp.Or(err, ErrNotWaited)
	}

	const async = true // Beam's own wait ignores ctx, hides a failure's cause, and takes a cancelled job for a success.
	result, err := dataflowlib.Execute(ctx, model, options, workerURL, modelURL, s.Dataflow.Endpoint, async)
	switch {
	case err != nil:
		return "", fmt.Errorf("submitting to Dataflow: %s", serviceMessage(err))
	case options.TemplateLocation != "":
		s.progressf("Wrote the template to %s.", options.TemplateLocation)
		return "", ErrNotWaited
	}
	return result.JobID(), nil
}

// awaitDataflow returns when the job has ended. It cancels the job if ctx ends first, or if isOver reports true:
// a streaming job neither ends nor fails by itself.
func (s *Submission) awaitDataflow(ctx context.Context, id string, isOver func() bool) error {
	client, err := dataflowlib.NewClient(context.WithoutCancel(ctx), s.Dataflow.Endpoint)
	if err != nil {
		return err
	}
	jobs, project, region := client.Projects.Locations.Jobs, s.Project, s.Region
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
			return submit.ErrCancelled
		case "JOB_STATE_FAILED":
			return fmt.Errorf("job %s failed on Dataflow: %s", id, s.dataflowErrors(ctx, jobs, id))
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

// dataflowErrors returns the errors that the service logged for a job, each once.
func (s *Submission) dataflowErrors(ctx context.Context, jobs *df.ProjectsLocationsJobsService, id string) string {
	list, err := jobs.Messages.List(s.Project, s.Region, id).MinimumImportance("JOB_MESSAGE_ERROR").Context(ctx).Do()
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

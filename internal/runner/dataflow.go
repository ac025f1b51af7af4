package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
)

var (
	bucketAddress   = regexp.MustCompile(`^gs://[a-z0-9][-_.a-z0-9]*(/|$)`)
	dataflowJobName = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	// againstRunnerV2 matches the experiments that Beam's own launcher refuses.
	againstRunnerV2 = regexp.MustCompile(`disable_(prime_)?runner_v2|disable_portable_runner|enable_streaming_java_runner`)
)

func (r Runner) checkDataflow(streaming bool) error {
	type setting struct {
		name  fault.Setting
		value string
	}
	d := r.Dataflow
	staging := setting{"staging_location", r.StagingLocation}
	var missing fault.Message
	for _, s := range []setting{{"project", r.Project}, {"region", r.Region}, staging} {
		switch {
		case s.value != "":
		case missing == nil:
			missing = fault.Messagef("%s", s.name)
		default:
			missing = fault.Messagef("%s and %s", missing, s.name)
		}
	}
	if missing != nil {
		return fault.Errorf("{runner} dataflow needs %s", missing)
	}
	for _, s := range []setting{staging, {"temp_location", d.TempLocation}, {"template_location", d.TemplateLocation}} {
		if s.value != "" && !bucketAddress.MatchString(s.value) {
			return fault.Errorf("%s %s is not a gs:// address", s.name, s.value)
		}
	}
	switch {
	case r.JobName != "" && !dataflowJobName.MatchString(r.JobName):
		return fault.Errorf("{job_name} %q: Dataflow takes lower-case letters, digits and hyphens, a letter first", r.JobName)
	case streaming && d.TemplateLocation != "":
		return fault.Errorf("follow cannot take {template_location}, since it must claim the output folder as the job starts")
	case r.Parallelism != 0:
		return fault.Errorf("{parallelism} is for Flink: on Dataflow, give {num_workers} or {max_num_workers}")
	case d.NumWorkers < 0 || d.MaxNumWorkers < 0 || d.DiskSizeGB < 0:
		return fault.Errorf("{num_workers}, {max_num_workers} and {disk_size_gb} cannot be negative")
	case d.MaxNumWorkers > 0 && d.NumWorkers > d.MaxNumWorkers:
		return fault.Errorf("{num_workers} %d is above {max_num_workers} %d", d.NumWorkers, d.MaxNumWorkers)
	}
	for _, experiment := range r.Experiments {
		if againstRunnerV2.MatchString(experiment) {
			return fault.Errorf("{experiments} %s turns off Dataflow's Runner v2, and Go runs on no other", experiment)
		}
	}
	_, err := submit.DataflowProgram(r.WorkerBinary, d.MachineType)
	return err
}

func (r Runner) dataflowJob(j Job) submit.Dataflow {
	d := r.Dataflow
	if j.Streaming && r.JobName == "" {
		// Workers take minutes to write their first status. Until then, only its name shows that a job has the folder.
		folder := sha256.Sum256([]byte(strings.TrimRight(j.Output, "/")))
		r.JobName = fmt.Sprintf("%s-%x", j.Name, folder[:6])
	}
	return submit.Dataflow{StagingLocation: r.StagingLocation, Endpoint: d.Endpoint, Options: dataflowlib.JobOptions{
		Name: r.jobName(j), Streaming: j.Streaming, Project: r.Project, Region: r.Region, Experiments: r.Experiments, Worker: r.WorkerBinary,
		TemplateLocation: d.TemplateLocation, TempLocation: d.TempLocation,
		NumWorkers: d.NumWorkers, MaxNumWorkers: d.MaxNumWorkers, DiskSizeGb: d.DiskSizeGB,
		MachineType: d.MachineType, WorkerZone: d.WorkerZone, ContainerImage: d.ContainerImage,
		ServiceAccountEmail: d.ServiceAccountEmail, KmsKey: d.KMSKey,
		Network: d.Network, Subnetwork: d.Subnetwork, NoUsePublicIPs: d.NoUsePublicIPs, Labels: d.Labels,
	}}
}

func (r Runner) executeOnDataflow(ctx context.Context, p *beam.Pipeline, j Job) error {
	d, s := r.Dataflow, r.dataflowJob(j)
	if d.DryRun {
		request, err := s.Request(ctx, p)
		if err != nil {
			return err
		}
		r.Notef("%s", request)
		return ErrNotWaited
	}

	id, err := s.Start(ctx, p)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return err
	case d.TemplateLocation != "":
		r.progressf("Wrote the template to %s.", d.TemplateLocation)
		return ErrNotWaited
	}
	page := fmt.Sprintf("Dataflow job: https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s", r.Region, id, r.Project)
	if r.Detach {
		r.Notef("%s", page) // Nothing else leads to the job.
		if j.Streaming {
			r.Notef("It runs until it is cancelled. To keep what is pending, first create %s, and wait for the final status.", outbox.Folder(j.Output).StopFile())
		}
		return ErrNotWaited
	}
	r.progressf("%s", page)

	// Dataflow tries a stream's failed work again for ever, and keeps its workers after the final flush.
	var cause error
	err = s.Wait(ctx, id, func() bool {
		if !j.Streaming {
			return false
		}
		cause = j.Link.Cause(ctx)
		_, flushed := finalFlush(ctx, j.Output, j.Run)
		return flushed || cause != nil
	})
	if cause != nil && err != nil {
		r.Notef("The stream has failed, and %v.", err)
	}
	return cmp.Or(cause, err)
}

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
	if j.isStream() && r.JobName == "" {
		// Workers take minutes to write their first status. Until then, only its name shows that a job has the folder.
		folder := sha256.Sum256([]byte(strings.TrimRight(string(j.Output), "/")))
		r.JobName = fmt.Sprintf("%s-%x", j.Name, folder[:6])
	}
	return submit.Dataflow{StagingLocation: r.StagingLocation, Endpoint: d.Endpoint, Options: dataflowlib.JobOptions{
		Name: r.jobName(j), Streaming: j.isStream(), Project: r.Project, Region: r.Region, Experiments: r.Experiments, Worker: r.WorkerBinary,
		TemplateLocation: d.TemplateLocation, TempLocation: d.TempLocation,
		NumWorkers: d.NumWorkers, MaxNumWorkers: d.MaxNumWorkers, DiskSizeGb: d.DiskSizeGB,
		MachineType: d.MachineType, WorkerZone: d.WorkerZone, ContainerImage: d.ContainerImage,
		ServiceAccountEmail: d.ServiceAccountEmail, KmsKey: d.KMSKey,
		Network: d.Network, Subnetwork: d.Subnetwork, NoUsePublicIPs: d.NoUsePublicIPs, Labels: d.Labels,
	}}
}

func (s *submission) executeOnDataflow(ctx context.Context, p *beam.Pipeline) error {
	d, j, job := s.Dataflow, s.job, s.dataflowJob(s.job)
	if d.DryRun {
		request, err := job.Request(ctx, p)
		if err != nil {
			return err
		}
		s.Notef("%s", request)
		return ErrNotWaited
	}

	id, err := job.Start(ctx, p)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return err
	case d.TemplateLocation != "":
		s.progressf("Wrote the template to %s.", d.TemplateLocation)
		return ErrNotWaited
	}
	page := fmt.Sprintf("Dataflow job: https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s", s.Region, id, s.Project)
	if s.Detach {
		s.Notef("%s", page) // Nothing else leads to the job.
		if j.isStream() {
			s.Notef("It runs until it is cancelled. To keep what is pending, first create %s, and wait for the final status.", j.Output.StopFile())
		}
		return ErrNotWaited
	}
	s.progressf("%s", page)

	// Dataflow tries a stream's failed work again for ever, and keeps its workers after the final flush.
	var cause error
	err = job.Wait(ctx, id, func() bool {
		if !j.isStream() {
			return false
		}
		cause = j.Link.Cause(ctx)
		return cause != nil || s.claim.Status(ctx).Finished
	})
	if cause != nil && err != nil {
		s.Notef("The stream has failed, and %v.", err)
	}
	return cmp.Or(cause, err)
}

package runner

import (
	"regexp"
	"strings"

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
	type setting struct{ name, value string }
	var missing []string
	for _, s := range []setting{{"{project}", r.Project}, {"{region}", r.Region}, {"{staging_location}", r.StagingLocation}} {
		if s.value == "" {
			missing = append(missing, s.name)
		}
	}
	if len(missing) > 0 {
		return fault.Errorf("{runner} dataflow needs %s", fault.Messagef(strings.Join(missing, " and ")))
	}
	d := r.Dataflow
	for _, s := range []setting{{"{staging_location}", r.StagingLocation}, {"{temp_location}", d.TempLocation}, {"{template_location}", d.TemplateLocation}} {
		if s.value != "" && !bucketAddress.MatchString(s.value) {
			return fault.Errorf("%s %s is not a gs:// address", fault.Messagef(s.name), s.value)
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

package runner

import (
	"net"
	"reflect"
	"slices"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
	config "example.com/jobstages/pipeline/runner"
)

// Check reports settings that cannot work for a batch job or a stream. It reaches no server.
func (r Runner) Check(streaming bool) error {
	if !r.Known() {
		return fault.Errorf("{runner} %q is not one of direct, prism, flink and dataflow", r.Name)
	}
	if streaming && !r.Can().Streams {
		return fault.Errorf("follow runs on {runner} prism, flink or dataflow, not on %s", r.name())
	}
	if err := r.checkCheckpoints(streaming); err != nil {
		return err
	}
	if err := r.checkSettingsApply(); err != nil {
		return err
	}
	if r.Parallelism < 0 {
		return fault.Errorf("{parallelism} %d is negative", r.Parallelism)
	}
	switch r.name() {
	case config.Dataflow:
		return r.checkDataflow(streaming)
	case config.Flink:
		if err := r.checkFlink(streaming); err != nil {
			return err
		}
	}
	for setting, address := range map[fault.Setting]string{"endpoint": r.Endpoint, "flink_master": r.FlinkMaster} {
		if _, _, err := net.SplitHostPort(address); address != "" && (err != nil || strings.Contains(address, "/")) {
			return fault.Errorf("%s %q is not a host:port", setting, address)
		}
	}
	if err := r.workers().Check(); err != nil {
		return err
	}
	if r.Endpoint == "" && r.workers().NeedPort() {
		return fault.Errorf("the Prism in this process has no port for these workers to reach; " +
			"use {environment_type} LOOPBACK or PROCESS with no {environment_config}, or name a Prism of your own in {endpoint}")
	}
	return nil
}

// checkSettingsApply refuses a setting of another runner: one who gives it has
// forgotten to name that runner, and would wait in vain for the job on their cluster.
func (r Runner) checkSettingsApply() error {
	portable := []string{config.Flink, config.Prism}
	for _, f := range []struct {
		subject string
		given   bool
		runners []string
	}{
		{"{endpoint} is", r.Endpoint != "", portable},
		{"{environment_type} and {environment_config} are", r.EnvironmentType+r.EnvironmentConfig != "", portable},
		{"{worker_binary} is", r.WorkerBinary != "", []string{config.Flink, config.Prism, config.Dataflow}},
		{"{flink_master} is", r.FlinkMaster != "", []string{config.Flink}},
		{"{detach} is", r.Detach, []string{config.Flink, config.Dataflow}},
		{"{project}, {region} and {staging_location} are", r.Project+r.Region+r.StagingLocation != "", []string{config.Dataflow}},
		{"{dry_run}, {template_location} and Dataflow's other settings are", !reflect.ValueOf(r.Dataflow).IsZero(), []string{config.Dataflow}},
	} {
		if f.given && !slices.Contains(f.runners, r.name()) {
			return fault.Errorf("%s for {runner} %s, not %s", fault.Messagef(f.subject), strings.Join(f.runners, " or "), r.name())
		}
	}
	return nil
}

func (r Runner) checkFlink(streaming bool) error {
	switch {
	case r.Endpoint == "":
		return fault.Errorf("{runner} flink needs {endpoint}, the host:port of Beam's job server (make flink-up starts one at localhost:8099)")
	case r.Detach && !streaming:
		return fault.Errorf("on Flink, {detach} is for follow: a batch job is waited for")
	case r.Detach && !r.checkpointing():
		return fault.Errorf("{detach} needs {checkpoint_dir}, where jobstages stop finds the job")
	case r.Detach && r.workers().InProcess():
		return fault.Errorf("LOOPBACK workers end with this process, so {detach} needs another {environment_type}")
	case streaming && r.Parallelism > maxParallelism:
		return fault.Errorf("{parallelism} %d is above the maximum of %d, the number of parts that a stream's state is split into", r.Parallelism, maxParallelism)
	}
	return nil
}

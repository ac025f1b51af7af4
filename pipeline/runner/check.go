package runner

import (
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strings"
)

// Check reports settings that cannot work for a batch job or a stream. It reaches no server.
func (r Runner) Check(streaming bool) error {
	if _, ok := runners[r.name()]; !ok {
		return fmt.Errorf("--runner %q is not one of direct, prism, flink and dataflow", r.Name)
	}
	if streaming && !r.Can().Streams {
		return fmt.Errorf("follow runs on prism or flink, not on %s", r.name())
	}
	if err := r.checkCheckpoints(streaming); err != nil {
		return err
	}
	if err := r.checkFlagsApply(); err != nil {
		return err
	}
	if r.Parallelism < 0 {
		return fmt.Errorf("--parallelism %d is negative", r.Parallelism)
	}
	switch r.name() {
	case Dataflow:
		return r.checkDataflow()
	case Flink:
		if err := r.checkFlink(streaming); err != nil {
			return err
		}
	}
	for flag, address := range map[string]string{"endpoint": r.Endpoint, "flink_master": r.FlinkMaster} {
		if _, _, err := net.SplitHostPort(address); address != "" && (err != nil || strings.Contains(address, "/")) {
			return fmt.Errorf("--%s %q is not a host:port", flag, address)
		}
	}
	return r.workers().Check()
}

// checkFlagsApply refuses a flag of another runner: one who gives it has
// forgotten --runner, and would wait in vain for the job on their cluster.
func (r Runner) checkFlagsApply() error {
	portable := []string{Flink, Prism}
	for _, f := range []struct {
		flags   string
		given   bool
		runners []string
	}{
		{"--endpoint is", r.Endpoint != "", portable},
		{"--environment_type and --environment_config are", r.EnvironmentType+r.EnvironmentConfig != "", portable},
		{"--worker_binary is", r.WorkerBinary != "", []string{Flink, Prism, Dataflow}},
		{"--flink_master is", r.FlinkMaster != "", []string{Flink}},
		{"--detach is", r.Detach, []string{Flink, Dataflow}},
		{"--project, --region and --staging_location are", r.Project+r.Region+r.StagingLocation != "", []string{Dataflow}},
		{"--dry_run, --template_location and Dataflow's other flags are", !reflect.ValueOf(r.Dataflow).IsZero(), []string{Dataflow}},
	} {
		if f.given && !slices.Contains(f.runners, r.name()) {
			return fmt.Errorf("%s for --runner %s, not %s", f.flags, strings.Join(f.runners, " or "), r.name())
		}
	}
	return nil
}

func (r Runner) checkFlink(streaming bool) error {
	switch {
	case r.Endpoint == "":
		return errors.New("--runner flink needs --endpoint, the host:port of Beam's job server (make flink-up starts one at localhost:8099)")
	case r.Detach && !streaming:
		return errors.New("on Flink, --detach is for follow: a batch job is waited for")
	case r.Detach && !r.Checkpointing():
		return errors.New("--detach needs --checkpoint_dir, where jobstages stop finds the job")
	case r.Detach && r.workers().InProcess():
		return errors.New("LOOPBACK workers end with this process, so --detach needs another --environment_type")
	case streaming && r.Parallelism > maxParallelism:
		return fmt.Errorf("--parallelism %d is above the maximum of %d, the number of parts that a stream's state is split into", r.Parallelism, maxParallelism)
	}
	return nil
}

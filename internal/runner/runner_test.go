package runner

import (
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/sdk/fault"
	config "example.com/jobstages/pipeline/runner"
)

func TestRunnerCheck(t *testing.T) {
	const batch, stream = false, true
	flink := func(r Runner) Runner { r.Name, r.Endpoint = "flink", "localhost:8099"; return r }
	dataflow := func(r Runner) Runner {
		r.Name, r.Project, r.Region, r.StagingLocation = "dataflow", "p", "r", "gs://b/s"
		return r
	}
	saving := config.Checkpoints{Dir: "saved"}
	for _, c := range []struct {
		runner    Runner
		streaming bool
		want      string
	}{
		{Runner{}, batch, ""},
		{Runner{Name: "prism"}, stream, ""},
		{flink(Runner{EnvironmentType: "process", Parallelism: 500}), batch, ""},
		{flink(Runner{Checkpoints: saving, Detach: true, Parallelism: 128}), stream, ""},
		{Runner{Name: "prism", EnvironmentType: "PROCESS"}, stream, ""},
		{Runner{Name: "prism", EnvironmentType: "DOCKER", Endpoint: "localhost:8073"}, batch, ""},

		{Runner{Name: "prism", EnvironmentType: "DOCKER"}, batch, "has no port"},
		{Runner{Name: "prism", EnvironmentType: "EXTERNAL", EnvironmentConfig: "localhost:50000"}, batch, "has no port"},
		{Runner{Name: "prism", EnvironmentType: "PROCESS", EnvironmentConfig: `{"command": "/opt/beam/boot"}`}, stream, "has no port"},
		{Runner{Name: "spark"}, batch, "not one of direct"},
		{Runner{}, stream, "follow runs on --runner prism, flink or dataflow"},
		{Runner{Endpoint: "localhost:8099"}, batch, "--endpoint is for --runner flink or prism, not direct"},
		{Runner{Dataflow: config.DataflowOptions{DryRun: true}}, batch, "for --runner dataflow, not direct"},
		{Runner{Name: "flink"}, batch, "needs --endpoint"},
		{Runner{Name: "flink", Endpoint: "http://localhost"}, batch, "not a host:port"},
		{flink(Runner{Parallelism: -1}), batch, "negative"},
		{flink(Runner{EnvironmentType: "VM"}), batch, "not one of LOOPBACK"},
		{flink(Runner{EnvironmentType: "EXTERNAL"}), batch, "--environment_config"},
		{flink(Runner{EnvironmentType: "PROCESS", EnvironmentConfig: "/opt/boot"}), batch, "must be JSON"},
		{flink(Runner{Detach: true}), batch, "--detach is for follow"},
		{flink(Runner{Detach: true}), stream, "--detach needs --checkpoint_dir"},
		{flink(Runner{Detach: true, Checkpoints: saving, EnvironmentType: "LOOPBACK"}), stream, "end with this process"},
		{flink(Runner{Parallelism: 129}), stream, "above the maximum of 128"},

		{flink(Runner{Checkpoints: saving}), batch, "after a failure run it again"},
		{Runner{Name: "prism", Checkpoints: config.Checkpoints{RestoreFrom: "saved"}}, stream, "prism keeps no checkpoints"},
		{flink(Runner{Checkpoints: config.Checkpoints{Interval: time.Second}}), stream, "need --checkpoint_dir"},
		{flink(Runner{Checkpoints: config.Checkpoints{Dir: "saved", Interval: -time.Second}}), stream, "is below"},
		{flink(Runner{Checkpoints: config.Checkpoints{Dir: "saved", StateBackend: "disk"}}), stream, "neither rocksdb nor heap"},
		{flink(Runner{Checkpoints: config.Checkpoints{Dir: "hdfs://saved"}}), stream, "cannot be checked"},

		{Runner{Name: "dataflow", Region: "r"}, batch, "needs --project and --staging_location"},
		{dataflow(Runner{Dataflow: config.DataflowOptions{TemplateLocation: "t.json"}}), batch, "t.json is not a gs:// address"},
		{dataflow(Runner{Dataflow: config.DataflowOptions{TemplateLocation: "gs://b/t"}}), stream, "follow cannot take --template_location"},
		{dataflow(Runner{Checkpoints: saving}), stream, "Dataflow keeps a running job's state"},
		{dataflow(Runner{JobName: "My Job"}), batch, "lower-case"},
		{dataflow(Runner{Parallelism: 3}), batch, "--num_workers"},
		{dataflow(Runner{Experiments: []string{"one", "disable_runner_v2"}}), batch, "disable_runner_v2 turns off Dataflow's Runner v2"},
		{dataflow(Runner{Experiments: []string{"disable_runner_v2_until_2023"}}), batch, "Runner v2"},
		{dataflow(Runner{Experiments: []string{"disable_prime_runner_v2"}}), batch, "Runner v2"},
		{dataflow(Runner{WorkerBinary: "runner.go"}), batch, "not a Linux program"},
	} {
		err := c.runner.Check(c.streaming)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(fault.Of(err).AsFlags(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.runner, err, c.want)
		}
	}
}

func TestResumeLine(t *testing.T) {
	record := snapshot.Record{Directory: "/srv/my jobs", Command: []string{
		"jobstages", "follow", "--restore_from", "old", "--task_input", "it's/*.gz", "-restore_from=older", "--gap=1m",
	}}
	const command = `jobstages follow --task_input 'it'\''s/*.gz' --gap=1m --restore_from /saved/savepoint-1`
	for here, want := range map[string]string{"/srv/my jobs": command, "/": "cd '/srv/my jobs' && " + command} {
		if got := resumeLine(record, "/saved/savepoint-1", here); got != want {
			t.Errorf("in %s:\n got %s\nwant %s", here, got, want)
		}
	}
}

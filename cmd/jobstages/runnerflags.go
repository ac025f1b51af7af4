package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/pipeline/runner"
)

// runnerFlags choose and set up a runner. They have the names and meanings of Beam's flags.
func runnerFlags(r *runner.Runner, choices string) []cli.Flag {
	c, d := &r.Checkpoints, &r.Dataflow
	c.Command = os.Args
	return slices.Concat([]cli.Flag{textFlag(&r.Name, "runner NAME", choices)}, category("Runners",
		textFlag(&r.JobName, "job_name NAME", "the job's name on the runner"),
		funcFlag("experiments LIST", "Beam experiments, separated by commas", func(list string) error {
			r.Experiments = append(r.Experiments, strings.Split(list, ",")...)
			return nil
		}),
		textFlag(&r.Endpoint, "endpoint ADDR", "host:port of Beam's job server"),
		textFlag(&r.EnvironmentType, "environment_type TYPE", "LOOPBACK (default), PROCESS, DOCKER or EXTERNAL"),
		textFlag(&r.EnvironmentConfig, "environment_config TEXT", "the workers' command, image or pool"),
		wholeFlag(&r.Parallelism, "parallelism N", "the number of Flink subtasks"),
		textFlag(&r.WorkerBinary, "worker_binary FILE", "a build of this program for the workers"),
		textFlag(&r.FlinkMaster, "flink_master ADDR", "Flink's REST API (default: endpoint's host:8081)"),
		switchFlag(&r.Detach, "detach", "leave the job running and exit"),
		switchFlag(&r.Detach, "async", "Beam's name for --detach"),
	), category("Runners, for follow on Flink",
		valueFlag(&c.Dir, "checkpoint_dir DIR", "the folder for checkpoints and savepoints", notEmpty),
		valueFlag(&c.Interval, "checkpoint_interval 1m", "the time between checkpoints", parseGap),
		valueFlag(&c.RestoreFrom, "restore_from PATH", "a checkpoint, a savepoint, or their folder", notEmpty),
		textFlag(&c.StateBackend, "state_backend NAME", "rocksdb (default) or heap"),
	), category("Runners, for Dataflow",
		textFlag(&r.Project, "project ID", "the Google Cloud project"),
		textFlag(&r.Region, "region NAME", "the region"),
		textFlag(&r.StagingLocation, "staging_location DIR", "a gs:// folder for the worker and the graph"),
		textFlag(&d.TempLocation, "temp_location DIR", "a gs:// folder for temporary files"),
		textFlag(&d.TemplateLocation, "template_location FILE", "write a template to gs://, and run nothing"),
		switchFlag(&d.DryRun, "dry_run", "print the job request, and upload nothing"),
		textFlag(&d.Endpoint, "dataflow_endpoint URL", "the address of the jobs API"),
		wholeFlag(&d.NumWorkers, "num_workers N", "the number of workers at the start"),
		wholeFlag(&d.MaxNumWorkers, "max_num_workers N", "the most workers"),
		textFlag(&d.MachineType, "worker_machine_type TYPE", "the workers' machine type"),
		textFlag(&d.MachineType, "machine_type TYPE", "Beam's other name for --worker_machine_type"),
		wholeFlag(&d.DiskSizeGB, "disk_size_gb N", "each worker's disk"),
		textFlag(&d.WorkerZone, "worker_zone NAME", "the workers' zone"),
		textFlag(&d.ServiceAccountEmail, "service_account_email ADDR", "the workers' service account"),
		textFlag(&d.Network, "network NAME", "the workers' network"),
		textFlag(&d.Subnetwork, "subnetwork NAME", "the workers' subnetwork"),
		switchFlag(&d.NoUsePublicIPs, "no_use_public_ips", "give the workers no public address"),
		textFlag(&d.KMSKey, "dataflow_kms_key KEY", "the key for data at rest"),
		textFlag(&d.ContainerImage, "sdk_container_image IMAGE", "the workers' image"),
		funcFlag("labels JSON", `the job's labels, such as {"team": "sre"}`, func(labels string) error {
			return json.Unmarshal([]byte(labels), &d.Labels)
		}),
	))
}

// isWorkerCall reports whether a runner has started this process as a worker.
// args excludes the program's name. If so, main must call flag.Parse and
// beam.Init, which does the work and never returns.
func isWorkerCall(args []string) bool {
	has := func(prefix string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
	}
	return has("--id=") && (has("--control_endpoint=") || has("--provision_endpoint="))
}

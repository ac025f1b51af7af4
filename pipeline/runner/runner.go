// Package runner holds the settings that say where package pipeline runs a job.
package runner

import (
	"io"
	"time"
)

// The names of the runners.
const (
	Direct   = "direct"
	Prism    = "prism"
	Flink    = "flink"
	Dataflow = "dataflow"
)

// Runner says where a job runs. Its zero value is the direct runner. Each field
// has the meaning of Beam's flag of the same name.
//
// Workers other than LOOPBACK are the calling program, started again. It must
// then call flag.Parse and beam.Init first thing in main, as any Beam program does.
type Runner struct {
	// Name is direct, prism, flink or dataflow. Empty means direct.
	Name string
	// JobName is the job's name on the runner. Empty means a fresh one, or for a stream on
	// Dataflow one that is made from its output folder.
	JobName     string
	Experiments []string

	// Endpoint is the host:port of Beam's job server. Flink needs one; without
	// one, Prism runs inside this process, with no port. Its workers are then
	// LOOPBACK, or PROCESS with no EnvironmentConfig.
	Endpoint string
	// EnvironmentType is LOOPBACK (the default), PROCESS, DOCKER or EXTERNAL.
	// PROCESS with no EnvironmentConfig starts this program at its present path.
	EnvironmentType, EnvironmentConfig string
	// Parallelism is the number of Flink subtasks. Zero means 1, whatever the cluster's default.
	Parallelism int
	// WorkerBinary is a build of this program for the workers. Empty means this one.
	WorkerBinary string

	// FlinkMaster is the host:port of Flink's REST API, through which a job is
	// watched, cancelled and stopped. Empty means port 8081 of Endpoint's host.
	FlinkMaster string
	// Checkpoints lets a stream on Flink outlive a crash or a stop.
	Checkpoints Checkpoints
	// Detach returns once a stream on Flink, or a Dataflow job, has started, and
	// leaves it running. On Flink it makes PROCESS the default EnvironmentType.
	Detach bool

	// Project, Region and StagingLocation are required on Dataflow.
	Project, Region, StagingLocation string
	// Dataflow holds its other settings.
	Dataflow DataflowOptions

	// Notes, if set, receives the job's progress on the runner, and what a user must
	// not miss: warnings, how to find, stop or resume a job, and the request of a dry run.
	Notes io.Writer
	// Quiet keeps the progress out of Notes, and nothing else.
	Quiet bool
}

// Checkpoints has Flink save a stream's state as it runs, and restart the stream
// from there after a failure. Its zero value turns that off.
type Checkpoints struct {
	// Dir is the folder for checkpoints and savepoints: a path that this process
	// and every machine of the cluster share, or a gs:// address.
	Dir string
	// Interval is the time between checkpoints. Zero means a minute.
	Interval time.Duration
	// RestoreFrom is a checkpoint, a savepoint, or a folder of them, whose newest is
	// taken. The folder that holds it is the default for Dir.
	RestoreFrom string
	// StateBackend is rocksdb (the default), with incremental checkpoints, or heap, with full ones.
	StateBackend string
	// Command is the command line that starts the job. `jobstages stop` makes the line to resume with from it.
	Command []string
}

// DataflowOptions are Dataflow's optional settings, named after Beam's flags.
type DataflowOptions struct {
	// DryRun writes the job request to the Runner's Notes, and writes nothing else.
	DryRun bool
	// TemplateLocation is a gs:// file to write a classic template to, in place of running the job.
	TemplateLocation string
	// TempLocation defaults to tmp in the staging location.
	TempLocation string
	// Endpoint replaces the address of the jobs API.
	Endpoint string

	NumWorkers, MaxNumWorkers, DiskSizeGB   int64
	MachineType, WorkerZone, ContainerImage string
	ServiceAccountEmail, KMSKey             string
	Network, Subnetwork                     string
	NoUsePublicIPs                          bool
	Labels                                  map[string]string
}

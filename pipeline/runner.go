package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runners/submit"
)

const (
	runnerDirect   = "direct"
	runnerPrism    = "prism"
	runnerFlink    = "flink"
	runnerDataflow = "dataflow"
)

// Runner says where a job runs. Its zero value is the direct runner. Each field
// has the meaning of Beam's flag of the same name.
//
// Workers other than LOOPBACK are the calling program, started again. It must
// then call flag.Parse and beam.Init first thing in main, as any Beam program does.
type Runner struct {
	// Name is direct, prism, flink or dataflow. Empty means direct.
	Name string
	// JobName is the job's name on the runner. Empty means a fresh one.
	JobName     string
	Experiments []string

	// Endpoint is the host:port of Beam's job server. Flink needs one; without
	// one, Prism runs inside this process.
	Endpoint string
	// EnvironmentType is LOOPBACK (the default), PROCESS, DOCKER or EXTERNAL.
	// PROCESS with no EnvironmentConfig starts this program at its present path.
	EnvironmentType, EnvironmentConfig string
	// Parallelism is the number of Flink subtasks. Zero leaves it to the cluster.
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

	// Notes, if set, is told what a user needs to find the job on the runner, of
	// its restarts, how to resume it, and the request of a dry run.
	Notes io.Writer
}

// capabilities is what a graph may rely on in a runner.
type capabilities struct {
	// sessions: a Sessions window is affordable. Prism's cost is windows × keys.
	sessions bool
	// inProcess: DoFns run in the launcher's process and can reach its objects.
	inProcess bool
	// spread: work is shared out over machines, so file groups are small and reshuffled.
	spread bool
	// localFiles: a worker can open a path that is not gs://.
	localFiles bool
	// streams: state, timers and unbounded sources work.
	streams bool
	// checkpoints: state can outlive the job.
	checkpoints bool
}

// runners is the one table of the differences between runners.
var runners = map[string]capabilities{
	runnerDirect:   {sessions: true, inProcess: true, localFiles: true},
	runnerPrism:    {inProcess: true, localFiles: true, streams: true},
	runnerFlink:    {sessions: true, inProcess: true, spread: true, localFiles: true, streams: true, checkpoints: true},
	runnerDataflow: {sessions: true, spread: true},
}

func (r Runner) name() string { return cmp.Or(r.Name, runnerDirect) }

func (r Runner) workers() submit.Workers {
	w := submit.Workers{Type: r.EnvironmentType, Config: r.EnvironmentConfig, Binary: r.WorkerBinary}
	if w.Type == "" && r.Detach {
		w.Type = "PROCESS"
	}
	return w
}

func (r Runner) notef(format string, args ...any) {
	if r.Notes != nil {
		_, _ = fmt.Fprintf(r.Notes, format+"\n", args...)
	}
}

func (r Runner) can() capabilities {
	c := runners[r.name()]
	c.inProcess = c.inProcess && r.workers().InProcess()
	return c
}

// waits reports whether execute stays until the job has ended.
func (r Runner) waits() bool {
	return !r.Detach && !r.Dataflow.DryRun && r.Dataflow.TemplateLocation == ""
}

// job is what a runner must know of a pipeline besides its graph.
type job struct {
	// name starts the job's name on the runner: lower-case letters and hyphens.
	name string
	// streaming marks a graph with an unbounded source, state and timers.
	streaming bool
	// settings are the flags that give saved state its meaning, by name, such as
	// "gap": "10m0s". A restore with other values is refused.
	settings map[string]string
}

// errNotWaited is execute's success without a result: it wrote a template, made
// a dry run, or left the job running.
var errNotWaited = errors.New("the job was not run to its end")

// execute runs p. A failed job's error holds the runner's own text. If ctx
// ends, the job is cancelled and the error wraps ctx's.
func (r Runner) execute(ctx context.Context, p *beam.Pipeline, j job) error {
	submit.Init()
	switch r.name() {
	case runnerDirect:
		return submit.Direct(ctx, p)
	case runnerFlink:
		return r.executeOnFlink(ctx, p, j)
	case runnerDataflow:
		return r.executeOnDataflow(ctx, p, j)
	default:
		return r.portable(j).Run(ctx, p)
	}
}

func (r Runner) portable(j job) submit.Portable {
	s := submit.Portable{
		Name:        r.jobName(j),
		Endpoint:    r.Endpoint,
		Workers:     r.workers(),
		Experiments: r.Experiments,
	}
	if j.streaming && r.name() == runnerPrism {
		// Without this, Prism delivers elements to stateful steps twice.
		s.Experiments = append([]string{"prism_disable_sdf_split"}, s.Experiments...)
	}
	return s
}

func (r Runner) jobName(j job) string {
	return cmp.Or(r.JobName, j.name+"-"+strings.ToLower(rand.Text()[:8]))
}

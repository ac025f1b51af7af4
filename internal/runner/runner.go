// Package runner submits a graph to one of Beam's runners, watches the job and stops it. It holds all
// that differs between the runners.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/runner/submit"
	config "example.com/jobstages/pipeline/runner"
)

// Runner is a runner's settings, with all that can be done with them.
type Runner config.Runner

// Capabilities is what a graph may rely on in a runner.
type Capabilities struct {
	// Sessions: a Sessions window is affordable. Prism's cost is windows × keys.
	Sessions bool
	// InProcess: DoFns run in the launcher's process and can reach its objects.
	InProcess bool
	// Spread: work is shared out over machines, so file groups are small and reshuffled.
	Spread bool
	// LocalFiles: a worker can open a path that is not gs://.
	LocalFiles bool
	// Streams: state, timers and unbounded sources work.
	Streams bool
	// Checkpoints: state can outlive the job.
	Checkpoints bool
}

// runners is the one table of the differences between runners.
var runners = map[string]Capabilities{
	config.Direct:   {Sessions: true, InProcess: true, LocalFiles: true},
	config.Prism:    {InProcess: true, LocalFiles: true, Streams: true},
	config.Flink:    {Sessions: true, InProcess: true, Spread: true, LocalFiles: true, Streams: true, Checkpoints: true},
	config.Dataflow: {Sessions: true, Spread: true, Streams: true},
}

func (r Runner) name() string { return cmp.Or(r.Name, config.Direct) }

func (r Runner) workers() submit.Workers {
	w := submit.Workers{Type: r.EnvironmentType, Config: r.EnvironmentConfig, Binary: r.WorkerBinary}
	if w.Type == "" && r.Detach {
		w.Type = "PROCESS"
	}
	return w
}

// Notef writes a line to r.Notes that a user must not miss.
func (r Runner) Notef(format string, args ...any) {
	if r.Notes != nil {
		_, _ = fmt.Fprintf(r.Notes, format+"\n", args...)
	}
}

// progressf writes a line to r.Notes that a user can do without.
func (r Runner) progressf(format string, args ...any) {
	if !r.Quiet {
		r.Notef(format, args...)
	}
}

// Known reports whether there is a runner of this name.
func (r Runner) Known() bool {
	_, known := runners[r.name()]
	return known
}

// Can returns what a graph may rely on, which is nothing on an unknown runner.
func (r Runner) Can() Capabilities {
	c := runners[r.name()]
	c.InProcess = c.InProcess && r.workers().InProcess()
	return c
}

// Waits reports whether Execute stays until the job has ended.
func (r Runner) Waits() bool {
	return !r.Detach && !r.Dataflow.DryRun && r.Dataflow.TemplateLocation == ""
}

// Job is what a runner must know of a pipeline besides its graph.
type Job struct {
	// Name starts the job's name on the runner: lower-case letters and hyphens.
	Name string
	// Streaming marks a graph with an unbounded source, state and timers.
	Streaming bool
	// Link is the one that the graph's DoFns hold. Package pipeline sets it.
	Link launcher.Link
	// Settings are the flags that give saved state its meaning, by name, such as
	// "gap": "10m0s". A restore with other values is refused.
	Settings map[string]string
	// Output is a stream's output folder, and Run is the mark of this submission in the
	// status there. They tell whether the stream has written its final flush.
	Output, Run string
	// Started, if set, is called with the REST API and the ID of a stream that has reached Flink.
	// If it fails, the job is cancelled.
	Started func(flinkMaster, jobID string) error
}

// ErrNotWaited is Execute's success without a result: it wrote a template, made
// a dry run, or left the job running.
var ErrNotWaited = errors.New("the job was not run to its end")

// Admit reports why Execute would refuse j before submitting it. It asks the servers and reads the
// saved state, but writes nothing. The settings must have passed [Runner.Check].
func (r Runner) Admit(ctx context.Context, j Job) error {
	if _, err := r.workers().Program(); err != nil && r.name() != config.Dataflow {
		return err
	}
	switch {
	case r.name() == config.Flink:
		_, err := r.planForFlink(ctx, j)
		return err
	case r.name() == config.Dataflow && j.Streaming && !r.Dataflow.DryRun:
		return r.dataflowJob(j).CheckName(ctx)
	case r.Endpoint != "":
		return submit.Reach(ctx, r.Endpoint)
	}
	return nil
}

// Execute runs p, with settings that have passed [Runner.Check]. If ctx ends, the job is cancelled,
// or stopped with a savepoint if it keeps checkpoints, and the error wraps ctx's.
func (r Runner) Execute(ctx context.Context, p *beam.Pipeline, j Job) error {
	err := r.execute(ctx, p, j)
	// A runner has a DoFn's error only as text. It may also have recovered from one.
	cause := j.Link.Cause(ctx)
	if cause != nil && err != nil && ctx.Err() == nil && !errors.Is(err, ErrNotWaited) {
		return cause
	}
	return err
}

func (r Runner) execute(ctx context.Context, p *beam.Pipeline, j Job) error {
	submit.Init()
	switch r.name() {
	case config.Direct:
		return submit.Direct(ctx, p)
	case config.Flink:
		return r.executeOnFlink(ctx, p, j)
	case config.Dataflow:
		return r.executeOnDataflow(ctx, p, j)
	default:
		return r.portable(j).Run(ctx, p)
	}
}

func (r Runner) portable(j Job) submit.Portable {
	s := submit.Portable{
		Name:        r.jobName(j),
		Endpoint:    r.Endpoint,
		Workers:     r.workers(),
		Retries:     r.name() == config.Flink,
		Experiments: r.Experiments,
	}
	if j.Streaming && r.name() == config.Prism {
		// Without this, Prism delivers elements to stateful steps twice.
		s.Experiments = append([]string{"prism_disable_sdf_split"}, s.Experiments...)
	}
	return s
}

func (r Runner) jobName(j Job) string {
	return cmp.Or(r.JobName, j.Name+"-"+strings.ToLower(rand.Text()[:8]))
}

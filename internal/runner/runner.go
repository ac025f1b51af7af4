// Package runner submits a graph to one of Beam's runners, watches the job and stops it. It holds all
// that differs between the runners.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/stream/outbox"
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
	// InMemory: a stream is never restored or moved, and its state stays in one process's memory.
	InMemory bool
}

// runners is the one table of the differences between runners.
var runners = map[string]Capabilities{
	config.Direct:   {Sessions: true, InProcess: true, LocalFiles: true},
	config.Prism:    {InProcess: true, LocalFiles: true, Streams: true, InMemory: true},
	config.Flink:    {Sessions: true, InProcess: true, Spread: true, LocalFiles: true, Streams: true},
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
	// Link is the one that the graph's DoFns hold.
	Link launcher.Link
	// Output is the folder of a stream, and empty for a batch job.
	Output outbox.Folder
	// Settings give a stream's saved state its meaning. A restore with others is refused.
	Settings outbox.Flags
}

func (j Job) isStream() bool { return j.Output != "" }

// ErrNotWaited is Execute's success without a result: it wrote a template, made
// a dry run, or left the job running.
var ErrNotWaited = errors.New("the job was not run to its end")

// Submission is one job on its way through a runner.
type Submission struct {
	Runner
	job Job
	// claim is a stream's hold on its output folder.
	claim *outbox.Claim
	// onFlink is set once the job has reached Flink, and saved if it keeps checkpoints there.
	onFlink flink.Job
	saved   *savedState
}

// Admit refuses a job that the servers or its saved state would not let start. It writes nothing.
// The settings must have passed [Runner.Check].
func (r Runner) Admit(ctx context.Context, j Job) (s *Submission, err error) {
	s = &Submission{Runner: r, job: j}
	s.JobName = cmp.Or(r.JobName, s.defaultName())
	if r.name() == config.Dataflow {
		return s, s.checkDataflowName(ctx)
	}
	if _, err := r.workers().Program(); err != nil {
		return nil, err
	}
	if r.checkpointing() {
		if s.saved, err = r.openSavedState(ctx, j); err != nil {
			return nil, err
		}
	}
	if r.Endpoint != "" {
		err = submit.Reach(ctx, r.Endpoint)
	}
	if err == nil && r.name() == config.Flink && j.isStream() {
		_, err = r.cluster().Jobs(ctx)
	}
	return s, err
}

// defaultName makes that of a stream on Dataflow from its folder. Workers there take minutes to write their
// first status, and until then only its name shows that a job has the folder.
func (s *Submission) defaultName() string {
	if s.name() == config.Dataflow && s.job.isStream() {
		folder := sha256.Sum256([]byte(strings.TrimRight(string(s.job.Output), "/")))
		return fmt.Sprintf("%s-%x", s.job.Name, folder[:6])
	}
	return s.job.Name + "-" + strings.ToLower(rand.Text()[:8])
}

// Execute admits and runs a batch job, or makes a stream's dry run. If ctx ends, the job is cancelled, and
// the error wraps ctx's.
func (r Runner) Execute(ctx context.Context, p *beam.Pipeline, j Job) error {
	s, err := r.Admit(ctx, j)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	err = s.execute(ctx, p)
	// A runner has a DoFn's error only as text. It may also have recovered from one.
	cause := j.Link.Cause(ctx)
	if cause != nil && err != nil && ctx.Err() == nil && !errors.Is(err, ErrNotWaited) {
		return cause
	}
	return err
}

func (s *Submission) execute(ctx context.Context, p *beam.Pipeline) error {
	submit.Init()
	switch s.name() {
	case config.Direct:
		return submit.Direct(ctx, p)
	case config.Flink:
		return s.executeOnFlink(ctx, p)
	case config.Dataflow:
		return s.executeOnDataflow(ctx, p)
	default:
		return s.portable().Run(ctx, p)
	}
}

func (s *Submission) portable() submit.Portable {
	job := submit.Portable{Name: s.JobName, Endpoint: s.Endpoint, Workers: s.workers(), Retries: s.name() == config.Flink, Experiments: s.Experiments}
	if s.job.isStream() && s.name() == config.Prism {
		// Without this, Prism delivers elements to stateful steps twice.
		job.Experiments = append([]string{"prism_disable_sdf_split"}, job.Experiments...)
	}
	return job
}

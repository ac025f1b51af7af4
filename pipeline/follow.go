package pipeline

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/slurm"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/stream/kafka"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
	"example.com/jobstages/internal/stream/webhook"
	"example.com/jobstages/internal/tracker/stages"
	"example.com/jobstages/transforms/dedup"
)

// Follow runs the main job over input that keeps arriving, and returns its last status.
//
// It ends when the input has been idle for c.StopWhenIdle, or when ctx ends. In both cases it first
// reads the input that is there and writes all that is pending, unless the job has checkpoints to go
// on from. After ctx has ended, the error wraps ctx's. If the final flush lacks late rows or a stuck file, the
// error matches [ErrIncomplete].
func Follow(ctx context.Context, c FollowConfig) (FollowStatus, error) {
	f, err := c.parse()
	if err != nil {
		return FollowStatus{}, err
	}
	defer f.link.Close()
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	if err := f.build(s); err != nil {
		return FollowStatus{}, err
	}
	if f.runner.Dataflow.DryRun {
		if err := f.runner.Execute(ctx, p, f.job()); !errors.Is(err, runner.ErrNotWaited) {
			return FollowStatus{}, err
		}
		return FollowStatus{}, nil
	}
	var hook *webhook.Hook
	if c.Webhook != "" {
		hook, err = webhook.Open(c.Webhook)
	}
	if err == nil {
		err = f.checkFiles(ctx)
	}
	if err != nil {
		return FollowStatus{}, err
	}
	job, err := f.runner.Admit(ctx, f.job())
	if err != nil {
		return FollowStatus{}, err
	}
	claim, err := f.claim(ctx) // Nothing is written before every check has passed.
	if err != nil {
		return FollowStatus{}, err
	}
	for _, warning := range f.spec.Warnings() {
		f.runner.Notef("jobstages: warning: %s", warning.AsFlags())
	}
	helpers, err := f.startHelpers(ctx, claim, hook)
	if err != nil {
		claim.End(context.WithoutCancel(ctx), "", nil)
		return FollowStatus{}, err
	}
	return c.follow(ctx, p, job, claim, helpers)
}

// followRun is one submission of the streaming job.
type followRun struct {
	spec   spec.Spec
	runner runner.Runner
	link   launcher.Link
}

func newFollowRun(s spec.Spec, c FollowConfig) followRun {
	f := followRun{spec: s, runner: runner.Runner(c.Runner), link: launcher.New()}
	if !f.runner.Can().InProcess {
		f.link.ErrorFile = store.Beside(f.folder().StopFile(), "error-"+f.link.Run)
	}
	return f
}

func (f followRun) folder() outbox.Folder { return outbox.Folder(f.spec.Output) }

func (f followRun) source() source.Params {
	return source.Params{Spec: f.spec, Link: f.link, InMemory: f.runner.Can().InMemory, StopFile: f.folder().StopFile()}
}

func (f followRun) output() outbox.Params {
	return outbox.Params{Spec: f.spec, Link: f.link, Restarts: f.runner.Recovers()}
}

func (f followRun) job() runner.Job {
	return runner.Job{Name: "jobstages-follow", Link: f.link, Output: f.folder(), Settings: outbox.StateFlags(f.spec)}
}

// build adds the streaming graph. The names of its scopes and DoFns identify the state in savepoints.
func (f followRun) build(s beam.Scope) error {
	read := watch.Read
	if f.spec.ReadsTopics() {
		read = kafka.Read
	}
	batches, updates := read(s, f.source())
	rows, forgotten, dedupReports, err := f.trackRows(s, batches)
	if err != nil {
		return err
	}
	outbox.Write(s, f.output(), rows, forgotten, updates, dedupReports)
	return nil
}

// trackRows adds the part of the graph that lies between the source and the writer.
func (f followRun) trackRows(s beam.Scope, batches beam.PCollection) (rows, forgotten, dedupReports beam.PCollection, err error) {
	var fresh beam.PCollection
	params := f.source()
	if params.InMemory {
		fresh = beam.DropKey(s, batches) // The source has dropped the repeats, so as not to store them.
	} else {
		// The source gives a longer range with each batch of a log that needs one.
		fresh, dedupReports, err = dedup.Stream(s, dedup.Params{Range: f.spec.Range(false), KeepUndated: true, Split: job.SplitEventID}, batches)
	}
	if err == nil {
		rows, forgotten = stages.TrackRows(s, params.Tracker(), fresh)
	}
	return rows, forgotten, dedupReports, err
}

// claim readies the output folder and the rejects file.
func (f followRun) claim(ctx context.Context) (*outbox.Claim, error) {
	claim, err := f.output().Claim(ctx, f.runner.Running)
	if err != nil || f.spec.Rejects == "" {
		return claim, err
	}
	if err := publish.NewRejectsFile(f.spec.Rejects).Add(ctx); err != nil {
		claim.End(context.WithoutCancel(ctx), "", nil)
		return nil, err
	}
	return claim, nil
}

// checkFiles refuses what would fail later, when the operator may no longer be looking. It does not ask the
// broker of Publish: one that is away only delays the rows.
func (f followRun) checkFiles(ctx context.Context) error {
	err := broker.CheckConfig(f.spec.Stream.KafkaConfig)
	if f.spec.Slurm {
		err = cmp.Or(err, slurm.Check())
	} else {
		err = cmp.Or(err, kafka.Check(ctx, f.source()), watch.Check(ctx, f.source()))
	}
	if err != nil || f.spec.Rejects == "" {
		return err
	}
	if err := publish.NewRejectsFile(f.spec.Rejects).Check(ctx); err != nil {
		return err
	}
	if store.IsRemote(f.spec.Rejects) {
		return store.CheckWritable(ctx, f.spec.Rejects)
	}
	dir := filepath.Dir(f.spec.Rejects)
	if _, err := store.Stat(ctx, dir); err != nil && strings.HasPrefix(f.spec.Output+"/", dir+"/") {
		return nil // Its folder is made with the output folder.
	}
	return store.CheckWithoutWriting(f.spec.Rejects)
}

package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/transforms/stages"
)

// Follow runs the main job over input that keeps arriving, and returns its last status.
//
// It ends when the input has been idle for c.StopWhenIdle, or when ctx ends. In both cases it first
// reads the input that is there and writes all that is pending, unless the job has checkpoints to go
// on from. After ctx has ended, the error wraps ctx's.
func Follow(ctx context.Context, c FollowConfig) (FollowStatus, error) {
	if err := c.Check(); err != nil {
		return FollowStatus{}, err
	}
	f := newFollowRun(c)
	defer f.link.Close()
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	if err := f.build(s); err != nil {
		return FollowStatus{}, err
	}
	if f.Runner.Dataflow.DryRun {
		if err := f.runner().Execute(ctx, p, f.job()); !errors.Is(err, runner.ErrNotWaited) {
			return FollowStatus{}, err
		}
		return FollowStatus{}, nil
	}
	claim, err := f.prepare(ctx)
	if err != nil {
		return FollowStatus{}, err
	}
	if c.EndedBy != 0 && f.needsBatchLog() {
		f.runner().Notef("jobstages: warning: %s", fault.Messagef("{ended_by} has no effect without a job table").AsFlags())
	}
	return f.run(ctx, p, claim)
}

func (c FollowConfig) runner() runner.Runner { return runner.Runner(c.Runner) }

// followRun is one submission of the streaming job.
type followRun struct {
	FollowConfig
	link launcher.Link
}

func newFollowRun(c FollowConfig) followRun {
	f := followRun{FollowConfig: c.complete(), link: launcher.New()}
	if !f.runner().Can().InProcess {
		f.link.ErrorFile = store.Beside(f.folder().StopFile(), "error-"+f.link.Run)
	}
	return f
}

func (f followRun) folder() outbox.Folder { return outbox.Folder(f.Output) }

// build adds the streaming graph. The names of its scopes and DoFns identify the state in savepoints.
func (f followRun) build(s beam.Scope) error {
	batches, updates := f.readSource(s)
	rows, forgotten, dedupReports, err := f.trackRows(s, batches)
	if err != nil {
		return err
	}
	outbox.Write(s, f.output(), outbox.Inputs{Rows: rows, Forgotten: forgotten, Source: updates, Dedup: dedupReports})
	return nil
}

func (f followRun) output() outbox.Params {
	publishTo, _ := f.publishTo() // Check has refused a wrong one.
	return outbox.Params{
		Folder: f.folder(), Settings: f.settings(), Link: f.link, Rejects: f.Rejects, Restarts: f.runner().Recovers(),
		Publish: publishTo, KafkaConfig: f.KafkaConfig,
	}
}

// settings leaves out what is the default, so that saying it changes nothing.
func (c FollowConfig) settings() outbox.Settings {
	s := outbox.Settings{
		Gap: c.Gap.String(), EndedBy: c.EndedBy.String(), Layout: c.Layout,
		Where: slices.Sorted(slices.Values(c.Where)), JobWhere: slices.Sorted(slices.Values(c.JobWhere)), By: c.By,
		AlertAt: c.AlertAt, Format: table.Format(c.Format),
	}
	if c.everyJob() {
		s.EndedBy = datatypes.AnyJob.String()
	}
	if c.Emit != stages.ResultsTable {
		s.Emit = c.Emit.String()
	}
	if s.Layout.TimeUnit == "us" {
		s.Layout.TimeUnit = ""
	}
	if s.Layout.TimeZone == "UTC" {
		s.Layout.TimeZone = ""
	}
	return s
}

func (f followRun) job() runner.Job {
	settings := f.settings().ByFlag()
	settings["dedup_range"] = f.dedupRange().String()
	return runner.Job{Name: "jobstages-follow", Link: f.link, Output: f.folder(), Settings: settings}
}

// prepare refuses what would fail later, when the operator may no longer be looking. It writes nothing
// before every check has passed.
func (f followRun) prepare(ctx context.Context) (*outbox.Claim, error) {
	for _, check := range []func(context.Context) error{f.checkSource, f.checkRejects, f.checkKafkaConfig} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	if err := f.runner().Admit(ctx, f.job()); err != nil {
		return nil, err
	}
	claim, err := f.output().Claim(ctx, f.runner().Running)
	if err != nil || f.Rejects == "" {
		return claim, err
	}
	if err := publish.NewRejectsFile(f.Rejects).Add(ctx); err != nil {
		claim.Release(context.WithoutCancel(ctx))
		return nil, err
	}
	return claim, nil
}

func (f followRun) checkRejects(ctx context.Context) error {
	if f.Rejects == "" {
		return nil
	}
	if err := publish.NewRejectsFile(f.Rejects).Check(ctx); err != nil {
		return err
	}
	if store.IsRemote(f.Rejects) {
		return store.CheckWritable(ctx, f.Rejects)
	}
	dir := filepath.Dir(f.Rejects)
	if _, err := store.Stat(ctx, dir); err != nil && strings.HasPrefix(f.Output+"/", dir+"/") {
		return nil // Its folder is made with the output folder.
	}
	return store.CheckWithoutWriting(f.Rejects)
}

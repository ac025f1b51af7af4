package pipeline

import (
	"context"
	"maps"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/dedup"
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
		return FollowStatus{}, f.dryRun(ctx, p)
	}
	claim, err := f.prepare(ctx)
	if err != nil {
		return FollowStatus{}, err
	}
	monitor := f.monitor(ctx, claim)
	stillRunning, err := f.execute(ctx, p, claim)
	status := monitor.close()
	if stillRunning {
		claim.Leave()
	} else {
		claim.Release(context.WithoutCancel(ctx))
	}
	return status, err
}

// followRun is one submission of the streaming job.
type followRun struct {
	FollowConfig
	link launcher.Link
}

func newFollowRun(c FollowConfig) followRun {
	f := followRun{FollowConfig: c.complete(), link: launcher.New()}
	if !f.Runner.Can().InProcess {
		f.link.ErrorFile = store.Beside(f.folder().StopFile(), f.link.Run)
	}
	return f
}

func (f followRun) folder() outbox.Folder { return outbox.Folder(f.Output) }

// build adds the streaming graph. The names of its scopes and DoFns identify the state in savepoints.
func (f followRun) build(s beam.Scope) error {
	batches, updates := f.readSource(s)
	out, err := f.track(s, batches)
	if err != nil {
		return err
	}
	out.Source = updates
	outbox.Write(s, outbox.Params{Folder: f.folder(), Link: f.link, Rejects: f.Rejects, Restarts: f.Runner.Recovers()}, out)
	return nil
}

// jobShards is the number of keys for the jobs on Prism. Fewer would make each dear to rewrite, and more
// would cost more round trips.
const jobShards = 128

// track adds the part of the graph that lies between the source and the writer.
func (c FollowConfig) track(s beam.Scope, batches beam.PCollection) (out outbox.Inputs, err error) {
	fresh, reports, err := dedup.Stream(s, dedup.Params{Range: c.dedupRange(), KeepUndated: true}, batches)
	if err != nil {
		return out, err
	}
	out.Dedup = reports
	params := stages.TrackParams{Gap: c.Gap, Range: c.dedupRange(), ForgetAfter: c.ForgetAfter}
	if !c.Runner.Can().Checkpoints {
		params.Shards = jobShards
	}
	out.Results, out.Forgotten, err = stages.Track(s, params, fresh)
	return out, err
}

// layout leaves out what is the default, so that saying it changes nothing.
func (f followRun) layout() datatypes.Layout {
	l := f.Layout
	if l.TimeUnit == "us" {
		l.TimeUnit = ""
	}
	if l.TimeZone == "UTC" {
		l.TimeZone = ""
	}
	return l
}

func (f followRun) job() runner.Job {
	l := f.layout()
	settings := map[string]string{
		"gap": f.Gap.String(), "ended_by": f.EndedBy.String(), "dedup_range": f.dedupRange().String(),
		"task_columns": l.TaskColumns, "job_columns": l.JobColumns, "event_types": l.EventTypes, "time_unit": l.TimeUnit, "time_zone": l.TimeZone,
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	return runner.Job{Name: "jobstages-follow", Streaming: true, Settings: settings, Output: f.Output, Run: f.link.Run, Link: f.link}
}

// prepare refuses what would fail later, when the operator may no longer be looking. It writes nothing
// before every check has passed.
func (f followRun) prepare(ctx context.Context) (*outbox.Claim, error) {
	for _, check := range []func(context.Context) error{f.checkSource, f.checkRejects} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	if err := f.Runner.Admit(ctx, f.job()); err != nil {
		return nil, err
	}
	claim, err := f.folder().Claim(ctx, f.link, outbox.Settings{Gap: f.Gap.String(), EndedBy: f.EndedBy.String(), Layout: f.layout()})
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

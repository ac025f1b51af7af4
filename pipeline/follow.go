package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/runners/flink"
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
	f := following{FollowConfig: c.complete(), run: rand.Text()}
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	if err := f.build(s); err != nil {
		return FollowStatus{}, err
	}
	claim, err := f.prepare(ctx)
	if err != nil {
		return FollowStatus{}, err
	}
	monitor := f.monitor(ctx)
	left, err := f.execute(ctx, p, claim)
	status := monitor.close()
	if left {
		claim.Leave()
	} else {
		claim.Release(context.WithoutCancel(ctx))
	}
	return status, err
}

// following is one submission of the streaming job.
type following struct {
	FollowConfig
	run string
}

func (f following) folder() outbox.Folder { return outbox.Folder(f.Output) }

// build adds the streaming graph. The names of its scopes and DoFns identify the state in savepoints.
func (f following) build(s beam.Scope) error {
	batches, updates := f.readSource(s)
	out, err := f.track(s, batches)
	if err != nil {
		return err
	}
	out.Source = updates
	outbox.Write(s, outbox.Params{Folder: f.folder(), Run: f.run, Rejects: f.Rejects, Restarts: f.Runner.Checkpointing()}, out)
	return nil
}

// jobShards is the number of keys for the jobs on Prism. Fewer would make each dear to rewrite, and more
// would cost more round trips.
const jobShards = 128

// track adds the part of the graph that lies between the source and the writer.
func (c FollowConfig) track(s beam.Scope, batches beam.PCollection) (out outbox.Inputs, err error) {
	fresh, reports, err := dedup.Stream(s, dedup.Params{Range: c.DedupRange, KeepUndated: true}, batches)
	if err != nil {
		return out, err
	}
	out.Dedup = reports
	params := stages.TrackParams{Gap: c.Gap, Range: c.DedupRange, ForgetAfter: c.ForgetAfter}
	if !c.Runner.Can().Checkpoints {
		params.Shards = jobShards
	}
	out.Results, out.Forgotten, err = stages.Track(s, params, fresh)
	return out, err
}

// layout leaves out what is the default, so that saying it changes nothing.
func (f following) layout() datatypes.Layout {
	l := f.Layout
	if l.TimeUnit == "us" {
		l.TimeUnit = ""
	}
	if l.TimeZone == "UTC" {
		l.TimeZone = ""
	}
	return l
}

func (f following) job() runner.Job {
	l := f.layout()
	settings := map[string]string{
		"gap": f.Gap.String(), "ended_by": f.EndedBy.String(), "dedup_range": f.DedupRange.String(),
		"task_columns": l.TaskColumns, "job_columns": l.JobColumns, "event_types": l.EventTypes, "time_unit": l.TimeUnit, "time_zone": l.TimeZone,
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	return runner.Job{Name: "jobstages-follow", Streaming: true, Settings: settings, Output: f.Output, Run: f.run}
}

// prepare refuses what would fail later, when the operator may no longer be looking. It writes nothing
// before every check has passed.
func (f following) prepare(ctx context.Context) (*outbox.Claim, error) {
	for _, check := range []func(context.Context) error{f.checkSource, f.checkRejects} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	if err := f.Runner.Admit(ctx, f.job()); err != nil {
		return nil, err
	}
	claim, err := f.folder().Claim(ctx, f.run, outbox.Settings{Gap: f.Gap.String(), EndedBy: f.EndedBy.String(), Layout: f.layout()})
	if err != nil || f.Rejects == "" {
		return claim, err
	}
	if err := publish.NewRejectsFile(f.Rejects).Add(ctx); err != nil {
		claim.Release(context.WithoutCancel(ctx))
		return nil, err
	}
	return claim, nil
}

func (f following) checkRejects(ctx context.Context) error {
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

// execute runs the job, and reports whether it may have left it running.
func (f following) execute(ctx context.Context, p *beam.Pipeline, claim *outbox.Claim) (left bool, err error) {
	lasting := context.WithoutCancel(ctx)
	jobCtx, cancel := context.WithCancel(lasting)
	defer cancel()
	// Cancelling the job would flush nothing, so the end of ctx stops the source instead.
	asked := make(chan error, 1)
	spare := context.AfterFunc(ctx, func() {
		var err error
		if f.Runner.Checkpointing() {
			cancel() // The runner stops with a savepoint, which keeps what is pending.
		} else if err = claim.Stop(lasting); err != nil {
			err = fmt.Errorf("pending results were not written: %w", err)
			cancel()
		}
		asked <- err
	})

	var onFlink flink.Job
	job := f.job()
	if !f.Runner.Can().InProcess {
		job.Started = func(master, id string) error {
			onFlink = flink.Job{Cluster: flink.Cluster(master), ID: id}
			return claim.OutlivedBy(lasting, id, master)
		}
	}
	err = f.Runner.Execute(jobCtx, p, job)
	if errors.Is(err, runner.ErrNotWaited) {
		spare()
		if !f.Runner.Detach {
			return false, nil
		}
		err = f.awaitFirstStatus(ctx, onFlink)
		return err == nil, err
	}
	if !spare() {
		if !errors.Is(err, ctx.Err()) {
			err = errors.Join(ctx.Err(), err)
		}
		err = errors.Join(err, <-asked)
	}
	if err != nil && onFlink.ID != "" {
		// A job that this process has merely lost sight of keeps its folder.
		running, silence := onFlink.Running(lasting)
		left = running || silence != nil
	}
	return left, err
}

// firstStatusPatience is how long a detached job whose tasks are all at work may take to write a status.
const firstStatusPatience = time.Minute

// awaitFirstStatus cancels a detached job that shows no sign of reading, since nobody else would notice.
func (f following) awaitFirstStatus(ctx context.Context, onFlink flink.Job) error {
	for end := time.Now().Add(firstStatusPatience); time.Now().Before(end); {
		if s, _ := f.folder().Status(ctx); s.Run == f.run { // There is none at first.
			return nil
		}
		select {
		case <-ctx.Done():
			return nil // The job was to be left running, so an interrupt ends only the wait.
		case <-time.After(200 * time.Millisecond):
		}
	}
	doubt := "do the workers see the same files?"
	if from := f.Runner.Checkpoints.RestoreFrom; from != "" {
		doubt = fmt.Sprintf("was %s taken after the stream's final flush? Then start afresh with an empty `CheckpointDir`", from)
	}
	return errors.Join(fmt.Errorf("the job wrote no status to %s, and was cancelled; %s", f.Output, doubt), onFlink.Abandon(ctx))
}

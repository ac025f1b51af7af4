package pipeline

import (
	"cmp"
	"context"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/kafka"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/dedup"
	"example.com/jobstages/transforms/stages"
)

// readSource adds the source, which yields KV<string, dedup.Batch> and source.Update.
func (f followRun) readSource(s beam.Scope) (batches, updates beam.PCollection) {
	if f.readsTopics() {
		return kafka.Read(s, f.topics())
	}
	return watch.Read(s, f.files())
}

// checkSource refuses inputs that cannot be followed. It changes nothing.
func (f followRun) checkSource(ctx context.Context) error {
	if f.readsTopics() {
		return f.topics().Check(ctx)
	}
	return f.files().Check(ctx)
}

// A scheduler writes a job's record when it ends, which may be weeks after its SUBMIT.
const defaultRange, defaultBatchLogRange = 24 * time.Hour, 35 * 24 * time.Hour

// needsBatchLog reports whether the settings suit only a batch system's log.
func (c FollowConfig) needsBatchLog() bool {
	return c.Trace == "" && len(c.JobInputs) == 0 && c.EndedBy != datatypes.AnyJob
}

// everyJob reports whether all jobs are selected, ended or not.
func (c FollowConfig) everyJob() bool { return c.EndedBy == datatypes.AnyJob || c.needsBatchLog() }

// dedupRange is the range as far as the settings tell it.
func (c FollowConfig) dedupRange() time.Duration {
	if c.needsBatchLog() {
		return c.longestRange()
	}
	return cmp.Or(c.DedupRange, defaultRange)
}

// longestRange is the range if the input turns out to be a batch system's log.
func (c FollowConfig) longestRange() time.Duration {
	if c.everyJob() {
		return cmp.Or(c.DedupRange, defaultBatchLogRange)
	}
	return c.dedupRange()
}

// jobShards is the number of keys for the jobs on Prism. Fewer would make each dear to rewrite, and more
// would cost more round trips.
const jobShards = 128

// trackRows adds the part of the graph that lies between the source and the writer.
func (c FollowConfig) trackRows(s beam.Scope, batches beam.PCollection) (rows, forgotten, dedupReports beam.PCollection, err error) {
	fresh, dedupReports, err := dedup.Stream(s, dedup.Params{Range: c.dedupRange(), KeepUndated: true}, batches)
	if err != nil {
		return rows, forgotten, dedupReports, err
	}
	params := stages.RowParams{
		TrackParams: stages.TrackParams{Gap: c.Gap, Range: c.longestRange(), ForgetAfter: c.ForgetAfter},
		Emit:        c.Emit, EveryJob: c.everyJob(), AlertAt: c.AlertAt, Grouped: len(c.By) > 0,
	}
	if c.Runner.Name == runner.Prism {
		params.Shards = jobShards
	}
	rows, forgotten, err = stages.TrackRows(s, params, fresh)
	return rows, forgotten, dedupReports, err
}

func (c FollowConfig) inputs() [2][]string {
	return [2][]string{spec.Tasks: c.TaskInputs, spec.Jobs: c.JobInputs}
}

func (f followRun) files() watch.Params {
	p := source.Params{
		Link: f.link, InMemory: f.Runner.Name == runner.Prism, Rejects: f.Rejects, StopFile: f.folder().StopFile(),
		Spec: f.spec(), EndedBy: f.EndedBy, NeedBatchLog: f.needsBatchLog(),
		Gap: f.Gap, Range: f.dedupRange(), BatchLogRange: f.longestRange(), StopWhenIdle: f.StopWhenIdle, MaxDelay: f.MaxDelay,
	}
	if f.everyJob() {
		p.EndedBy = datatypes.AnyJob
	}
	return watch.Params{
		Params: p, Inputs: f.inputs(), TypedInputs: f.typedInputs, Trace: f.Trace, Output: f.folder(), Settle: f.Settle, Tail: f.Tail,
	}
}

func (c FollowConfig) spec() spec.Spec {
	s, _ := spec.Parse(spec.Settings{Year: c.TraceYear, Layout: c.Layout, Where: c.Where, JobWhere: c.JobWhere, By: c.By, Dedup: true}) // Check refuses the wrong ones.
	return s
}

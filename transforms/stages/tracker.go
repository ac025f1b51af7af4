package stages

import (
	"math"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

func init() {
	register.Function1x1(resultOfRow)
}

// TrackParams configures [Track]. Its durations are lengths of event time.
type TrackParams struct {
	// Gap is the longest pause within a stage.
	Gap time.Duration
	// Range is how far an event may lie behind its element's timestamp.
	Range time.Duration
	// ForgetAfter is how long a job with no new event is remembered.
	ForgetAfter time.Duration
	// KeepUnended remembers a job for as long as it has not ended, whatever ForgetAfter is.
	KeepUnended bool
	// Shards, if set, keeps the jobs under that many keys, each with one piece of state, and not each under
	// its own. On Prism, which pays for every key at every move of the watermark, that is many times
	// faster. A job may then be remembered for a sixteenth longer. Leave it 0 on a runner with checkpoints:
	// they would hold every shard anew each time, and saved state of the one kind is lost on the other.
	Shards int
}

func (p TrackParams) gap() datatypes.Micros { return datatypes.MicrosOf(p.Gap) }

// keyOf returns the key that a job is kept under.
func (p TrackParams) keyOf(id datatypes.JobID) int64 {
	if p.Shards == 0 {
		return int64(id)
	}
	return int64(job.Mix(id) >> 32 % uint64(p.Shards))
}

// stageLife is how long after its last SUBMIT a stage can still be joined. Timers count whole
// milliseconds: one more makes up for the microseconds that they drop.
func (p TrackParams) stageLife() time.Duration {
	const longest = math.MaxInt64 - time.Millisecond
	return min(p.Range, longest-p.Gap) + p.Gap + time.Millisecond
}

// Track follows each job through a stream, in the global window, with state and timers. It emits a
// job's result when the watermark has passed both its first ending and its last SUBMIT by one gap,
// and again whenever a later event has made the count grow.
//
// An event's Key is its job, and its ID starts with one byte, its [datatypes.EventType]. Any type
// but Submit ends the job. No element's timestamp may be behind the watermark.
//
// It takes a PCollection<dedup.Batch>, and returns a PCollection<datatypes.Result> and the IDs of
// the jobs that it has forgotten, a PCollection<int64>.
func Track(s beam.Scope, params TrackParams, events beam.PCollection) (results, forgotten beam.PCollection, err error) {
	rows, forgotten, err := track(s, trackConfig{RowParams: RowParams{TrackParams: params, Emit: ResultsTable}, ListForgotten: true}, events)
	if err != nil {
		return results, forgotten, err
	}
	return beam.ParDo(s.Scope("stages.Results"), resultOfRow, rows), forgotten, nil
}

func resultOfRow(r Row) datatypes.Result { return datatypes.Result{Job: r.Job, Submits: r.Span.Count} }

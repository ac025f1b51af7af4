package stages

import (
	"fmt"
	"math"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
)

func init() {
	register.Emitter1[datatypes.Result]()
	register.Emitter1[int64]()
}

// TrackParams configures [Track]. Its durations are lengths of event time.
type TrackParams struct {
	// Gap is the longest pause within a stage.
	Gap time.Duration
	// Range is how far an event may lie behind its element's timestamp.
	Range time.Duration
	// ForgetAfter is how long a job with no new event is remembered.
	ForgetAfter time.Duration
	// Shards, if set, keeps the jobs under that many keys, each with one piece of state, and not each under
	// its own. On Prism, which pays for every key at every move of the watermark, that is many times
	// faster. A job may then be remembered for a sixteenth longer. Leave it 0 on a runner with checkpoints:
	// they would hold every shard anew each time, and saved state of the one kind is lost on the other.
	Shards int
}

func (p TrackParams) gap() datatypes.Micros { return datatypes.MicrosOf(p.Gap) }

// stageLife is how long after its last SUBMIT a stage can still be joined. Timers count whole
// milliseconds: one more makes up for the microseconds that they drop.
func (p TrackParams) stageLife() time.Duration {
	const longest = math.MaxInt64 - time.Millisecond
	return min(p.Range, longest-p.Gap) + p.Gap + time.Millisecond
}

func (p TrackParams) check() error {
	if p.Gap < time.Microsecond || p.Range < 0 || p.Shards < 0 || p.ForgetAfter < p.Gap {
		return fmt.Errorf("stages: %+v needs a Gap of 1µs or more, no negative Range or Shards, and a ForgetAfter of at least the Gap", p)
	}
	return nil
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
	if err := params.check(); err != nil {
		return results, forgotten, err
	}
	s = s.Scope("stages.Track")
	updates, err := beam.TryParDo(s, &newsFn{Params: params}, events)
	if err != nil {
		return results, forgotten, fmt.Errorf("stages: %w", err)
	}
	if params.Shards > 0 {
		results, forgotten = beam.ParDo2(s, newTrackShardFn(params), updates[0])
	} else {
		results, forgotten = beam.ParDo2(s, newTrackFn(params), updates[0])
	}
	return results, forgotten, nil
}

// timerFamily is the only one of either store, since Prism hangs on a DoFn with two.
const timerFamily = "timer"

// tracker holds the rules of [Track] for one call of a DoFn. [trackFn] and [trackShardFn] only store its records.
type tracker struct {
	TrackParams
	// now is the timestamp of the element. The watermark is not past it.
	now    beam.EventTime
	timers timers.Provider
	emit   func(datatypes.Result)
}

// update merges new events into a job's record, which must hold all the stages that they can touch.
func (t tracker) update(r *record, news *job.State) {
	before := r.result()
	r.Merge(news, t.gap())
	r.Events = r.Events[:min(len(r.Events), 1)]
	r.Largest = max(r.Largest, job.MostSubmits(r.Spans))
	r.Active = max(r.Active, lastTime(news), datatypes.Micros(max(t.now, 0))*1000)

	result, pending := r.result(), r.DueMillis > t.now.Milliseconds()
	if result == before && !pending {
		return
	}
	due := t.dueAfter(lastTime(&r.State))
	r.DueMillis = due.Milliseconds()
	if before.Submits > 0 && (result != before || due <= t.now) {
		timers.InEventTime(timerFamily).ClearTag(t.timers, tagOf(before))
	}
	t.emitAt(due, result)
}

// dueAfter returns the watermark that is one gap past a time. It comes before the timers that forget.
func (t tracker) dueAfter(last datatypes.Micros) beam.EventTime {
	return min(after(last, t.Gap), eventtime.Horizon-1)
}

// emitAt emits a result once the watermark is at due. The timer's tag holds the result, so it fires
// without reading any state.
func (t tracker) emitAt(due beam.EventTime, result datatypes.Result) {
	if due <= t.now {
		// A timer would wait for the watermark's next move, which may be a whole file away.
		t.emit(result)
		return
	}
	setTimer(t.timers, tagOf(result), due)
}

func setTimer(tp timers.Provider, tag string, at beam.EventTime) {
	timers.InEventTime(timerFamily).Set(tp, at.ToTime(), timers.WithTag(tag))
}

package stages

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/stateful"
	"example.com/jobstages/transforms/ttlstate"
)

func init() {
	beam.RegisterDoFn(&trackFn{})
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
	gap := datatypes.MicrosOf(params.Gap)
	var fold, track any = &newsFn{Gap: gap}, newTrackFn(params)
	if params.Shards > 0 {
		fold, track = &shardNewsFn{Gap: gap, Shards: params.Shards}, newTrackShardFn(params)
	}
	news, err := beam.TryParDo(s, fold, events)
	if err != nil {
		return results, forgotten, fmt.Errorf("stages: %w", err)
	}
	results, forgotten = beam.ParDo2(s, track, news[0])
	return results, forgotten, nil
}

// These tags share one timer family with those of the list of stages.
const (
	dueTag          = "due"
	forgetTag       = "forget"
	forgetStagesTag = "forget stages"
)

// trackFn is sparing with state, since each read and write is a round trip to the runner: most jobs
// have one stage, and never touch the list.
type trackFn struct {
	Params TrackParams
	Job    state.Value[jobRecord]
	// Earlier holds the stages before the job's latest, while a late SUBMIT could still join them.
	Earlier ttlstate.List[openStage]
	Timer   timers.EventTime
}

func newTrackFn(params TrackParams) *trackFn {
	timer := timers.InEventTime("timer")
	return &trackFn{
		Params:  params,
		Job:     state.MakeValueState[jobRecord]("job"),
		Earlier: ttlstate.NewList[openStage]("stages", params.stageLife(), timer),
		Timer:   timer,
	}
}

func (*trackFn) Setup(ctx context.Context) error { return stateful.Check(ctx, "stages.Track") }

func (fn *trackFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, id int64, news jobNews,
	emit func(datatypes.Result), _ func(int64),
) error {
	job, _, err := fn.Job.Read(sp)
	if err != nil {
		return err
	}
	before := job.result(id)
	if err := fn.merge(sp, tp, now, &job, news); err != nil {
		return err
	}
	if job.plan(now, news, before, fn.Params) {
		if due := beam.EventTime(job.DueMillis); due > now {
			fn.Timer.Set(tp, due.ToTime(), timers.WithTag(dueTag))
		} else {
			// A timer would wait for the watermark's next move, which may be a whole file away.
			fn.Timer.ClearTag(tp, dueTag)
			emit(job.result(id))
		}
	}

	forget := max(job.forgetAt(fn.Params), now).ToTime()
	fn.Timer.Set(tp, forget, timers.WithTag(forgetTag))
	if job.HasEarlier {
		fn.Timer.Set(tp, forget, timers.WithTag(forgetStagesTag))
	}
	return fn.Job.Write(sp, job)
}

// merge takes the news into the job's stages, and brings the list up to date.
func (fn *trackFn) merge(sp state.Provider, tp timers.Provider, now beam.EventTime, job *jobRecord, news jobNews) (err error) {
	var stored []openStage
	if job.HasEarlier && job.reachesBack(news) {
		// Only timers expire stages. Elements overtake each other between workers, so one with an
		// earlier timestamp than this may still be on its way.
		if stored, err = fn.Earlier.Read(sp, 0); err != nil {
			return err
		}
	}
	earlier := job.merge(stored, news, fn.Params)
	if len(earlier) >= len(stored) && slices.Equal(stored, earlier[:len(stored)]) {
		earlier = earlier[len(stored):]
	} else if err := fn.Earlier.Clear(sp); err != nil {
		return err
	}
	if len(earlier) == 0 {
		return nil
	}
	job.HasEarlier = true
	return fn.Earlier.Add(sp, tp, now, earlier...)
}

func (fn *trackFn) OnTimer(now beam.EventTime, sp state.Provider, _ timers.Provider, id int64, timer timers.Context,
	emit func(datatypes.Result), forget func(int64),
) error {
	switch timer.Tag {
	case dueTag:
		job, _, err := fn.Job.Read(sp)
		if result := job.result(id); result.Submits > 0 {
			emit(result)
		}
		return err
	case forgetTag:
		forget(id)
		return fn.Job.Clear(sp)
	case forgetStagesTag:
		return fn.Earlier.Clear(sp)
	default:
		_, err := fn.Earlier.OnTimer(sp, now, timer)
		return err
	}
}

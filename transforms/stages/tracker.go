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
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/stateful"
	"example.com/jobstages/transforms/ttlstate"
)

func init() {
	beam.RegisterDoFn(&trackFn{})
	register.Emitter1[datatypes.Result]()
	register.Emitter1[int64]()
}

// TrackParams configures [Track]. All three are lengths of event time.
type TrackParams struct {
	// Gap is the longest pause within a stage.
	Gap time.Duration
	// Range is how far an event may lie behind its element's timestamp.
	Range time.Duration
	// ForgetAfter is how long a job with no new event is remembered.
	ForgetAfter time.Duration
}

func (p TrackParams) check() error {
	if p.Gap < time.Microsecond || p.Range < 0 || p.ForgetAfter < p.Gap {
		return fmt.Errorf("stages: %+v needs a Gap of 1µs or more, no negative Range, and a ForgetAfter of at least the Gap", p)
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
	news, err := beam.TryParDo(s, &newsFn{Gap: datatypes.MicrosOf(params.Gap)}, events)
	if err != nil {
		return results, forgotten, fmt.Errorf("stages: %w", err)
	}
	results, forgotten = beam.ParDo2(s, newTrackFn(params), news[0])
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
	// The list counts whole milliseconds: one more makes up for the microseconds that it drops.
	const longest = math.MaxInt64 - time.Millisecond
	ttl := min(params.Range, longest-params.Gap) + params.Gap + time.Millisecond
	return &trackFn{
		Params:  params,
		Job:     state.MakeValueState[jobRecord]("job"),
		Earlier: ttlstate.NewList[openStage]("stages", ttl, timer),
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
	if err := fn.merge(sp, tp, now, &job, news.Spans); err != nil {
		return err
	}
	if news.Ended && (!job.Ended || news.EndedAt < job.EndedAt) {
		job.Ended, job.EndedAt = true, news.EndedAt
	}

	// The watermark is not past now, so a timer after now has not fired yet.
	if waiting := beam.EventTime(job.DueMillis) > now; waiting || job.result(id) != before {
		due := min(after(max(job.Latest.Last, job.EndedAt), fn.Params.Gap), eventtime.Horizon-1)
		if job.DueMillis = due.Milliseconds(); due > now {
			fn.Timer.Set(tp, due.ToTime(), timers.WithTag(dueTag))
		} else {
			// A timer would wait for the watermark's next move, which may be a whole file away.
			fn.Timer.ClearTag(tp, dueTag)
			emit(job.result(id))
		}
	}

	job.Active = max(job.Active, news.latest(), datatypes.Micros(max(now, 0))*1000)
	forget := max(after(job.Active, fn.Params.ForgetAfter), beam.EventTime(job.DueMillis)+1, now).ToTime()
	fn.Timer.Set(tp, forget, timers.WithTag(forgetTag))
	if job.HasEarlier {
		fn.Timer.Set(tp, forget, timers.WithTag(forgetStagesTag))
	}
	return fn.Job.Write(sp, job)
}

func after(t datatypes.Micros, d time.Duration) beam.EventTime {
	return eventtime.After(eventtime.FromMicros(int64(t)), d)
}

// merge takes spans, which are in time order, into the job's stages.
func (fn *trackFn) merge(sp state.Provider, tp timers.Provider, now beam.EventTime, job *jobRecord, spans []datatypes.Span) (err error) {
	if len(spans) == 0 {
		return nil
	}
	var stored []openStage
	if job.HasEarlier && spans[0].First < job.Latest.First {
		// Only timers expire stages. Elements overtake each other between workers, so one with an
		// earlier timestamp than this may still be on its way.
		if stored, err = fn.Earlier.Read(sp, 0); err != nil {
			return err
		}
	}
	all := slices.Clone(spans)
	for _, stage := range stored {
		all = append(all, stage.Span)
	}
	if job.Latest.Count > 0 {
		all = append(all, job.Latest)
	}
	gap := datatypes.MicrosOf(fn.Params.Gap)
	var earlier []openStage
	for i, stage := range datatypes.Merge(all, gap) {
		if i > 0 {
			earlier = append(earlier, openStage{Span: job.Latest, Pinned: job.Latest.First <= gap})
		}
		job.Latest, job.Largest = stage, max(job.Largest, stage.Count)
	}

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

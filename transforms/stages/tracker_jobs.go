package stages

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/stateful"
	"example.com/jobstages/transforms/ttlstate"
)

func init() {
	beam.RegisterDoFn(&trackFn{})
}

// Savepoints hold timers with these tags.
const (
	forgetTag       = "forget"
	forgetStagesTag = "forget stages"
	// dueTag is no longer set. It stood for the result in the job's record.
	dueTag = "due"
)

// trackFn stores each job under its own key, so a checkpoint uploads only the jobs that changed. Each read
// and write is a round trip to the runner: most jobs have one stage, and never touch the list.
type trackFn struct {
	Params TrackParams
	// Job has only the latest stage, and Earlier the others.
	Job     state.Value[record]
	Earlier ttlstate.List[earlierStage]
	Timer   timers.EventTime
}

func newTrackFn(params TrackParams) *trackFn {
	timer := timers.InEventTime(timerFamily)
	return &trackFn{
		Params:  params,
		Job:     state.MakeValueState[record]("job"),
		Earlier: ttlstate.NewList[earlierStage]("stages", params.stageLife(), timer),
		Timer:   timer,
	}
}

func (*trackFn) Setup(ctx context.Context) error { return stateful.Check(ctx, "stages.Track") }

func (fn *trackFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, id int64, u update,
	emit func(datatypes.Result), _ func(int64),
) error {
	r, err := fn.read(sp, id)
	if err != nil {
		return err
	}
	news := &u.Jobs[0]
	listed, err := fn.loadEarlier(sp, &r, news)
	if err != nil {
		return err
	}
	tracker{fn.Params, now, tp, emit}.update(&r, news)
	if err := fn.storeEarlier(sp, tp, now, &r, listed); err != nil {
		return err
	}

	forget := max(r.forgetAt(fn.Params), now)
	setTimer(tp, forgetTag, forget)
	if r.HasEarlier {
		setTimer(tp, forgetStagesTag, forget)
	}
	return fn.Job.Write(sp, r)
}

func (fn *trackFn) read(sp state.Provider, id int64) (record, error) {
	r, _, err := fn.Job.Read(sp)
	r.ID = datatypes.JobID(id)
	return r, err
}

// loadEarlier adds the list's stages to the record if new SUBMITs can touch them, and returns them.
func (fn *trackFn) loadEarlier(sp state.Provider, r *record, news *job.State) ([]earlierStage, error) {
	if !r.HasEarlier || len(news.Spans) == 0 || news.Spans[0].First >= r.Spans[0].First {
		return nil, nil
	}
	// Only timers expire stages. Elements overtake each other between workers, so one with an
	// earlier timestamp than this may still be on its way.
	listed, err := fn.Earlier.Read(sp, 0)
	for _, stage := range listed {
		r.Spans = append(r.Spans, stage.Span)
	}
	return listed, err
}

// storeEarlier moves all stages but the latest to the list. It only appends, unless one of those listed has changed.
func (fn *trackFn) storeEarlier(sp state.Provider, tp timers.Provider, now beam.EventTime, r *record, listed []earlierStage) error {
	var earlier []earlierStage
	for _, span := range r.earlier() {
		earlier = append(earlier, fn.Params.earlierStage(span))
	}
	r.Spans = r.Spans[len(earlier):]
	if len(earlier) >= len(listed) && slices.Equal(listed, earlier[:len(listed)]) {
		earlier = earlier[len(listed):]
	} else if err := fn.Earlier.Clear(sp); err != nil {
		return err
	}
	if len(earlier) == 0 {
		return nil
	}
	r.HasEarlier = true
	return fn.Earlier.Add(sp, tp, now, earlier...)
}

func (fn *trackFn) OnTimer(now beam.EventTime, sp state.Provider, _ timers.Provider, id int64, timer timers.Context,
	emit func(datatypes.Result), forget func(int64),
) error {
	switch timer.Tag {
	case forgetTag:
		forget(id)
		return fn.Job.Clear(sp)
	case forgetStagesTag:
		return fn.Earlier.Clear(sp)
	case dueTag:
		// If the result has been put off since, it has a timer of its own.
		r, err := fn.read(sp, id)
		if result := r.result(); result.Submits > 0 && r.DueMillis <= now.Milliseconds() {
			emit(result)
		}
		return err
	}
	if handled, err := fn.Earlier.OnTimer(sp, now, timer); handled {
		return err
	}
	return emitTagged(timer.Tag, emit)
}

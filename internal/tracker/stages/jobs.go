package stages

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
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
	trimTag         = "trim"
	// dueTag is no longer set. It stood for the result in the job's record.
	dueTag = "due"
)

// trackFn stores each job under its own key, so a checkpoint uploads only the jobs that changed. Each read
// and write is a round trip to the runner: most jobs have one stage, and never touch the list.
type trackFn struct {
	Config RowParams
	// Job has only the latest stage of each group, and Earlier the others.
	Job     state.Value[record]
	Earlier ttlstate.List[earlierStage]
	Timer   timers.EventTime
}

func newTrackFn(c RowParams) *trackFn {
	timer := timers.InEventTime(timerFamily)
	return &trackFn{
		Config:  c,
		Job:     state.MakeValueState[record]("job"),
		Earlier: ttlstate.NewList[earlierStage]("stages", c.stageLife(), timer),
		Timer:   timer,
	}
}

func (*trackFn) Setup(ctx context.Context) error { return stateful.Check(ctx, "stages.Track") }

func (fn *trackFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, id int64, u update,
	emit func(Row), _ func(int64),
) error {
	r, _, err := fn.Job.Read(sp)
	if err != nil {
		return err
	}
	listed, err := fn.loadEarlier(sp, &r, u)
	if err != nil {
		return err
	}
	for _, news := range u.Jobs {
		news.ID = datatypes.JobID(id) // An update of version 1 has none.
		tracker{fn.Config, now, tp, emit}.update(&r, &news)
	}
	if fn.Config.Once {
		return fn.Job.Write(sp, r)
	}
	if err := fn.storeEarlier(sp, tp, now, &r, listed); err != nil {
		return err
	}

	forget := max(r.forgetAt(fn.Config.TrackParams), now)
	setTimer(tp, forgetTag, forget)
	if r.HasEarlier {
		setTimer(tp, forgetStagesTag, forget)
	}
	return fn.write(now, sp, tp, r)
}

func (fn *trackFn) write(now beam.EventTime, sp state.Provider, tp timers.Provider, r record) error {
	if at := r.trimAt(fn.Config); at < eventtime.Horizon {
		setTimer(tp, trimTag, max(at, now))
	}
	return fn.Job.Write(sp, r)
}

// loadEarlier adds the list's stages to the record if new SUBMITs can touch them, and returns them.
func (fn *trackFn) loadEarlier(sp state.Provider, r *record, u update) ([]earlierStage, error) {
	reachesBack := func(news job.State) bool {
		latest := r.group(textOf(&news, groupValue)).Spans
		return len(news.Spans) > 0 && len(latest) > 0 && news.Spans[0].First < latest[0].First
	}
	if !r.HasEarlier || !slices.ContainsFunc(u.Jobs, reachesBack) {
		return nil, nil
	}
	// Only timers expire stages. Elements overtake each other between workers, so one with an
	// earlier timestamp than this may still be on its way.
	listed, err := fn.Earlier.Read(sp, 0)
	for _, stage := range listed {
		g := r.group(stage.Group)
		g.Spans = append(g.Spans, stage.Span)
	}
	for i := range r.Groups {
		r.Groups[i].Normalize(fn.Config.gap())
	}
	return listed, err
}

// storeEarlier moves all stages but the latest to the list. It only appends, unless one of those listed has changed.
func (fn *trackFn) storeEarlier(sp state.Provider, tp timers.Provider, now beam.EventTime, r *record, listed []earlierStage) error {
	var earlier []earlierStage
	for i := range r.Groups {
		g := &r.Groups[i]
		for _, span := range g.earlier() {
			earlier = append(earlier, fn.Config.earlierStage(g, span))
		}
		g.Spans = g.Spans[len(g.earlier()):]
	}
	isListed := map[earlierStage]bool{}
	for _, stage := range listed {
		isListed[stage] = true
	}
	added := slices.DeleteFunc(slices.Clone(earlier), func(s earlierStage) bool { return isListed[s] })
	if len(earlier)-len(added) < len(listed) {
		if err := fn.Earlier.Clear(sp); err != nil {
			return err
		}
		added = earlier
	}
	if len(added) == 0 {
		return nil
	}
	r.HasEarlier = true
	return fn.Earlier.Add(sp, tp, now, added...)
}

func (fn *trackFn) OnTimer(now beam.EventTime, sp state.Provider, tp timers.Provider, id int64, timer timers.Context,
	emit func(Row), forget func(int64),
) error {
	switch timer.Tag {
	case forgetTag, forgetStagesTag:
		r, _, err := fn.Job.Read(sp)
		if err != nil {
			return err
		}
		// A savepoint's timer may have been set by a job that forgot sooner.
		if at := r.forgetAt(fn.Config.TrackParams); at > now && len(r.Groups) > 0 {
			setTimer(tp, timer.Tag, at)
			return nil
		}
		if timer.Tag == forgetStagesTag {
			return fn.Earlier.Clear(sp)
		}
		forget(1)
		return fn.Job.Clear(sp)
	case trimTag:
		r, known, err := fn.Job.Read(sp)
		if err != nil || !known {
			return err
		}
		r.trim(fn.Config, now)
		return fn.write(now, sp, tp, r)
	case dueTag:
		// If the result has been put off since, it has a timer of its own.
		r, _, err := fn.Job.Read(sp)
		if g := r.group(""); g.result() > 0 && g.DueMillis <= now.Milliseconds() {
			emit(g.row(ResultsTable, datatypes.JobID(id), datatypes.Span{Count: g.result()}))
		}
		return err
	}
	if handled, err := fn.Earlier.OnTimer(sp, now, timer); handled {
		return err
	}
	if fn.Config.Once {
		return fn.emitOnce(sp, timer.Tag, emit)
	}
	return emitTagged(timer.Tag, emit)
}

// emitOnce moves a stage from the record into a row, unless it has grown since its timer was set.
func (fn *trackFn) emitOnce(sp state.Provider, tag string, emit func(Row)) error {
	r, _, err := fn.Job.Read(sp)
	if err != nil {
		return err
	}
	err = emitTagged(tag, func(row Row) {
		for i := range r.Groups {
			g := &r.Groups[i]
			if at := slices.Index(g.Spans, row.Span); at >= 0 && slices.Equal(g.values(), row.By) {
				g.Spans = slices.Delete(g.Spans, at, at+1)
				emit(row)
			}
		}
	})
	if r.Groups = slices.DeleteFunc(r.Groups, func(g group) bool { return len(g.Spans) == 0 }); len(r.Groups) == 0 {
		return cmp.Or(err, fn.Job.Clear(sp))
	}
	return cmp.Or(err, fn.Job.Write(sp, r))
}

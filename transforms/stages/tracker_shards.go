package stages

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/stateful"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterType(reflect.TypeFor[shardNews]())
	beam.RegisterDoFn(&shardNewsFn{})
	beam.RegisterDoFn(&trackShardFn{})
}

// shardNews is what one bundle says of the jobs of one shard, in the order of their IDs.
type shardNews struct {
	Jobs []int64
	News []jobNews
}

// shardNewsFn folds a bundle into one element for each shard.
type shardNewsFn struct {
	Gap    datatypes.Micros
	Shards int

	jobs     newsByJob
	earliest beam.EventTime
}

func (fn *shardNewsFn) StartBundle(func(beam.EventTime, int64, shardNews)) {
	fn.jobs, fn.earliest = newsByJob{}, eventtime.Horizon
}

func (fn *shardNewsFn) ProcessElement(at beam.EventTime, batch dedup.Batch, _ func(beam.EventTime, int64, shardNews)) error {
	fn.earliest = min(fn.earliest, at)
	return fn.jobs.add(batch, fn.Gap)
}

// FinishBundle emits at the bundle's earliest timestamp, at which the runner is holding the watermark.
func (fn *shardNewsFn) FinishBundle(emit func(beam.EventTime, int64, shardNews)) {
	shardOf, shards := dedup.ByShard(fn.Shards, time.Hour), map[int64]shardNews{}
	for _, id := range slices.Sorted(maps.Keys(fn.jobs)) {
		key := shardOf(dedup.Event{Key: id}).Group
		shards[key] = shardNews{append(shards[key].Jobs, id), append(shards[key].News, fn.jobs.of(id, fn.Gap))}
	}
	for key, news := range shards {
		emit(fn.earliest, key, news)
	}
	fn.jobs = nil
}

// shard is the state of all the jobs under one key.
type shard struct {
	// Jobs is in the order of the IDs.
	Jobs []shardJob
	// SweepMillis is when the timer that forgets is set to, or 0.
	SweepMillis int64
}

type shardJob struct {
	ID      int64
	Record  jobRecord
	Earlier []openStage
}

const (
	// sweepTag is the tag of the timer that forgets. Each of the others holds a result that is to come,
	// so that it fires without reading the shard.
	sweepTag  = "sweep"
	resultTag = "%d,%d"
	// sweepsPerLife is how often a shard is swept within ForgetAfter, at most.
	sweepsPerLife = 16
)

// trackShardFn does what trackFn does, for many jobs under one key.
type trackShardFn struct {
	Params TrackParams
	Shard  state.Value[shard]
	Timer  timers.EventTime
}

func newTrackShardFn(params TrackParams) *trackShardFn {
	return &trackShardFn{Params: params, Shard: state.MakeValueState[shard]("shard"), Timer: timers.InEventTime("timer")}
}

func (*trackShardFn) Setup(ctx context.Context) error { return stateful.Check(ctx, "stages.Track") }

func (fn *trackShardFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, _ int64, news shardNews,
	emit func(datatypes.Result), _ func(int64),
) error {
	s, _, err := fn.Shard.Read(sp)
	if err != nil {
		return err
	}
	jobs, old := make([]shardJob, 0, len(s.Jobs)+len(news.Jobs)), s.Jobs
	for i, id := range news.Jobs {
		for len(old) > 0 && old[0].ID < id {
			jobs, old = append(jobs, old[0]), old[1:]
		}
		job := shardJob{ID: id}
		if len(old) > 0 && old[0].ID == id {
			job, old = old[0], old[1:]
		}
		fn.take(now, tp, &job, news.News[i], emit)
		jobs = append(jobs, job)
	}
	s.Jobs = append(jobs, old...)
	return fn.keep(now, sp, tp, s)
}

func (fn *trackShardFn) take(now beam.EventTime, tp timers.Provider, job *shardJob, news jobNews, emit func(datatypes.Result)) {
	before := job.Record.result(job.ID)
	if job.Record.reachesBack(news) {
		job.Earlier = job.Record.merge(job.Earlier, news, fn.Params)
	} else {
		job.Earlier = slices.Concat(job.Earlier, job.Record.merge(nil, news, fn.Params))
	}
	if !job.Record.plan(now, news, before, fn.Params) {
		return
	}
	result, due := job.Record.result(job.ID), beam.EventTime(job.Record.DueMillis)
	if before.Submits > 0 && (before != result || due <= now) {
		fn.Timer.ClearTag(tp, fmt.Sprintf(resultTag, job.ID, before.Submits))
	}
	if due > now {
		fn.Timer.Set(tp, due.ToTime(), timers.WithTag(fmt.Sprintf(resultTag, job.ID, result.Submits)))
	} else {
		emit(result)
	}
}

// keep writes the shard, and sees to it that a sweep comes soon after anything in it has expired.
func (fn *trackShardFn) keep(now beam.EventTime, sp state.Provider, tp timers.Provider, s shard) error {
	if len(s.Jobs) == 0 {
		return fn.Shard.Clear(sp)
	}
	first := eventtime.Horizon
	for _, job := range s.Jobs {
		if first = min(first, job.Record.forgetAt(fn.Params)); len(job.Earlier) > 0 {
			// They are in time order, so by then half of them can go.
			first = min(first, fn.expiry(job.Earlier[len(job.Earlier)/2]))
		}
	}
	period := beam.EventTime(max(fn.Params.ForgetAfter.Milliseconds()/sweepsPerLife, 1))
	if at := max(min((first+period-1)/period*period, eventtime.Horizon), now); s.SweepMillis == 0 || at.Milliseconds() < s.SweepMillis {
		s.SweepMillis = at.Milliseconds()
		fn.Timer.Set(tp, at.ToTime(), timers.WithTag(sweepTag))
	}
	return fn.Shard.Write(sp, s)
}

func (fn *trackShardFn) expiry(s openStage) beam.EventTime {
	return eventtime.After(s.EventTime(), fn.Params.stageLife())
}

func (fn *trackShardFn) OnTimer(now beam.EventTime, sp state.Provider, tp timers.Provider, _ int64, timer timers.Context,
	emit func(datatypes.Result), forget func(int64),
) error {
	if timer.Tag != sweepTag {
		var result datatypes.Result
		if _, err := fmt.Sscanf(timer.Tag, resultTag, &result.Job, &result.Submits); err != nil {
			return err
		}
		emit(result)
		return nil
	}
	s, _, err := fn.Shard.Read(sp)
	if err != nil {
		return err
	}
	var kept shard
	for _, job := range s.Jobs {
		if job.Record.forgetAt(fn.Params) <= now {
			forget(job.ID)
			continue
		}
		job.Earlier = slices.DeleteFunc(slices.Clone(job.Earlier), func(s openStage) bool { return fn.expiry(s) <= now })
		kept.Jobs = append(kept.Jobs, job)
	}
	return fn.keep(now, sp, tp, kept)
}

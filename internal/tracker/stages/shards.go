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
)

func init() {
	beam.RegisterDoFn(&trackShardFn{})
}

// shard is the state of all the jobs under one key.
type shard struct {
	// Jobs is in the order of the IDs.
	Jobs []shardEntry
	// SweepMillis is when the timer that forgets is set to, or 0.
	SweepMillis int64
}

// shardEntry keeps a job's record encoded, since an update or a sweep touches few of a shard's jobs.
type shardEntry struct {
	ID datatypes.JobID
	// ExpiryMillis is when a sweep can drop the job, or some of its stages.
	ExpiryMillis int64
	Record       []byte
}

const (
	sweepTag = "sweep"
	// sweepsPerLife is how often a shard is swept within ForgetAfter, at most.
	sweepsPerLife = 16
)

// trackShardFn stores many jobs under one key: see TrackParams.Shards.
type trackShardFn struct {
	Config RowParams
	Shard  state.Value[shard]
	Timer  timers.EventTime
}

func newTrackShardFn(c RowParams) *trackShardFn {
	return &trackShardFn{Config: c, Shard: state.MakeValueState[shard]("shard"), Timer: timers.InEventTime(timerFamily)}
}

func (*trackShardFn) Setup(ctx context.Context) error { return stateful.Check(ctx, "stages.Track") }

func (fn *trackShardFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, _ int64, u update,
	emit func(Row), _ func(int64),
) error {
	s, _, err := fn.Shard.Read(sp)
	if err != nil {
		return err
	}
	slices.SortFunc(u.Jobs, func(a, b job.State) int { return cmp.Compare(a.ID, b.ID) })
	old := s.Jobs
	s.Jobs = make([]shardEntry, 0, len(old)+len(u.Jobs))
	for rest := u.Jobs; len(rest) > 0; {
		id := rest[0].ID
		i, known := slices.BinarySearchFunc(old, id, func(e shardEntry, id datatypes.JobID) int { return cmp.Compare(e.ID, id) })
		s.Jobs = append(s.Jobs, old[:i]...)
		var r record
		if known {
			if r, err = decodeRecord(old[i].Record); err != nil {
				return err
			}
			i++
		}
		old = old[i:]
		t := tracker{fn.Config, now, tp, emit}
		if u.Written && !known { // If new events have overtaken it, the two together make other rows.
			t.emit = func(Row) {}
		}
		for ; len(rest) > 0 && rest[0].ID == id; rest = rest[1:] {
			t.update(&r, &rest[0])
		}
		s.Jobs = append(s.Jobs, fn.entry(id, r))
	}
	s.Jobs = append(s.Jobs, old...)
	return fn.write(now, sp, tp, s)
}

func (fn *trackShardFn) entry(id datatypes.JobID, r record) shardEntry {
	expiry := min(r.forgetAt(fn.Config.TrackParams), r.trimAt(fn.Config))
	for i := range r.Groups {
		// They are in time order, so by then half of them can go.
		if earlier := r.Groups[i].earlier(); len(earlier) > 0 {
			expiry = min(expiry, fn.expiry(&r.Groups[i], earlier[len(earlier)/2]))
		}
	}
	return shardEntry{ID: id, ExpiryMillis: expiry.Milliseconds(), Record: encodeRecord(r)}
}

func (fn *trackShardFn) expiry(g *group, stage datatypes.Span) beam.EventTime {
	return eventtime.After(fn.Config.earlierStage(g, stage).EventTime(), fn.Config.stageLife())
}

// write stores the shard, and has it swept soon after anything in it has expired.
func (fn *trackShardFn) write(now beam.EventTime, sp state.Provider, tp timers.Provider, s shard) error {
	if len(s.Jobs) == 0 {
		return fn.Shard.Clear(sp)
	}
	first := slices.MinFunc(s.Jobs, func(a, b shardEntry) int { return cmp.Compare(a.ExpiryMillis, b.ExpiryMillis) }).ExpiryMillis
	period := max(fn.Config.ForgetAfter.Milliseconds()/sweepsPerLife, 1)
	at := max(min(beam.EventTime((first+period-1)/period*period), eventtime.Horizon), now)
	if s.SweepMillis == 0 || at.Milliseconds() < s.SweepMillis {
		s.SweepMillis = at.Milliseconds()
		setTimer(tp, sweepTag, at)
	}
	return fn.Shard.Write(sp, s)
}

func (fn *trackShardFn) OnTimer(now beam.EventTime, sp state.Provider, tp timers.Provider, _ int64, timer timers.Context,
	emit func(Row), forget func(int64),
) error {
	if timer.Tag != sweepTag {
		return emitTagged(timer.Tag, emit)
	}
	s, _, err := fn.Shard.Read(sp)
	if err != nil {
		return err
	}
	var kept shard
	var forgotten int64
	for _, e := range s.Jobs {
		if e.ExpiryMillis > now.Milliseconds() {
			kept.Jobs = append(kept.Jobs, e)
			continue
		}
		r, err := decodeRecord(e.Record)
		if err != nil {
			return err
		}
		if r.forgetAt(fn.Config.TrackParams) <= now {
			forgotten++
			continue
		}
		for i := range r.Groups {
			g := &r.Groups[i]
			latest := g.Spans[len(g.earlier()):]
			g.Spans = append(slices.DeleteFunc(g.earlier(), func(s datatypes.Span) bool { return fn.expiry(g, s) <= now }), latest...)
		}
		r.trim(fn.Config, now)
		kept.Jobs = append(kept.Jobs, fn.entry(e.ID, r))
	}
	if forgotten > 0 {
		forget(forgotten)
	}
	return fn.write(now, sp, tp, kept)
}

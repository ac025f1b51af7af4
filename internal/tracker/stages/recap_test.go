package stages

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/statetest"
	"example.com/jobstages/transforms/dedup"
)

// shardedTracker runs the fold and one shard. Its times are in seconds.
type shardedTracker struct {
	t    *testing.T
	fn   *trackShardFn
	key  *statetest.Key
	rows []Row
}

func newShardedTracker(t *testing.T, p RowParams) *shardedTracker {
	return &shardedTracker{t: t, fn: newTrackShardFn(p), key: statetest.NewKey()}
}

func (s *shardedTracker) emit(r Row) { s.rows = append(s.rows, r) }

func (s *shardedTracker) send(now int64, batch dedup.Batch) {
	fold := &newsFn{Config: s.fn.Config}
	track := func(at beam.EventTime, _ int64, u update) {
		testenv.Must(s.t, s.fn.ProcessElement(at, s.key, s.key, 0, u, s.emit, nil))
	}
	fold.StartBundle(nil)
	testenv.Must(s.t, fold.ProcessElement(beam.EventTime(now*1000), batch, track))
	fold.FinishBundle(track)
}

func (s *shardedTracker) advance(to beam.EventTime) {
	s.key.Advance(to, func(at beam.EventTime, timer timers.Context) {
		testenv.Must(s.t, s.fn.OnTimer(at, s.key, s.key, 0, timer, s.emit, func(int64) {}))
	})
}

func (s *shardedTracker) restore(r Recap, written int64) {
	testenv.Must(s.t, r.Emit(s.fn.Config, datatypes.Micros(written*1e6), func(_ string, b dedup.Batch) { s.send(written, b) }))
}

// standing returns the rows that no larger one overlaps.
func standing(rows []Row) (lines []string) {
	for _, r := range rows {
		for _, o := range rows { // A rate's alert need not come again when its stage grows.
			if r.Rule == "2/3s" && o.Table == AlertsTable && o.Job == r.Job && !o.Span.Apart(r.Span, 0) && o.Span.Count > r.Span.Count {
				r.Span = o.Span
			}
		}
		replaces := func(o Row) bool {
			return o.Table == r.Table && o.Rule == r.Rule && o.Job == r.Job && !o.Span.Apart(r.Span, 0) && o.Span.Count > r.Span.Count
		}
		if !slices.ContainsFunc(rows, replaces) {
			lines = append(lines, fmt.Sprint(r))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func recapParams(everyJob bool) RowParams {
	p := RowParams{
		TrackParams: TrackParams{Gap: 10 * time.Second, Range: 100 * time.Second, ForgetAfter: time.Hour, KeepUnended: !everyJob, Shards: 1},
		Emit:        ResultsTable | AlertsTable, Alerts: []spec.AlertRule{{Submits: 2, Name: "2"}, {Submits: 2, Within: 3e6, Name: "2/3s"}}, EveryJob: everyJob,
	}
	if everyJob {
		p.Emit |= StagesTable
	}
	return p
}

func batchOf(events ...datatypes.Event) (batch dedup.Batch) {
	packer := dedup.NewPacker(func(dedup.Event) dedup.Bucket { return dedup.Bucket{} })
	for _, e := range events {
		packer.Add(dedup.Event{Micros: int64(e.Time), Key: int64(e.Job), ID: job.EventID(nil, e.Type, 0)})
	}
	packer.Flush(func(_ string, b dedup.Batch) { batch = b })
	return batch
}

func TestATrackerThatIsKilledAndToldTheRecapGivesTheSameRows(t *testing.T) {
	for seed := range uint64(100) {
		r, p := rand.New(rand.NewPCG(seed, 0)), recapParams(seed%2 == 0)
		steady, killed := newShardedTracker(t, p), newShardedTracker(t, p)
		var recap Recap
		var news []Arrival
		var output []Row
		var err error
		written := int64(0)
		for now := int64(100); now < 1500; now += 1 + r.Int64N(30) {
			steady.advance(beam.EventTime(now * 1000))
			killed.advance(beam.EventTime(now * 1000))
			if r.IntN(3) == 0 { // The writer catches up. A kill loses the rows that come after this.
				output, killed.rows, written = append(output, killed.rows...), nil, now
			}
			var events []datatypes.Event
			for range r.IntN(6) {
				e := datatypes.Event{Time: datatypes.Micros(now+20-r.Int64N(121)) * 1e6, Job: datatypes.JobID(now/300 + r.Int64N(3))}
				if r.IntN(40) == 0 {
					e.Time = 0
				} else if !p.EveryJob && r.IntN(20) == 0 {
					e.Job, e.Type = datatypes.JobID(r.Int64N(int64(e.Job)+1)), datatypes.Finish
				}
				events = append(events, e)
			}
			batch, overtakes := batchOf(events...), r.IntN(2) == 0
			steady.send(now, batch)
			if r.IntN(5) > 0 {
				killed.send(now, batch)
			} else {
				recap, err = recap.With(p, news)
				testenv.Must(t, err)
				recap, err = recap.Pruned(p, datatypes.Micros(written*1e6), datatypes.Micros((written-100)*1e6))
				testenv.Must(t, err)
				killed, news = newShardedTracker(t, p), nil
				if overtakes {
					killed.send(now, batch)
				}
				killed.restore(recap, written)
				if !overtakes {
					killed.send(now, batch)
				}
			}
			news = append(news, Arrival{datatypes.Micros(now * 1e6), batch})
		}
		steady.advance(eventtime.Horizon)
		killed.advance(eventtime.Horizon)
		if diff := cmp.Diff(standing(steady.rows), standing(append(output, killed.rows...))); diff != "" || len(output) == 0 {
			t.Fatalf("seed %d (-steady +killed):\n%s", seed, diff)
		}
	}
}

func TestARecapRepeatsNoWrittenRowAndShedsWhatIsOutOfRange(t *testing.T) {
	for _, everyJob := range []bool{false, true} {
		p := recapParams(everyJob)
		recap, err := Recap(nil).With(p, []Arrival{{0, batchOf(datatypes.Event{Time: 50e6, Job: 1}, datatypes.Event{Time: 51e6, Job: 1},
			datatypes.Event{Time: 52e6, Job: 1}, datatypes.Event{Time: 95e6, Job: 2})}})
		testenv.Must(t, err)
		if !everyJob {
			recap, err = recap.With(p, []Arrival{{0, batchOf(datatypes.Event{Time: 53e6, Job: 1, Type: datatypes.Finish}, datatypes.Event{Time: 96e6, Job: 2, Type: datatypes.Finish})}})
			testenv.Must(t, err)
		}
		s := newShardedTracker(t, p)
		s.restore(recap, 100)
		s.advance(eventtime.Horizon)
		if len(s.rows) == 0 || slices.ContainsFunc(s.rows, func(r Row) bool { return r.Job != 2 }) {
			t.Errorf("every job %v: only job 2 had rows to come, and there are %+v", everyJob, s.rows)
		}
		if recap, err = recap.Pruned(p, 4000e6, 3900e6); err != nil || len(recap) > 0 {
			t.Errorf("every job %v: %q is left, %v", everyJob, recap, err)
		}
	}
}

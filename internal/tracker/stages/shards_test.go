package stages

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv/statetest"
	"example.com/jobstages/transforms/dedup"
)

func TestAShardGivesEachJobTheRowsThatItGetsAlone(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		alone := []*trackedJob{newTrackedJob(t), newTrackedJob(t), newTrackedJob(t)}
		for _, j := range alone[:seed%2*3] {
			j.fn.Config.EveryJob, j.fn.Config.Emit, j.fn.Config.Alerts = true, ResultsTable|StagesTable|AlertsTable, []spec.AlertRule{{Submits: 3}}
		}
		fn, key := newTrackShardFn(alone[0].fn.Config), statetest.NewKey()
		rows, forgotten := make([][]string, len(alone)), 0
		emit := func(r Row) { rows[r.Job] = append(rows[r.Job], describeRow(r)) }
		advance := func(second int64) {
			key.Advance(beam.EventTime(second*1000), func(at beam.EventTime, timer timers.Context) {
				if err := fn.OnTimer(at, key, key, 0, timer, emit, func(n int64) { forgotten += int(n) }); err != nil {
					t.Fatal(err)
				}
			})
			for id, j := range alone {
				j.advance(float64(second))
				if diff := cmp.Diff(slices.Sorted(slices.Values(j.rows)), slices.Sorted(slices.Values(rows[id]))); diff != "" {
					t.Fatalf("seed %d, at %d s (-alone +in the shard):\n%s", seed, second, diff)
				}
			}
		}

		now := int64(100)
		for ; now < 900; now += r.Int64N(25) {
			advance(now)
			var news update
			for id, j := range alone {
				if r.IntN(3) > 0 {
					at := datatypes.Micros(now+20-r.Int64N(120)) * 1e6
					one := inGroup(submitted(at, 1), strconv.FormatUint(r.Uint64N(1+seed%3), 10))
					if r.IntN(8) == 0 {
						one = finished(at)
					}
					one.ID = datatypes.JobID(id)
					news.Jobs = append(news.Jobs, one)
					j.send(one)
				}
			}
			if err := fn.ProcessElement(beam.EventTime(now*1000), key, key, 0, news, emit, nil); err != nil {
				t.Fatal(err)
			}
		}
		advance(now + 500)
		held, _, _ := fn.Shard.Read(key)
		holdsOldStages := func(e shardEntry) bool {
			r, _ := decodeRecord(e.Record)
			return slices.ContainsFunc(r.Groups, func(g group) bool {
				return slices.ContainsFunc(g.earlier(), func(s datatypes.Span) bool { return s.First > fn.Config.gap() })
			})
		}
		if len(held.Jobs) != len(alone) || slices.ContainsFunc(held.Jobs, holdsOldStages) {
			t.Errorf("seed %d: once its stages are out of range, the shard holds %+v", seed, held)
		}
		advance(now + 20 + 1000 + 1000/sweepsPerLife + 1)
		if forgotten != len(alone) || len(key.State)+len(key.Timers) != 0 {
			t.Errorf("seed %d: %d jobs were forgotten, leaving %v and %v", seed, forgotten, key.State, key.Timers)
		}
	}
}

func TestABundleMakesOneElementForEachShard(t *testing.T) {
	fn := &newsFn{Config: resultsOnly(TrackParams{Gap: 10 * time.Microsecond, Shards: 1})}
	fn.StartBundle(nil)
	for _, at := range []beam.EventTime{7, 5, 9} {
		packer := dedup.NewPacker(dedup.ByKey(time.Hour))
		packer.Add(dedup.Event{Micros: int64(at), Key: 2 - int64(at)/8, ID: []byte{byte(datatypes.Submit)}})
		packer.Flush(func(_ string, batch dedup.Batch) {
			if err := fn.ProcessElement(at, batch, nil); err != nil {
				t.Fatal(err)
			}
		})
	}
	var got []string
	fn.FinishBundle(func(at beam.EventTime, _ int64, u update) {
		for _, s := range u.Jobs {
			got = append(got, fmt.Sprint(at.Milliseconds(), s.ID, s.Spans))
		}
		got = append(got, "end")
	})
	if diff := cmp.Diff([]string{"5 2 [{5 7 2}]", "5 1 [{9 9 1}]", "end"}, got); diff != "" {
		t.Error(diff)
	}
}

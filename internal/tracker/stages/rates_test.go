package stages

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

// stagesAtRate returns the last time of each stage that has so many of the times within some seconds.
func stagesAtRate(times []int64, gap, submits, within int64) (lasts []int64) {
	slices.Sort(times)
	for first, end := 0, 1; first < len(times); end++ {
		if end < len(times) && times[end]-times[end-1] <= gap {
			continue
		}
		for i := first; i+int(submits) <= end; i++ {
			if times[i+int(submits)-1]-times[i] <= within {
				lasts = append(lasts, times[end-1])
				break
			}
		}
		first = end
	}
	return lasts
}

func TestARateFiresForJustTheStagesThatReachIt(t *testing.T) {
	fired := 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 3))
		submits, within := 2+r.Int64N(4), 1+r.Int64N(25)
		p := RowParams{
			TrackParams: TrackParams{Gap: 10 * time.Second, Range: 100 * time.Second, ForgetAfter: time.Hour},
			Emit:        AlertsTable, EveryJob: true, Alerts: []spec.AlertRule{{Submits: submits, Within: datatypes.Micros(within * 1e6)}},
		}
		alone, alerts := newTrackedJob(t), [2][]Row{}
		alone.fn = newTrackFn(p)
		p.Shards = 1
		sharded := newShardedTracker(t, p)
		var times []int64
		for now := int64(200); now < 2000; now += 1 + r.Int64N(24) {
			alone.advance(float64(now))
			sharded.advance(alone.now)
			times = append(times, now-r.Int64N(2)*r.Int64N(101))
			batch, fold := batchOf(datatypes.Event{Time: datatypes.Micros(times[len(times)-1] * 1e6)}), newsFn{Config: alone.fn.Config}
			sharded.send(now, batch)
			fold.StartBundle(nil)
			testenv.Must(t, fold.ProcessElement(alone.now, batch, func(at beam.EventTime, id int64, u update) {
				testenv.Must(t, alone.fn.ProcessElement(at, alone.key, alone.key, id, u, func(r Row) { alerts[0] = append(alerts[0], r) }, nil))
			}))
		}
		alerts[1] = sharded.rows
		want, stages := stagesAtRate(times, 10, submits, within), stagesAtRate(times, 10, 1, 0)
		for store, rows := range alerts {
			var got []int64
			for _, row := range rows {
				at, _ := slices.BinarySearch(stages, int64(row.Span.Last/1e6))
				got = append(got, stages[at])
			}
			slices.Sort(got)
			if diff := cmp.Diff(want, slices.Compact(got)); diff != "" {
				t.Fatalf("seed %d, store %d (-want +got):\n%s", seed, store, diff)
			}
		}
		fired += len(want)
		if kept, _, _ := alone.fn.Job.Read(alone.key); len(kept.Groups[0].Instants) > len(times)/3 {
			t.Fatalf("seed %d: %d of %d times are still held", seed, len(kept.Groups[0].Instants), len(times))
		}
	}
	if fired < 200 {
		t.Errorf("only %d stages reached their rate", fired)
	}
}

func TestWithOnceAStagesStateGoesWithItsRow(t *testing.T) {
	j := newTrackedJob(t)
	j.fn = newTrackFn(RowParams{TrackParams: TrackParams{Gap: 10 * time.Second}, Emit: StagesTable, EveryJob: true, Once: true})
	j.submit(50, 70, 60, 100)
	j.wantRowsAt(80)
	j.wantRowsAt(80.001, "stage 50-70 3")
	j.submit(65, 91) // The first is too late to join, and the second is not.
	j.wantRowsAt(81, "stage 65-65 1")
	j.wantRowsAt(110.001, "stage 91-100 2")
	if _, held, _ := j.fn.Job.Read(j.key); held || len(j.key.Timers) > 0 {
		t.Errorf("state is held: %v, with the timers %v", held, j.key.Timers)
	}
}

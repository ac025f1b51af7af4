package dedup

import (
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/testenv/statetest"
)

// rig runs streamFn over counting state.
type rig struct {
	t       *testing.T
	fn      *streamFn
	buckets map[string]*statetest.Key
	now     beam.EventTime
	reports []Report
}

func newRig(t *testing.T, params Params) *rig {
	return &rig{t: t, fn: newStreamFn(params), buckets: map[string]*statetest.Key{}}
}

func (r *rig) report(report Report) { r.reports = append(r.reports, report) }

// send returns the number of events that came out.
func (r *rig) send(events ...Event) (fresh int) {
	p := NewPacker(nil)
	for _, e := range events {
		p.Add(e)
	}
	p.Flush(func(bucket string, b Batch) {
		if r.buckets[bucket] == nil {
			r.buckets[bucket] = statetest.NewKey()
		}
		key := r.buckets[bucket]
		if err := r.fn.ProcessElement(r.t.Context(), r.now, key, key, bucket, b, func(b Batch) { fresh += b.Len() }, r.report); err != nil {
			r.t.Fatal(err)
		}
	})
	return fresh
}

func (r *rig) advance(watermark beam.EventTime) {
	r.now = watermark
	for bucket, key := range r.buckets {
		key.Advance(watermark, func(_ beam.EventTime, timer timers.Context) {
			if err := r.fn.OnTimer(key, key, bucket, timer, nil, r.report); err != nil {
				r.t.Fatal(err)
			}
		})
	}
}

func (r *rig) wantCalls(want map[string]statetest.Calls) {
	r.t.Helper()
	got := map[string]statetest.Calls{}
	for bucket, key := range r.buckets {
		if calls := key.TakeCalls(); calls != (statetest.Calls{}) {
			got[bucket] = calls
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("state requests (-want +got):\n%s", diff)
	}
}

func TestStreamWritesOnlyNewEventsAndReadsOnlyTouchedBuckets(t *testing.T) {
	r := newRig(t, Params{Range: 48 * time.Hour})
	old, again := Event{Micros: 10, Key: 1}, Event{Micros: 11, Key: 1}
	once := statetest.Calls{Reads: 1, Writes: 1}

	r.send(old, Event{Micros: 10, Key: 2}, Event{Micros: time.Hour.Microseconds(), Key: 1})
	r.wantCalls(map[string]statetest.Calls{"1/0": once, "2/0": once, "1/1": once})

	if fresh := r.send(old, old); fresh != 0 {
		t.Errorf("%d repeats came out", fresh)
	}
	r.wantCalls(map[string]statetest.Calls{"1/0": {Reads: 1}})

	r.reports = nil
	if fresh := r.send(old, again, again); fresh != 1 {
		t.Errorf("%d events came out, want 1", fresh)
	}
	r.wantCalls(map[string]statetest.Calls{"1/0": once})
	if diff := cmp.Diff([]any{batchOf(old), batchOf(again)}, r.buckets["1/0"].State["seen"], cmp.AllowUnexported(Batch{})); diff != "" {
		t.Errorf("stored batches (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]Report{{Bucket: "1/0", Repeats: 2, Bytes: 6}}, r.reports); diff != "" {
		t.Error(diff)
	}
}

func TestStreamClearsABucketWhenItsLatestEventIsOutOfRange(t *testing.T) {
	r := newRig(t, Params{Range: time.Second})
	r.send(Event{Micros: 5_000_999})
	r.send(Event{Micros: 4_000_000}) // must not bring the timer forward
	r.wantCalls(map[string]statetest.Calls{"0/0": {Reads: 2, Writes: 2}})

	r.advance(6000)
	r.wantCalls(map[string]statetest.Calls{})
	r.advance(6001)
	r.wantCalls(map[string]statetest.Calls{"0/0": {Clears: 1}})

	r.advance(9000)
	r.send(Event{Micros: 1})
	if got := r.buckets["0/0"].Timers[""]; got != 9000 {
		t.Errorf("an old event set the timer to %d, want the watermark, 9000", got)
	}
}

func TestStreamKeepsUndatedEventsOnRequest(t *testing.T) {
	for keep, want := range map[bool]int{true: 1, false: 2} {
		r := newRig(t, Params{Range: time.Second, KeepUndated: keep})
		r.send(Event{}, Event{Micros: 1})
		r.advance(eventtime.Horizon - 1)
		if got := r.send(Event{}, Event{Micros: 1}); got != want {
			t.Errorf("KeepUndated %v: %d events came out again, want %d", keep, got, want)
		}
	}
}

func TestStreamRefusesAWrongCall(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	if _, _, err := Stream(s, Params{Range: -1}, beam.PCollection{}); err == nil {
		t.Error("a negative range was accepted")
	}
	if _, _, err := Stream(s, Params{}, beam.Create(s, "not a batch")); err == nil {
		t.Error("an input of strings was accepted")
	}
}

package ttlstate

import (
	"fmt"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/testenv/statetest"
)

// tick is an entry that is nothing but its time.
type tick int64

func (t tick) EventTime() beam.EventTime { return beam.EventTime(t) }

var list = NewList[tick]("ticks", 100*time.Millisecond, timers.InEventTime("timer"))

func add(t *testing.T, key *statetest.Key, now beam.EventTime, ticks ...tick) {
	t.Helper()
	if err := list.Add(key, key, now, ticks...); err != nil {
		t.Fatal(err)
	}
}

func advance(t *testing.T, key *statetest.Key, watermark beam.EventTime) {
	t.Helper()
	key.Advance(watermark, func(at beam.EventTime, timer timers.Context) {
		if mine, err := list.OnTimer(key, at, timer); !mine || err != nil {
			t.Fatalf("OnTimer(%q) = %v, %v", timer.Tag, mine, err)
		}
	})
}

func TestRead(t *testing.T) {
	for _, tc := range []struct {
		name           string
		now            beam.EventTime
		want           []tick
		writes, clears int
	}{
		{"at the start of time", mtime.MinTimestamp, []tick{30, 10, 40, 20}, 0, 0},
		{"exactly one TTL old is alive", 110, []tick{30, 10, 40, 20}, 0, 0},
		{"one has expired", 111, []tick{30, 40, 20}, 3, 1},
		{"the first and the last too", 131, []tick{40}, 1, 1},
		{"all have expired", 141, nil, 0, 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			key := statetest.NewKey()
			add(t, key, 0, 30, 10, 40, 20)
			key.TakeCalls()
			// The second Read finds what the first has left, and has nothing more to write.
			for range 2 {
				got, err := list.Read(key, tc.now)
				if diff := cmp.Diff(tc.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
					t.Errorf("Read: %v\n%s", err, diff)
				}
			}
			if calls := key.TakeCalls(); calls.Writes != tc.writes || calls.Clears != tc.clears {
				t.Errorf("%+v, want %d writes and %d clears", calls, tc.writes, tc.clears)
			}
		})
	}
}

func TestFilterReturnsItsArgumentWhenNothingHasExpired(t *testing.T) {
	entries := []tick{3, 1, 2}
	var got []tick
	if allocs := testing.AllocsPerRun(10, func() { got = filter(entries, 1) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
	if len(got) != len(entries) || &got[0] != &entries[0] {
		t.Errorf("got %v at %p, want the slice at %p", got, got, entries)
	}
}

func TestTimersCleanAKeyThatIsNeverRead(t *testing.T) {
	key := statetest.NewKey()
	for now := beam.EventTime(0); now < 1000; now += 10 {
		advance(t, key, now)
		add(t, key, now, tick(now))
		if entries, pending := len(key.State["ticks"]), len(key.Timers); entries > 21 || pending > 2 {
			t.Fatalf("at %d the key holds %d entries and %d timers", now, entries, pending)
		}
	}
	advance(t, key, 1200)
	if len(key.State) != 0 || len(key.Timers) != 0 {
		t.Errorf("left behind: %v, %v", key.State, key.Timers)
	}
}

// The tags are in savepoints too.
func TestTimersStayBetweenNowAndTheHorizon(t *testing.T) {
	key := statetest.NewKey()
	add(t, key, 5000, 1, tick(mtime.MaxTimestamp))
	want := map[string]beam.EventTime{"ticks@2": 5000, "ticks@92233693584548": eventtime.Horizon}
	if diff := cmp.Diff(want, key.Timers); diff != "" {
		t.Error(diff)
	}
}

func TestOnTimerLeavesOtherTagsAlone(t *testing.T) {
	key := statetest.NewKey()
	if mine, err := list.OnTimer(key, 0, timers.Context{Tag: "ticks"}); mine || err != nil || key.Calls.Reads > 0 {
		t.Errorf("OnTimer = %v, %v after %+v", mine, err, key.Calls)
	}
}

// alwaysCopy is the obvious filter, to measure against.
func alwaysCopy[T Entry](entries []T, oldest beam.EventTime) []T {
	live := make([]T, 0, len(entries))
	for _, e := range entries {
		if e.EventTime() >= oldest {
			live = append(live, e)
		}
	}
	return live
}

func BenchmarkFilterWithNothingExpired(b *testing.B) {
	for size := 10; size <= 100_000; size *= 10 {
		entries := make([]tick, size)
		run := func(name string, f func([]tick, beam.EventTime) []tick) {
			b.Run(fmt.Sprintf("%d/%s", size, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					f(entries, 0)
				}
			})
		}
		run("ttlstate", filter[tick])
		run("always-copy", alwaysCopy[tick])
	}
}

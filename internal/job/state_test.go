package job

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/jobstages/datatypes"
)

func TestPartsMergeToTheSameStateInAnyOrder(t *testing.T) {
	const gap = 10
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		all, parts := NewTable(gap, true), []*Table{NewTable(gap, true), NewTable(gap, true), NewTable(gap, true)}
		for range 40 {
			at, n, what := datatypes.Micros(random.IntN(400)-200), random.Int64N(8), datatypes.EventType(random.IntN(4))
			for _, table := range []*Table{all, parts[random.IntN(len(parts))]} {
				table.Add(1, at, n, datatypes.Submit)
				table.Entry(Key{ID: 1}).Count(what)
				table.AddJobEvent(1, Event{at, what})
				table.Entry(Key{ID: 1}).AddValue(Value{Index: int(what), At: at / 100, Text: fmt.Sprint(n)})
				table.Entry(Key{ID: 1}).AddValue(Value{Index: 4, Reduce: Highest, Number: n})
			}
		}
		want, got := State{ID: 1}, State{ID: 1}
		all.Drain(func(s *State) { want.Merge(s, gap) })
		for _, i := range random.Perm(len(parts)) {
			parts[i].Drain(func(s *State) {
				part, err := decodeState(encodeState(*s))
				if err != nil {
					t.Fatal(err)
				}
				got.Merge(&part, gap)
			})
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}

func TestStoredFormatOfAState(t *testing.T) {
	s := State{
		ID: 7, Submits: Submits{Spans: []datatypes.Span{{First: -1, Last: 2, Count: 3}}, Tasks: []TaskRange{{-1, 4, 5}}},
		TaskCounts: TaskCounts{Kills: 1}, Events: []Event{{9, datatypes.Finish}}, Values: Values{{Index: 1, At: 2, Text: "a"}},
	}
	const want = "020e00" + "020201060602050802" + "041208" + "06000002" + "08020004000261" + "00"
	record := encodeState(s)
	if got := fmt.Sprintf("%x", record); got != want {
		t.Errorf("the record is %s, not %s", got, want)
	}
	for n := range record {
		if _, err := decodeState(record[:n]); err == nil {
			t.Errorf("the first %d bytes pass for a state", n)
		}
	}
}

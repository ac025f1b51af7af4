package job

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
)

func TestShuffledSubmitsFoldInLittleMemory(t *testing.T) {
	const n = 100_000
	table := NewTable(1000, true)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		table.Add(7, datatypes.Micros(i), int64(i%50), datatypes.Submit)
	}
	if table.Size() > 200 {
		t.Errorf("one stage of 50 tasks takes %d entries", table.Size())
	}
	var got []Submits
	table.Drain(func(j *State) { got = append(got, j.Merged(1000)) })
	want := []Submits{{Spans: []datatypes.Span{{First: 0, Last: n - 1, Count: n}}, Tasks: []TaskRange{{0, 0, 49}}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyWholeJobsOfOneSpanPassForMerged(t *testing.T) {
	for whole, want := range map[bool]map[datatypes.JobID]bool{true: {1: true, 2: false}, false: {1: false, 2: false}} {
		table, other := NewTable(10, false), NewTable(10, false)
		table.Add(1, 0, 0, datatypes.Submit)
		table.Add(2, 0, 0, datatypes.Submit)
		other.Add(1, 10, 0, datatypes.Submit)
		other.Add(2, 11, 0, datatypes.Submit)
		table.Absorb(other)
		got := map[datatypes.JobID]bool{}
		table.Emit(UsualShards, whole, func(_ int64, p Packed) {
			for job := range p.All() {
				got[job.ID] = p.Merged
			}
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("whole %t (-want +got):\n%s", whole, diff)
		}
	}
}

func TestNewTasksAtTheEndOfTheIndexes(t *testing.T) {
	s := Submits{
		Spans: []datatypes.Span{{First: 1, Last: 1}, {First: 5, Last: 5}, {First: 9, Last: 9}},
		Tasks: []TaskRange{{1, 2, 3}, {1, math.MaxInt64, math.MaxInt64}, {5, 0, 5}, {9, 1, 4}, {9, math.MaxInt64 - 1, math.MaxInt64}},
	}
	if diff := cmp.Diff([]int64{3, 4, 1}, s.NewTasks()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCountsKeepAMaximum(t *testing.T) {
	var c Counts
	for i := range int64(1_000_000) {
		c.Add(Counts{Results: []Count{{Key{ID: datatypes.JobID(i % 2)}, i % 1000}}})
	}
	if cap(c.Results) > 200_000 {
		t.Errorf("two jobs take %d entries", cap(c.Results))
	}
	c.KeepHighest()
	if diff := cmp.Diff([]Count{{Key{ID: 0}, 998}, {Key{ID: 1}, 999}}, c.Results); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func BenchmarkFold(b *testing.B) {
	const n = 1 << 20
	inOrder := make([]int, n)
	for i := range inOrder {
		inOrder[i] = i
	}
	for name, tc := range map[string]struct {
		order []int
		gap   datatypes.Micros
		tasks bool
	}{
		"in-order": {inOrder, 600e6, false},
		"shuffled": {rand.New(rand.NewPCG(1, 2)).Perm(n), 600e6, false},
		"tiny-gap": {inOrder, 1000, false},
		"tasks":    {inOrder, 600e6, true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				table := NewTable(tc.gap, tc.tasks)
				for _, i := range tc.order {
					table.Add(datatypes.JobID(i/50), datatypes.Micros(i)*70_000, int64(i%50), datatypes.Submit)
				}
				table.Emit(UsualShards, true, func(int64, Packed) {})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/SUBMIT")
		})
	}
}

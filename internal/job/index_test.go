package job

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
)

func TestAnIndexNumbersKeysInTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var x index
	for _, size := range []int{5000, 10} {
		want := map[Key]int{}
		for range size {
			key := Key{datatypes.JobID(random.IntN(500)), random.Int64N(4)} // Some of these have one Key.Int.
			_, isOld := want[key]
			if !isOld {
				want[key] = len(want)
			}
			if number, isNew := x.add(key); number != want[key] || isNew == isOld {
				t.Fatalf("%v: got %d and %t, want %d and %t", key, number, isNew, want[key], !isOld)
			}
		}
		x.reset()
	}
}

func TestAGrouperGivesEachJobsRecordsByGroup(t *testing.T) {
	var g Grouper
	for _, keys := range [][]Key{{{7, 2}, {5, 0}, {7, 0}}, {{5, 0}, {7, 1}, {7, 2}, {9, 3}}} {
		var p Packed
		for _, key := range keys {
			p.Add(&State{ID: key.ID, Group: key.Group})
		}
		g.Add(p)
	}
	var got [][]Key
	for parts := range g.Jobs {
		got = append(got, nil)
		for _, part := range parts {
			got[len(got)-1] = append(got[len(got)-1], part.Key)
		}
	}
	if diff := cmp.Diff([][]Key{{{7, 0}, {7, 1}, {7, 2}, {7, 2}}, {{5, 0}, {5, 0}}, {{9, 3}}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// BenchmarkIndex numbers as many jobs as a full table holds, and meets each four times.
func BenchmarkIndex(b *testing.B) {
	fill := func(add func(Key)) {
		for i := range 4 * SpillAt {
			add(Key{ID: datatypes.JobID(6e9 + 50*(i/4-i%4*10))})
		}
	}
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			var x index
			fill(func(key Key) { x.add(key) })
		}
	})
	b.Run("map", func(b *testing.B) {
		for b.Loop() {
			m := map[Key]int{}
			fill(func(key Key) {
				if _, ok := m[key]; !ok {
					m[key] = len(m)
				}
			})
		}
	})
}

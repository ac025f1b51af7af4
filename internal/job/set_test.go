package job

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/jobstages/datatypes"
)

func TestSetHasJustItsIDs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for size := range 70 {
		var ids []datatypes.JobID
		for range size {
			ids = append(ids, []datatypes.JobID{0, math.MaxInt64 - 99}[r.IntN(2)]+datatypes.JobID(r.IntN(100)))
		}
		set := NewSet(ids)
		for n := range datatypes.JobID(100) {
			for _, id := range []datatypes.JobID{n, math.MaxInt64 - n} {
				if set.Has(id) != slices.Contains(ids, id) {
					t.Fatalf("%v: Has(%d) is %t", ids, id, set.Has(id))
				}
			}
		}
	}
}

// BenchmarkSet fills a set with as many jobs as finish in the 2011 trace, and asks about ten times as many.
func BenchmarkSet(b *testing.B) {
	ids := make([]datatypes.JobID, 385_582)
	for i := range ids {
		ids[i] = datatypes.JobID(6e9 + 50*i)
	}
	ask := func(has func(datatypes.JobID) bool) (found int) {
		for i := range 10 * len(ids) {
			if has(datatypes.JobID(6e9 + i)) {
				found++
			}
		}
		return found
	}
	b.Run("set", func(b *testing.B) {
		for b.Loop() {
			ask(NewSet(ids).Has)
		}
	})
	b.Run("map", func(b *testing.B) {
		for b.Loop() {
			m := make(map[datatypes.JobID]bool, len(ids))
			for _, id := range ids {
				m[id] = true
			}
			ask(func(id datatypes.JobID) bool { return m[id] })
		}
	})
}

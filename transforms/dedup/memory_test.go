package dedup

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestMemoryPassesEachEventOnceUntilItIsForgotten(t *testing.T) {
	type plain struct{ micros, key, id int64 }
	for seed := range uint64(10) {
		r, seen := rand.New(rand.NewPCG(seed, 0)), map[plain]bool{}
		var m Memory
		for now := int64(100); now < 1000; now += 10 {
			m.Forget(now - 100)
			packer, want := NewPacker(ByShard(2, 50*time.Microsecond)), 0
			for range r.IntN(2 << (seed % 10)) {
				e := plain{now - r.Int64N(101), r.Int64N(4), r.Int64N(8)}
				if r.IntN(20) == 0 {
					e.micros = 0
				}
				if !seen[e] {
					seen[e] = true
					want++
				}
				packer.Add(Event{Micros: e.micros, Key: e.key, ID: []byte{byte(e.id)}})
			}
			packer.Flush(func(bucket string, b Batch) { want -= m.Filter(bucket, b).Len() })
			if want != 0 {
				t.Fatalf("seed %d, at %d: %d new events did not pass", seed, now, want)
			}
		}
		m.Forget(1000)
		_, size := m.Size()
		for _, b := range m.All() {
			size -= b.Size()
			for e := range b.All() {
				if e.Micros != 0 {
					t.Fatalf("seed %d: %+v was not forgotten", seed, e)
				}
			}
		}
		if size != 0 {
			t.Errorf("seed %d: the size is off by %d", seed, size)
		}
	}
}

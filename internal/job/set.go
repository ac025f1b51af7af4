package job

import (
	"math/bits"

	"example.com/jobstages/datatypes"
)

// Set is a fixed set of job IDs, none of them negative. A reader asks it about every burst of rows, and
// the answer is nearly always no. It stands in for a map, whose cache misses cost a twentieth of a run:
// see BenchmarkSet.
type Set struct {
	// filter has 8 bits for each slot, and stays in the cache where the slots do not.
	filter []uint8
	// slots is a hash table of IDs plus one, at most half full.
	slots []uint64
	shift int
}

// NewSet returns the set of ids, which may repeat.
func NewSet(ids []datatypes.JobID) *Set {
	width := bits.Len(uint(2 * len(ids)))
	s := &Set{filter: make([]uint8, 1<<width), slots: make([]uint64, 1<<width), shift: 64 - 3 - width}
	for _, id := range ids {
		h := Mix(id) >> s.shift
		s.filter[h>>3] |= 1 << (h & 7)
		*s.slot(h>>3, id) = uint64(id) + 1
	}
	return s
}

// Has reports whether id is in the set.
func (s *Set) Has(id datatypes.JobID) bool {
	h := Mix(id) >> (s.shift & 63)
	return s.filter[h>>3]>>(h&7)&1 != 0 && *s.slot(h>>3, id) != 0
}

// slot returns the first slot from i on that is free or holds id.
func (s *Set) slot(i uint64, id datatypes.JobID) *uint64 {
	for s.slots[i] != 0 && s.slots[i] != uint64(id)+1 {
		i = (i + 1) & uint64(len(s.slots)-1)
	}
	return &s.slots[i]
}

// Mix returns a hash of id whose high bits are well spread. IDs often share their low bits, or lie a
// fixed step apart.
func Mix(id datatypes.JobID) uint64 {
	h := uint64(id) * 0x9e3779b97f4a7c15
	return (h ^ h>>32) * 0xd6e8feb86659fd93
}

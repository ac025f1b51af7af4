package job

import (
	"slices"

	"example.com/jobstages/datatypes"
)

// index numbers keys from 0, in the order in which they are added. Its zero value is empty. It stands in for
// a map, which takes several times as long: see BenchmarkIndex.
type index struct {
	keys []Key
	// slots is a hash table, at most half full, of the keys' numbers plus one.
	slots []uint32
}

// add returns a key's number, and whether that is new.
func (x *index) add(key Key) (number int, isNew bool) {
	if 2*len(x.keys) >= len(x.slots) {
		x.slots = make([]uint32, max(64, 4*len(x.slots)))
		for i, old := range x.keys {
			*x.slot(old) = uint32(i + 1)
		}
	}
	slot := x.slot(key)
	if isNew = *slot == 0; isNew {
		x.keys = append(roomFor(x.keys, 1), key)
		*slot = uint32(len(x.keys))
	}
	return int(*slot - 1), isNew
}

// slot returns the one that holds key, or else the free one where it belongs. The lowest bits of the upper
// half of [Mix] are left out, as all jobs of a shard share them.
func (x *index) slot(key Key) *uint32 {
	size := uint64(len(x.slots))
	i := Mix(datatypes.JobID(key.Int())) >> 32 * size >> 32
	for x.slots[i] != 0 && x.keys[x.slots[i]-1] != key {
		i = (i + 1) & (size - 1)
	}
	return &x.slots[i]
}

// roomFor makes room for n more items. It doubles a slice where append would add a quarter, and so copy it
// several times as often.
func roomFor[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		return slices.Grow(s, len(s)+n)
	}
	return s
}

// reset empties the index, and keeps its buffers.
func (x *index) reset() {
	x.keys = x.keys[:0]
	clear(x.slots)
}

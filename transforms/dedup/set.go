package dedup

import "encoding/binary"

// identity is an Event in a form that can key a map, with no pointer for the collector to follow.
type identity struct {
	micros, key int64
	// id holds the ID's length and bytes or, if those do not fit, longID and the ID's number.
	id [16]byte
}

const longID = 0xff

// set holds the events of one bucket. Short IDs, the usual kind, cost no allocation.
type set struct {
	events  map[identity]struct{}
	longIDs map[string]uint64
}

func newSet(size int) *set {
	return &set{events: make(map[identity]struct{}, size), longIDs: map[string]uint64{}}
}

// add reports whether e is new.
func (s *set) add(e Event) bool {
	key := identity{micros: e.Micros, key: e.Key}
	if size := len(e.ID); size < len(key.id) {
		key.id[0] = byte(size)
		copy(key.id[1:], e.ID)
	} else {
		number, known := s.longIDs[string(e.ID)]
		if !known {
			number = uint64(len(s.longIDs))
			s.longIDs[string(e.ID)] = number
		}
		key.id[0] = longID
		binary.LittleEndian.PutUint64(key.id[1:], number)
	}
	before := len(s.events)
	s.events[key] = struct{}{}
	return len(s.events) > before
}

// filter adds the batch's events, and returns those that were new.
func (s *set) filter(b Batch) Batch {
	fresh := builder{Batch: Batch{data: make([]byte, 0, len(b.data)), labels: b.labels, minRange: b.minRange}}
	for e := range b.All() {
		if s.add(e) {
			fresh.add(e)
		}
	}
	return fresh.Batch
}

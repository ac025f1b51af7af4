package dedup

import (
	"encoding/binary"
	"slices"
)

// Split parts an event's ID into a name and an origin. Events of one time, key and name are the same unless their
// origins differ in a number that is 0 in neither, so a copy need not say where it is from. The rest of the ID
// is carried along, and not compared.
//
// Workers find it by its name, so it must be declared at the top level and passed to beam.RegisterFunction.
type Split = func(id []byte) (name []byte, origin [2]uint32)

// identity is an Event in a form that can key a map, with no pointer for the collector to follow.
type identity struct {
	micros, key int64
	// id holds the ID's length and bytes or, if those do not fit, longID and the ID's number.
	id [16]byte
}

const longID = 0xff

// set holds the events of one bucket. Short IDs, the usual kind, cost no allocation.
type set struct {
	// split may be nil, and the whole ID is then the name.
	split Split
	// events has the origin of the first event of each name, and others those of any further ones.
	events  map[identity][2]uint32
	others  map[identity][][2]uint32
	longIDs map[string]uint64
}

func newSet(size int, split Split) *set {
	return &set{split: split, events: make(map[identity][2]uint32, size), others: map[identity][][2]uint32{}, longIDs: map[string]uint64{}}
}

// add reports whether e is new.
func (s *set) add(e Event) bool {
	name, origin := e.ID, [2]uint32{}
	if s.split != nil {
		name, origin = s.split(e.ID)
	}
	key := identity{micros: e.Micros, key: e.Key}
	if size := len(name); size < len(key.id) {
		key.id[0] = byte(size)
		copy(key.id[1:], name)
	} else {
		number, known := s.longIDs[string(name)]
		if !known {
			number = uint64(len(s.longIDs))
			s.longIDs[string(name)] = number
		}
		key.id[0] = longID
		binary.LittleEndian.PutUint64(key.id[1:], number)
	}
	agrees := func(o [2]uint32) bool {
		return (o[0] == origin[0] || min(o[0], origin[0]) == 0) && (o[1] == origin[1] || min(o[1], origin[1]) == 0)
	}
	switch first, known := s.events[key]; {
	case !known:
		s.events[key] = origin
	case agrees(first) || slices.ContainsFunc(s.others[key], agrees):
		return false
	default:
		s.others[key] = append(s.others[key], origin)
	}
	return true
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

package clock

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
)

// stretch sums up times that follow each other with no leap between them.
type stretch struct {
	First datatypes.Micros `json:"first_us"`
	Last  datatypes.Micros `json:"last_us"`
	// Times counts a time that comes in several rows on end once.
	Times int64 `json:"times"`
}

// join sorts stretches, and makes one of those that no leap parts.
func join(stretches []stretch, leap datatypes.Micros) (joined []stretch) {
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.First, b.First) })
	for _, s := range stretches {
		if len(joined) == 0 || s.First > joined[len(joined)-1].Last.Plus(leap) {
			joined = append(joined, s)
			continue
		}
		if last := &joined[len(joined)-1]; s.Last > last.Last {
			last.Last, last.Times = s.Last, last.Times+s.Times
		} else {
			last.Times = max(last.Times, s.Times) // It may be a copy, which proves nothing new.
		}
	}
	return joined
}

// Times gathers the times of rows that came together, in any order, without keeping each.
type Times struct {
	leap datatypes.Micros
	// slots cuts time into lengths of one leap, so that none has a leap inside.
	slots map[datatypes.Micros]*slot
	// recent is the slot of the last time, which most often is that of the next.
	recent *slot
}

type slot struct {
	stretch
	start, previous datatypes.Micros
}

// NewTimes returns no times. A step of more than leap, which must be positive, needs proof.
func NewTimes(leap datatypes.Micros) *Times {
	return &Times{leap: leap, slots: map[datatypes.Micros]*slot{}}
}

// Add takes a row's time. Those that stand for "before" and "after the trace" are passed over.
func (ts *Times) Add(t datatypes.Micros) {
	if !t.InTrace() {
		return
	}
	s := ts.recent
	if s == nil || t < s.start || t-s.start >= ts.leap {
		start := t - t%ts.leap
		if s = ts.slots[start]; s == nil {
			s = &slot{stretch: stretch{First: t, Last: t}, start: start}
			ts.slots[start] = s
		}
		ts.recent = s
	}
	if t != s.previous {
		s.First, s.Last, s.Times, s.previous = min(s.First, t), max(s.Last, t), s.Times+1, t
	}
}

// stretches returns the times in order, their number, and the place of the stretch with the median.
func (ts *Times) stretches() (all []stretch, count int64, middle int) {
	for _, s := range ts.slots {
		all, count = append(all, s.stretch), count+s.Times
	}
	all = join(all, ts.leap)
	for below := int64(0); middle < len(all); middle++ {
		if below += all[middle].Times; 2*below >= count {
			break
		}
	}
	return all, count, middle
}

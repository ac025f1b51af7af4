package clock

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
)

// cluster sums up times that follow each other with no jump between them.
type cluster struct {
	First datatypes.Micros `json:"first_us"`
	Last  datatypes.Micros `json:"last_us"`
	// Times counts a time that comes in consecutive rows once.
	Times int64 `json:"times"`
}

// join sorts clusters, and merges those that are at most maxJump apart.
func join(clusters []cluster, maxJump datatypes.Micros) (joined []cluster) {
	slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(a.First, b.First) })
	for _, s := range clusters {
		if len(joined) == 0 || s.First > joined[len(joined)-1].Last.Plus(maxJump) {
			joined = append(joined, s)
			continue
		}
		last := &joined[len(joined)-1]
		if s.Last > last.Last {
			last.Last = s.Last
			last.Times += s.Times
		} else {
			last.Times = max(last.Times, s.Times) // It may be a copy, which confirms nothing.
		}
	}
	return joined
}

// Times gathers the times of rows that came together, in any order, without keeping each.
type Times struct {
	maxJump datatypes.Micros
	// slots cuts time into lengths of maxJump, so that none has a jump inside.
	slots map[datatypes.Micros]*slot
	// recent is the slot of the last time, which most often is that of the next.
	recent *slot
}

type slot struct {
	cluster
	start, previous datatypes.Micros
}

// NewTimes returns no times. A step of more than maxJump, which must be positive, needs to be confirmed.
func NewTimes(maxJump datatypes.Micros) *Times {
	return &Times{maxJump: maxJump, slots: map[datatypes.Micros]*slot{}}
}

// Add takes a row's time. It skips those that stand for "before" and "after the trace".
func (ts *Times) Add(t datatypes.Micros) {
	if !t.InTrace() {
		return
	}
	s := ts.recent
	if s == nil || t < s.start || t-s.start >= ts.maxJump {
		start := t - t%ts.maxJump
		s = ts.slots[start]
		if s == nil {
			s = &slot{cluster: cluster{First: t, Last: t}, start: start}
			ts.slots[start] = s
		}
		ts.recent = s
	}
	if t != s.previous {
		s.First, s.Last = min(s.First, t), max(s.Last, t)
		s.Times++
		s.previous = t
	}
}

// clusters returns the times in order, their number, and the index of the cluster with the median.
func (ts *Times) clusters() (all []cluster, count int64, median int) {
	for _, s := range ts.slots {
		all = append(all, s.cluster)
		count += s.Times
	}
	all = join(all, ts.maxJump)
	for below := int64(0); median < len(all); median++ {
		below += all[median].Times
		if 2*below >= count {
			break
		}
	}
	return all, count, median
}

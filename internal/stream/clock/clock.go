// Package clock tells how far each table of a stream has come, from times of which a few may be wrong.
//
// A watermark cannot go back, so one wrong time that moved it would make all later rows too late. A
// table's clock therefore follows short steps at once, and a long jump only when it is confirmed: by
// enough times beyond it, or by the other table. After a real pause such times keep coming. After an
// outlier the table goes on where it was, and the outlier is forgotten.
package clock

import (
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
)

const (
	// minTimesToConfirm is the least number of different times that confirm a jump.
	minTimesToConfirm = 8
	// A large delivery may hold more outliers, so there it takes one time in confirmShare, up to maxTimesToConfirm.
	confirmShare, maxTimesToConfirm = 20, 1000
	// minTimesToStart applies until either clock has started, since a log may begin at any time.
	minTimesToStart = 2
)

// Tables holds the clock of each [spec.Table]. Its JSON is part of the stored format.
type Tables [2]Table

// Table is the clock of one table.
type Table struct {
	// Now is the latest confirmed time, or 0.
	Now datatypes.Micros `json:"now_us"`
	// Unconfirmed holds, in order, the times beyond a jump that have come since Now last moved.
	Unconfirmed []cluster `json:"ahead,omitempty"`
	// Candidate is the cluster that held the median of the last delivery, if that lay beyond a jump.
	Candidate cluster `json:"claim,omitzero"`
}

// FirstUnconfirmed returns the earliest time beyond a jump, or 0.
func (t Table) FirstUnconfirmed() datatypes.Micros {
	if len(t.Unconfirmed) == 0 {
		return 0
	}
	return t.Unconfirmed[0].First
}

// Observe takes the times of one delivery, be that a whole file or a single row.
func (c *Tables) Observe(table spec.Table, times *Times) {
	clusters, count, median := times.clusters()
	if count == 0 {
		return
	}
	t, other := &c[table], &c[spec.Tasks+spec.Jobs-table]
	starting := t.Now == 0 && other.Now == 0
	var ahead []cluster
	for i, s := range clusters {
		// Outliers in one delivery must not confirm each other, so only clusters up to the median count as steps.
		isStep := s.First <= t.Now || i <= median && s.First <= t.Now.Plus(times.maxJump)
		if !isStep {
			ahead = append(ahead, s)
			if i == median {
				t.Candidate = s
			}
		} else if s.Last > t.Now {
			*t = Table{Now: s.Last}
		}
	}
	t.Unconfirmed = join(slices.Concat(t.Unconfirmed, ahead), times.maxJump)

	switch {
	case len(ahead) == 0:
	case starting && t.Candidate.Times >= minTimesToStart:
		t.JumpTo(t.Candidate.Last)
	default:
		t.confirmJump(min(max(minTimesToConfirm, count/confirmShare), maxTimesToConfirm))
	}
	t.confirmBy(other, times.maxJump)
	other.confirmBy(t, times.maxJump)
}

// confirmJump jumps to the furthest cluster that has the needed number of times in it and beyond.
func (t *Table) confirmJump(needed int64) {
	for _, s := range slices.Backward(t.Unconfirmed) {
		needed -= s.Times
		if needed <= 0 {
			t.JumpTo(s.Last)
			return
		}
	}
}

// confirmBy jumps to the candidate if the other table has reached it, or nearly.
func (t *Table) confirmBy(other *Table, maxJump datatypes.Micros) {
	if t.Candidate.Times > 0 && t.Candidate.First <= other.Now.Plus(maxJump) {
		t.JumpTo(t.Candidate.Last)
	}
}

// JumpTo moves the clock forward to a time that is known to be right.
func (t *Table) JumpTo(now datatypes.Micros) {
	t.Now = max(t.Now, now)
	t.Unconfirmed = slices.DeleteFunc(slices.Clone(t.Unconfirmed), func(s cluster) bool { return s.First <= t.Now })
	if t.Candidate.First <= t.Now {
		t.Candidate = cluster{}
	}
}

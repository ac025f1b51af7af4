// Package clock tells how far each table of a stream has come, from times of which a few may be wrong.
//
// A watermark cannot go back, so one wrong time that moved it would make all later rows too late. A
// table's clock therefore follows short steps at once, and a leap only when it is borne out: by enough
// times beyond it, or by the other table. After a real pause such times keep coming. After a stray the
// table goes on where it was, and the stray is forgotten.
package clock

import (
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
)

const (
	// Proof is the least number of different times that bear out a leap.
	Proof = 8
	// A large delivery may hold more strays, so there it takes one time in proofShare, up to mostProof.
	proofShare, mostProof = 20, 1000
	// firstProof holds until either clock has started, since a log may begin at any time.
	firstProof = 2
)

// Tables holds the clock of each [input.Table]. Its JSON is part of the stored format.
type Tables [2]Table

// Table is the clock of one table.
type Table struct {
	// Now is the latest time that is believed, or 0.
	Now datatypes.Micros `json:"now_us"`
	// Ahead holds, in order, the times beyond a leap that have come since Now last moved.
	Ahead []stretch `json:"ahead,omitempty"`
	// Claim is the part of them that most of the last delivery lay in, if it did lie ahead.
	Claim stretch `json:"claim,omitzero"`
}

// Doubted returns the first time that is not believed yet, or 0.
func (t Table) Doubted() datatypes.Micros {
	if len(t.Ahead) == 0 {
		return 0
	}
	return t.Ahead[0].First
}

// Observe takes the times of one delivery, be that a whole file or a single row.
func (c *Tables) Observe(table input.Table, times *Times) {
	stretches, count, middle := times.stretches()
	if count == 0 {
		return
	}
	t, other := &c[table], &c[input.Tasks+input.Jobs-table]
	starting := t.Now == 0 && other.Now == 0
	var ahead []stretch
	for i, s := range stretches {
		// Times that lie a leap beyond most of their own delivery cannot lean on the clock, or a
		// row of strays would serve each other as steps.
		if s.First <= t.Now || i <= middle && s.First <= t.Now.Plus(times.leap) {
			if s.Last > t.Now {
				*t = Table{Now: s.Last}
			}
		} else if ahead = append(ahead, s); i == middle {
			t.Claim = s
		}
	}
	t.Ahead = join(slices.Concat(t.Ahead, ahead), times.leap)

	switch {
	case len(ahead) == 0:
	case starting && t.Claim.Times >= firstProof:
		t.leapTo(t.Claim.Last)
	default:
		t.weigh(min(max(Proof, count/proofShare), mostProof))
	}
	t.follow(other, times.leap)
	other.follow(t, times.leap)
}

// weigh leaps to the furthest stretch that has enough times in it and beyond.
func (t *Table) weigh(proof int64) {
	for _, s := range slices.Backward(t.Ahead) {
		if proof -= s.Times; proof <= 0 {
			t.leapTo(s.Last)
			return
		}
	}
}

// follow believes a claim to a time that the other table has reached, or nearly.
func (t *Table) follow(other *Table, leap datatypes.Micros) {
	if t.Claim.Times > 0 && t.Claim.First <= other.Now.Plus(leap) {
		t.leapTo(t.Claim.Last)
	}
}

func (t *Table) leapTo(now datatypes.Micros) {
	t.Now = max(t.Now, now)
	t.Ahead = slices.DeleteFunc(slices.Clone(t.Ahead), func(s stretch) bool { return s.First <= t.Now })
	if t.Claim.First <= t.Now {
		t.Claim = stretch{}
	}
}

package rows

import (
	"cmp"
	"math/bits"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
)

// NotPlain stands for a cell that only [Builder.Add] can read. An empty one is [NoNumber].
const NotPlain = -2

// reader returns the function that gives a fast path the number of a role's cell, by the code that
// [Builder.Add] uses. A job's name is only checked, and gives 0.
func (b *Builder) reader(r spec.Role) func(text []byte) int64 {
	l := b.Layout
	cells := make([][]byte, max(0, l.Roles[r].Place+1))
	wantedType := datatypes.EventType(bits.TrailingZeros32(uint32(cmp.Or(b.Only, 1))))
	return func(text []byte) int64 {
		if place := l.Roles[r].Place; place >= 0 {
			cells[place] = text
		}
		var n int64
		var err error
		switch r {
		case spec.Time:
			t, ambiguous, err := b.recent.time(text)
			if err != nil || ambiguous || t < 0 || t == datatypes.AfterTrace {
				return NotPlain
			}
			return int64(t)
		case spec.Job:
			var id datatypes.JobID
			id, err = b.job(cells)
			n = int64(id)
		case spec.Type:
			var t datatypes.EventType
			t, err = b.recent.eventType(text)
			n = int64(t)
		case spec.Task:
			n, err = b.task(cells, wantedType)
		default:
			var alloc bool
			alloc, err = columns.IsAllocSet(trim(text))
			n = oneIf(alloc)
		}
		if err != nil {
			return NotPlain
		}
		return n
	}
}

package rows

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
)

// This is the fast path. It takes the rows whose time, job, type and task are bare digits, allocates nothing,
// and leaves each other row, and every error, to [Builder.Add].
//
// It works in two steps, on many rows at a time. A [Cutter], which knows the format, checks the rows' form
// and reads their numbers. Then the [Rules], which know no format, turn the numbers into rows and counts.

// Numbers is what a cutter found in one row: a number for each role up to [End], and there the offset after
// the row's line end.
type Numbers [End + 1]int64

const (
	// End is the last place in [Numbers].
	End = spec.CollectionType + 1
	// NoNumber stands for an empty cell, or a column that the file lacks.
	NoNumber = NoTask
)

// Blank is a row before any cell is read.
var Blank = Numbers{NoNumber, NoNumber, 0, NoNumber, NoNumber}

// Rules says what the numbers of a row mean.
type Rules struct {
	into *Builder
	// types is indexed by code, and so is tallies, which has what a row of that type adds to a [tally].
	types   []datatypes.EventType
	tallies [256]tally
	// unit is the microseconds in a unit of time, and longest the most units that it cannot overflow with.
	unit, longest int64
	// A row counts if its time lies less than span after from.
	from, span int64
	// firstTime is 1 in a trace, whose time 0 is not measured.
	firstTime int64
	// minTask and maxTask bound the task index, and so say whether there must or must not be one.
	minTask, maxTask int64
	only             columns.Types
	// indexMask is 0 if rows need no Index.
	indexMask int32
}

// Rules returns those of the builder's layout, or nil if the fast path cannot read it exactly.
func (b *Builder) Rules() *Rules {
	l := b.Layout
	if unit := l.WholeNumbers(); unit != 0 {
		return b.newRules(l.TypesByCode(), unit, l.Clock.Latest())
	}
	return nil
}

// rulesOfReaders returns those for the numbers that a [Builder.reader] gives.
func (b *Builder) rulesOfReaders() *Rules {
	types := make([]datatypes.EventType, datatypes.Other+1)
	for t := range types {
		types[t] = datatypes.EventType(t)
	}
	return b.newRules(types, 1, datatypes.AfterTrace-1)
}

func (b *Builder) newRules(types []datatypes.EventType, unit int64, latest datatypes.Micros) *Rules {
	l, from := b.Layout, max(int64(b.From), 0)
	r := &Rules{
		types: types, into: b, unit: unit, longest: int64(latest) / unit, from: from, span: math.MaxInt64 - from,
		firstTime: oneIf(l.Trace), minTask: NoTask, maxTask: math.MaxInt64, only: cmp.Or(b.Only, ^columns.Types(0)),
	}
	for code := range r.tallies {
		r.tallies[code] = r.tallyOf(code)
	}
	if len(l.Values) > 0 {
		r.indexMask = -1
	}
	if b.To != 0 {
		r.span = max(int64(b.To), from) - from
	}
	if l.Flags.Table == spec.Jobs {
		r.maxTask = NoTask
	} else if l.Flags.NeedTask {
		r.minTask = 0
	}
	return r
}

// Take adds rows up to the first that is not plain, and returns how many that were. If values are wanted,
// it asks cells for those of each row that it delivers.
func (r *Rules) Take(found []Numbers, cells func(row int) [][]byte) int {
	b := r.into
	counts, outside, first := b.Counts, b.Outside, len(b.rows)
	taken := r.take(found)
	if taken < len(found) {
		r.learnCode(found[taken][spec.Type])
	}
	if len(b.Layout.Values) == 0 {
		return taken
	}
	for i := first; i < len(b.rows); i++ {
		row := &b.rows[i]
		at := int(row.Index)
		row.Index = int32(i)
		if b.addValues(row.Type, cells(at)) != nil {
			// The row is bad, so only those before it are taken.
			before := slices.Clone(b.rows[first:i])
			b.Counts, b.Outside, b.rows = counts, outside, b.rows[:first]
			r.take(found[:at])
			copy(b.rows[first:], before)
			return at
		}
	}
	return taken
}

// learnCode looks up a code that had no type yet.
func (r *Rules) learnCode(code int64) {
	if l := r.into.Layout; uint64(code) < uint64(len(r.types)) && r.types[code] == columns.NoType && l.Roles[spec.Type].Place >= 0 {
		var digits [20]byte
		if t, err := l.Type(strconv.AppendInt(digits[:0], code, 10)); err == nil {
			r.types[code] = t
			r.tallies[uint8(code)] = r.tallyOf(int(uint8(code)))
		}
	}
}

// take leaves each row's place in found as its Index, if values are wanted.
func (r *Rules) take(found []Numbers) int {
	if r.takeAll(found) {
		return len(found)
	}
	b := r.into
	// No branch depends on a row's type, which the processor could not predict.
	b.rows = slices.Grow(b.rows, len(found))
	rows := b.rows[len(b.rows):cap(b.rows)]
	// Less firstTime and unsigned, the time before the trace is the largest, and never the first.
	first, last := uint64(math.MaxUint64), int64(0)
	var taken, kept int
	var submits, outside int64
	for ; taken < len(found); taken++ {
		n := &found[taken]
		if !r.isPlain(n) {
			break
		}
		time, t := n[spec.Time]*r.unit, r.types[n[spec.Type]]
		if uint64(time-r.from) >= uint64(r.span) {
			outside++
			continue
		}
		if n[spec.CollectionType] == 1 {
			b.AllocRows++
			continue
		}
		first, last = min(first, uint64(time-r.firstTime)), max(last, time)
		submits += oneIf(t == datatypes.Submit)
		rows[kept] = Row{Time: datatypes.Micros(time), Job: datatypes.JobID(n[spec.Job]), Task: n[spec.Task], Type: t, Index: int32(taken) & r.indexMask}
		kept += int(r.only >> (t & 31) & 1)
	}
	b.rows = b.rows[:len(b.rows)+kept]
	b.Outside += outside
	b.Counts.Add(Counts{
		Rows: int64(taken) - outside, Submits: submits,
		First: datatypes.Micros(int64(first) + r.firstTime), Last: datatypes.Micros(last), Timed: first != math.MaxUint64,
	})
	return taken
}

// tally counts up to [MaxCut] rows in each of its bytes, so that one addition serves for three counts.
type tally uint32

const (
	oneWanted tally = 1 << (8 * iota)
	oneSubmit
	oneUnknown
)

func (r *Rules) tallyOf(code int) tally {
	if code >= len(r.types) || r.types[code] == columns.NoType {
		return oneUnknown
	}
	t := r.types[code]
	return oneWanted*tally(oneIf(r.only.Has(t))) + oneSubmit*tally(oneIf(t == datatypes.Submit))
}

// takeAll takes every row, if their bounds show that each is plain, a job's, and within the range of times.
// That is half the work of checking one after the other.
func (r *Rules) takeAll(found []Numbers) bool {
	var wanted [256]uint8
	var sum tally
	// An OR of numbers is negative if any is. An AND is NoTask only if each is.
	var anyCode, anySign, anyKind int64
	first, last, everyTask := int64(math.MaxInt64), int64(0), int64(NoTask)
	for i := range found {
		n := &found[i]
		first, last = min(first, n[spec.Time]), max(last, n[spec.Time])
		anySign |= n[spec.Job] | (n[spec.Task] - r.minTask)
		everyTask &= n[spec.Task]
		anyKind |= n[spec.CollectionType] - NoNumber
		anyCode |= n[spec.Type]
		wanted[uint8(sum)] = uint8(i)
		sum += r.tallies[uint8(n[spec.Type])]
	}
	if anySign < 0 || (r.maxTask == NoTask && everyTask != NoTask) || uint64(anyKind) > 1 || uint64(anyCode) > 255 || sum >= oneUnknown ||
		first < r.firstTime || first > last || last > r.longest || first*r.unit < r.from || last*r.unit-r.from >= r.span {
		return false
	}

	b, before := r.into, len(r.into.rows)
	b.rows = slices.Grow(b.rows, len(found))[:before+int(uint8(sum))]
	rows := b.rows[before:]
	for i, at := range wanted[:len(rows)] {
		n, row := &found[at], &rows[i]
		row.Time, row.Job, row.Task = datatypes.Micros(n[spec.Time]*r.unit), datatypes.JobID(n[spec.Job]), n[spec.Task]
		row.Type, row.Index = r.types[n[spec.Type]], int32(at)&r.indexMask
	}
	b.Counts.Add(Counts{
		Rows: int64(len(found)), Submits: int64(sum / oneSubmit), First: datatypes.Micros(first * r.unit), Last: datatypes.Micros(last * r.unit), Timed: true,
	})
	return true
}

func (r *Rules) isPlain(n *Numbers) bool {
	return uint64(n[spec.Time]) <= uint64(r.longest) && n[spec.Job] >= 0 && uint64(n[spec.CollectionType]-NoNumber) <= 2 &&
		n[spec.Task] >= r.minTask && n[spec.Task] <= r.maxTask &&
		uint64(n[spec.Type]) < uint64(len(r.types)) && r.types[n[spec.Type]] != columns.NoType
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

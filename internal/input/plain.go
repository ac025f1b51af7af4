package input

import (
	"math"
	"slices"

	"example.com/jobstages/datatypes"
)

// The plain scanner is the fast path. It takes the rows in which every value that we need is bare digits,
// allocates nothing, and leaves each other row, and every error, to the format's own decoder.
//
// It works in two steps, on many rows at a time. A cutter, which knows the format, checks the rows' form
// and reads their numbers. Then the rules, which know no format, turn the numbers into rows and counts.

// slot is a place in [numbers].
type slot uint8

const (
	slotTime slot = iota
	slotJob
	slotCode
	slotTask
	slotCollectionType
	slotPriority
	// slotEnd holds the offset after the row's line end.
	slotEnd
	numSlots
)

// slotColumns says which column fills each slot.
var slotColumns = [slotEnd]column{colTime, colJob, colType, colTask, colCollectionType, colPriority}

// numbers is what a cutter found in one row.
type numbers [numSlots]int64

const (
	// noNumber stands for an empty cell, or a column that the file lacks.
	noNumber = NoTask
	// noType marks a code that the plain scanner must leave alone.
	noType datatypes.EventType = -1
)

// batch is what has been read of a chunk. counts.First starts at [datatypes.AfterTrace].
type batch struct {
	rows   []Row
	counts Counts
}

// plainRules says what the numbers of a row mean.
type plainRules struct {
	// types is indexed by code.
	types []datatypes.EventType
	// unit is the microseconds in a unit of time, and longest the most units that it cannot overflow with.
	unit, longest int64
	// A row counts if its time lies less than span after from.
	from, span int64
	// leastTask and mostTask bound the task index, and so say whether there must or must not be one.
	leastTask, mostTask int64
	only                Types
	priorities          bool
	// blank is a row before any cell is read.
	blank numbers
}

// newPlainRules takes the event types by code, or the one type of a file with no such column.
func newPlainRules(types []datatypes.EventType, unit int64, o Options) plainRules {
	r := plainRules{
		types: types, unit: unit, longest: (math.MaxInt64 - 1) / unit, from: int64(o.From), span: math.MaxInt64 - int64(o.From),
		leastTask: NoTask, mostTask: math.MaxInt64, only: o.Only, priorities: o.Attributes,
		blank: numbers{noNumber, noNumber, 0, noNumber, noNumber, noNumber},
	}
	if o.To != 0 {
		r.span = max(0, int64(o.To-o.From))
	}
	if o.Only == 0 {
		r.only = ^Types(0)
	}
	if o.Table == Jobs {
		r.mostTask = NoTask
	} else if o.NeedTask {
		r.leastTask = 0
	}
	return r
}

// slots is how many of [slotColumns] must be read.
func (r *plainRules) slots() slot {
	if r.priorities && r.mostTask != NoTask {
		return slotPriority + 1
	}
	return slotPriority
}

// take adds rows to the batch, up to the first that is not plain, and returns how many that were. No
// branch depends on a row's type, which the processor could not predict.
func (r *plainRules) take(found []numbers, into *batch) int {
	into.rows = slices.Grow(into.rows, len(found))
	rows := into.rows[len(into.rows):cap(into.rows)]
	// Less 1 and unsigned, the time before the trace is the largest, and never the first.
	first, last := uint64(into.counts.First-1), int64(into.counts.Last)
	var taken, kept int
	var submits, outside int64
	for ; taken < len(found); taken++ {
		n := &found[taken]
		if uint64(n[slotTime]) > uint64(r.longest) || n[slotJob] == noNumber || uint64(n[slotCode]) >= uint64(len(r.types)) ||
			n[slotTask] < r.leastTask || n[slotTask] > r.mostTask || n[slotCollectionType] > 1 || n[slotPriority] > math.MaxInt32 {
			break
		}
		time, t := n[slotTime]*r.unit, r.types[n[slotCode]]
		if t == noType {
			break
		}
		if uint64(time-r.from) >= uint64(r.span) {
			outside++
			continue
		}
		if n[slotCollectionType] == 1 {
			into.counts.AllocRows++
			continue
		}
		first, last = min(first, uint64(time-1)), max(last, time)
		submit := oneIf(t == datatypes.Submit)
		submits += submit
		row := &rows[kept]
		*row = Row{Time: datatypes.Micros(time), Job: datatypes.JobID(n[slotJob]), Task: n[slotTask], Type: t}
		if r.priorities {
			row.Priority = [2]int32{NoPriority, int32(n[slotPriority])}[submit&oneIf(n[slotPriority] != noNumber)]
		}
		kept += int(oneIf(r.only.has(t)))
	}
	into.rows = into.rows[:len(into.rows)+kept]
	into.counts.Rows += int64(taken) - outside
	into.counts.Submits += submits
	into.counts.First, into.counts.Last = datatypes.Micros(first+1), datatypes.Micros(last)
	return taken
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// cutter reads the numbers of the first lines of data, which ends in "\n". It stops at a line that it cannot
// vouch for, or when found is full, and returns how many it has read.
type cutter func(data []byte, found []numbers) int

// plainScanner joins a format's cutter to the rules.
type plainScanner struct {
	rules plainRules
	cut   cutter
	// found stays in the first-level cache.
	found [128]numbers
	// pace is how many rows are cut at once. It starts again from 1 when the rules refuse a row, so that
	// no more rows are cut in vain than were taken.
	pace int
}

func newScanner(rules plainRules, cut cutter) *plainScanner {
	s := &plainScanner{rules: rules, cut: cut, pace: 1}
	for i := range s.found {
		s.found[i] = rules.blank
	}
	return s
}

// scan takes the plain rows at the start of data, which ends in "\n", and says how far they reach.
func (s *plainScanner) scan(data []byte, into *batch) (length, lines int) {
	for length < len(data) {
		pace := s.pace
		cut := s.cut(data[length:], s.found[:pace])
		if cut == 0 {
			break
		}
		taken := s.rules.take(s.found[:cut], into)
		if taken > 0 {
			length, lines = length+int(s.found[taken-1][slotEnd]), lines+taken
		}
		if s.pace = min(2*pace, len(s.found)); taken < cut {
			s.pace = 1
		}
		if taken < pace {
			break
		}
	}
	return length, lines
}

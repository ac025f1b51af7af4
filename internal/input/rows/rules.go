package rows

import (
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/spec"
)

// This file has the rules of a row. Each narrows a selection of rows, and is skipped where the bounds of its
// column show that it would drop none.

// Take adds the rows from first on. It returns the first that is odd or bad, which is for [Builder.Add], or v.Len.
func (b *Builder) Take(v *Vectors, first int) int {
	minTask, maxTask := int64(NoTask), int64(math.MaxInt64)
	if f := b.flags; f.Table == spec.Jobs {
		maxTask = NoTask
	} else if f.NeedTask {
		minTask = 0
	}
	end := v.Roles[spec.Time].firstOutside(b.times.earliest, b.times.latest, first, v.Len)
	end = v.Roles[spec.Job].firstOutside(0, math.MaxInt64, first, end)
	end = v.Roles[spec.Type].firstOutside(0, math.MaxInt64, first, end)
	end = v.Roles[spec.Task].firstOutside(minTask, maxTask, first, end)
	end = v.Roles[spec.CollectionType].firstOutside(NoNumber, allocSet, first, end)
	end, _ = b.take(v, first, end) // Add finds the error again.
	return end
}

// firstOutside returns the first row from first on whose number is not between low and high, or else end.
func (v *Vector) firstOutside(low, high int64, first, end int) int {
	if v.Low >= low && v.High <= high {
		return end
	}
	for row := first; row < end; row++ {
		if n := v.At(uint16(row)); n < low || n > high {
			return row
		}
	}
	return end
}

// take adds the rows from first to end, whose roles are good. It stops before a row with a bad value.
func (b *Builder) take(v *Vectors, first, end int) (stop int, err error) {
	if first == end {
		return end, nil
	}
	rows := everyRow[first:end]
	var unranged Counts
	if times := &v.Roles[spec.Time]; !b.inRange(times.Low) || !b.inRange(times.High) {
		b.countTimes(&unranged, v, rows)
		rows = b.keep(rows, times, b.inRange)
	}
	counts := Counts{Rows: int64(len(rows))}
	if kinds := &v.Roles[spec.CollectionType]; kinds.High >= allocSet {
		rows = b.keep(rows, kinds, func(kind int64) bool { return kind != allocSet })
	}
	counts.AllocRows = counts.Rows - int64(len(rows))
	b.countTimes(&counts, v, rows)
	rows, counts.Submits = b.keepWantedTypes(rows, &v.Roles[spec.Type])
	rows = b.keepWantedJobs(rows, v)
	if bad, err := b.deliver(v, rows); err != nil {
		stop = int(rows[bad])
		_, _ = b.take(v, first, stop) // The rows before the first bad one are good.
		return stop, err
	}
	unranged.Rows = int64(end-first) - counts.Rows
	b.Outside.Add(unranged)
	b.Counts.Add(counts)
	return end, nil
}

func (b *Builder) inRange(t int64) bool { return b.Layout.Flags.Spec.InRange(datatypes.Micros(t)) }

// keep narrows a selection to the rows whose number passes a test.
func (b *Builder) keep(rows []uint16, v *Vector, test func(int64) bool) []uint16 {
	kept := b.selected[:0]
	for _, row := range rows {
		if test(v.At(row)) {
			kept = append(kept, row)
		}
	}
	return kept
}

// countTimes leaves out a trace's times before and after it, which were not measured.
func (b *Builder) countTimes(c *Counts, v *Vectors, rows []uint16) {
	isMeasured := func(t datatypes.Micros) bool {
		return t != datatypes.AfterTrace && (t != datatypes.BeforeTrace || !b.Layout.Trace)
	}
	times := &v.Roles[spec.Time]
	if low, high := datatypes.Micros(times.Low), datatypes.Micros(times.High); len(rows) == v.Len && isMeasured(low) && isMeasured(high) {
		c.addTimes(low, high)
		return
	}
	for _, row := range rows {
		if t := datatypes.Micros(times.At(row)); isMeasured(t) {
			c.addTimes(t, t)
		}
	}
}

// tally counts wanted rows in its lower half and SUBMITs in its upper half, so that one addition serves both.
type tally uint32

// talliesOf returns what a row of each type adds.
func talliesOf(wanted columns.Types) (tallies [16]tally) {
	for t := range datatypes.Other + 1 {
		if wanted.Has(t) {
			tallies[t] = 1
		}
	}
	tallies[datatypes.Submit] += 1 << 16
	return tallies
}

// keepWantedTypes also counts the SUBMITs among all the rows. No branch depends on a row's type, which the
// processor could not predict.
func (b *Builder) keepWantedTypes(rows []uint16, v *Vector) (kept []uint16, submits int64) {
	var sum tally
	if types, index := v.Values, v.Index; index == nil {
		for _, row := range rows {
			b.selected[sum%MaxRows] = row
			sum += b.tallies[types[row]&15]
		}
	} else {
		for _, row := range rows {
			b.selected[sum%MaxRows] = row
			sum += b.tallies[types[index[row]]&15]
		}
	}
	return b.selected[:uint16(sum)], int64(sum >> 16)
}

// keepWantedJobs drops rows only if their jobs are in a dictionary, so that each is asked about once.
func (b *Builder) keepWantedJobs(rows []uint16, v *Vectors) []uint16 {
	jobs := &v.Roles[spec.Job]
	if b.flags.WantsJob == nil || !jobs.Dictionary {
		return rows
	}
	for _, id := range jobs.Values[len(v.wantedJobs):] {
		v.wantedJobs = append(v.wantedJobs, id >= 0 && b.flags.WantsJob(datatypes.JobID(id)))
	}
	kept, wanted, index := b.selected[:0], v.wantedJobs, jobs.Index
	for _, row := range rows {
		if wanted[index[row]] {
			kept = append(kept, row)
		}
	}
	return kept
}

// deliver appends all the rows to the block, or none if one has a bad value. Then it returns that row's index.
func (b *Builder) deliver(v *Vectors, rows []uint16) (bad int, err error) {
	block, before := &b.Block, b.Block.Len()
	gather(&block.Times, &v.Roles[spec.Time], rows)
	gather(&block.Jobs, &v.Roles[spec.Job], rows)
	gather(&block.Tasks, &v.Roles[spec.Task], rows)
	gather(&block.Types, &v.Roles[spec.Type], rows)
	if b.Layout.BatchLog {
		b.readRecords(v.Cells, rows, block.Times[before:], block.Tasks[before:])
	}
	bad, err = b.readValues(v.Cells, rows, block.Types[before:])
	if err != nil {
		block.Truncate(before)
	}
	return bad, err
}

func gather[T ~int64 | datatypes.EventType](column *[]T, v *Vector, rows []uint16) {
	into, values, index := extend(column, len(rows))[:len(rows)], v.Values, v.Index
	switch {
	case v.Low == v.High:
		for i := range into {
			into[i] = T(v.Low)
		}
	case index == nil:
		for i, row := range rows {
			into[i] = T(values[row])
		}
	default:
		for i, row := range rows {
			into[i] = T(values[index[row]])
		}
	}
}

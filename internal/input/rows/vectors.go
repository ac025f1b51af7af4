package rows

import (
	"cmp"
	"math"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
)

// This is the fast path of a format that stores columns. Each distinct cell is read once, by the code that
// [Builder.Add] uses, and then stands as a number. Every other row, and every error, is left to Add.

// MaxVector is the most rows in a [Vector]. It keeps them in the processor's nearest cache.
const MaxVector = 512

// Vector holds one role's numbers in some rows: that of row i is Values[Index[i]].
type Vector struct {
	Values []int64
	Index  []int32
	// Low and High bound the numbers, but need not be among them.
	Low, High int64
}

// At returns the number of a row.
func (v *Vector) At(row int) int64 { return v.Values[v.Index[row]] }

// Vectors holds some rows by column.
type Vectors struct {
	// Times are microseconds, and First and Last the least and the greatest of them.
	Times       []int64
	First, Last int64
	// Roles holds the others. Each number is one that [Vectors.Reader] gives.
	Roles [End]Vector
	// Cell returns the text of a row's cell.
	Cell func(row, place int) []byte

	into             *Builder
	cells            [][]byte
	minTask, maxTask int64
	// named caches the IDs of jobs with names, by their numbers.
	named [1 << 12]struct {
		number int64
		id     datatypes.JobID
	}
}

var sameIndex [MaxVector]int32

// NewVectors returns the fast path for the builder's layout, or nil if it cannot read that exactly. Each
// role starts with the number that it has in a file without its column.
func (b *Builder) NewVectors() *Vectors {
	l := b.Layout
	if l.Rule != nil || l.Reads != nil || l.Has(columns.TypeName) || l.Roles[columns.Time].Place < 0 {
		return nil
	}
	b.remember()
	v := &Vectors{into: b, cells: make([][]byte, l.Width), minTask: NoTask, maxTask: math.MaxInt64}
	if l.Flags.Table == columns.Jobs {
		v.maxTask = NoTask
	} else if l.Flags.NeedTask {
		v.minTask = 0
	}
	for r := columns.Job; r < End; r++ {
		n := v.Reader(r)(l.Roles[r].Fixed)
		v.Roles[r] = Vector{Values: []int64{n}, Index: sameIndex[:], Low: n, High: n}
	}
	return v
}

// IsBare reports whether a role's number is the one that its cell spells, if that is whole and not negative.
func (v *Vectors) IsBare(r columns.Role) bool {
	return r != columns.Time && r != columns.Type && !v.into.Layout.IsName(r)
}

// Reader returns the function that gives the number of a role's cell.
func (v *Vectors) Reader(r columns.Role) func(text []byte) int64 { return v.into.reader(r) }

// Take adds the rows from first on, and returns the first that is not plain, or else how many there are.
func (v *Vectors) Take(first int) int {
	if first == 0 && v.into.Layout.Named && len(v.into.names.byID) == 0 {
		clear(v.named[:]) // The builder has forgotten its names, and must meet them again.
	}
	if first == 0 && v.takeAll() {
		return len(v.Times)
	}
	for row := first; row < len(v.Times); row++ {
		if !v.takeRow(row) {
			return row
		}
	}
	return len(v.Times)
}

func (v *Vectors) takeRow(row int) bool {
	b, l := v.into, v.into.Layout
	job, code, task, kind := v.Roles[columns.Job].At(row), v.Roles[columns.Type].At(row), v.Roles[columns.Task].At(row), v.Roles[columns.CollectionType].At(row)
	r := Row{Time: datatypes.Micros(v.Times[row]), Job: datatypes.JobID(job), Task: task, Type: datatypes.EventType(code)}
	switch {
	case r.Time < 0 || job < 0 || code < 0 || task < v.minTask || task > v.maxTask || kind < NoNumber || kind > 1:
		return false
	case !b.inRange(r.Time):
		return true
	case kind == 1:
		b.Rows++
		b.AllocRows++
		return true
	case !b.Only.Has(r.Type):
		b.count(r.Time, r.Type)
		return true
	case l.Named:
		v.fetch(row, l.Roles[columns.Job].Place)
	}
	for i := range l.Values {
		v.fetch(row, l.Values[i].Place)
	}
	return b.deliver(r, l.Roles[columns.Job].Of(v.cells), v.cells) == nil
}

func (v *Vectors) fetch(row, place int) {
	if place >= 0 {
		v.cells[place] = v.Cell(row, place)
	}
}

// takeAll takes every row, if the bounds alone show that each is plain, a job's, and within the range of
// times. It then looks only at those that it delivers.
func (v *Vectors) takeAll() bool {
	b, l := v.into, v.into.Layout
	jobs, types, tasks, kinds := v.Roles[columns.Job], v.Roles[columns.Type], v.Roles[columns.Task], &v.Roles[columns.CollectionType]
	if jobs.Low < 0 || types.Low < 0 || tasks.Low < v.minTask || tasks.High > v.maxTask || kinds.Low < NoNumber || kinds.High > 0 ||
		v.First < max(oneIf(l.Trace), int64(b.From)) || (b.To != 0 && v.Last >= int64(b.To)) || len(l.Values) > 0 {
		return false
	}
	var chosen [MaxVector]uint16
	count, submits := choose(&chosen, types.Index[:len(v.Times)], types.Values, cmp.Or(b.Only, ^columns.Types(0)))
	start := len(b.rows)
	b.rows = slices.Grow(b.rows, count)[:start+count]
	rows, times := b.rows[start:], v.Times
	for i, at := range chosen[:len(rows)] {
		r := &rows[i]
		r.Time, r.Job = datatypes.Micros(times[at]), datatypes.JobID(jobs.Values[jobs.Index[at]])
		r.Task, r.Type, r.Index = tasks.Values[tasks.Index[at]], datatypes.EventType(types.Values[types.Index[at]]), 0
	}
	if l.Named {
		v.nameJobs(rows, chosen[:])
	}
	b.Counts.Add(Counts{Rows: int64(len(times)), Submits: submits, First: datatypes.Micros(v.First), Last: datatypes.Micros(v.Last), Timed: true})
	return true
}

// choose lists the rows of the wanted types. No branch depends on a type, which the processor could not predict.
func choose(chosen *[MaxVector]uint16, index []int32, types []int64, wanted columns.Types) (count int, submits int64) {
	for row, at := range index {
		t := types[at]
		chosen[uint(count)%MaxVector] = uint16(row)
		count += int(wanted >> (t & 31) & 1)
		submits += oneIf(t == int64(datatypes.Submit))
	}
	return count, submits
}

// nameJobs replaces each row's number of a name by the job's ID.
func (v *Vectors) nameJobs(rows []Row, chosen []uint16) {
	source := &v.into.Layout.Roles[columns.Job]
	for i := range rows {
		number := int64(rows[i].Job)
		job := &v.named[uint64(number)%uint64(len(v.named))]
		if job.number != number {
			v.fetch(int(chosen[i]), source.Place)
			job.number, job.id = number, v.into.jobNamed(source.Of(v.cells))
		}
		rows[i].Job = job.id
	}
}

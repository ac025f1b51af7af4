package rows

import (
	"cmp"
	"math"
	"slices"

	"example.com/jobstages/internal/spec"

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
	// Dictionary means that the Values are those of every such vector of the role.
	Dictionary bool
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
	// wantedJobs and ids are indexed as the dictionary of jobs. If jobs have names, ids has the ID of each
	// that was met there, or 0.
	wantedJobs []bool
	ids        []datatypes.JobID
	// trims is that of the builder's names when ids was begun.
	trims int
}

var sameIndex [MaxVector]int32

// NewVectors returns the fast path for the builder's layout, or nil if it cannot read that exactly. Each
// role starts with the number that it has in a file without its column.
func (b *Builder) NewVectors() *Vectors {
	l := b.Layout
	if l.Rule != nil || l.Reads != nil || l.Has(spec.TypeName) || l.Roles[spec.Time].Place < 0 {
		return nil
	}
	b.remember()
	v := &Vectors{into: b, cells: make([][]byte, l.Width), minTask: NoTask, maxTask: math.MaxInt64}
	if l.Flags.Table == spec.Jobs {
		v.maxTask = NoTask
	} else if l.Flags.NeedTask {
		v.minTask = 0
	}
	for r := spec.Job; r < End; r++ {
		n := v.Reader(r)(l.Roles[r].Fixed)
		v.Roles[r] = Vector{Values: []int64{n}, Index: sameIndex[:], Low: n, High: n, Dictionary: l.Roles[r].Place < 0}
	}
	return v
}

// IsBare reports whether a role's number is the one that its cell spells, if that is whole and not negative.
func (v *Vectors) IsBare(r spec.Role) bool {
	return r != spec.Time && r != spec.Type && !v.into.Layout.IsName(r)
}

// Reader returns the function that gives the number of a role's cell.
func (v *Vectors) Reader(r spec.Role) func(text []byte) int64 { return v.into.reader(r) }

// Take adds the rows from first on, and returns the first that is not plain, or else how many there are.
func (v *Vectors) Take(first int) int {
	if trims := v.into.names.trims; trims != v.trims {
		v.ids, v.trims = nil, trims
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
	job, code, task, kind := v.Roles[spec.Job].At(row), v.Roles[spec.Type].At(row), v.Roles[spec.Task].At(row), v.Roles[spec.CollectionType].At(row)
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
		v.fetch(row, l.Roles[spec.Job].Place)
	}
	for i := range l.Values {
		v.fetch(row, l.Values[i].Place)
	}
	return b.deliver(r, l.Roles[spec.Job].Of(v.cells), v.cells) == nil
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
	jobs, types, tasks, kinds := &v.Roles[spec.Job], &v.Roles[spec.Type], &v.Roles[spec.Task], &v.Roles[spec.CollectionType]
	if jobs.Low < 0 || types.Low < 0 || tasks.Low < v.minTask || tasks.High > v.maxTask || kinds.Low < NoNumber || kinds.High > 0 ||
		v.First < max(oneIf(l.Trace), int64(b.From)) || (b.To != 0 && v.Last >= int64(b.To)) || len(l.Values) > 0 {
		return false
	}
	var chosen [MaxVector]uint16
	count, submits := v.choose(&chosen)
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

// choose lists the wanted rows, and counts the SUBMITs among all.
func (v *Vectors) choose(chosen *[MaxVector]uint16) (count int, submits int64) {
	types, wantedTypes := v.Roles[spec.Type].Values, cmp.Or(v.into.Only, ^columns.Types(0))
	index := v.Roles[spec.Type].Index[:len(v.Times)]
	wantedJobs := v.wantedInDictionary()
	if wantedJobs == nil {
		// No branch depends on a row's type, which the processor could not predict.
		for row, at := range index {
			chosen[uint(count)%MaxVector] = uint16(row)
			count += int(wantedTypes >> (types[at] & 31) & 1)
		}
		return count, countSubmits(types, index)
	}
	// Whether its job is wanted can be predicted, as rows come in bursts.
	for row, job := range v.Roles[spec.Job].Index[:len(index)] {
		if wantedJobs[job] {
			chosen[uint(count)%MaxVector] = uint16(row)
			count += int(wantedTypes >> (types[index[row]] & 31) & 1)
		}
	}
	return count, countSubmits(types, index)
}

func countSubmits(types []int64, index []int32) (n int64) {
	// With few types, a table spares each row a comparison and a bounds check.
	var isSubmit [256]uint8
	if len(types) <= len(isSubmit) {
		for i, t := range types {
			isSubmit[i] = uint8(oneIf(t == int64(datatypes.Submit)))
		}
		for ; len(index) >= 4; index = index[4:] {
			n += int64(isSubmit[uint8(index[0])] + isSubmit[uint8(index[1])] + isSubmit[uint8(index[2])] + isSubmit[uint8(index[3])])
		}
	}
	for _, at := range index {
		n += oneIf(types[at] == int64(datatypes.Submit))
	}
	return n
}

// wantedInDictionary says which jobs of the dictionary are wanted, and asks about each once. It returns nil if
// there is no dictionary, or any job may be wanted.
func (v *Vectors) wantedInDictionary() []bool {
	jobs, wants := &v.Roles[spec.Job], v.into.WantsJob
	if wants == nil || !jobs.Dictionary || v.into.Layout.Named {
		return nil
	}
	for _, id := range jobs.Values[len(v.wantedJobs):] {
		v.wantedJobs = append(v.wantedJobs, wants(datatypes.JobID(id)))
	}
	return v.wantedJobs
}

// nameJobs gives the rows the IDs of their jobs' names. It looks each name of a dictionary up once.
func (v *Vectors) nameJobs(rows []Row, chosen []uint16) {
	source, jobs := &v.into.Layout.Roles[spec.Job], &v.Roles[spec.Job]
	idOf := func(row uint16) datatypes.JobID {
		v.fetch(int(row), source.Place)
		return v.into.jobNamed(source.Of(v.cells))
	}
	if !jobs.Dictionary {
		for i := range rows {
			rows[i].Job = idOf(chosen[i])
		}
		return
	}
	if v.ids == nil {
		v.ids = make([]datatypes.JobID, len(jobs.Values))
	}
	for i := range rows {
		id := &v.ids[jobs.Index[chosen[i]]]
		if *id == 0 {
			*id = idOf(chosen[i])
		}
		rows[i].Job = *id
	}
}

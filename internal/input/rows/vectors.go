package rows

import (
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/spec"
)

const (
	// MaxRows is the most rows in [Vectors]. It keeps them in the processor's nearest cache.
	MaxRows = 512
	// NumVectors counts the roles that have a vector.
	NumVectors = spec.CollectionType + 1

	// NoNumber stands for an empty cell.
	NoNumber = NoTask
	// Odd stands for a cell that only [Builder.Add] can read.
	Odd = -2
	// allocSet is the collection type of the 2019 trace's rows that are not about a job.
	allocSet = 1
)

// Vectors is some rows as a format has cut them.
type Vectors struct {
	Len int
	// Roles holds the numbers that [Builder.Number] gives for the cells. The bounds of the times are exact.
	Roles [NumVectors]Vector
	Cells Cells

	// wantedJobs is indexed as the dictionary of jobs.
	wantedJobs []bool
}

// Vector holds one role's numbers: that of row i is Values[Index[i]], or Values[i] if there is no Index.
type Vector struct {
	Values []int64
	Index  []int32
	// Low and High bound the numbers, but need not be among them.
	Low, High int64
	// Dictionary means that the Values are those of every such vector of the role.
	Dictionary bool
}

// Cells gives the texts of rows that were cut.
type Cells interface {
	// Texts sets into[i] to the cell that row rows[i] has at a place. Those are valid until the next call for
	// that place.
	Texts(place int, rows []uint16, into [][]byte)
}

var (
	everyRow = func() (rows [MaxRows]uint16) {
		for i := range rows {
			rows[i] = uint16(i)
		}
		return rows
	}()
	sameIndex [MaxRows]int32
)

// At returns the number of a row.
func (v *Vector) At(row uint16) int64 {
	if v.Index == nil {
		return v.Values[row]
	}
	return v.Values[v.Index[row]]
}

// NewVectors returns vectors in which each role that has no column is filled in. It returns nil if each row of
// the builder's layout must go through [Builder.Add].
func (b *Builder) NewVectors(cells Cells) *Vectors {
	l := b.Layout
	if (l.Rule != nil && l.Exempt == nil) || l.Has(spec.TypeName) || l.Roles[spec.Time].Place < 0 {
		return nil
	}
	v := &Vectors{Cells: cells}
	for r := range NumVectors {
		n := int64(NoNumber)
		if l.Roles[r].Place < 0 {
			n = b.Number(r, l.Roles[r].Fixed)
		}
		v.Roles[r] = Vector{Values: []int64{n}, Index: sameIndex[:], Low: n, High: n}
	}
	return v
}

// textsOf returns the cells that some rows have in a source, in room.
func textsOf(s *columns.Source, cells Cells, rows []uint16, room *[MaxRows][]byte) [][]byte {
	texts := room[:len(rows)]
	if s.Place >= 0 {
		cells.Texts(s.Place, rows, texts)
		return texts
	}
	for i := range texts {
		texts[i] = s.Fixed
	}
	return texts
}

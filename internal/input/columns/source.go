package columns

import (
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job/batchjob"
)

// Source is where a row has some cell, or how a value is derived from several.
type Source struct {
	// Place is the cell's index among the row's. If that is -1, every row has Fixed: a folder's value, or nil.
	Place int
	Fixed []byte

	// From lists up to [MaxFrom] cells that one of the functions below derives a value from. A role has none.
	From []Source
	// TextOf and NumberOf get those cells as texts.
	TextOf   func(texts [][]byte) []byte
	NumberOf func(texts [][]byte) (cell.Number, error)
	// OfTask gets a batch job's ID, which is in the first unless the format has told another.
	OfTask func(id []byte) []byte

	// OfRecord, if set, is the value. It follows from what a batch log's row tells of its job.
	OfRecord batchjob.Column
	// OfTime, if set, is one of the [DateColumns].
	OfTime string
}

// MaxFrom is the most cells that a value is derived from.
const MaxFrom = 3

// absent is the source of a column that a log lacks.
var absent = Source{Place: -1}

// At returns the source of the cell at a place.
func At(place int) Source { return Source{Place: place} }

// DerivedText returns the source of a text that is made of some cells.
func DerivedText(derive func(texts [][]byte) []byte, from ...Source) Source {
	return Source{Place: -1, From: from, TextOf: derive}
}

// DerivedNumber returns the source of a number that is made of some cells.
func DerivedNumber(derive func(texts [][]byte) (cell.Number, error), from ...Source) Source {
	return Source{Place: -1, From: from, NumberOf: derive}
}

// Of returns the cell of a row.
func (s *Source) Of(cells [][]byte) []byte {
	if uint(s.Place) < uint(len(cells)) {
		return cells[s.Place]
	}
	return s.Fixed
}

// IsAbsent reports whether no row has a value.
func (s *Source) IsAbsent() bool {
	return s.Place < 0 && s.Fixed == nil && s.From == nil && s.OfRecord == 0 && s.OfTime == ""
}

func (h *Header) source(place int) Source {
	if place >= h.Width {
		return Source{Place: -1, Fixed: []byte(h.folders[place-h.Width].value)}
	}
	return At(place)
}

// placesOf appends the places of the cells that some sources look at.
func placesOf(places []int, sources []Source) []int {
	for _, s := range sources {
		if s.Place >= 0 {
			places = append(places, s.Place)
		}
		places = placesOf(places, s.From)
	}
	return places
}

// Places lists, in rising order, those of the cells that are looked at. A format may leave out the others.
func (l *Layout) Places() []int {
	return sorted(placesOf(nil, slices.Concat(l.Roles[:], l.Values, l.ruleReads, l.recordSources())))
}

// ValuePlaces is [Layout.Places] for the values alone.
func (l *Layout) ValuePlaces() []int {
	return sorted(placesOf(nil, slices.Concat(l.Values, l.recordSources())))
}

func sorted(places []int) []int {
	slices.Sort(places)
	return slices.Compact(places)
}

package table

import "time"

// Kind is what a column holds. Any cell may be null instead.
type Kind uint8

// The kinds of column.
const (
	null Kind = iota
	Int
	Bool
	Text
	Number
	Time
)

// Column is a column's name and kind.
type Column struct {
	Name string
	Kind Kind
	// Zone is that in which a column of times is written as text.
	Zone *time.Location
	// Rising means that [Writer.Top] puts the lowest first.
	Rising bool
}

// Ints makes columns of 64-bit integers.
func Ints(names ...string) []Column { return columnsLike(Column{Kind: Int}, names) }

// Bools makes columns of true and false.
func Bools(names ...string) []Column { return columnsLike(Column{Kind: Bool}, names) }

// Texts makes columns of text.
func Texts(names ...string) []Column { return columnsLike(Column{Kind: Text, Rising: true}, names) }

// Numbers makes columns of numbers that need not be whole. In Parquet they are doubles.
func Numbers(names ...string) []Column { return columnsLike(Column{Kind: Number}, names) }

// Times makes columns of microseconds since 1970, which are written as RFC 3339 in zone, or as Parquet's timestamps.
func Times(zone *time.Location, names ...string) []Column {
	return columnsLike(Column{Kind: Time, Zone: zone, Rising: true}, names)
}

func columnsLike(c Column, names []string) (columns []Column) {
	for _, c.Name = range names {
		columns = append(columns, c)
	}
	return columns
}

// takes reports whether a cell fits the column. Times and whole numbers are given as integers.
func (c *Column) takes(cell Kind) bool {
	return cell == c.Kind || cell == null || cell == Int && (c.Kind == Number || c.Kind == Time)
}

// Package table writes rows of results in the output formats.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

// Format is an output format.
type Format string

// The formats, as users spell them.
const (
	Tuple   Format = "tuple"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
)

// Kind is what a column holds. Any cell may be null instead.
type Kind string

// The kinds of column.
const (
	Int    Kind = "integer"
	Bool   Kind = "boolean"
	Text   Kind = "text"
	Number Kind = "number"
	Time   Kind = "time"
)

// Column is a column's name and kind.
type Column struct {
	Name string
	Kind Kind
	// Zone is that in which a column of times is written as text.
	Zone *time.Location
}

// Ints makes columns of 64-bit integers.
func Ints(names ...string) []Column { return columnsOf(Int, names) }

// Bools makes columns of true and false.
func Bools(names ...string) []Column { return columnsOf(Bool, names) }

// Texts makes columns of text.
func Texts(names ...string) []Column { return columnsOf(Text, names) }

// Numbers makes columns of numbers that need not be whole. In Parquet they are doubles.
func Numbers(names ...string) []Column { return columnsOf(Number, names) }

// Times makes columns of microseconds since 1970, which are written as RFC 3339 in zone, or as Parquet's timestamps.
func Times(zone *time.Location, names ...string) []Column {
	columns := columnsOf(Time, names)
	for i := range columns {
		columns[i].Zone = zone
	}
	return columns
}

func columnsOf(kind Kind, names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{Name: name, Kind: kind}
	}
	return columns
}

// encoder is one format. It is given each cell with its column's position, from left to right.
type encoder interface {
	int(column int, v int64)
	float(column int, v float64)
	bool(column int, v bool)
	text(column int, v string)
	null(column int)
	endRow() error
	close() error
}

// Writer writes a table, cell by cell from left to right, in bounded memory. The same rows always give the same bytes.
type Writer struct {
	encoder encoder
	columns []Column
	next    int
	rows    int64
	err     error
}

// NewWriter starts a table with these columns. CSV and Parquet name their columns even with no rows, so that they still load.
func NewWriter(to io.Writer, format Format, columns ...Column) *Writer {
	if format == Parquet {
		return &Writer{encoder: newParquetFile(to, columns), columns: columns}
	}
	return &Writer{encoder: newLines(to, format, columns), columns: columns}
}

// Int adds integers, whole numbers or times.
func (w *Writer) Int(values ...int64) {
	for _, v := range values {
		if w.takes(Int, Number, Time) {
			w.encoder.int(w.next, v)
			w.advance()
		}
	}
}

// Float adds a number. As text it has the fewest digits that read back as v, and no exponent.
func (w *Writer) Float(v float64) {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		w.err = cmp.Or(w.err, fmt.Errorf("the column %s has a number that is too large", w.columns[w.next].Name))
	}
	if w.takes(Number) {
		w.encoder.float(w.next, v)
		w.advance()
	}
}

// Bool adds true or false.
func (w *Writer) Bool(v bool) {
	if w.takes(Bool) {
		w.encoder.bool(w.next, v)
		w.advance()
	}
}

// Text adds any text, a user's too. Bytes that are not UTF-8 become U+FFFD, as readers of JSON and Parquet refuse them.
func (w *Writer) Text(v string) {
	if w.takes(Text) {
		w.encoder.text(w.next, strings.ToValidUTF8(v, "\uFFFD"))
		w.advance()
	}
}

// Null adds a cell with no value.
func (w *Writer) Null() {
	if w.err == nil {
		w.encoder.null(w.next)
		w.advance()
	}
}

// Rows counts the whole rows.
func (w *Writer) Rows() int64 { return w.rows }

// Close ends the table. It fails if a write did, if a cell was not of its column's kind, or if the last row is short.
func (w *Writer) Close() error {
	switch {
	case w.err != nil:
		return w.err
	case w.next > 0:
		return errors.New("the table's last row is short")
	}
	return w.encoder.close()
}

func (w *Writer) takes(kinds ...Kind) bool {
	if c := &w.columns[w.next]; w.err == nil && !slices.Contains(kinds, c.Kind) {
		w.err = fmt.Errorf("the %s column %s was given a cell of kind %s", c.Kind, c.Name, kinds[0])
	}
	return w.err == nil
}

func (w *Writer) advance() {
	w.next++
	if w.next == len(w.columns) {
		w.err = w.encoder.endRow()
		w.next = 0
		w.rows++
	}
}

// Package table writes rows of results in the output formats.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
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
	Int  Kind = "integer"
	Bool Kind = "boolean"
	Text Kind = "text"
)

// Column is a column's name and kind.
type Column struct {
	Name string
	Kind Kind
}

// Ints makes columns of 64-bit integers.
func Ints(names ...string) []Column { return columnsOf(Int, names) }

// Bools makes columns of true and false.
func Bools(names ...string) []Column { return columnsOf(Bool, names) }

// Texts makes columns of text.
func Texts(names ...string) []Column { return columnsOf(Text, names) }

func columnsOf(kind Kind, names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{name, kind}
	}
	return columns
}

// encoder is one format. It is given each cell with its column's position, from left to right.
type encoder interface {
	int(column int, v int64)
	bool(column int, v bool)
	text(column int, v string)
	null(column int)
	endRow()
	bytes() ([]byte, error)
}

// Writer builds a table, cell by cell from left to right. The same rows always give the same bytes.
type Writer struct {
	encoder encoder
	columns []Column
	next    int
	rows    int64
	err     error
}

// New starts a table with these columns. CSV and Parquet name their columns even with no rows, so that they still load.
func New(format Format, columns ...Column) *Writer {
	if format == Parquet {
		return &Writer{encoder: newParquetFile(columns), columns: columns}
	}
	return &Writer{encoder: newLines(format, columns), columns: columns}
}

// Int adds numbers.
func (w *Writer) Int(values ...int64) {
	for _, v := range values {
		if w.takes(Int) {
			w.encoder.int(w.next, v)
			w.advance()
		}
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
	w.encoder.null(w.next)
	w.advance()
}

// Rows counts the whole rows.
func (w *Writer) Rows() int64 { return w.rows }

// Bytes ends the table and returns it. It fails if a cell was not of its column's kind, or if the last row is short.
func (w *Writer) Bytes() ([]byte, error) {
	if w.next > 0 {
		w.err = cmp.Or(w.err, errors.New("the table's last row is short"))
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.encoder.bytes()
}

func (w *Writer) takes(kind Kind) bool {
	if c := w.columns[w.next]; c.Kind != kind && w.err == nil {
		w.err = fmt.Errorf("the %s column %s was given a cell of kind %s", c.Kind, c.Name, kind)
	}
	return w.err == nil
}

func (w *Writer) advance() {
	if w.next++; w.next == len(w.columns) {
		w.encoder.endRow()
		w.next = 0
		w.rows++
	}
}

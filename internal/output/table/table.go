// Package table writes rows of results in the output formats.
package table

import "strconv"

// Format is an output format.
type Format string

// The formats, as --format spells them.
const (
	Tuple Format = "tuple"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

// Writer builds a table, cell by cell from left to right.
type Writer struct {
	format  Format
	columns []string
	next    int
	rows    int64
	data    []byte
}

// New starts a table with these columns. CSV has its header even with no rows, so that it still loads.
func New(format Format, columns ...string) *Writer {
	w := &Writer{format: format, columns: columns}
	if format == CSV {
		for _, name := range columns {
			w.Word(name)
		}
		w.rows = 0
	}
	return w
}

// Int adds numbers.
func (w *Writer) Int(values ...int64) {
	for _, v := range values {
		w.open()
		w.data = strconv.AppendInt(w.data, v, 10)
		w.close()
	}
}

// Bool adds true or false.
func (w *Writer) Bool(v bool) {
	w.open()
	w.data = strconv.AppendBool(w.data, v)
	w.close()
}

// Word adds one of our own words. It escapes nothing, so it is not for a user's text.
func (w *Writer) Word(word string) {
	w.open()
	if w.format == JSONL {
		w.data = strconv.AppendQuote(w.data, word)
	} else {
		w.data = append(w.data, word...)
	}
	w.close()
}

// Rows counts the whole rows.
func (w *Writer) Rows() int64 { return w.rows }

// Bytes returns the table.
func (w *Writer) Bytes() []byte { return w.data }

func (w *Writer) open() {
	switch {
	case w.next > 0:
		w.data = append(w.data, ',')
	case w.format == Tuple:
		w.data = append(w.data, '(')
	case w.format == JSONL:
		w.data = append(w.data, '{')
	}
	if w.format == JSONL {
		w.data = append(append(append(w.data, '"'), w.columns[w.next]...), '"', ':')
	}
}

func (w *Writer) close() {
	if w.next++; w.next < len(w.columns) {
		return
	}
	switch w.format {
	case Tuple:
		w.data = append(w.data, ')')
	case JSONL:
		w.data = append(w.data, '}')
	case CSV:
	}
	w.data = append(w.data, '\n')
	w.next = 0
	w.rows++
}

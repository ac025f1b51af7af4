// Package table writes rows of results in the output formats.
package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"unicode/utf8"

	"example.com/jobstages/internal/spec"
)

// cell holds no pointer, so the garbage collector does not scan a row group.
type cell struct {
	// value is an integer, 0 or 1 for a Bool, the bits of a Number, or where a Text starts in its row group.
	value  int64
	length uint32
	kind   Kind
}

func (c cell) float() float64 {
	if c.kind == Number {
		return math.Float64frombits(uint64(c.value))
	}
	return float64(c.value)
}

// rowGroup is the rows that are encoded together: their cells, row after row, and the bytes of their texts.
type rowGroup struct {
	cells []cell
	// texts has a space after each, so that it is UTF-8 only if each text is.
	texts  []byte
	isUTF8 bool
	// encoded is a buffer for the encoder.
	encoded []byte
}

func (g *rowGroup) bytes() int { return 16*len(g.cells) + len(g.texts) }

// text turns bytes that are not UTF-8 into U+FFFD, as readers of JSON and Parquet refuse them.
func (g *rowGroup) text(c cell) []byte {
	text := g.texts[c.value:][:c.length]
	if !g.isUTF8 {
		return bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	return text
}

// encoder is one format.
type encoder interface {
	// encode is called for several row groups side by side. The functions that it returns write them, and
	// are called one at a time, in the order of the rows.
	encode(*rowGroup) (write func() error)
	close() error
}

// Writer writes a table in bounded memory. It takes cells from left to right, and encodes them on other
// cores. The same rows always give the same bytes.
type Writer struct {
	columns    []Column
	encoder    encoder
	groupBytes int
	// open takes the cells, and next is the column of the next one.
	open *rowGroup
	next int
	// encoding holds the full row groups that are not yet written, oldest first.
	encoding []encoding
	top      *top
	rows     int64
	err      error
}

type encoding struct {
	*rowGroup
	write chan func() error
}

// NewWriter starts a table with these columns. CSV and Parquet name their columns even with no rows, so that they still load.
func NewWriter(to io.Writer, format spec.Format, columns ...Column) *Writer {
	w := &Writer{columns: columns, open: &rowGroup{}}
	switch format {
	case spec.Parquet:
		w.encoder, w.groupBytes = newParquetFile(to, columns), parquetBytes
	case spec.Aligned:
		w.encoder, w.groupBytes = &aligned{to: to, columns: columns}, linesBytes
	default:
		w.encoder, w.groupBytes = newLines(to, format, columns), linesBytes
	}
	return w
}

// Int adds integers, whole numbers or times.
func (w *Writer) Int(values ...int64) {
	for _, v := range values {
		w.add(cell{kind: Int, value: v})
	}
}

// OptionalInt adds an integer or a time if it is present, and else a null.
func (w *Writer) OptionalInt(v int64, present bool) {
	if present {
		w.Int(v)
	} else {
		w.Null()
	}
}

// Float adds a number. As text it has the fewest digits that read back as v, and no exponent.
func (w *Writer) Float(v float64) {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		w.err = cmp.Or(w.err, fmt.Errorf("the column %s has a number that is too large", w.columns[w.next].Name))
	}
	w.add(cell{kind: Number, value: int64(math.Float64bits(v))})
}

// Bool adds true or false.
func (w *Writer) Bool(v bool) {
	c := cell{kind: Bool}
	if v {
		c.value = 1
	}
	w.add(c)
}

// Text adds any text, a user's too. An empty one is a null.
func (w *Writer) Text(v string) {
	if v == "" {
		w.Null()
		return
	}
	start := len(w.open.texts)
	w.open.texts = append(append(w.open.texts, v...), ' ')
	w.add(cell{kind: Text, value: int64(start), length: uint32(len(v))})
}

// Null adds a cell with no value.
func (w *Writer) Null() { w.add(cell{}) }

// Rows counts the rows of a table that is closed.
func (w *Writer) Rows() int64 { return w.rows }

// Close ends the table. It fails if a write did, if a cell was not of its column's kind, or if the last row is short.
func (w *Writer) Close() error {
	if w.next > 0 {
		return cmp.Or(w.err, errors.New("the table's last row is short"))
	}
	if w.top != nil {
		w.keepTop(nil)
	}
	w.flush(0)
	if w.err != nil {
		return w.err
	}
	return w.encoder.close()
}

func (w *Writer) add(c cell) {
	if column := &w.columns[w.next]; !column.takes(c.kind) {
		w.err = cmp.Or(w.err, errors.New("the column "+column.Name+" was given a cell of another kind"))
	}
	w.open.cells = append(w.open.cells, c)
	w.next++
	if w.next < len(w.columns) {
		return
	}
	w.next = 0
	if w.top != nil {
		w.rankRow()
	} else if w.open.bytes() >= w.groupBytes {
		const mostCores = 4 // The one goroutine that adds cells keeps no more of them busy.
		w.flush(min(runtime.GOMAXPROCS(0), mostCores))
	}
}

// flush starts to encode the open row group, and writes the oldest ones until no more than so many are left.
func (w *Writer) flush(left int) {
	if len(w.open.cells) > 0 && w.err == nil {
		e := encoding{w.open, make(chan func() error, 1)}
		go func() {
			e.isUTF8 = utf8.Valid(e.texts)
			e.write <- w.encoder.encode(e.rowGroup)
		}()
		w.encoding = append(w.encoding, e)
		w.rows += int64(len(w.open.cells) / len(w.columns))
		w.open = nil
	}
	for len(w.encoding) > left {
		oldest := w.encoding[0]
		w.encoding = slices.Delete(w.encoding, 0, 1)
		if write := <-oldest.write; w.err == nil {
			w.err = write()
		}
		w.open = oldest.rowGroup
	}
	if w.open == nil {
		last := w.encoding[len(w.encoding)-1]
		w.open = &rowGroup{cells: make([]cell, 0, cap(last.cells)), texts: make([]byte, 0, cap(last.texts))}
	}
	w.open.cells, w.open.texts = w.open.cells[:0], w.open.texts[:0]
}

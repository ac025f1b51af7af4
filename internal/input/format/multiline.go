package format

import (
	"bytes"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// maxRowLines keeps the search for a row's end short.
const maxRowLines = 256

// Continues reports whether the next line belongs to a row. With a next of nil, it reports whether one could.
type Continues func(row, next []byte) bool

// Table returns a text file whose rows may have several lines.
func (c Continues) Table(l *columns.Layout, first text.Line, decode func(b *rows.Builder, row []byte) error) *Table {
	return &Table{Layout: l, First: first, Cut: c.cut, NewDecoder: func(b *rows.Builder) Decoder {
		d := EachLine(decode)(b)
		d.Length = func(data []byte) int {
			length, _ := c.measure(data)
			return length
		}
		return d
	}}
}

// measure returns the length of the first row of some whole lines, and whether lines after them could add to it.
func (c Continues) measure(lines []byte) (length int, open bool) {
	length = bytes.IndexByte(lines, '\n')
	for range maxRowLines - 1 {
		if !c(lines[:length], nil) {
			break
		}
		next, _, found := bytes.Cut(lines[length+1:], []byte{'\n'})
		if !found || !c(lines[:length], next) {
			return length, !found
		}
		length += 1 + len(next)
	}
	return length, false
}

func (c Continues) cut(data []byte, _ bool) (whole int) {
	lines := data[:bytes.LastIndexByte(data, '\n')+1]
	for whole < len(lines) {
		length, open := c.measure(lines[whole:])
		if open {
			break
		}
		whole += length + 1
	}
	return whole
}

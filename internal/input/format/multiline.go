package format

import (
	"bytes"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// maxRowLines keeps the search for a row's end short.
const maxRowLines = 256

// Multiline describes text whose rows may have several lines.
type Multiline struct {
	// Continues reports whether the next line belongs to a row. With a next of nil, it reports whether one could.
	Continues func(row, next []byte) bool
	// Starts reports whether a line certainly starts a row, whatever comes before it.
	Starts func(line []byte) bool
}

// Table returns a file of such text.
func (m Multiline) Table(l *columns.Layout, first text.Line, decode func(b *rows.Builder, row []byte) error) *Table {
	startsRow := func(data []byte, at int) bool {
		line, _, isWhole := bytes.Cut(data[at:], []byte{'\n'})
		return isWhole && m.Starts(line)
	}
	return &Table{Layout: l, First: first, NewCut: func() text.Cut { return m.cut }, StartsRow: startsRow, NewDecoder: func(b *rows.Builder) Decoder {
		d := EachLine(decode)(b)
		d.Length = func(data []byte) int {
			length, _ := m.measure(data)
			return length
		}
		return d
	}}
}

// measure returns the length of the first row of some whole lines, and whether lines after them could add to it.
func (m Multiline) measure(lines []byte) (length int, open bool) {
	length = bytes.IndexByte(lines, '\n')
	for range maxRowLines - 1 {
		if !m.Continues(lines[:length], nil) {
			break
		}
		next, _, found := bytes.Cut(lines[length+1:], []byte{'\n'})
		if !found || !m.Continues(lines[:length], next) {
			return length, !found
		}
		length += 1 + len(next)
	}
	return length, false
}

func (m Multiline) cut(data []byte, _ bool) (whole int) {
	lines := data[:bytes.LastIndexByte(data, '\n')+1]
	for whole < len(lines) {
		length, open := m.measure(lines[whole:])
		if open {
			break
		}
		whole += length + 1
	}
	return whole
}

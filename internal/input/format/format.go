// Package format is the interface between the reader and the formats, each of which is a package below this one.
//
// A format looks at the [Head] of a file, gets a layout for the columns that it finds there, and returns a
// [Table] whose decoder cuts each row into cells and gives them to a rows.Builder. Package swf is a short
// example. A new format also needs an entry in the list in package input.
package format

import (
	"bytes"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
)

// Format is one kind of file.
type Format struct {
	Name string
	// Batch means that it is a batch system's log.
	Batch bool
	// Binary formats are tried first, and get a [Head] with no lines.
	Binary bool
	// Rewrite, if set, may change a file's content so that each row is a line. It reports whether it has.
	Rewrite func(c *unpack.Content) bool
	// Open returns nil and no error for a file of another format. An error continues a sentence that starts
	// with the file's name.
	Open func(h *Head) (*Table, error)
	// RecordKey is set if a row can stand alone in a broker's record. It reports whether data, which ends in
	// "\n", starts with such a row, and appends to key all that Open makes of that row.
	RecordKey func(key, data []byte, flags *columns.Flags) ([]byte, bool)
}

// Schema knows a kind of log by the titles of its columns, whatever the format. It returns nil and no error
// for other titles.
type Schema func(h *Head, titles []string) (*columns.Layout, error)

// Table is an open file.
type Table struct {
	*columns.Layout
	// Form, if set, names the format more exactly.
	Form string

	// A text format's rows start at the line First. Each goroutine that gets some makes a decoder for them.
	First      text.Line
	NewDecoder func(b *rows.Builder) Decoder
	// NewCut is for a format whose rows may hold line ends. Each text.Chunker gets its own.
	NewCut func() text.Cut
	// StartsRow lets a file with a NewCut be read in shares. It reports whether a row certainly starts at data[at],
	// after a line end. data goes back to the first row, or further than any row can be long.
	StartsRow func(data []byte, at int) bool

	// Parts holds those of a binary format's file, in order. It is nil for text.
	Parts []Part
	// Close, if set, is called once the last part is done.
	Close func()
}

// Cut returns a new one for a text.Chunker.
func (t *Table) Cut() text.Cut {
	if t.NewCut == nil {
		return nil
	}
	return t.NewCut()
}

// Part decodes a run of rows. The parts of a file may run side by side, in any order.
type Part func(b *rows.Builder) *rows.LineError

// Decoder gives the rows of text to a builder.
type Decoder struct {
	// Row takes a row without its "\n", or returns what is wrong with it.
	Row func(row []byte) error
	// Length, if set, measures the first row of data, less the byte that ends it. Otherwise each line is a row.
	Length func(data []byte) int
	// Scanner, if set, takes the rows that it can, many at a time.
	Scanner *rows.Scanner
	// Delimiter, if set, may fill a line that is blank, as a spreadsheet writes an empty row.
	Delimiter byte
	// OnRow, if set, is called before Row.
	OnRow func(line int64, row []byte)
}

// EachLine makes a Table.NewDecoder for a format of one row to a line.
func EachLine(decode func(b *rows.Builder, line []byte) error) func(*rows.Builder) Decoder {
	return func(b *rows.Builder) Decoder {
		return Decoder{Row: func(line []byte) error { return decode(b, line) }}
	}
}

// Next returns the first row of data, without its "\n".
func (d *Decoder) Next(data []byte) []byte {
	if d.Length != nil {
		return data[:d.Length(data)]
	}
	return data[:bytes.IndexByte(data, '\n')]
}

// Decode takes the rows of a chunk.
func (d *Decoder) Decode(b *rows.Builder, c *text.Chunk) *rows.LineError {
	for data, line := c.Data, c.Line; len(data) > 0; {
		if n := d.blankLength(data); n > 0 {
			data, line = data[n:], line+1
			continue
		}
		if d.Scanner != nil {
			length, lines := d.Scanner.Scan(data)
			data, line = data[length:], line+int64(lines)
		}
		if len(data) == 0 || d.blankLength(data) > 0 {
			continue
		}
		row := d.Next(data)
		if d.OnRow != nil {
			d.OnRow(line, row)
		}
		if cause := d.Row(row); cause != nil {
			if err := b.Refuse(line, row, cause); err != nil {
				return err
			}
		}
		if d.Length == nil {
			line++
		} else {
			line += int64(bytes.Count(data[:len(row)+1], []byte{'\n'}))
		}
		data = data[len(row)+1:]
	}
	return nil
}

// blankLength returns that of the first line of data if it is blank, and otherwise 0. No format has such
// rows, and an error for each would cost many times more than a row does.
func (d *Decoder) blankLength(data []byte) int {
	for i, c := range data {
		if c == '\n' {
			return i + 1
		}
		if c != ' ' && c != '\r' && (c != d.Delimiter || c == 0) {
			break
		}
	}
	return 0
}

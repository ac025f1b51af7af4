package delimited

import (
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
)

func (f *File) newDecoder(b *rows.Builder) format.Decoder {
	d := &decoder{File: f, into: b}
	result := format.Decoder{Row: d.row, Length: d.length, Delimiter: f.Delimiter}
	// A repeated header of bare numbers would pass for a row.
	if !f.Positional {
		result.Scanner = b.NewScanner(func(lines *rows.Lines, digits bool) rows.Cutter { return f.newCutter(lines, digits) })
	}
	return result
}

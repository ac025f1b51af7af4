package input

import (
	"bytes"
	"fmt"
	"slices"

	"example.com/jobstages/internal/words"
)

// decodeDelimited tries each row on the plain scanner, and takes the slow way with those that it leaves.
func (d *decoder) decodeDelimited(c *chunk) *lineError {
	data, number := c.data, c.line
	// A repeated header of bare numbers would pass for a plain row.
	fast := d.whole == nil && !d.layout.positional
	for len(data) > 0 {
		quote := bytes.IndexByte(data, '"')
		if quote < 0 {
			quote = len(data)
		}
		plain := data[:bytes.LastIndexByte(data[:quote], '\n')+1]
		data = data[len(plain):]
		for ; len(plain) > 0; number++ {
			length := bytes.IndexByte(plain, '\n') + 1
			var r Row
			if fast && d.plain.scan(plain[:length], &r) {
				d.accept(r)
			} else if err := d.decodeRow(plain[:length-1], number); err != nil {
				return err
			}
			plain = plain[length:]
		}
		if len(data) > 0 {
			length, _ := rowLength(data, d.layout.delimiter)
			if first := bytes.IndexByte(data, '\n') + 1; length > first && !d.isOneRow(data[:length-1]) {
				length = first
			}
			if err := d.decodeRow(data[:length-1], number); err != nil {
				return err
			}
			number += int64(bytes.Count(data[:length], []byte{'\n'}))
			data = data[length:]
		}
	}
	return nil
}

// isOneRow judges lines that quotes hold together. Two stray quotes can do that to rows, which must not
// vanish into a cell: they show by having a whole row's delimiters on more than one line.
func (d *decoder) isOneRow(lines []byte) bool {
	delimiter, width := d.layout.delimiter, len(d.layout.columns)
	whole := 0
	for text := range bytes.Lines(lines) {
		if bytes.Count(text, []byte{delimiter}) == width-1 {
			whole++
		}
	}
	d.cells, _ = splitCells(d.cells[:0], lines, delimiter)
	return len(d.cells) == width && whole <= 1
}

func (d *decoder) decodeRow(text []byte, number int64) *lineError {
	l := d.layout
	var err error
	switch d.cells, err = splitCells(d.cells[:0], text, l.delimiter); {
	case err != nil:
	case len(d.cells) != len(l.columns):
		err = fmt.Errorf("the row has %s, not %d", words.Count(int64(len(d.cells)), "column"), len(l.columns))
	case len(l.titles) > 0 && l.positional && l.titles[string(trimLine(text))]:
		return nil
	default:
		var v values
		for i, c := range l.columns {
			v[c] = d.cells[i]
		}
		if err = d.parse(&v); err == nil {
			return nil
		}
	}
	if err = d.excuse(text, err); err != nil {
		return d.refuse(number, text, err)
	}
	return nil
}

// excuse returns nil for a line that is no row and need not be one, and otherwise what is wrong with it.
func (d *decoder) excuse(text []byte, cause error) error {
	l, trimmed := d.layout, trimLine(text)
	if len(trimmed) == 0 || (allEmpty(d.cells) && len(bytes.Trim(trimmed, ",;\t\" "+noBreakSpace)) == 0) || l.titles[string(trimmed)] {
		return nil
	}
	row := line{text: text}
	if row.isObject() && bytes.Contains(text, []byte(`"time"`)) {
		return fatalf("JSON Lines begin here, in a file of delimited text; keep the two in separate files")
	}
	for _, delimiter := range delimiters {
		h := readHeader(uncomment(row).cells(delimiter), d.opts.Table)
		if !h.complete() || h.positional {
			continue
		}
		year, err := h.year(d.opts.Year)
		if delimiter == l.delimiter && sameColumns(h.columns, l.columns) && err == nil && (year == l.year || year == 0) {
			return nil
		}
		return fatalf("this header differs from the file's first columns or year; keep such files separate, and do not join them")
	}
	// A row whose first cell was spoilt, say to #N/A, is not a comment.
	if row.isComment() && (len(d.cells) != len(l.columns) || !slices.ContainsFunc(d.cells, isNumber)) {
		return nil
	}
	return cause
}

// sameColumns compares the places of the columns that make a [Row].
func sameColumns(a, b []column) bool {
	for c := colTime; c.inRow(); c++ {
		if slices.Index(a, c) != slices.Index(b, c) {
			return false
		}
	}
	return true
}

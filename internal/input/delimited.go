package input

import (
	"bytes"
	"fmt"
	"slices"

	"example.com/jobstages/internal/words"
)

func delimitedForm(delimiter byte) string {
	if delimiter == '\t' {
		return "TSV"
	}
	return "CSV"
}

// decodeDelimited gives the rows to the plain scanner, and takes the slow way with those that it leaves.
func (d *decoder) decodeDelimited(c *chunk) *lineError {
	l := d.layout
	// A repeated header of bare numbers would pass for a plain row.
	if d.plain == nil && !l.positional {
		if rules, ok := d.plainRules(); ok {
			d.plain = newPlainScanner(l.delimiter, l.columns, rules)
		}
	}
	for data, number := c.data, c.line; len(data) > 0; {
		if d.plain != nil {
			length, lines := d.takePlain(d.plain, data)
			if data, number = data[length:], number+lines; len(data) == 0 {
				break
			}
		}
		row := d.nextRow(data)
		if cause := d.decodeRow(row); cause != nil {
			if err := d.refuse(number, row, cause); err != nil {
				return err
			}
		}
		data, number = data[len(row)+1:], number+1+int64(bytes.Count(row, []byte{'\n'}))
	}
	return nil
}

// nextRow returns the first row of data, without its "\n".
func (d *decoder) nextRow(data []byte) []byte {
	first := data[:bytes.IndexByte(data, '\n')]
	if bytes.IndexByte(first, '"') >= 0 {
		if length, _ := rowLength(data, d.layout.delimiter); length-1 > len(first) && d.isOneRow(data[:length-1]) {
			return data[:length-1]
		}
	}
	return first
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

// decodeRow takes a row, or returns what is wrong with it.
func (d *decoder) decodeRow(text []byte) error {
	l := d.layout
	var err error
	switch d.cells, err = l.splitInto(d.cells, text, len(l.columns)); {
	case err != nil:
	case len(d.cells) != len(l.columns):
		err = errWidth(len(d.cells), len(l.columns))
	case l.positional && l.repeats[string(trimLine(text))]:
		return nil
	default:
		var v values
		l.fill(&v, d.cells)
		if err = d.parse(&v); err == nil {
			return nil
		}
	}
	return d.excuse(text, err)
}

func errWidth(found, want int) error {
	return fmt.Errorf("the row has %s, not %d", words.Count(int64(found), "column"), want)
}

// fill sorts a row's cells by their meaning, and trims all but names.
func (l *layout) fill(v *values, cells [][]byte) {
	for i, c := range l.columns {
		if (c == colJob && l.Named) || (c == colTask && l.namedTasks) {
			v[c] = cells[i]
		} else if c != colOther {
			v[c] = bytes.TrimSpace(cells[i])
		}
	}
}

// excuse returns nil for a line that is no row and need not be one, and otherwise what is wrong with it.
func (d *decoder) excuse(text []byte, cause error) error {
	l, row := d.layout, line{text: text}
	if trimmed := trimLine(text); len(trimmed) == 0 || (allEmpty(trimAll(d.cells)) && isBlank(text)) || l.repeats[string(trimmed)] {
		return nil
	}
	if row.isObject() && bytes.Contains(text, []byte(`"time"`)) {
		return fatalf("JSON Lines begin here, in a file of delimited text; keep the two in separate files")
	}
	// A row whose first cell was spoilt, say to #N/A, is not a comment.
	likeRow := len(d.cells) == len(l.columns) && slices.ContainsFunc(d.cells, startsWithDigit)
	if same, isHeader := d.isHeaderAgain(row, likeRow); same {
		return nil
	} else if isHeader {
		return errOtherHeader
	}
	switch {
	case likeRow:
	case row.isComment():
		return nil
	case l.told.byPosition() && len(d.cells) == len(l.columns):
		return fmt.Errorf("%w; if this line is a header, give the columns in %s by name", cause, l.told.table.columnsSetting())
	}
	return cause
}

var errOtherHeader = fatalf("this header differs from the file's first columns or year; keep such files separate, and do not join them")

// isHeaderAgain reports whether a line is a header, and whether it is as good as the file's first.
func (d *decoder) isHeaderAgain(row line, likeRow bool) (same, isHeader bool) {
	l := d.layout
	// Reading a header costs many times more than a row, and there may be a million bad ones.
	if l.told.byPosition() || (likeRow && slices.ContainsFunc(d.cells, isNumber)) || len(row.text) > maxQuotedBytes {
		return false, false
	}
	for i, delimiter := range delimiters {
		if (i >= commonDelimiters && delimiter != l.delimiter) || bytes.IndexByte(row.text, delimiter) < 0 {
			continue
		}
		h := readHeader(uncomment(row).titles(delimiter), d.folderColumns(), l.told)
		if h.lacks() != colOther || h.positional {
			continue
		}
		year, err := h.year(d.opts.Year)
		clock, clockErr := newClock(h.title(colTime), l.told)
		return delimiter == l.delimiter && sameColumns(h.columns, l.columns) && clockErr == nil && clock.power == l.clock.power &&
			err == nil && (year == l.year || year == 0 || l.types != nil || l.allSubmits), true
	}
	return false, false
}

func (d *decoder) folderColumns() []folderColumn {
	if d.file == nil {
		return nil
	}
	return d.file.file.folderColumns()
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

package text

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/cell"
)

// Delimiters are tried in order. Those after the first CommonDelimiters also occur in prose and in times,
// so they count only where the rows match them.
var Delimiters = []byte{',', ';', '\t', '|', ' ', '\x01', ':', '^', '~'}

// CommonDelimiters counts the [Delimiters] that need no such proof. The next is the space.
const CommonDelimiters = 4

// Line is one of the first lines of a file, which decide how it is read. It goes on over a line end in quotes.
type Line struct {
	Text []byte
	// Start is its offset in its chunk.
	Start  int
	Number int64
	// HasTime marks a row of a file whose columns are given by position. Its first cell may start with #.
	HasTime bool
}

// HasTimeAt reports whether some delimiter gives the line a time in the cell with that index.
func (l Line) HasTimeAt(index int) bool {
	return slices.ContainsFunc(Delimiters[:CommonDelimiters+1], func(delimiter byte) bool {
		cells := l.Cells(delimiter)
		return len(cells) > index && !StartsComment(cells, delimiter) && cell.IsTime(cells[index])
	})
}

// StartsComment reports whether the first of a line's cells is a comment's mark, with a space after it.
func StartsComment(cells [][]byte, delimiter byte) bool {
	return delimiter == ' ' && (string(cells[0]) == "#" || string(cells[0]) == ";")
}

// Cells returns the line's cells, trimmed. A run of spaces is one delimiter.
func (l Line) Cells(delimiter byte) [][]byte {
	d := Dialect{Delimiter: delimiter, aligned: delimiter == ' '}
	cells, err := d.Split(nil, l.Text)
	if err != nil {
		d.backslash = true
		cells, _ = d.Split(nil, l.Text)
	}
	return trimAll(cells)
}

// CellsOf returns the line's cells if some dialect gives it width of them, and otherwise nil.
func (l Line) CellsOf(delimiter byte, width int) [][]byte {
	cells, err := Dialect{Delimiter: delimiter}.SplitInto(nil, l.Text, width)
	if err != nil || len(cells) != width {
		return nil
	}
	return trimAll(cells)
}

// Titles is [Line.Cells] for a header.
func (l Line) Titles(delimiter byte) []string {
	var titles []string
	for _, text := range l.Cells(delimiter) {
		titles = append(titles, string(text))
	}
	return titles
}

// Uncommented drops the # that numpy puts before a header.
func (l Line) Uncommented() Line {
	if text := Trim(l.Text); len(text) > 1 && text[0] == '#' && !slices.Contains(Delimiters[:CommonDelimiters], text[1]) {
		l.Text = text[1:]
	}
	return l
}

// IsBlank reports whether l has only empty cells. A quote that stays open starts a cell that is not empty.
func (l Line) IsBlank() bool {
	text := Trim(l.Text)
	return len(text) == 0 || (len(bytes.Trim(text, ",;\t|\" "+noBreakSpace)) == 0 && bytes.Count(text, []byte{'"'})%2 == 0)
}

// IsComment reports whether l is a comment. A spreadsheet's #VALUE! at the start of a row is not.
func (l Line) IsComment() bool {
	text := bytes.TrimPrefix(Trim(l.Text), []byte{'"'})
	return l.hasCommentMark() || ((bytes.HasPrefix(text, []byte("#")) || bytes.HasPrefix(text, []byte("sep="))) && !l.HasTime && !l.IsData())
}

// hasCommentMark reports whether l starts with a semicolon that stands alone, and is no delimiter.
func (l Line) hasCommentMark() bool {
	rest, ok := bytes.CutPrefix(Trim(l.Text), []byte(";"))
	return ok && (len(rest) == 0 || rest[0] == ' ') && bytes.Count(rest, []byte(";")) < 2 && !l.HasTime
}

// IsRule reports whether l is the dashes that a database's shell draws under a header.
func (l Line) IsRule() bool {
	return bytes.Contains(l.Text, []byte("--")) && len(bytes.Trim(Trim(l.Text), "-+|:, \t")) == 0
}

// IsObject reports whether l starts as a JSON object does.
func (l Line) IsObject() bool { return bytes.HasPrefix(Trim(l.Text), []byte("{")) }

// IsData reports whether l has so many numbers that it must be a row, good or bad, and not a title.
func (l Line) IsData() bool {
	const wide = 8
	for i, d := range Delimiters[:CommonDelimiters+1] {
		cells, numbers := l.Cells(d), 0
		for _, text := range cells {
			if cell.IsNumber(text) {
				numbers++
			}
		}
		if (numbers >= 3 && len(cells) >= wide && i < CommonDelimiters) ||
			(numbers >= 2 && 2*numbers > len(cells) && cell.IsNumber(cells[0])) {
			return true
		}
	}
	return false
}

func trimAll(cells [][]byte) [][]byte {
	for i, text := range cells {
		cells[i] = bytes.TrimSpace(text)
	}
	return cells
}

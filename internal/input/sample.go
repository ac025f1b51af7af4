package input

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/input/cell"
)

// sampleLines is how many lines decide a file's layout, and so the most that a title may have.
const sampleLines = 100

// delimiters are tried in order. Those after the first commonDelimiters also occur in prose and in times,
// so they count only where the rows bear them out.
var delimiters = []byte{',', ';', '\t', '|', ' ', '\x01', ':', '^', '~'}

const commonDelimiters = 4

// sample is the start of a file's text.
type sample struct {
	chunk *chunk
	// lines are the first that are not blank, and end is the place after them.
	lines []line
	end   line
}

func newSample(c *chunk, told *settings) *sample {
	s := &sample{chunk: c, end: line{number: c.line}}
	for text := range bytes.Lines(c.data) {
		if !isBlank(text) {
			l := line{text: text[:len(text)-1], start: s.end.start, number: s.end.number}
			l.hasTime = told.byPosition() && l.hasTimeAt(told.position(colTime))
			s.lines = append(s.lines, l)
		}
		s.end.start += len(text)
		s.end.number++
		if len(s.lines) == sampleLines {
			break
		}
	}
	return s
}

// isBlank reports whether a line has only empty cells.
func isBlank(text []byte) bool {
	return len(bytes.Trim(trimLine(text), ",;\t|\" "+noBreakSpace)) == 0
}

func (s *sample) onlyComments() bool {
	return !slices.ContainsFunc(s.lines, func(l line) bool { return !l.isComment() })
}

// rows returns the lines that are not comments.
func (s *sample) rows() []line { return slices.DeleteFunc(slices.Clone(s.lines), line.isComment) }

// after returns the line that follows the one with index i.
func (s *sample) after(i int) line {
	if i+1 < len(s.lines) {
		return s.lines[i+1]
	}
	return s.end
}

// text returns the first bytes that are not blank.
func (s *sample) text() []byte {
	start := s.chunk.data[s.lines[0].start:]
	return trimLine(start[:min(len(start), peekBytes)])
}

// line is a line of a file's start.
type line struct {
	text []byte
	// start is its offset in the chunk.
	start  int
	number int64
	// hasTime marks a row of a file whose columns are told by position. Its first cell may start with #.
	hasTime bool
}

func (l line) hasTimeAt(position int) bool {
	return slices.ContainsFunc(delimiters[:commonDelimiters+1], func(delimiter byte) bool {
		cells := l.cells(delimiter)
		return len(cells) >= position && string(cells[0]) != "#" && isTime(cells[position-1])
	})
}

func (l line) cells(delimiter byte) [][]byte {
	cells, err := splitCells(nil, l.text, delimiter)
	if err != nil {
		cells, _ = dialect{delimiter: delimiter, aligned: delimiter == ' ', backslash: true}.split(nil, l.text)
	}
	return trimAll(cells)
}

// cellsOf returns the line's cells if some dialect gives it width of them, and otherwise nil.
func (l line) cellsOf(delimiter byte, width int) [][]byte {
	cells, err := dialect{delimiter: delimiter}.splitInto(nil, l.text, width)
	if err != nil || len(cells) != width {
		return nil
	}
	return trimAll(cells)
}

func (l line) titles(delimiter byte) []string {
	cells := l.cells(delimiter)
	titles := make([]string, len(cells))
	for i, text := range cells {
		titles[i] = string(text)
	}
	return titles
}

// isComment reports whether l is a remark. A spreadsheet's #VALUE! at the start of a row is not.
func (l line) isComment() bool {
	text := bytes.TrimPrefix(trimLine(l.text), []byte{'"'})
	return (bytes.HasPrefix(text, []byte("#")) || bytes.HasPrefix(text, []byte("sep="))) && !l.hasTime && !l.isData()
}

// isRule reports whether l is the dashes that a database's shell draws under a header.
func (l line) isRule() bool {
	return bytes.Contains(l.text, []byte("--")) && len(bytes.Trim(trimLine(l.text), "-+|:, \t")) == 0
}

func (l line) isObject() bool { return bytes.HasPrefix(trimLine(l.text), []byte("{")) }

// isData reports whether l has so many numbers that it must be a row, good or bad, and not a title.
func (l line) isData() bool {
	for i, d := range delimiters[:commonDelimiters+1] {
		cells, numbers := l.cells(d), 0
		for _, text := range cells {
			if isNumber(text) {
				numbers++
			}
		}
		if (numbers >= 3 && len(cells) >= len(published[Jobs]) && i < commonDelimiters) ||
			(numbers >= 2 && 2*numbers > len(cells) && isNumber(cells[0])) {
			return true
		}
	}
	return false
}

func isTime(text []byte) bool { return isNumber(text) || cell.StartsWithDate(text) }

func startsWithDigit(text []byte) bool { return len(text) > 0 && text[0]-'0' <= 9 }

func isNumber(text []byte) bool {
	if !startsWithDigit(text) {
		return false
	}
	_, err := cell.Float(string(text))
	return err == nil
}

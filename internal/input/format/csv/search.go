package csv

import (
	"cmp"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/spec"
)

// evidence is what speaks for a delimiter, the weakest first.
type evidence int

const (
	// onlyCells means that the lines fall into cells, and no more.
	onlyCells evidence = iota
	// otherTitles is a line of words above rows of its width.
	otherTitles
	// fittingRows have a time, a job and a type where a file with no header must have them.
	fittingRows
	// someTitles is a header that lacks a needed column, and allTitles one that does not.
	someTitles
	allTitles
)

// candidate is what the first lines of a file are with one delimiter.
type candidate struct {
	delimiter byte
	evidence  evidence
	// matches counts the rows that fit, or the known titles of a header that lacks a column.
	matches int
	// cells counts those of all the rows. Where nothing fits, the widest split gives the clearest message.
	cells int
	// titles, if set, are those of the header, and line is its index.
	titles []string
	line   int
}

func (c candidate) beats(other candidate) bool {
	return cmp.Or(int(c.evidence-other.evidence), c.matches-other.matches, other.line-c.line, c.cells-other.cells) > 0
}

// search returns the best candidate for some of the head's lines. Of equal ones it takes the earlier delimiter.
func search(head *format.Head, lines []text.Line) candidate {
	best := candidate{delimiter: text.Delimiters[0]}
	sample := slices.DeleteFunc(slices.Clone(lines), text.Line.IsComment)
	for _, delimiter := range text.Delimiters {
		if c := findHeader(head, lines, delimiter); c.beats(best) {
			best = c
		}
		if best.evidence == allTitles && best.line == 0 {
			break
		}
		if best.evidence > fittingRows {
			continue
		}
		if c := fitRows(head, sample, delimiter); c.beats(best) {
			best = c
		}
	}
	return best
}

// isCommon reports whether a delimiter is one that does not also occur in prose and in times.
func isCommon(delimiter byte) bool {
	return slices.Contains(text.Delimiters[:text.CommonDelimiters], delimiter)
}

// findHeader returns the best one above the first row of data.
func findHeader(head *format.Head, lines []text.Line, delimiter byte) (best candidate) {
	for i, line := range lines {
		if head.Flags.ByPosition() || line.IsObject() {
			break
		}
		c := candidate{delimiter: delimiter, titles: line.Uncommented().Titles(delimiter), line: i}
		if len(c.titles) > 1 || delimiter == text.Delimiters[0] { // A lone title is the same with any.
			c.evidence, c.matches = judgeHeader(head, line, c.titles, lines[i+1:], delimiter)
		}
		if c.evidence > onlyCells && c.beats(best) {
			best = c
		}
		if c.evidence == allTitles || line.IsData() {
			break
		}
	}
	return best
}

// judgeHeader says what speaks for a line with these titles, and if it lacks a column, how many it has that we know.
func judgeHeader(head *format.Head, line text.Line, titles []string, below []text.Line, delimiter byte) (_ evidence, known int) {
	h := head.Header(titles)
	_, missing := h.Missing()
	isComplete := !missing || head.HasSchema(titles)
	// A comment or a sentence may name some columns too, but the row below it is not of its width.
	inDoubt := line.IsComment() || !isCommon(delimiter)
	fitsBelow := func() bool { return matchesRows(below, delimiter, len(titles)) }
	isNumeric := func(title string) bool { return cell.StartsWithDigit([]byte(title)) }
	switch {
	case isComplete && (!inDoubt || fitsBelow()):
		return allTitles, 0
	case isComplete, line.IsComment(), len(titles) < 2:
	case h.Known() >= 2 && !inDoubt:
		return someTitles, h.Known()
	case len(below) > 0 && (!inDoubt || len(titles) > 2) && !slices.ContainsFunc(titles, isNumeric) && fitsBelow():
		return otherTitles, h.Known()
	}
	return onlyCells, 0
}

// matchesRows reports whether the first row among the lines, if there is one, fits a header of that width.
func matchesRows(lines []text.Line, delimiter byte, width int) bool {
	for _, row := range lines {
		if !row.IsComment() && !row.IsRule() {
			cells := row.CellsOf(delimiter, width)
			if cells == nil && delimiter == ' ' {
				cells = row.CellsOf(delimiter, width+1) // It may start with its name.
			}
			return slices.ContainsFunc(cells, cell.StartsWithDigit)
		}
	}
	return true
}

// fitRows takes the sample for rows with no header.
func fitRows(head *format.Head, sample []text.Line, delimiter byte) candidate {
	const enoughCells = 20
	c := candidate{delimiter: delimiter}
	for _, row := range sample {
		c.cells += min(len(row.Cells(delimiter)), enoughCells)
	}
	switch {
	case c.cells == len(sample) && !head.Flags.ByPosition():
		return c
	case delimiter == ' ':
		c.cells = min(c.cells, len(sample)+1) // It wins only if no common delimiter is there.
	case !isCommon(delimiter):
		c.cells = 0
	}
	if head.Flags.ByPosition() {
		c.matches = countByPosition(head, sample, delimiter)
	} else if !head.Flags.MapsAny() {
		c.matches = max(findPublished(sample, delimiter, spec.Tasks).fits, findPublished(sample, delimiter, spec.Jobs).fits)
	}
	if c.matches > 0 {
		c.evidence = fittingRows
	}
	return c
}

// commonWidth returns the number of cells that most of the lines have.
func commonWidth(lines []text.Line, delimiter byte) (width int) {
	counts := map[int]int{}
	for _, l := range lines {
		n := len(l.Cells(delimiter))
		counts[n]++
		if counts[n] > counts[width] {
			width = n
		}
	}
	return width
}

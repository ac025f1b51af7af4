package input

import (
	"bytes"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// sampleLines is how many lines decide a file's layout, and so the most that a title may have.
const sampleLines = 100

var delimiters = []byte{',', ';', '\t'}

// layout is how one file's rows are to be read. It does not change once it is found.
type layout struct {
	// delimiter is 0 for JSON Lines.
	delimiter byte
	// header is made up for a file that has none.
	header
	year datatypes.Year
	// titles holds the header and the lines above it, which come again where files were joined.
	titles map[string]bool
}

func (l *layout) form() string {
	switch l.delimiter {
	case 0:
		return "JSON Lines"
	case '\t':
		return "TSV"
	}
	return "CSV"
}

// line is a line of a file's start that is not blank.
type line struct {
	text []byte
	// start is its offset in the chunk.
	start  int
	number int64
}

func (l line) cells(delimiter byte) [][]byte {
	cells, _ := splitCells(nil, l.text, delimiter)
	return cells
}

// isComment reports whether l is a remark. A spreadsheet's #VALUE! at the start of a row is not.
func (l line) isComment() bool {
	text := bytes.TrimPrefix(trimLine(l.text), []byte{'"'})
	return (bytes.HasPrefix(text, []byte("#")) || bytes.HasPrefix(text, []byte("sep="))) && !l.isData()
}

// isData reports whether l has so many numbers that it must be a row, good or bad, and not a title.
func (l line) isData() bool {
	for _, d := range delimiters {
		cells, numbers := l.cells(d), 0
		for _, text := range cells {
			if isNumber(text) {
				numbers++
			}
		}
		if (numbers >= 3 && len(cells) >= len(published[Jobs])) || (numbers >= 2 && 2*numbers > len(cells) && isNumber(cells[0])) {
			return true
		}
	}
	return false
}

func isNumber(text []byte) bool {
	if len(text) == 0 || text[0]-'0' > 9 {
		return false
	}
	_, err := cell.Float(string(text))
	return err == nil
}

// sniff finds the layout of the file that starts with c, and the line at which its rows begin. It
// returns no layout if c holds only blank lines and comments.
func sniff(c *chunk, fileName string, o Options) (*layout, line, error) {
	var sample []line
	at := line{number: c.line}
	for text := range bytes.Lines(c.data) {
		at.text = text[:len(text)-1]
		if len(bytes.Trim(trimLine(at.text), ",;\t\" ")) > 0 {
			sample = append(sample, at)
		}
		at.start += len(text)
		at.number++
		if len(sample) == sampleLines {
			break
		}
	}
	if len(sample) == 0 {
		return nil, at, nil
	}
	if l := plainlyPublished(sample[0], o); l != nil {
		return l, sample[0], nil
	}
	start := trimLine(c.data[sample[0].start:])
	if err := foreignText(start[:min(len(start), peekBytes)]); err != nil {
		return nil, at, err
	}
	if l, rows, err := sniffHeader(sample, at, fileName, o); l != nil || err != nil {
		return l, rows, err
	}
	if sample = slices.DeleteFunc(sample, line.isComment); len(sample) == 0 {
		return nil, at, nil
	}
	var l *layout
	var err error
	if slices.ContainsFunc(sample, line.isObject) && !slices.ContainsFunc(sample, line.isPublishedRow) {
		l, err = sniffJSON(sample, fileName, o)
	} else {
		l, err = sniffPublished(sample, o)
	}
	if err != nil && !slices.ContainsFunc(sample, line.isData) {
		err = notATable(start, err)
	}
	return l, sample[0], err
}

func (l line) isObject() bool { return bytes.HasPrefix(trimLine(l.text), []byte("{")) }

func (l line) isPublishedRow() bool { return !l.isObject() && l.isData() }

// sniffHeader looks for a header above the first row of data. It returns no layout if there is none.
func sniffHeader(sample []line, after line, fileName string, o Options) (*layout, line, error) {
	titles := map[string]bool{}
	var partial *header
	for i, candidate := range sample {
		if candidate.isObject() {
			break
		}
		titles[string(trimLine(candidate.text))] = true
		for _, d := range delimiters {
			h := readHeader(uncomment(candidate).cells(d), o.Table)
			if !h.complete() {
				if h.known() >= 2 && !candidate.isComment() {
					partial = &h
				}
				continue
			}
			rows := append(sample[i+1:len(sample):len(sample)], after)
			if candidate.isComment() && !fitsWidth(rows, d, len(h.columns)) {
				continue
			}
			l, err := newLayout(h, d, fileName, o)
			if err == nil {
				l.titles = titles
				l.fitTrailingDelimiter(rows[:len(rows)-1])
			}
			return l, rows[0], err
		}
		if candidate.isData() {
			break
		}
	}
	if partial != nil {
		return nil, after, partial.check(fileName, o)
	}
	return nil, after, nil
}

// uncomment drops the # that numpy puts before a header.
func uncomment(l line) line {
	if text := trimLine(l.text); len(text) > 1 && text[0] == '#' && !slices.Contains(delimiters, text[1]) {
		l.text = text[1:]
	}
	return l
}

// fitsWidth tells a header behind a # from a comment that happens to name some columns.
func fitsWidth(rows []line, delimiter byte, width int) bool {
	for _, row := range rows[:len(rows)-1] {
		if !row.isComment() {
			cells := row.cells(delimiter)
			return len(cells) == width && slices.ContainsFunc(cells, isNumber)
		}
	}
	return true
}

func newLayout(h header, delimiter byte, fileName string, o Options) (*layout, error) {
	if err := h.check(fileName, o); err != nil {
		return nil, err
	}
	year, err := h.year(o.Year)
	if err != nil {
		return nil, err
	}
	return &layout{delimiter: delimiter, header: h, year: year}, nil
}

// fitTrailingDelimiter allows for a delimiter at the end of just the header, or of just all the rows.
func (l *layout) fitTrailingDelimiter(rows []line) {
	width := len(l.columns)
	wider, narrower := len(rows) > 0, len(rows) > 0 && l.names[width-1] == ""
	for _, row := range rows {
		if !l.titles[string(trimLine(row.text))] {
			cells := row.cells(l.delimiter)
			wider = wider && len(cells) == width+1 && len(cells[width]) == 0
			narrower = narrower && len(cells) == width-1
		}
	}
	if wider {
		l.columns = append(l.columns, colOther)
	} else if narrower {
		l.columns = l.columns[:width-1]
	}
}

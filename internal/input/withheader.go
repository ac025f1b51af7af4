package input

import (
	"bytes"
	"errors"
	"slices"

	"example.com/jobstages/internal/input/cell"
)

// withHeader is delimited text whose columns have names.
type withHeader struct{}

// open looks for a header above the first row of data.
func (withHeader) open(f *file) (*layout, parts, error) {
	s, err := f.sample()
	if err != nil || len(s.lines) == 0 || f.told.byPosition() || (!f.told.tellsAny() && plainlyPublished(s.lines[0], f.opts)) {
		return nil, nil, err
	}
	var partial *header
	for i, candidate := range s.lines {
		if candidate.isObject() {
			break
		}
		for n, d := range delimiters {
			h, below := f.readHeader(uncomment(candidate).titles(d)), s.lines[i+1:]
			switch doubtful := candidate.isComment() || n >= commonDelimiters; {
			case h.lacks() != colOther:
				if !candidate.isComment() && h.isLikelier(partial, below, d, doubtful) {
					partial = &h
				}
			case !doubtful || bearsOut(below, d, len(h.columns)) || (len(below) == 0 && d != ':'):
				return f.openDelimited(s, i, h, d)
			}
		}
		if candidate.isData() {
			break
		}
	}
	if partial != nil {
		_, err := f.newLayout("", *partial)
		return nil, nil, refuseForm(err)
	}
	return nil, nil, nil
}

// isLikelier judges a line that lacks a column: is it the header that the user should be told about?
func (h *header) isLikelier(best *header, below []line, delimiter byte, doubtful bool) bool {
	width := len(h.columns)
	if width < 2 || (best != nil && h.known() <= best.known()) {
		return false
	}
	if h.known() >= 2 && !doubtful {
		return true
	}
	// Above rows that need no header, a line of unknown words is a title, and so only a bad row.
	if _, fits := bestColumns(below[:min(len(below), 3)], delimiter, h.told.table); fits > 0 && !h.told.tellsAny() {
		return false
	}
	allNames := !slices.ContainsFunc(h.titles[:width], func(title string) bool { return startsWithDigit([]byte(title)) })
	return allNames && len(below) > 0 && bearsOut(below, delimiter, width) && (!doubtful || width > 2)
}

// uncomment drops the # that numpy puts before a header.
func uncomment(l line) line {
	if text := trimLine(l.text); len(text) > 1 && text[0] == '#' && !slices.Contains(delimiters[:commonDelimiters], text[1]) {
		l.text = text[1:]
	}
	return l
}

// bearsOut reports whether the first row below a line fits it as a header. That tells one from a comment
// or a title that happens to name some columns.
func bearsOut(below []line, delimiter byte, width int) bool {
	for _, row := range below {
		if !row.isComment() && !row.isRule() {
			cells := row.cellsOf(delimiter, width)
			if cells == nil && delimiter == ' ' {
				cells = row.cellsOf(delimiter, width+1) // It may start with its name.
			}
			return slices.ContainsFunc(cells, startsWithDigit)
		}
	}
	return true
}

// openDelimited takes the sample's line with index at for the header.
func (f *file) openDelimited(s *sample, at int, h header, delimiter byte) (*layout, parts, error) {
	l, err := f.newLayout(delimitedForm(delimiter), h)
	if err != nil {
		return nil, nil, refuseForm(err)
	}
	l.delimiter, l.repeats = delimiter, map[string]bool{}
	first := s.after(at)
	for i, above := range slices.Backward(s.lines[:at+1]) {
		if i < at && !above.isComment() && l.fits(above.cellsOf(delimiter, len(l.columns))) {
			first = above // A part with no header was joined before this one.
		} else {
			l.repeats[string(trimLine(above.text))] = true
		}
	}
	var rows []line
	for _, row := range s.lines[at+1:] {
		if row.isRule() {
			l.repeats[string(trimLine(row.text))] = true
		} else if !l.repeats[string(trimLine(row.text))] && (!row.isComment() || l.fits(row.cellsOf(delimiter, len(l.columns)))) {
			rows = append(rows, row)
		}
	}
	l.fitWidth(rows)
	l.seeRows(rows)
	l.padded = l.padded || hasPadding(s.lines[at], delimiter, nil)
	return l, f.chunksFrom(first, delimiter, (*decoder).decodeDelimited), nil
}

// fitWidth allows for a delimiter at the end of just the header or of just the rows, and for rows that
// start with a name of their own, as R writes them.
func (l *layout) fitWidth(rows []line) {
	width := len(l.columns)
	all := func(width int, holds func(cells [][]byte) bool) bool {
		return len(rows) > 0 && !slices.ContainsFunc(rows, func(row line) bool {
			cells := row.cellsOf(l.delimiter, width)
			return cells == nil || !holds(cells)
		})
	}
	switch trailing := all(width+1, func(cells [][]byte) bool { return len(cells[width]) == 0 }); {
	case l.hasRowNames(rows, trailing):
		l.columns = slices.Insert(l.columns, 0, colOther)
	case trailing:
		l.columns = append(l.columns, colOther)
	case l.names[width-1] == "" && l.columns[width-1] == colOther && all(width-1, func([][]byte) bool { return true }):
		l.columns = l.columns[:width-1]
	}
}

// hasRowNames judges rows that are one cell wider than the header. The cell could also be their last, and
// then every column would be misread, so the first cells must all differ, and the rows read better without
// them. Where they read as well, those cells must look like R's: quoted, or counting up.
func (l *layout) hasRowNames(rows []line, endEmpty bool) bool {
	width := len(l.columns)
	seen := map[string]bool{}
	var with, without int
	quoted, counting := true, !endEmpty
	for i, row := range rows {
		cells := row.cellsOf(l.delimiter, width+1)
		if cells == nil || (l.delimiter == ' ' && len(row.cells(' ')) == width) {
			continue
		}
		if seen[string(cells[0])] {
			return false
		}
		seen[string(cells[0])] = true
		with, without = with+int(oneIf(l.fits(cells[:width]))), without+int(oneIf(l.fits(cells[1:])))
		raw := bytes.Split(trimLine(row.text), []byte{l.delimiter})
		quoted = quoted && bytes.HasPrefix(raw[0], []byte{'"'}) && slices.ContainsFunc(raw, isNumber)
		n, err := cell.Whole(cells[0])
		counting = counting && err == nil && (n == int64(i) || n == int64(i+1))
	}
	return 2*without > len(rows) && (without > with || (without == with && (quoted || counting)))
}

// fits reports whether cells, one for each column, could be a row: it has a time, a job and a type.
func (l *layout) fits(cells [][]byte) bool {
	if len(cells) != len(l.columns) {
		return false
	}
	var v values
	for i, c := range l.columns {
		v[c] = cells[i]
	}
	l.complete(&v)
	_, typeErr := l.eventType(v[colType])
	return isTime(v[colTime]) && (isNumber(v[colJob]) || (l.Named && len(v[colJob]) > 0)) &&
		(typeErr == nil || errors.Is(typeErr, errEitherYear))
}

// seeRows learns from the first rows how the times are written, and whether the cells are padded.
func (l *layout) seeRows(rows []line) {
	var times [][]byte
	padded := 0
	for _, row := range rows {
		if cells, i := row.cellsOf(l.delimiter, len(l.columns)), slices.Index(l.columns, colTime); cells != nil && i >= 0 {
			times = append(times, cells[i])
		}
		padded += int(oneIf((l.Named || l.namedTasks) && hasPadding(row, l.delimiter, l.columns)))
	}
	l.seeTimes(times...)
	l.padded = 2*padded > len(rows)
}

// hasPadding reports whether a bare cell has spaces around it. Given the columns, it looks only at the
// time and the type, since spaces may belong to other text.
func hasPadding(row line, delimiter byte, columns []column) bool {
	raw, _ := dialect{delimiter: delimiter}.split(nil, row.text)
	trimmed, _ := dialect{delimiter: delimiter, padded: true}.split(nil, row.text)
	for i := range raw {
		if len(raw[i]) != len(trimmed[i]) && (columns == nil || (i < len(columns) && (columns[i] == colTime || columns[i] == colType))) {
			return true
		}
	}
	return false
}

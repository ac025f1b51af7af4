package text

import (
	"bytes"
)

// This file says where rows end in text whose quoted cells may hold line ends. A row goes on over a line end
// if all its quotes are in order, as RFC 4180 has them. Otherwise it is its first line, so that a stray quote
// spoils one row and does not swallow those after it.

// RowLength returns the length of the first row of data, with its line end. data must end in "\n". A quote
// inside a bare cell is in order if the row then has width cells. certain is false if more data could change
// the answer.
func RowLength(data []byte, delimiter byte, width int) (length int, certain bool) {
	firstLine := bytes.IndexByte(data, '\n') + 1
	if bytes.IndexByte(data[:firstLine], '"') < 0 {
		return firstLine, true
	}
	rest, stray := SkipMark(data), false
	// Stopping at the width keeps the work linear when every line has a stray quote.
	for cells := 1; !stray || cells <= width; cells++ {
		rest = skipBlanks(rest, delimiter)
		if rest[0] == '"' {
			end := closingQuote(rest, false)
			if end < 0 {
				return firstLine, false
			}
			rest = skipBlanks(rest[end+1:], delimiter)
			if rest[0] != delimiter && rest[0] != '\n' {
				break
			}
		}
		for ; rest[0] != delimiter && rest[0] != '\n'; rest = rest[1:] {
			stray = stray || rest[0] == '"'
		}
		if rest[0] == '\n' && stray && cells != width {
			break
		} else if rest[0] == '\n' {
			return len(data) - len(rest) + 1, true
		}
		rest = rest[1:]
	}
	return firstLine, true
}

// LongestRow is [RowLength] where the delimiter is not known yet.
func LongestRow(data []byte) (length int, certain bool) {
	length, certain = bytes.IndexByte(data, '\n')+1, true
	if bytes.IndexByte(data[:length], '"') < 0 {
		return length, true
	}
	for _, delimiter := range Delimiters {
		n, closed := RowLength(data, delimiter, 0)
		length, certain = max(length, n), certain && closed
	}
	return length, certain
}

// EndsRow reports whether the quotes in data show that no quoted cell is open at its end, given that none is
// at its start. It mostly needs only the last of them.
//
// An even run of quotes neither opens nor closes a cell. An odd run after a cell's text cannot open one.
func EndsRow(data []byte, delimiter byte) bool {
	if bytes.IndexByte(data, '"') < 0 {
		return true
	}
	for {
		end := bytes.LastIndexByte(data, '"') + 1
		if end == 0 {
			return true
		}
		data = bytes.TrimRight(data[:end], `"`)
		if (end-len(data))%2 == 1 {
			return !mayOpenAfter(data, delimiter)
		}
	}
}

// mayOpenAfter reports whether a quote that follows data could open a cell.
func mayOpenAfter(data []byte, delimiter byte) bool {
	return len(data) == 0 || data[len(data)-1] == delimiter || data[len(data)-1] <= ' ' ||
		bytes.HasSuffix(data, []byte(byteOrderMark)) || bytes.HasSuffix(data, []byte(noBreakSpace))
}

// QuotedRows cuts one file of delimited text into chunks.
type QuotedRows struct {
	Delimiter byte
	Width     int
	// open means that a quote was still open after [MaxRowBytes], and was taken for a stray one.
	open bool
}

// Cut is a [Cut].
func (q *QuotedRows) Cut(data []byte, atEnd bool) int {
	lines := data[:bytes.LastIndexByte(data, '\n')+1]
	if q.open {
		end := closingQuote(append([]byte{'"'}, lines...), false)
		q.open = end < 0
		if end > 0 && !mayOpenAfter(lines[:end-1], q.Delimiter) && bytes.IndexByte([]byte{q.Delimiter, '\r', '\n'}, lines[end]) >= 0 {
			return -1 // It was no stray quote after all.
		}
	}
	if atEnd || EndsRow(lines, q.Delimiter) {
		return len(lines)
	}
	for done := 0; done < len(lines); {
		length, certain := RowLength(lines[done:], q.Delimiter, q.Width)
		if !certain && (done > 0 || len(data) <= MaxRowBytes) {
			return done
		}
		q.open = q.open || !certain
		done += length
	}
	return len(lines)
}

// fixLineEnds turns each "\r" that ends a line by itself into "\n", except inside a quoted cell. It leaves
// what more data could change. data starts at a row.
func fixLineEnds(data []byte, atEnd bool) {
	if !hasLoneReturn(data) {
		return
	}
	isEdge := func(c byte) bool { return c == '\n' || c == '\r' || bytes.IndexByte(Delimiters, c) >= 0 }
	for i := 0; i < len(data)-1; i++ {
		switch {
		case data[i] == '\r' && data[i+1] != '\n':
			data[i] = '\n'
		case data[i] == '"' && (len(SkipMark(data[:i])) == 0 || isEdge(data[i-1])):
			end := closingQuote(data[i:], false)
			undecided := end < 0 || i+end+1 == len(data)
			// A quote that leaves the first row longer than the limit is a stray one.
			if undecided && !atEnd && (len(data) <= MaxRowBytes || bytes.IndexByte(data[:i], '\n') >= 0) {
				return
			} else if !undecided && isEdge(data[i+end+1]) {
				i += end
			}
		}
	}
}

func hasLoneReturn(data []byte) bool {
	for {
		i := bytes.IndexByte(data, '\r')
		if i < 0 || i == len(data)-1 {
			return false
		} else if data[i+1] != '\n' {
			return true
		}
		data = data[i+2:]
	}
}

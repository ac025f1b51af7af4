package text

import (
	"bytes"
	"errors"
)

var (
	errOpenQuote  = errors.New("a quote is opened and never closed")
	errAfterQuote = errors.New("there is text after a closing quote")
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	noBreakSpace  = "\xc2\xa0"
)

// Dialect is a way of writing a row's cells. In each, the spaces around a cell with no quotes are no part of it.
type Dialect struct {
	Delimiter byte
	// KeepMarks makes a byte order mark at a row's start part of its first cell, unless a quote follows.
	KeepMarks bool
	// aligned means that any run of spaces and tabs is one delimiter.
	aligned bool
	// backslash means that a quote inside quotes is written \", as Spark does, and not "".
	backslash bool
}

// SplitInto overwrites cells with those of a row that should have width of them. If it has not, the
// delimiter's other dialects are tried.
func (d Dialect) SplitInto(cells [][]byte, row []byte, width int) ([][]byte, error) {
	cells, err := d.Split(cells[:0], row)
	if err == nil && len(cells) == width {
		return cells, nil
	}
	if d.Delimiter == ' ' && !d.aligned {
		d.aligned = true
		return d.SplitInto(cells, row, width)
	}
	if bytes.Contains(row, []byte(`\"`)) {
		d.backslash = true
		cells, err = d.Split(cells[:0], row)
		if err == nil && len(cells) == width {
			return cells, nil
		}
		d.backslash = false
		return d.Split(cells[:0], row)
	}
	return cells, err
}

// Split appends the cells of a row without its "\n" to cells, less their quotes.
func (d Dialect) Split(cells [][]byte, row []byte) ([][]byte, error) {
	if rest := SkipMark(row); !d.KeepMarks || bytes.HasPrefix(rest, []byte{'"'}) {
		row = rest
	}
	row = bytes.TrimSuffix(row, []byte{'\r'})
	if d.aligned {
		row = bytes.TrimSpace(row)
	}
	for {
		var text []byte
		if quoted := skipBlanks(row, d.Delimiter); len(quoted) > 0 && quoted[0] == '"' {
			end := closingQuote(quoted, d.backslash)
			if end < 0 {
				return cells, errOpenQuote
			}
			text = d.unescape(quoted[1:end])
			row = skipBlanks(quoted[end+1:], d.Delimiter)
			if len(row) > 0 && row[0] != d.Delimiter {
				return cells, errAfterQuote
			}
		} else {
			var end int
			if d.aligned {
				end = bytes.IndexAny(row, " \t")
			} else {
				end = bytes.IndexByte(row, d.Delimiter)
			}
			if end < 0 {
				end = len(row)
			}
			text, row = bytes.TrimSpace(row[:end]), row[end:]
		}
		cells = append(cells, text)
		if len(row) == 0 {
			return cells, nil
		}
		row = row[1:]
		if d.aligned {
			row = bytes.TrimLeft(row, " \t")
		}
	}
}

// Bare returns the text of a cell with no quotes, which may be the first of its row.
func (d Dialect) Bare(text []byte, first bool) []byte {
	if first && !d.KeepMarks {
		text = SkipMark(text)
	}
	return bytes.TrimSpace(text)
}

func (d Dialect) unescape(text []byte) []byte {
	switch {
	case bytes.IndexByte(text, '"') < 0:
		return text
	case d.backslash:
		return bytes.ReplaceAll(text, []byte(`\"`), []byte(`"`))
	}
	return bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
}

// closingQuote returns the index of the quote that closes the one at data[0], or -1.
func closingQuote(data []byte, backslash bool) int {
	for i := 1; i < len(data); i++ {
		switch {
		case backslash && data[i] == '\\':
			i++
		case data[i] != '"':
		case backslash || i+1 == len(data) || data[i+1] != '"':
			return i
		default:
			i++
		}
	}
	return -1
}

func skipBlanks(data []byte, delimiter byte) []byte {
	for len(data) > 0 {
		switch c := data[0]; {
		case (c == ' ' || c == '\r' || c == '\t') && c != delimiter:
			data = data[1:]
		case c == noBreakSpace[0] && bytes.HasPrefix(data, []byte(noBreakSpace)):
			data = data[len(noBreakSpace):]
		default:
			return data
		}
	}
	return data
}

// SkipMark drops a byte order mark. Any line may have one, where files were joined.
func SkipMark(data []byte) []byte {
	return bytes.TrimPrefix(data, []byte(byteOrderMark))
}

// Trim drops what surrounds a line's text, such as the end-of-file byte of DOS.
func Trim(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimSuffix(SkipMark(line), []byte{0x1a}))
}

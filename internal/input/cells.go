package input

import (
	"bytes"
	"errors"
)

// maxQuotedBytes is how far a row may run on over line ends inside quotes.
const maxQuotedBytes = 64 << 10

var (
	errOpenQuote  = errors.New("a quote is opened and never closed")
	errAfterQuote = errors.New("there is text after a closing quote")
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	noBreakSpace  = "\xc2\xa0"
)

// rowLength returns the length of the first row of data, with its line end. data must end in "\n". The
// row runs over line ends only if its quotes are all in order, so that a stray quote spoils one line
// and does not swallow the rows after it. certain is false if more data could change the answer.
func rowLength(data []byte, delimiter byte) (length int, certain bool) {
	firstLine := bytes.IndexByte(data, '\n') + 1
	window := data[:max(firstLine, min(len(data), maxQuotedBytes))]
	rest := skipMark(window)
	for {
		rest = skipBlanks(rest, delimiter)
		if len(rest) > 0 && rest[0] == '"' {
			end := closingQuote(rest)
			if end < 0 {
				return firstLine, len(data) >= maxQuotedBytes
			}
			if rest = skipBlanks(rest[end+1:], delimiter); len(rest) > 0 && rest[0] != delimiter && rest[0] != '\n' {
				return firstLine, true
			}
		}
		for len(rest) > 0 && rest[0] != delimiter && rest[0] != '\n' {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			return firstLine, true
		}
		if rest[0] == '\n' {
			return len(window) - len(rest) + 1, true
		}
		rest = rest[1:]
	}
}

// splitCells appends the cells of a row without its "\n" to cells, less their quotes and the spaces
// around them. It allocates only for a cell with a doubled quote.
func splitCells(cells [][]byte, row []byte, delimiter byte) ([][]byte, error) {
	row = skipMark(row)
	for {
		row = skipBlanks(row, delimiter)
		var text []byte
		if len(row) > 0 && row[0] == '"' {
			end := closingQuote(row)
			if end < 0 {
				return cells, errOpenQuote
			}
			if text = row[1:end]; bytes.IndexByte(text, '"') >= 0 {
				text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
			}
			if row = skipBlanks(row[end+1:], delimiter); len(row) > 0 && row[0] != delimiter {
				return cells, errAfterQuote
			}
		} else if end := bytes.IndexByte(row, delimiter); end >= 0 {
			text, row = row[:end], row[end:]
		} else {
			text, row = row, nil
		}
		cells = append(cells, bytes.TrimSpace(text))
		if len(row) == 0 {
			return cells, nil
		}
		row = row[1:]
	}
}

// closingQuote returns the index of the quote that closes the one at data[0], or -1.
func closingQuote(data []byte) int {
	for i := 1; i < len(data); i++ {
		if data[i] != '"' {
			continue
		}
		if i+1 == len(data) || data[i+1] != '"' {
			return i
		}
		i++
	}
	return -1
}

func skipBlanks(data []byte, delimiter byte) []byte {
	for len(data) > 0 {
		switch c := data[0]; {
		case c == ' ' || c == '\r' || (c == '\t' && delimiter != '\t'):
			data = data[1:]
		case c == noBreakSpace[0] && bytes.HasPrefix(data, []byte(noBreakSpace)):
			data = data[len(noBreakSpace):]
		default:
			return data
		}
	}
	return data
}

// skipMark drops a byte order mark. Any line may have one, where files were joined.
func skipMark(data []byte) []byte {
	return bytes.TrimPrefix(data, []byte(byteOrderMark))
}

// trimLine drops what surrounds a line's text, such as the end-of-file byte of DOS.
func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimSuffix(skipMark(line), []byte{0x1a}))
}

func allEmpty(cells [][]byte) bool {
	for _, c := range cells {
		if len(c) > 0 {
			return false
		}
	}
	return true
}

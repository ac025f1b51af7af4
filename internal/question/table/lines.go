package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/internal/spec"
)

// linesBytes is the size of a row group of lines, which fits a core's cache.
const linesBytes = 512 << 10

// lines encodes the formats that have a line for each row.
type lines struct {
	to      *bufio.Writer
	format  spec.Format
	columns []Column
	// before holds what stands before each column's cell, and end what follows the last.
	before []string
	end    string
}

func newLines(to io.Writer, format spec.Format, columns []Column) *lines {
	l := &lines{to: bufio.NewWriter(to), format: format, columns: columns, end: "\n"}
	start := ""
	switch format {
	case spec.Tuple:
		start, l.end = "(", ")\n"
	case spec.JSONL:
		start, l.end = "{", "}\n"
	}
	var header []byte
	for _, c := range columns {
		name := l.appendText(nil, bytes.ToValidUTF8([]byte(c.Name), []byte("\uFFFD")))
		header = append(append(header, start...), name...)
		if format == spec.JSONL {
			start += string(name) + ":"
		}
		l.before = append(l.before, start)
		start = ","
	}
	if format == spec.CSV {
		_, _ = l.to.Write(append(header, l.end...)) // A bufio.Writer keeps its error for the next call.
	}
	return l
}

func (l *lines) encode(g *rowGroup) func() error {
	data := g.encoded[:0]
	for row := range slices.Chunk(g.cells, len(l.columns)) {
		for i, c := range row {
			data = l.appendCell(append(data, l.before[i]...), g, c, &l.columns[i])
		}
		data = append(data, l.end...)
	}
	g.encoded = data
	return func() error {
		_, err := l.to.Write(data)
		return err
	}
}

func (l *lines) close() error { return l.to.Flush() }

func (l *lines) appendCell(data []byte, g *rowGroup, c cell, column *Column) []byte {
	switch {
	case c.kind == Int && column.Kind == Time:
		return l.appendTime(data, time.UnixMicro(c.value).In(column.Zone))
	case c.kind == Int:
		return strconv.AppendInt(data, c.value, 10)
	case c.kind == Number:
		return strconv.AppendFloat(data, c.float(), 'f', -1, 64)
	case c.kind == Bool:
		return strconv.AppendBool(data, c.value != 0)
	case c.kind == Text:
		return l.appendText(data, g.text(c))
	case l.format == spec.JSONL:
		return append(data, "null"...)
	}
	return data
}

func (l *lines) appendTime(data []byte, t time.Time) []byte {
	// RFC 3339 cannot hold the seconds that the offsets of some zones once had.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	quote := ""
	if l.format == spec.JSONL {
		quote = `"`
	}
	return append(t.AppendFormat(append(data, quote...), time.RFC3339Nano), quote...)
}

func (l *lines) appendText(data, text []byte) []byte {
	if l.format == spec.JSONL {
		quoted, _ := json.Marshal(string(text)) // A string always marshals.
		return append(data, quoted...)
	}
	// A spreadsheet that splits on semicolons or tabs would start a new cell, and so a formula, at a bare one.
	cell := AsText(string(text))
	if strings.ContainsAny(cell, ",\"\r\n;\t") || strings.TrimSpace(cell) != cell {
		cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return append(data, cell...)
}

// AsText keeps a spreadsheet from taking a CSV cell for a formula, by a leading apostrophe. A cell that
// looks as if it had been given one gets another, so that no two cells become the same.
func AsText(cell string) string {
	rest := strings.TrimLeft(strings.TrimLeft(cell, "'"), " \n")
	if rest != "" && strings.IndexByte("=+-@\t\r", rest[0]) >= 0 {
		return "'" + cell
	}
	return cell
}

// FromText undoes [AsText].
func FromText(cell string) string {
	if name, marked := strings.CutPrefix(cell, "'"); marked && AsText(name) == cell {
		return name
	}
	return cell
}

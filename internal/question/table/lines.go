package table

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"
)

// lines encodes the formats that have a line for each row.
type lines struct {
	to      io.Writer
	format  Format
	columns []Column
	before  []string // what stands before each column's cell
	end     string
	data    []byte
}

func newLines(to io.Writer, format Format, columns []Column) *lines {
	l := &lines{to: to, format: format, columns: columns, end: "\n"}
	start := ""
	switch format {
	case Tuple:
		start, l.end = "(", ")\n"
	case JSONL:
		start, l.end = "{", "}\n"
	}
	for _, c := range columns {
		if format == JSONL {
			start += string(jsonString(c.Name)) + ":"
		}
		l.before = append(l.before, start)
		start = ","
	}
	if format == CSV {
		for i, c := range columns {
			l.text(i, c.Name)
		}
		l.data = append(l.data, l.end...)
	}
	return l
}

func (l *lines) open(column int) []byte { return append(l.data, l.before[column]...) }

func (l *lines) int(column int, v int64) {
	if c := &l.columns[column]; c.Kind == Time {
		l.time(column, time.UnixMicro(v).In(c.Zone))
	} else {
		l.data = strconv.AppendInt(l.open(column), v, 10)
	}
}

func (l *lines) time(column int, t time.Time) {
	// RFC 3339 cannot hold the seconds that the offsets of some zones once had.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	quote := ""
	if l.format == JSONL {
		quote = `"`
	}
	l.data = append(t.AppendFormat(append(l.open(column), quote...), time.RFC3339Nano), quote...)
}

func (l *lines) float(column int, v float64) {
	l.data = strconv.AppendFloat(l.open(column), v, 'f', -1, 64)
}

func (l *lines) bool(column int, v bool) { l.data = strconv.AppendBool(l.open(column), v) }

func (l *lines) text(column int, v string) {
	if l.format == JSONL {
		l.data = append(l.open(column), jsonString(v)...)
	} else {
		l.data = append(l.open(column), csvCell(AsText(v))...)
	}
}

func (l *lines) null(column int) {
	l.data = l.open(column)
	if l.format == JSONL {
		l.data = append(l.data, "null"...)
	}
}

func (l *lines) endRow() error {
	const bufferBytes = 64 << 10
	l.data = append(l.data, l.end...)
	if len(l.data) < bufferBytes {
		return nil
	}
	return l.close()
}

func (l *lines) close() error {
	_, err := l.to.Write(l.data)
	l.data = l.data[:0]
	return err
}

func jsonString(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always marshals
	return quoted
}

// csvCell also quotes semicolons and tabs: a spreadsheet that splits on them would start a new cell, and so a formula, there.
func csvCell(text string) string {
	if strings.ContainsAny(text, ",\"\r\n;\t") || strings.TrimSpace(text) != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// FromText undoes [AsText].
func FromText(cell string) string {
	if name, marked := strings.CutPrefix(cell, "'"); marked && AsText(name) == cell {
		return name
	}
	return cell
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

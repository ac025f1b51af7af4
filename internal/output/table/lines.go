package table

import (
	"encoding/json"
	"strconv"
	"strings"
)

// lines encodes the formats that have a line for each row.
type lines struct {
	format Format
	before []string // what stands before each column's cell
	end    string
	data   []byte
}

func newLines(format Format, columns []Column) *lines {
	l := &lines{format: format, end: "\n"}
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
		l.before, start = append(l.before, start), ","
	}
	if format == CSV {
		for i, c := range columns {
			l.text(i, c.Name)
		}
		l.endRow()
	}
	return l
}

func (l *lines) open(column int) []byte { return append(l.data, l.before[column]...) }

func (l *lines) int(column int, v int64) { l.data = strconv.AppendInt(l.open(column), v, 10) }

func (l *lines) bool(column int, v bool) { l.data = strconv.AppendBool(l.open(column), v) }

func (l *lines) text(column int, v string) {
	if l.format == JSONL {
		l.data = append(l.open(column), jsonString(v)...)
	} else {
		l.data = append(l.open(column), csvCell(AsText(v))...)
	}
}

func (l *lines) null(column int) {
	if l.data = l.open(column); l.format == JSONL {
		l.data = append(l.data, "null"...)
	}
}

func (l *lines) endRow() { l.data = append(l.data, l.end...) }

func (l *lines) bytes() ([]byte, error) { return l.data, nil }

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

// AsText keeps a spreadsheet from taking a CSV cell for a formula, by a leading apostrophe.
func AsText(cell string) string {
	cell = strings.ToValidUTF8(cell, "\uFFFD")
	if trimmed := strings.TrimLeft(cell, " \n"); trimmed != "" && strings.IndexByte("=+-@\t\r", trimmed[0]) >= 0 {
		return "'" + cell
	}
	return cell
}

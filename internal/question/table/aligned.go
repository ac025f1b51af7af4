package table

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/jobstages/internal/words"
)

// aligned encodes a table for people. It holds the rows until it knows the columns' widths.
type aligned struct {
	to      io.Writer
	columns []Column
	// shown, if set, is the most rows to hold. The others are only counted.
	shown   int
	rows    [][]string
	leftOut int64
}

// Show has a table in the format spec.Aligned end after so many rows, and say how many more there are. Zero means all.
func (w *Writer) Show(rows int) {
	if a, ok := w.encoder.(*aligned); ok {
		a.shown = rows
	}
}

func (a *aligned) encode(g *rowGroup) func() error {
	return func() error {
		for row := range slices.Chunk(g.cells, len(a.columns)) {
			if a.shown > 0 && len(a.rows) == a.shown {
				a.leftOut++
				continue
			}
			texts := make([]string, len(row))
			for i, c := range row {
				texts[i] = readable(g, c, &a.columns[i])
			}
			a.rows = append(a.rows, texts)
		}
		return nil
	}
}

// readable gives a number three digits, or all that stand before its point.
func readable(g *rowGroup, c cell, column *Column) string {
	switch {
	case c.kind == Int && column.Kind == Time:
		return time.UnixMicro(c.value).In(column.Zone).Format(time.DateTime)
	case c.kind == Int:
		return strconv.FormatInt(c.value, 10)
	case c.kind == Number && math.Abs(c.float()) >= 100:
		return strconv.FormatFloat(c.float(), 'f', 0, 64)
	case c.kind == Number:
		return strconv.FormatFloat(c.float(), 'g', 3, 64)
	case c.kind == Bool:
		return strconv.FormatBool(c.value != 0)
	case c.kind == Text:
		return words.Name(string(g.text(c)))
	}
	return "-"
}

func (a *aligned) close() error {
	header, widths := make([]string, len(a.columns)), make([]int, len(a.columns))
	for i, c := range a.columns {
		header[i] = words.Name(c.Name)
	}
	rows := slices.Insert(a.rows, 0, header)
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(text))
		}
	}
	w := bufio.NewWriter(a.to)
	for _, row := range rows {
		for i, text := range row {
			room := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text))
			if kind := a.columns[i].Kind; kind == Int || kind == Number {
				row[i] = room + text
			} else {
				row[i] = text + room
			}
		}
		_, _ = fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "  "), " ")) // Flush has the error.
	}
	if a.leftOut > 0 {
		_, _ = fmt.Fprintf(w, "and %s\n", words.Count(a.leftOut, "more row"))
	}
	return w.Flush()
}

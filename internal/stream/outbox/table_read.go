package outbox

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"iter"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

var errNotARow = errors.New("this is not a row that follow wrote; move the file out of the output folder")

// read returns the rows of one of the table's files.
func (t folderTable) read(ctx context.Context, path string) (rows []row, err error) {
	data, err := store.ReadFile(ctx, path)
	if err != nil {
		return nil, err
	}
	columns := len(t.columns())
	for line, cells := range t.records(string(data)) {
		r, ok := t.parse(cells, columns)
		if !ok {
			return nil, fault.At(path, int64(line), errNotARow)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// records yields the line number and the cells of each row, or no cells for one that is damaged.
func (t folderTable) records(text string) iter.Seq2[int, []string] {
	if t.settings.format() == spec.CSV {
		return csvRecords(text)
	}
	columns := t.columns()
	return func(yield func(int, []string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			var cells []string
			if t.settings.format() == spec.JSONL {
				cells = jsonCells(line, columns)
			} else if line = strings.TrimSpace(line); strings.HasPrefix(line, "(") && strings.HasSuffix(line, ")") {
				cells = strings.Split(line[1:len(line)-1], ",")
			}
			if !yield(number, cells) {
				return
			}
		}
	}
}

func csvRecords(text string) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		// The reader drops a \r before \n. Our lines end in \n alone, so each such \r is part of a name.
		r := csv.NewReader(strings.NewReader(strings.ReplaceAll(text, "\r\n", "\r\r\n")))
		for isHeader := true; ; isHeader = false {
			cells, err := r.Read()
			if damage, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(damage.StartLine, nil)
			}
			if err != nil {
				return
			}
			for i, cell := range cells {
				cells[i] = table.FromText(cell)
			}
			if line, _ := r.FieldPos(0); !isHeader && !yield(line, cells) {
				return
			}
		}
	}
}

func jsonCells(line string, columns []table.Column) []string {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &object) != nil {
		return nil
	}
	cells := make([]string, len(columns))
	for i, c := range columns {
		if json.Unmarshal(object[c.Name], &cells[i]) != nil {
			cells[i] = string(object[c.Name]) // It is a number.
		}
	}
	return cells
}

func (t folderTable) parse(cells []string, columns int) (r row, ok bool) {
	keys := 1 + len(t.settings.By)
	if len(cells) != columns {
		return r, false
	}
	ok = true
	number := func(cell string) int64 {
		n, err := strconv.ParseInt(cell, 10, 64)
		ok = ok && err == nil
		return n
	}
	// The job's text outlives the file's, as a key.
	r = row{job: strings.Clone(cells[0]), by: cells[1:keys]}
	if !t.settings.Named {
		number(r.job)
	}
	if t.hasRule() {
		r.rule, cells = strings.Clone(cells[len(cells)-1]), cells[:len(cells)-1]
	}
	r.span.Count = number(cells[len(cells)-1])
	if t.table != spec.EmitResults {
		r.span.First, r.span.Last = datatypes.Micros(number(cells[keys])), datatypes.Micros(number(cells[keys+1]))
	}
	return r, ok
}

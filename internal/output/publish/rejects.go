package publish

import (
	"bytes"
	"encoding/csv"
	"strconv"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/output/table"
)

func listRejects(files []input.Report) ([]byte, error) {
	// The list can take hundreds of megabytes, which a growing buffer would take twice.
	const roomForRest = 32
	size := roomForRest
	for _, f := range files {
		for _, r := range f.Rejects {
			size += len(f.Name) + len(r.Reason) + len(r.Text) + roomForRest
		}
	}
	b := bytes.NewBuffer(make([]byte, 0, size))
	w := csv.NewWriter(b)
	_ = w.Write([]string{"file", "line", "reason", "text"}) // w.Error has it.
	for _, f := range files {
		for _, r := range f.Rejects {
			_ = w.Write([]string{table.AsText(f.Name), strconv.FormatInt(r.Line, 10), table.AsText(r.Reason), table.AsText(r.Text)})
		}
	}
	w.Flush()
	return b.Bytes(), w.Error()
}

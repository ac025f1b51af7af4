package publish

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/output/table"
)

// writeRejects writes the list piece by piece, as it can take a gigabyte.
func writeRejects(to io.Writer, files []input.Report) error {
	w := csv.NewWriter(bufio.NewWriterSize(to, 256<<10))
	_ = w.Write([]string{"file", "line", "reason", "text"}) // w.Error has it.
	for _, f := range files {
		for rejects, err := range f.AllRejects() {
			if err := cmp.Or(err, w.Error()); err != nil {
				return err
			}
			for _, r := range rejects {
				_ = w.Write([]string{table.AsText(f.Name), strconv.FormatInt(r.Line, 10), table.AsText(r.Reason), table.AsText(r.Text)})
			}
		}
	}
	w.Flush()
	return w.Error()
}

func listRejects(files []input.Report) ([]byte, error) {
	var b bytes.Buffer
	err := writeRejects(&b, files)
	return b.Bytes(), err
}

package publish

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/words"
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
				_ = w.Write([]string{rejectCell(f.Name), strconv.FormatInt(r.Line, 10), rejectCell(r.Reason), rejectCell(r.Text)})
			}
		}
	}
	w.Flush()
	return w.Error()
}

// rejectCell is safe in a spreadsheet and on a terminal, since the file is for people to look at.
func rejectCell(text string) string {
	return table.AsText(words.EscapeControls(strings.ToValidUTF8(text, "\uFFFD")))
}

func listRejects(files []input.Report) ([]byte, error) {
	var b bytes.Buffer
	err := writeRejects(&b, files)
	return b.Bytes(), err
}

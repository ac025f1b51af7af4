package publish

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"

	"example.com/jobstages/internal/input"
)

func listRejects(files []input.Report) ([]byte, error) {
	records := [][]string{{"file", "line", "reason", "text"}}
	for _, f := range files {
		for _, r := range f.Rejects {
			records = append(records, []string{asText(f.Name), strconv.FormatInt(r.Line, 10), asText(r.Reason), asText(r.Text)})
		}
	}
	var b bytes.Buffer
	err := csv.NewWriter(&b).WriteAll(records)
	return b.Bytes(), err
}

// asText keeps a spreadsheet from taking a cell for a formula.
func asText(cell string) string {
	cell = strings.ToValidUTF8(cell, "\uFFFD")
	if trimmed := strings.TrimLeft(cell, " \n"); trimmed != "" && strings.IndexByte("=+-@\t\r", trimmed[0]) >= 0 {
		return "'" + cell
	}
	return cell
}

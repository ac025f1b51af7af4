package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

// measureFollow has bench/follow time one run on a backlog. That program checks the results against the
// batch job's, and prints a header and a row.
func (s setup) measureFollow(questions []question) ([]target, error) {
	q := questions[0]
	cmd := exec.Command(s.follow, "backlog", s.trace(q.trace), s.program, "follow")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.follow, err)
	}
	table, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil || len(table) != 2 {
		return nil, fmt.Errorf("%s printed %q, which is not a header and a row", s.follow, output)
	}
	figures := map[string]float64{}
	for i, name := range table[0] {
		if figures[name], err = strconv.ParseFloat(table[1][i], 64); err != nil {
			return nil, err
		}
	}
	rate, peak := figures["rows_per_s"], figures["peak_mb"]
	if rate == 0 || peak == 0 {
		return nil, fmt.Errorf("%s printed %q, which lacks the rate or the memory", s.follow, output)
	}
	printHeader("backlog", "follow, on Prism", "rows a second")
	printRow(q.title(), fmt.Sprintf("%.3g s, "+megabytes, figures["seconds"], peak), fmt.Sprintf("%.0f", rate))
	title := "`follow` on a backlog of " + q.title()
	return []target{atLeast(title+": rows a second", "%.0f", rate, 500_000), atMost(title+": memory", megabytes, peak, 600)}, nil
}

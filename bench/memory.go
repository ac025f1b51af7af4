package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// extremeCalls has, for each of the extreme logs, the flags to give it, and what the submissions must add
// up to with run, stages, jobs and sessions.
var extremeCalls = map[string]struct {
	flags   string
	submits [4]int
}{
	"extreme/users.txt":    {"", [4]int{1e6, 2e6, 2e6, 2e6}},
	"extreme/accounts.txt": {" --by Account", [4]int{1e6, 2e6, 2e6, 2e6}},
	"extreme/array.txt":    {"", [4]int{5e6, 5e6, 5e6, 5e6}},
	"extreme/one-user.txt": {"", [4]int{5e6, 5e6, 5e6, 5e6}},
}

func (s setup) compareMemory(workloads []workload) (targets []target, err error) {
	s.runs = min(s.runs, 3)
	commands := []string{"run", "stages", "jobs", "sessions"}
	printHeader(append([]string{"input"}, commands...)...)
	for _, w := range workloads {
		var programs []program
		for i, command := range commands {
			p := s.jobstages(command+extremeCalls[w.trace].flags, w)
			p.check = hasSubmits(extremeCalls[w.trace].submits[i])
			programs = append(programs, p)
		}
		results, err := s.printMeasured(w, programs...)
		if err != nil {
			return nil, err
		}
		peak := max(results[0].megabytes(), results[1].megabytes(), results[2].megabytes())
		if extremeCalls[w.trace].submits[0] == 5e6 { // For the others, sessions sorts two million rows, and has no target.
			peak = max(peak, results[3].megabytes())
		}
		targets = append(targets, atMost(w.title()+": most memory", megabytes, peak, 600))
	}
	return targets, nil
}

// hasSubmits returns the check that the column submits or jobs of a CSV adds up to want.
func hasSubmits(want int) func(path string) error {
	return func(path string) error {
		total, column := 0, -1
		err := eachLine(path, func(line string) {
			cells := strings.Split(line, ",")
			if column < 0 {
				column = max(slices.Index(cells, "submits"), slices.Index(cells, "jobs"))
				return
			}
			submits, _ := strconv.Atoi(cells[column]) // The total then shows that it is no number.
			total += submits
		})
		if err == nil && total != want {
			return fmt.Errorf("its table holds %d SUBMITs, not %d", total, want)
		}
		return err
	}
}

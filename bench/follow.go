package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// rowsOfTenCopies counts the rows of both tables of the trace x10.
const rowsOfTenCopies = 10 * (2_609_335 + 53_410)

// compareFollow times follow on a backlog, beside the last release. Its one workload is the trace x10.
func (s setup) compareFollow(workloads []workload) ([]target, error) {
	w := workloads[0]
	printHeader("backlog", "follow, on Prism", "the release")
	results, err := s.printMeasured(w, s.follow(w), s.released().follow(w))
	if err != nil {
		return nil, err
	}
	ours, title := results[0], "`follow` on a backlog of "+w.title()
	return []target{
		atMost(title+": time over the release's", times, ours.over(results[1]), 1.25),
		atLeast(title+": rows a second", "%.0f", rowsOfTenCopies/ours.seconds(), 500_000),
		atMost(title+": memory", megabytes, ours.megabytes(), 400),
	}, nil
}

// follow reads a trace that is there from the start, and ends with the final flush.
func (s setup) follow(w workload) program {
	return program{name: s.binary + " follow", check: s.checkAnswer(w, readFollowed), commands: func(output *os.File) []*exec.Cmd {
		return []*exec.Cmd{exec.Command(s.binary, "follow", "--trace", s.trace(w.trace), "--output", followFolder(output.Name()), "--stop_when_idle", "1ms")}
	}}
}

func followFolder(output string) string { return output + ".folder" }

// readFollowed takes each job's largest count in the folder that follow wrote.
func readFollowed(output string) (a answer, err error) {
	files, err := filepath.Glob(filepath.Join(followFolder(output), "results-*.txt"))
	if err != nil {
		return a, err
	}
	largest := map[int64]int64{}
	for _, file := range files {
		err := eachLine(file, func(line string) {
			// A line of another form counts as job 0, which no answer has.
			var job, submits int64
			_, _ = fmt.Sscanf(line, "(%d,%d)", &job, &submits)
			largest[job] = max(largest[job], submits)
		})
		if err != nil {
			return a, err
		}
	}
	for job, submits := range largest {
		a.add(fmt.Sprintf("(%d,%d)", job, submits))
	}
	return a, nil
}

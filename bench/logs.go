package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// ownLog is a file of the kind that users bring. A workload names it in place of a trace.
type ownLog struct {
	title string
	// flags describe it to jobstages, and script is the same job in Polars.
	flags, script string
	// speed is the target, over Polars', and megabytes that for memory.
	speed, megabytes float64
}

const namedFlags = "--ended_by any --event_types queued=submit,*=other --task_columns time=ts,job_name=app,task_name=step,type=what"

var ownLogs = map[string]ownLog{
	"named/named.csv":     {"CSV with names, 10 million rows", namedFlags, "named_log_polars.py", 2, 300},
	"named/quoted.csv":    {"That CSV with every cell in quotes", namedFlags, "named_log_polars.py", 2, 300},
	"named/named.jsonl":   {"JSON Lines with names, 4 million rows", namedFlags, "named_log_polars.py", 2, 300},
	"named/named.parquet": {"Parquet with names, 10 million rows", namedFlags, "named_log_polars.py", 1, 300},
	"sacct/sacct.txt":     {"`sacct`, 10 million rows, with dedup", "", "sacct_polars.py", 2, 600},
}

// logQueries write the folders of the ownLogs.
var logQueries = map[string]string{"named": "named_logs.sql", "sacct": "sacct_log.sql"}

func (s setup) compareOnLogs(workloads []workload) ([]target, error) {
	return s.comparePeers([]string{"polars"}, workloads, func(w workload, ours result, theirs map[string]result) []target {
		return []target{
			atLeast(w.title()+": speed over Polars", times, theirs["polars"].over(ours), ownLogs[w.trace].speed),
			atMost(w.title()+": memory", megabytes, ours.megabytes(), ownLogs[w.trace].megabytes),
		}
	})
}

// compareCores needs Linux's taskset.
func (s setup) compareCores(workloads []workload) ([]target, error) {
	onCores := func(p program, cores string) program {
		return program{name: p.name, check: p.check, commands: func(output *os.File) []*exec.Cmd {
			cmd := exec.Command("taskset", append([]string{"--cpu-list", cores}, p.commands(output)[0].Args...)...)
			cmd.Stdout = output
			return []*exec.Cmd{cmd}
		}}
	}
	printHeader("one file", "two cores", "one core")
	for _, w := range workloads {
		p := s.jobstages("run", w)
		if _, err := s.printMeasured(w, onCores(p, "0,1"), onCores(p, "0")); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// compareColumns times stages with and without a group and two measures, and submits.
func (s setup) compareColumns(workloads []workload) (targets []target, err error) {
	printHeader("input", "stages", "with `--by` and two measures", "submits")
	for _, w := range workloads {
		columns := "--by scheduling_class --measure cpu=sum(cpu_request) --measure priority=max(priority)"
		if _, isLog := ownLogs[w.trace]; isLog {
			columns = "--by queue --measure cores=sum(cores) --measure wait=mean(wait_s)"
		}
		programs := []program{s.jobstages("stages", w), s.jobstages("stages "+columns, w), s.jobstages("submits", w)}
		check := sameSubmits()
		for i := range programs {
			programs[i].check = check
		}
		results, err := s.printMeasured(w, programs...)
		if err != nil {
			return nil, err
		}
		targets = append(targets,
			atMost(w.title()+": time with `--by` and two measures over that without", times, results[1].over(results[0]), 2),
			atMost(w.title()+": memory of `submits`", megabytes, results[2].megabytes(), 600))
	}
	return targets, nil
}

// sameSubmits returns the check that each table holds as many SUBMITs as the first: the sum of its column
// of that name, or else one in each row.
func sameSubmits() func(path string) error {
	var want int
	return func(path string) error {
		total, column, isHeader := 0, -1, true
		err := eachLine(path, func(line string) {
			switch {
			case isHeader:
				column, isHeader = slices.Index(strings.Split(line, ","), "submits"), false
			case column < 0:
				total++
			default:
				submits, _ := strconv.Atoi(strings.Split(line, ",")[column])
				total += submits
			}
		})
		if want == 0 {
			want = total
		}
		if err == nil && (total == 0 || total != want) {
			return fmt.Errorf("its table holds %d SUBMITs, and the first one %d", total, want)
		}
		return err
	}
}

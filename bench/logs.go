package main

import (
	"os"
	"os/exec"
)

// ownLog is a file of the kind that users bring. A workload names it in place of a trace.
type ownLog struct {
	title string
	// flags describe it to jobstages, and script is the same job in Polars, if its answer is wanted.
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

	"extreme/users.txt":    {title: "A million users"},
	"extreme/accounts.txt": {title: "A million values of `--by`"},
	"extreme/array.txt":    {title: "An array of five million"},
	"extreme/one-user.txt": {title: "One user with five million jobs"},
}

// logQueries write the folders of the ownLogs.
var logQueries = map[string]string{"named": "named_logs.sql", "sacct": "sacct_log.sql", "extreme": "extreme_logs.sql"}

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

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// columnQuery is a command that reads more columns of the sacct log than the main job does.
type columnQuery struct {
	title, call string
	// script is the same in Polars. If toFile is set, it takes the output's path after the log's.
	script string
	toFile bool
	// rows selects, in DuckDB's SQL, what both must give. The output's path is in $OUTPUT.
	rows string
	// speed is the target, over Polars', and megabytes that for memory.
	speed, megabytes float64
}

var columnQueries = []columnQuery{
	{
		title: "`sessions`", call: "sessions", script: "session_table_polars.py", speed: 1, megabytes: 600,
		rows: `"user", session, start, "end", jobs, calls, peak_rate, peak_jobs, round(mean_wait_s + 1e-7, 3), round(failed + 1e-7, 3), ` +
			"round(core_hours + 1e-7, 3) FROM read_csv(getenv('OUTPUT'))",
	},
	{
		title: "`stages --by queue` with two measures", call: "stages --by queue --measure cores=sum(cores) --measure wait=mean(wait_s)",
		script: "sessions_polars.py", speed: 2.5, megabytes: 300,
		// Polars adds floats, so its means may differ in their last digits.
		rows: "job_id, queue, start_us, end_us, submits, cores, round(wait + 1e-7, 3) FROM read_csv(getenv('OUTPUT'))",
	},
	{
		title: "`submits` to Parquet", call: "submits --format parquet",
		script: "submits_polars.py", toFile: true, speed: 1, megabytes: 600,
		rows: "job_id, task, time_us, stage, stage_submits, pause_us FROM read_parquet(getenv('OUTPUT'))",
	},
}

// compareColumns takes one workload, the sacct log.
func (s setup) compareColumns(workloads []workload) (targets []target, err error) {
	w := workloads[0]
	if err := warm(s.trace(w.trace)); err != nil {
		return nil, err
	}
	printHeader("command", "jobstages", "Polars")
	for _, q := range columnQueries {
		script, err := peerSources.ReadFile("peers/" + q.script)
		if err != nil {
			return nil, err
		}
		ours := s.jobstages(q.call, w)
		ours.check = s.sameRows(q.rows)
		polars := program{name: "Polars", check: ours.check, commands: func(output *os.File) []*exec.Cmd {
			cmd := exec.Command(s.python, "-", s.trace(w.trace))
			cmd.Stdin, cmd.Stdout = bytes.NewReader(script), output
			if q.toFile {
				cmd.Args = append(cmd.Args, output.Name())
			}
			return []*exec.Cmd{cmd}
		}}
		results, err := s.measure(ours, polars)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.title, err)
		}
		printResults(q.title, results)
		targets = append(targets,
			atLeast(q.title+": speed over Polars", times, results[1].over(results[0]), q.speed),
			atMost(q.title+": memory", megabytes, results[0].megabytes(), q.megabytes))
	}
	return targets, nil
}

// sameRows returns the check that each output has some rows, and the same as the first, in any order.
func (s setup) sameRows(rows string) func(path string) error {
	query := fmt.Appendf(nil, ".mode list\n.headers off\nSELECT count(*), sum(hash(t::VARCHAR)) FROM (SELECT %s) t;", rows)
	var want string
	return func(path string) error {
		out, err := s.sql(query, "OUTPUT="+path).CombinedOutput()
		if err != nil {
			return fmt.Errorf("DuckDB cannot read its output: %w: %s", err, out)
		}
		got := strings.TrimSpace(string(out))
		if want == "" {
			want = got
		}
		if got != want || strings.HasPrefix(got, "0|") {
			return fmt.Errorf("the count and the hash of its rows are %s, and those of the first output %s", got, want)
		}
		return nil
	}
}

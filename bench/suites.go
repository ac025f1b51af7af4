package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// suite prints a table about its workloads, and returns the targets that it has measured.
type suite struct {
	workloads []workload
	run       func(setup, []workload) ([]target, error)
}

var (
	mainTraces = []string{"x1", "job-table", "x10", "2019-x1"}
	usualLogs  = []string{"named/named.csv", "named/quoted.csv", "named/named.jsonl", "named/named.parquet", "sacct/sacct.txt"}
)

var suites = map[string]suite{
	"main":     {defaults(mainTraces...), setup.compareWithPeers},
	"whole":    {defaults("x55"), setup.compareWithPeers},
	"limits":   {defaults("jobs-100000", "jobs-1000000", "stages-200000", "stages-2000000", "rejects-100000", "rejects-1000000", "x5", "x55"), setup.compareSizes},
	"parquet":  {defaults("parquet-x10"), setup.compareOnParquet},
	"jobs":     {withAny(defaults("x1", "x10")), setup.compareJobs},
	"release":  {defaults(slices.Concat(mainTraces, []string{"plain-x10", "parquet-x10"}, usualLogs)...), setup.compareWithRelease},
	"follow":   {defaults("x10"), setup.compareFollow},
	"plans":    {defaults("x1"), setup.comparePlans},
	"logs":     {defaults(usualLogs...), setup.compareOnLogs},
	"cores":    {defaults("plain-x10", "parquet-x10", "named/named.csv", "named/named.parquet"), setup.compareCores},
	"columns":  {defaults("sacct/sacct.txt"), setup.compareColumns},
	"memory":   {defaults("extreme/users.txt", "extreme/accounts.txt", "extreme/array.txt", "extreme/one-user.txt"), setup.compareMemory},
	"commands": {withAny(defaults("x1")), setup.compareCommands},
	"shapes":   {shapeWorkloads(), setup.compareShapes},
	"cluster":  {defaults("x10", "x55"), setup.compareOnCluster},
	"flink":    {defaults("part-1", "x1", "x10"), setup.compareWithFlink},
}

var traceTitles = map[string]string{
	"part-1":          "Part 1",
	"x1":              "Parts 0–13",
	"job-table":       "Parts 0–13 with a job table of the whole trace's size",
	"x10":             "10 copies",
	"x55":             "55 copies",
	"2019-x1":         "Parts 0–13 as 2019 JSON Lines",
	"plain-x10":       "10 copies as plain CSV",
	"parquet-x10":     "10 copies as Parquet",
	"jobs-1000000":    "A million one-task jobs",
	"stages-2000000":  "One job of two million stages",
	"rejects-1000000": "A million long rejects",
}

func (w workload) title() string {
	title := cmp.Or(traceTitles[w.trace], ownLogs[w.trace].title, w.trace)
	if w.endedBy != "finish" {
		title += ", `--ended_by " + w.endedBy + "`"
	}
	return title
}

// withAny adds to each workload the same about every job.
func withAny(workloads []workload) (both []workload) {
	for _, w := range workloads {
		both = append(both, w, workload{w.trace, w.gap, "any"})
	}
	return both
}

// printMeasured measures the programs of one workload, and prints their row.
func (s setup) printMeasured(w workload, programs ...program) ([]result, error) {
	if err := warm(s.trace(w.trace)); err != nil {
		return nil, err
	}
	results, err := s.measure(programs...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.title(), err)
	}
	printResults(w.title(), results)
	return results, nil
}

// comparePeers prints a row for each workload, of our result and the named peers', and returns the rows' targets.
func (s setup) comparePeers(names []string, workloads []workload, targetsOf func(w workload, ours result, theirs map[string]result) []target) ([]target, error) {
	header := []string{"input", "jobstages"}
	for _, name := range names {
		header = append(header, peers[name].title)
	}
	printHeader(header...)
	var targets []target
	for _, w := range workloads {
		programs := []program{s.jobstages("run", w)}
		for _, name := range names {
			c, err := peers[name].program(s, w)
			if err != nil {
				return nil, err
			}
			programs = append(programs, c)
		}
		results, err := s.printMeasured(w, programs...)
		if err != nil {
			return nil, err
		}
		theirs := map[string]result{}
		for i, name := range names {
			theirs[name] = results[1+i]
		}
		targets = append(targets, targetsOf(w, results[0], theirs)...)
	}
	return targets, nil
}

func (s setup) compareWithPeers(workloads []workload) ([]target, error) {
	return s.comparePeers(s.with, workloads, func(w workload, ours result, theirs map[string]result) (targets []target) {
		polars, hasPolars := theirs["polars"]
		if w.trace == "2019-x1" {
			if duckDB, hasDuckDB := theirs["duckdb"]; hasDuckDB && hasPolars {
				targets = append(targets, atLeast(w.title()+": speed over the faster of Polars and DuckDB", times, min(polars.over(ours), duckDB.over(ours)), 2))
			}
			return targets
		}
		if hasPolars {
			targets = append(targets, atLeast(w.title()+": speed over Polars", times, polars.over(ours), 1.5))
		}
		if cores := runtime.NumCPU(); w.trace == "x10" && cores > 1 {
			targets = append(targets, atMost(w.title()+": CPU time on one thread", percent, 100*ours.serialShare(cores), 5))
		}
		if w.trace != "x55" { // The suite of limits has its target.
			targets = append(targets, atMost(w.title()+": memory", megabytes, ours.megabytes(), 300))
		}
		return targets
	})
}

func (s setup) compareOnParquet(workloads []workload) ([]target, error) {
	return s.comparePeers([]string{"duckdb"}, workloads, func(w workload, ours result, theirs map[string]result) []target {
		return []target{
			atMost(w.title()+": time over DuckDB's", times, ours.over(theirs["duckdb"]), 1),
			atMost(w.title()+": memory", megabytes, ours.megabytes(), 400),
		}
	})
}

func (s setup) compareWithRelease(workloads []workload) ([]target, error) {
	return s.comparePeers([]string{"release"}, workloads, func(w workload, ours result, theirs map[string]result) []target {
		return []target{
			atMost(w.title()+": time over the release's", times, ours.over(theirs["release"]), 1.05),
			atMost(w.title()+": memory", megabytes, ours.megabytes(), 300),
		}
	})
}

func (s setup) compareWithFlink(workloads []workload) ([]target, error) {
	return s.comparePeers([]string{"flink"}, workloads, func(workload, result, map[string]result) []target { return nil })
}

// compareSizes takes the workloads in pairs, a small input and one about ten times its size.
func (s setup) compareSizes(workloads []workload) ([]target, error) {
	// aboutTen allows for noise, and for the 11 between 5 and 55 copies.
	const aboutTen = 12.5
	s.runs = min(s.runs, 3)
	s.timeLimit /= 5 // There are forty programs.
	commands := []string{"run", "stages", "sweep", "jobs", "report"}
	fmt.Print("(here the brackets hold the time as a multiple of that on about a tenth of the input)\n\n")
	printHeader(append([]string{"input"}, commands...)...)
	var targets []target
	for pair := range slices.Chunk(workloads, 2) {
		title := pair[1].title()
		cells := []string{title}
		var peaks, growths []float64
		for _, command := range commands {
			results, err := s.measure(s.jobstages(command, pair[0]), s.jobstages(command, pair[1]))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", title, err)
			}
			small, large := results[0], results[1]
			cells = append(cells, fmt.Sprintf("%v (%.1f×)", large, large.over(small)))
			peaks = append(peaks, large.megabytes())
			growths = append(growths, large.over(small), large.megabytes()/small.megabytes())
		}
		printRow(cells...)
		targets = append(targets,
			atMost(title+": memory of `run`", megabytes, peaks[0], 600),
			atMost(title+": most memory of the other commands", megabytes, slices.Max(peaks[1:]), 1500),
			atMost(title+": most growth in time or memory from about a tenth", times, slices.Max(growths), aboutTen))
	}
	return targets, nil
}

// compareCalls prints a row for each workload, of the results of the calls of jobstages, and returns them.
func (s setup) compareCalls(workloads []workload, calls ...string) ([][]result, error) {
	printHeader(append([]string{"input"}, calls...)...)
	rows := make([][]result, len(workloads))
	for i, w := range workloads {
		var programs []program
		for _, call := range calls {
			programs = append(programs, s.jobstages(call, w))
		}
		results, err := s.printMeasured(w, programs...)
		if err != nil {
			return nil, err
		}
		rows[i] = results
	}
	return rows, nil
}

func (s setup) compareJobs(workloads []workload) (targets []target, err error) {
	rows, err := s.compareCalls(workloads, "run", "jobs")
	for i, results := range rows {
		targets = append(targets, atMost(workloads[i].title()+": time of `jobs` over that of `run`", times, results[1].over(results[0]), 2))
	}
	return targets, err
}

func (s setup) comparePlans(workloads []workload) ([]target, error) {
	_, err := s.compareCalls(workloads, "run", "run --plan literal")
	return nil, err
}

func (s setup) compareCommands(workloads []workload) ([]target, error) {
	_, err := s.compareCalls(workloads, "run", "run --dedup", "sweep", "stages", "stages --detail", "report")
	return nil, err
}

// shapes hold the same rows in awkward ways. A prefix and x1 or x10 name a trace.
var shapes = []struct {
	title, prefix string
	gap           time.Duration
}{
	{"One gzip file", "joined-", defaultGap},
	{"One plain file", "plain-", defaultGap},
	{"Files of 1,300 rows", "tiny-", defaultGap},
	{"Shuffled rows", "shuffled-", defaultGap},
	{"One job has 90% of the rows", "skewed-", defaultGap},
	{"A gap of 1 ms", "", time.Millisecond},
	{"That job, at a gap of 1 ms", "skewed-", time.Millisecond},
}

func shapeWorkloads() (pairs []workload) {
	for _, shape := range shapes {
		pairs = append(pairs, workload{shape.prefix + "x1", shape.gap, "finish"}, workload{shape.prefix + "x10", shape.gap, "finish"})
	}
	return pairs
}

func (s setup) compareShapes(pairs []workload) ([]target, error) {
	printHeader("shape", "jobstages, parts 0–13", "DuckDB, parts 0–13", "jobstages, 10 copies")
	for i, shape := range shapes {
		short, long := pairs[2*i], pairs[2*i+1]
		duckDB, err := s.duckDB(short)
		if err != nil {
			return nil, err
		}
		results, err := s.measure(s.jobstages("run", short), duckDB, s.jobstages("run", long))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", shape.title, err)
		}
		printResults(shape.title, results)
	}
	return nil, nil
}

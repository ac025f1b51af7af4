package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// suite prints a table about its questions, and returns the targets that it can judge.
type suite struct {
	questions []question
	run       func(setup, []question) ([]target, error)
}

var suites = map[string]suite{
	"main":      {usual("x1", "job-table", "x10", "2019-x1"), setup.compareWithPeers},
	"whole":     {usual("x55"), setup.compareWithPeers},
	"limits":    {usual("jobs-100000", "jobs-1000000", "stages-200000", "stages-2000000", "rejects-100000", "rejects-1000000", "x5", "x55"), setup.compareSizes},
	"parquet":   {usual("parquet-x10"), setup.compareOnParquet},
	"jobs":      {withAny(usual("x1", "x10")), setup.compareJobs},
	"follow":    {usual("x10"), setup.measureFollow},
	"questions": {withAny(usual("x1")), setup.compareQuestions},
	"shapes":    {shapeQuestions(), setup.compareShapes},
	"flink":     {usual("part-1", "x1", "x10"), setup.compareWithFlink},
}

var traceTitles = map[string]string{
	"part-1":          "Part 1",
	"x1":              "Parts 0–13",
	"job-table":       "Parts 0–13 with a job table of the whole trace's size",
	"x10":             "10 copies",
	"x55":             "55 copies",
	"2019-x1":         "Parts 0–13 as 2019 JSON Lines",
	"parquet-x10":     "10 copies as Parquet",
	"jobs-1000000":    "A million one-task jobs",
	"stages-2000000":  "One job of two million stages",
	"rejects-1000000": "A million long rejects",
}

func (q question) title() string {
	title := cmp.Or(traceTitles[q.trace], q.trace)
	if q.endedBy != "finish" {
		title += ", `--ended_by " + q.endedBy + "`"
	}
	return title
}

// withAny adds to each question the same about every job.
func withAny(questions []question) (both []question) {
	for _, q := range questions {
		both = append(both, q, question{q.trace, q.gap, "any"})
	}
	return both
}

// against prints a row for each question, of our score and the named peers', and has judge look at it.
func (s setup) against(names []string, questions []question, judge func(q question, ours score, theirs map[string]score) []target) ([]target, error) {
	header := []string{"input", "jobstages"}
	for _, name := range names {
		header = append(header, peers[name].title)
	}
	printHeader(header...)
	var targets []target
	for _, q := range questions {
		contenders := []contender{s.jobstages("run", q)}
		for _, name := range names {
			c, err := peers[name].enter(s, q)
			if err != nil {
				return nil, err
			}
			contenders = append(contenders, c)
		}
		scores, err := s.race(contenders...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.trace, err)
		}
		printScores(q.title(), scores)
		theirs := map[string]score{}
		for i, name := range names {
			theirs[name] = scores[1+i]
		}
		targets = append(targets, judge(q, scores[0], theirs)...)
	}
	return targets, nil
}

func (s setup) compareWithPeers(questions []question) ([]target, error) {
	return s.against(s.with, questions, func(q question, ours score, theirs map[string]score) (targets []target) {
		polars, hasPolars := theirs["polars"]
		if q.trace == "2019-x1" {
			if duckDB, ok := theirs["duckdb"]; ok && hasPolars {
				targets = append(targets, atLeast(q.title()+": speed over the faster of Polars and DuckDB", times, min(polars.over(ours), duckDB.over(ours)), 2))
			}
			return targets
		}
		if hasPolars {
			targets = append(targets, atLeast(q.title()+": speed over Polars", times, polars.over(ours), 1.5))
		}
		if cores := runtime.NumCPU(); q.trace == "x10" && cores > 1 {
			targets = append(targets, atMost(q.title()+": CPU time on one thread", percent, 100*ours.serialShare(cores), 5))
		}
		if q.trace != "x55" { // The limits hold that one.
			targets = append(targets, atMost(q.title()+": memory", megabytes, ours.megabytes(), 300))
		}
		return targets
	})
}

func (s setup) compareOnParquet(questions []question) ([]target, error) {
	return s.against([]string{"duckdb"}, questions, func(q question, ours score, theirs map[string]score) []target {
		return []target{
			atMost(q.title()+": time over DuckDB's", times, ours.over(theirs["duckdb"]), 1.5),
			atMost(q.title()+": memory", megabytes, ours.megabytes(), 400),
		}
	})
}

func (s setup) compareWithFlink(questions []question) ([]target, error) {
	return s.against([]string{"flink"}, questions, func(question, score, map[string]score) []target { return nil })
}

// compareSizes takes the questions in pairs, a small input and one about ten times its size.
func (s setup) compareSizes(questions []question) ([]target, error) {
	// aboutTen allows for noise, and for the 11 between 5 and 55 copies.
	const aboutTen = 12.5
	s.runs = min(s.runs, 3)
	s.patience /= 5 // There are forty contenders.
	commands := []string{"run", "stages", "sweep", "jobs", "report"}
	fmt.Print("(here the brackets hold the time as a multiple of that on about a tenth of the input)\n\n")
	printHeader(append([]string{"input"}, commands...)...)
	var targets []target
	for pair := range slices.Chunk(questions, 2) {
		title := pair[1].title()
		cells := []string{title}
		var peaks, growths []float64
		for _, command := range commands {
			scores, err := s.race(s.jobstages(command, pair[0]), s.jobstages(command, pair[1]))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", title, err)
			}
			small, large := scores[0], scores[1]
			cells = append(cells, fmt.Sprintf("%v (%.1f×)", large, large.over(small)))
			peaks, growths = append(peaks, large.megabytes()), append(growths, large.over(small), large.megabytes()/small.megabytes())
		}
		printRow(cells...)
		targets = append(targets,
			atMost(title+": memory of `run`", megabytes, peaks[0], 600),
			atMost(title+": most memory of the other commands", megabytes, slices.Max(peaks[1:]), 1500),
			atMost(title+": most growth in time or memory from about a tenth", times, slices.Max(growths), aboutTen))
	}
	return targets, nil
}

// calls prints a row for each question, of the calls' scores, and returns them.
func (s setup) calls(questions []question, calls ...string) ([][]score, error) {
	printHeader(append([]string{"input"}, calls...)...)
	rows := make([][]score, len(questions))
	for i, q := range questions {
		var contenders []contender
		for _, call := range calls {
			contenders = append(contenders, s.jobstages(call, q))
		}
		var err error
		if rows[i], err = s.race(contenders...); err != nil {
			return nil, fmt.Errorf("%s: %w", q.title(), err)
		}
		printScores(q.title(), rows[i])
	}
	return rows, nil
}

func (s setup) compareJobs(questions []question) (targets []target, err error) {
	rows, err := s.calls(questions, "run", "jobs")
	for i, scores := range rows {
		targets = append(targets, atMost(questions[i].title()+": time of `jobs` over that of `run`", times, scores[1].over(scores[0]), 2))
	}
	return targets, err
}

func (s setup) compareQuestions(questions []question) ([]target, error) {
	_, err := s.calls(questions, "run", "run --dedup", "sweep", "stages", "stages --detail", "report")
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

func shapeQuestions() (pairs []question) {
	for _, shape := range shapes {
		pairs = append(pairs, question{shape.prefix + "x1", shape.gap, "finish"}, question{shape.prefix + "x10", shape.gap, "finish"})
	}
	return pairs
}

func (s setup) compareShapes(pairs []question) ([]target, error) {
	printHeader("shape", "jobstages, parts 0–13", "DuckDB, parts 0–13", "jobstages, 10 copies")
	for i, shape := range shapes {
		short, long := pairs[2*i], pairs[2*i+1]
		duckDB, err := s.duckDB(short)
		if err != nil {
			return nil, err
		}
		scores, err := s.race(s.jobstages("run", short), duckDB, s.jobstages("run", long))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", shape.title, err)
		}
		printScores(shape.title, scores)
	}
	return nil, nil
}

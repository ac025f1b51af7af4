package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

// batchJob is a record of a made-up sacct log. Times are seconds, and an end of 0 means none yet.
type batchJob struct {
	user, queue     string
	id, submit, end int
	cost            string
}

// randomExports writes overlapping exports, and returns each job with the latest value that it had in each column.
func randomExports(t *testing.T, random *rand.Rand) (folder string, latest []batchJob) {
	date := func(seconds int) string {
		if seconds == 0 {
			return "Unknown"
		}
		return time.Unix(int64(seconds), 0).UTC().Format("2006-01-02T15:04:05")
	}
	exports := make([][]string, 3)
	for id := range 60 {
		job := batchJob{user: []string{"ann", "bob", "Cy"}[random.IntN(3)], id: 100 + id, submit: 1e9 + 300*random.IntN(60)}
		for range 1 + random.IntN(3) {
			queue, cost := []string{"cpu", "gpu", ""}[random.IntN(3)], []string{"", "0.1", "0.2", "7", "1e-3"}[random.IntN(5)]
			job.queue, job.cost = cmp.Or(queue, job.queue), cmp.Or(cost, job.cost)
			line := fmt.Sprintf("%d|%s|%s|%s|%s|%s\n", job.id, job.user, date(job.submit), date(job.end), queue, cost)
			for range 1 + random.IntN(2) {
				i := random.IntN(len(exports))
				exports[i] = slices.Insert(exports[i], random.IntN(len(exports[i])+1), line)
			}
			job.end = max(job.end, job.submit) + 5
		}
		latest = append(latest, job)
	}
	folder = t.TempDir()
	for i, lines := range exports {
		text := "JobID|User|Submit|End|Partition|Cost\n" + strings.Join(lines, "")
		testenv.Must(t, os.WriteFile(filepath.Join(folder, fmt.Sprint("day", i)), []byte(text), 0o666))
	}
	return folder, latest
}

// sessionsOf returns the sessions of each user and queue, in the order of the output.
func sessionsOf(jobs []batchJob) (sessions [][]batchJob) {
	slices.SortFunc(jobs, func(a, b batchJob) int {
		return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(a.queue, b.queue), cmp.Compare(a.submit, b.submit), cmp.Compare(a.id, b.id))
	})
	for i, job := range jobs {
		if i == 0 || job.user != jobs[i-1].user || job.queue != jobs[i-1].queue || job.submit-jobs[i-1].submit > 600 {
			sessions = append(sessions, nil)
		}
		sessions[len(sessions)-1] = append(sessions[len(sessions)-1], job)
	}
	return sessions
}

func totalCost(session []batchJob) string {
	total, known := new(big.Rat), false
	for _, job := range session {
		if cost, ok := new(big.Rat).SetString(job.cost); ok {
			total, known = total.Add(total, cost), true
		}
	}
	if f, _ := total.Float64(); known {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return ""
}

func cutColumns(table string, columns ...int) (rows string) {
	for line := range strings.Lines(table[strings.Index(table, "\n")+1:]) {
		cells := strings.Split(strings.TrimSpace(line), ",")
		for _, column := range columns {
			rows += cells[column] + " "
		}
		rows += "\n"
	}
	return rows
}

func TestColumnsComeFromEachJobsLatestRecord(t *testing.T) {
	for seed := range 12 {
		folder, latest := randomExports(t, rand.New(rand.NewPCG(uint64(seed), 21)))
		sessions := sessionsOf(slices.DeleteFunc(latest, func(job batchJob) bool { return job.queue == "gpu" }))
		var out strings.Builder
		c := Config{
			TaskInputs: []string{folder}, By: []string{"queue"}, Where: []string{"queue!=gpu"}, Writer: &out,
			Runner: runner.Runner{Name: map[int]string{2: "prism", 3: "prism"}[seed]}, filesPerReader: seed % 2, spillAt: seed % 5,
		}

		var want string
		for _, session := range sessions {
			for _, job := range session {
				want += fmt.Sprintln(job.user, job.queue, job.id, job.submit*1e6, len(session), strings.Replace(job.cost, "1e-3", "0.001", 1), "")
			}
		}
		_, err := RunSubmits(t.Context(), c, "Cost")
		testenv.Must(t, err)
		sameLines(t, fmt.Sprint("submits, seed ", seed), want, cutColumns(out.String(), 0, 1, 2, 3, 5, 7))

		c.Measures, c.Top, want = []string{"cost=sum(Cost)"}, seed%4*3, ""
		if c.Top > 0 {
			slices.SortStableFunc(sessions, func(a, b []batchJob) int { return cmp.Compare(len(b), len(a)) })
			sessions = sessions[:c.Top]
		}
		for _, session := range sessions {
			want += fmt.Sprintln(session[0].user, session[0].queue, session[0].submit*1e6, len(session), totalCost(session), "")
		}
		out.Reset()
		_, err = RunStages(t.Context(), c)
		testenv.Must(t, err)
		sameLines(t, fmt.Sprint("stages, seed ", seed), want, cutColumns(out.String(), 0, 1, 3, 5, 10))
	}
}

func TestASettingThatCannotApplyIsRefused(t *testing.T) {
	for want, c := range map[string]Config{
		"run does not take `Measure`": {Measures: []string{"a=sum(b)"}},

		"cannot go with `By`":          {By: []string{"user"}, Plan: Literal},
		"no room for the columns":      {By: []string{"user"}, Format: "tuple"},
		`two columns named "priority"`: {By: []string{"priority", "priority"}},
	} {
		c.Trace = testenv.Testdata(t, "rules")
		_, err := Run(t.Context(), c)
		if !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

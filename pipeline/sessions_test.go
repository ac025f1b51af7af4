package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

// life is a made-up batch job. Its times are seconds, and never is one that has not come.
type life struct {
	user, state                           string
	call, submit, start, end, cores, gpus int
}

const never = 1 << 40

// randomLives writes overlapping exports of sacct, with arrays and with jobs that wait, run or were cancelled.
func randomLives(t *testing.T, r *rand.Rand) (folder string, lives []life) {
	exports := []string{"", ""}
	for call := 100; call < 180; call++ {
		submit, members := 1e9+r.IntN(90)*300+r.IntN(2), 1+r.IntN(4)/3*r.IntN(5)
		user := []string{"ann", "bob", "Cy"}[r.IntN(3)]
		for member := range members {
			l := life{user, []string{"COMPLETED", "FAILED"}[r.IntN(2)], call, submit, submit + r.IntN(3)*150, 0, 1 + r.IntN(9), r.IntN(3)}
			l.end = l.start + r.IntN(6)*150
			switch r.IntN(30) {
			case 0:
				l.state, l.start, l.end = "PENDING", never, never
			case 1:
				l.state, l.end = "RUNNING", never
			case 2, 3, 4:
				l.state, l.start = "CANCELLED by 1", never
			}
			id := fmt.Sprint(call)
			if members > 1 {
				id += fmt.Sprint("_", member)
			}
			row := fmt.Sprintf("%s|%s|%d|%d|%d|%s|%d|cpu=1,gres/gpu=%d\n", id, user, submit, l.start, l.end, l.state, l.cores, l.gpus)
			exports[r.IntN(2)] += strings.ReplaceAll(row, fmt.Sprint(never), "Unknown")
			if r.IntN(3) == 0 {
				exports[r.IntN(2)] += fmt.Sprintf("%s|%s|%d|Unknown|Unknown|PENDING|%d|\n", id, user, submit, l.cores)
			}
			lives = append(lives, l)
		}
	}
	folder = t.TempDir()
	for i, rows := range exports {
		testenv.WriteFile(t, folder, fmt.Sprint("day", i), "JobID|User|Submit|Start|End|State|ReqCPUS|ReqTRES\n"+rows)
	}
	return folder, lives
}

// splitLives returns the sessions of one user's jobs.
func splitLives(lives []life, definition string) (sessions [][]life) {
	slices.SortFunc(lives, func(a, b life) int { return cmp.Or(a.submit-b.submit, a.end-b.end) })
	for i, l := range lives {
		if i > 0 {
			session := sessions[len(sessions)-1]
			latest := slices.MaxFunc(session, func(a, b life) int { return a.end - b.end })
			if l.submit <= 600+map[string]int{"arrival": lives[i-1].submit, "last": lives[i-1].end, "max": latest.end}[definition] {
				sessions[len(sessions)-1] = append(session, l)
				continue
			}
		}
		sessions = append(sessions, []life{l})
	}
	return sessions
}

// sumUp returns peak_jobs, and the cells from jobs on, with the 90th percentile of the waits.
func sumUp(lives []life) (peak int, cells string) {
	var rate, waiting, waited, ended, failed, ran, cores, gpus int
	var waits []int
	calls := map[int]bool{}
	for _, l := range lives {
		within, there := 0, 0
		for _, o := range lives {
			if o.submit <= l.submit && l.submit <= o.submit+600 {
				within++
			}
			if o.submit <= l.submit && l.submit <= o.end {
				there++
			}
		}
		rate, peak, calls[l.call] = max(rate, within), max(peak, there), true
		if l.start != never {
			waits, waited = append(waits, l.start-l.submit), waited+l.start-l.submit
		}
		if l.start != never && l.end != never {
			ran, cores, gpus = 3600, cores+l.cores*(l.end-l.start), gpus+l.gpus*(l.end-l.start)
		}
		if l.end != never {
			ended++
		}
		failed += strings.Count(l.state, "FAILED")
		waiting += strings.Count(l.state, "PENDING")
	}
	ratio := func(part, whole int) string {
		if whole == 0 {
			return ""
		}
		return strconv.FormatFloat(float64(part)/float64(whole), 'f', -1, 64)
	}
	p90 := ""
	if slices.Sort(waits); waits != nil {
		p90 = fmt.Sprint(waits[(9*len(waits)+9)/10-1])
	}
	return peak, fmt.Sprintf("%d,%d,%d,%d,%d,%s,%s,%s,%s,%s\n", len(lives), len(calls), rate, peak, waiting,
		ratio(waited, len(waits)), ratio(failed, ended), ratio(cores, ran), ratio(gpus, ran), p90)
}

func TestSessionsAndUsersAgreeWithTheNaiveAnswer(t *testing.T) {
	type row struct {
		peak int
		text string
	}
	table := func(rows []row) (text string) {
		slices.SortStableFunc(rows, func(a, b row) int { return b.peak - a.peak })
		for _, r := range rows {
			text += r.text
		}
		return text
	}
	const common = "jobs,calls,peak_rate,peak_jobs,waiting,mean_wait_s,failed,core_hours,gpu_hours,p90\n"
	for seed := range 18 {
		folder, lives := randomLives(t, rand.New(rand.NewPCG(uint64(seed), 30)))
		c := Config{
			TaskInputs: []string{folder}, Definition: []string{"arrival", "last", "max"}[seed%3], Measures: []string{"p90=p90(wait_s)"},
			Runner: runner.Runner{Name: map[int]string{0: "prism", 1: "prism"}[seed]}, filesPerReader: seed % 2, spillAt: seed % 5,
		}
		var sessions, users []row
		for _, user := range []string{"Cy", "ann", "bob"} {
			own, largest := slices.DeleteFunc(slices.Clone(lives), func(l life) bool { return l.user != user }), 0
			split := splitLives(own, c.Definition)
			for i, session := range split {
				peak, cells := sumUp(session)
				sessions = append(sessions, row{peak, fmt.Sprintf("%s,%d,%s,%s,%s", user, i+1, dateOf(session[0].submit), dateOf(session[len(session)-1].submit), cells)})
				largest = max(largest, len(session))
			}
			peak, cells := sumUp(own)
			users = append(users, row{peak, fmt.Sprintf("%s,%d,%d,%s", user, len(split), largest, cells)})
		}
		got, _ := outputOf(t, RunSessions, c)
		sameLines(t, fmt.Sprint("sessions, seed ", seed), "user,session,start,end,"+common+table(sessions), got)
		got, _ = outputOf(t, RunUsers, c)
		sameLines(t, fmt.Sprint("users, seed ", seed), "user,sessions,largest_session,"+common+table(users), got)

		if c.Definition == "arrival" { // A percentile of stages takes another way through the graph.
			c.Sort = "user"
			want, _ := outputOf(t, RunSessions, c)
			c.Sort, c.Definition = "", ""
			got, _ = outputOf(t, RunStages, c)
			sameLines(t, fmt.Sprint("stages, seed ", seed), cutColumns(want, 0, 1, 13), cutColumns(got, 0, 1, 9))
		}
	}
}

func dateOf(seconds int) string { return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339) }

func TestSessionsRefusesWhatItCannotAnswer(t *testing.T) {
	log := []string{testenv.WriteFile(t, t.TempDir(), "log", "JobID|User|Submit\n1|ann|2024-03-04T09:00:00\n")}
	for want, c := range map[string]Config{
		"needs a scheduler's log":           {},
		"is not one of the columns: user,":  {TaskInputs: log, Sort: "size"},
		"not one of arrival, last and max":  {TaskInputs: log, Definition: "first"},
		"needs the times at which jobs end": {TaskInputs: log, Definition: "max"},
		"`Sort` cannot go with":             {TaskInputs: log, Sort: "jobs", Output: t.TempDir() + "/"},
		"takes the place of the inputs":     {TaskInputs: log, Slurm: true},
		`function "p101"`:                   {TaskInputs: log, Measures: []string{"a=p101(cores)"}},
		"use the commands stages and jobs":  {TaskInputs: []string{testenv.Testdata(t, "rules/task_events.csv")}},
	} {
		if _, err := RunSessions(t.Context(), c); !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

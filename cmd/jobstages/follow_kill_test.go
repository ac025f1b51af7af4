package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/internal/testenv/oracle"
)

// rotatingLog is a file that grows and is rotated, with a copy of all that it ever held.
type rotatingLog struct {
	t            *testing.T
	path, header string
	compress     bool
	all          strings.Builder
	// latest is the time of the last row, which is later than all others.
	rows, latest int64
	// rest is the second half of a row. rotated names the earlier files that are still there.
	rest      string
	rotated   []string
	rotations int
}

func newRotatingLog(t *testing.T, header string) *rotatingLog {
	l := &rotatingLog{t: t, path: testenv.WriteFile(t, t.TempDir(), "a.log", header), header: header}
	l.all.WriteString(header)
	return l
}

// add appends rows, all but their last hold bytes.
func (l *rotatingLog) add(rows string, hold int) {
	l.all.WriteString(rows)
	l.rows += int64(strings.Count(rows, "\n"))
	text := l.rest + rows
	cut := len(text) - min(hold, len(rows))
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	testenv.Must(l.t, err)
	_, err = file.WriteString(text[:cut])
	testenv.Must(l.t, cmp.Or(err, file.Close()))
	l.rest = text[cut:]
}

// rotate moves the rows to another file in one of logrotate's ways.
func (l *rotatingLog) rotate(way int) {
	l.add("", 0)
	l.rotations++
	name := fmt.Sprint(l.path, ".", l.rotations)
	if way == 0 { // copytruncate
		testenv.Must(l.t, os.WriteFile(name, []byte(testenv.ReadFile(l.t, l.path)), 0o666))
	} else {
		testenv.Must(l.t, os.Rename(l.path, name))
	}
	testenv.Must(l.t, os.WriteFile(l.path, []byte(l.header), 0o666))
	if way == 1 && l.compress {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := io.WriteString(w, testenv.ReadFile(l.t, name))
		testenv.Must(l.t, cmp.Or(err, w.Close(), os.WriteFile(name+".gz", packed.Bytes(), 0o666), os.Remove(name)))
		name += ".gz"
	}
	l.rotated = append(l.rotated, name)
}

// deleteIfRead removes the earlier files if follow says that it has come to the last row.
func (l *rotatingLog) deleteIfRead(s *outbox.Status, table spec.Table) (deleted int) {
	if int64(s.Of(table).Latest) != l.latest || s.Backlog+len(s.Stuck) > 0 {
		return 0
	}
	for _, name := range l.rotated {
		testenv.Must(l.t, os.Remove(name))
	}
	deleted, l.rotated = len(l.rotated), nil
	return deleted
}

func (l *rotatingLog) whole() string {
	return testenv.WriteFile(l.t, l.t.TempDir(), "all.csv", l.all.String())
}

// cluster makes the events of jobs that come and go: out of order, with repeats, and with endings long after
// the last SUBMIT. All lie within the killRange.
type cluster struct {
	*rand.Rand
	now, jobs int64
	open      []int64
	recent    []oracle.Event
}

const killRange = 2 * time.Hour

func (c *cluster) step() (submits, endings []oracle.Event) {
	const minute = 60e6
	for range c.IntN(60) {
		c.now += 1 + c.Int64N(minute)
		if len(c.open) < 3 || c.IntN(10) == 0 {
			c.jobs++
			c.open = append(c.open, c.jobs)
		}
		// The newest jobs are the busiest, so the others fall silent.
		e := oracle.Event{Time: c.now, Job: c.open[len(c.open)-1-c.IntN(1+c.IntN(min(len(c.open), 8)))], Task: c.Int64N(1000)}
		switch c.IntN(12) {
		case 0:
			e.Time -= c.Int64N(50 * minute)
		case 1:
			if len(c.recent) > 0 {
				e = c.recent[c.IntN(len(c.recent))]
			}
		case 2:
			i := c.IntN(len(c.open))
			endings = append(endings, oracle.Event{Time: c.now, Job: c.open[i], Type: []int{oracle.Finish, oracle.Finish, oracle.Kill}[c.IntN(3)]})
			c.open = slices.Delete(c.open, i, i+1)
		}
		submits, c.recent = append(submits, e), append(c.recent[max(len(c.recent)-40, 0):], e)
	}
	c.now++
	return append(submits, oracle.Event{Time: c.now, Job: c.jobs}), endings
}

func numberFromEnv(t *testing.T, name string, otherwise int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)))
	testenv.Must(t, err)
	return n
}

// KILLS is their number in each subtest. SEED fixes the rows and the pauses; what a kill meets still depends
// on the machine's speed.
func TestFollowLosesNothingToRandomKills(t *testing.T) {
	t.Run("jobs that finish", func(t *testing.T) {
		t.Parallel()
		tasks, jobs := newRotatingLog(t, ""), newRotatingLog(t, "")
		out := followWithKills(t, []*rotatingLog{tasks, jobs}, func(submits, endings []oracle.Event) []string {
			return []string{string(oracle.TaskCSV(submits)), string(oracle.JobCSV(endings))}
		}, "--task_input", tasks.path, "--job_input", jobs.path)
		sameOutput(t, printed(t, "run", "--dedup", "--task_input", tasks.whole(), "--job_input", jobs.whole()), printed(t, "collect", "--input", out))
	})

	t.Run("every job, with names and groups", func(t *testing.T) {
		t.Parallel()
		log := newRotatingLog(t, "time,user,id,queue\n")
		log.compress = true
		layout := []string{"--task_columns", "job_name=user,task=id,type=none", "--time_unit", "us", "--ended_by", "any", "--by", "queue"}
		out := followWithKills(t, []*rotatingLog{log}, func(submits, _ []oracle.Event) []string {
			var rows strings.Builder
			for _, e := range submits {
				fmt.Fprintf(&rows, "%d,user%d,%d,q%d\n", e.Time, e.Job%50, e.Task, e.Task%2)
			}
			return []string{rows.String()}
		}, append(layout, "--task_input", log.path, "--emit", "results,stages")...)
		batch := slices.Concat(layout, []string{"--dedup", "--format", "csv", "--task_input", log.whole()})
		sameOutput(t, printed(t, append([]string{"run"}, batch...)...), printed(t, "collect", "--input", out))
		var stages strings.Builder
		for line := range strings.Lines(printed(t, append([]string{"stages"}, batch...)...)) {
			stages.WriteString(strings.Join(strings.Split(line, ",")[:6], ",") + "\n")
		}
		sameOutput(t, stages.String(), printed(t, "collect", "--input", out, "--table", "stages"))
	})
}

// followWithKills writes the logs while it starts and kills follow, lets a last run finish, and returns the folder.
func followWithKills(t *testing.T, logs []*rotatingLog, format func(submits, endings []oracle.Event) []string, flags ...string) string {
	seed, kills := numberFromEnv(t, "SEED", 1), numberFromEnv(t, "KILLS", 6)
	c := &cluster{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), now: 3600e6}
	out, deleted := outbox.Folder(filepath.Join(t.TempDir(), "out")), 0
	args := slices.Concat([]string{"follow", "--tail", "--quiet", "--output", string(out), "--dedup_range", killRange.String()}, flags)
	write := func() {
		submits, endings := c.step()
		for i, rows := range format(submits, endings) {
			if events := [][]oracle.Event{submits, endings}[i]; len(events) > 0 {
				logs[i].latest = events[len(events)-1].Time
			}
			logs[i].add(rows, c.IntN(3)/2*c.IntN(20))
			if c.IntN(5) == 0 {
				logs[i].rotate(c.IntN(4))
			}
		}
	}
	status := func() *outbox.Status {
		s, _ := out.Status(t.Context()) // There is none at first.
		return &s
	}
	// live keeps the logs busy for a time. It pauses now and then, or follow would never have read all.
	live := func(most time.Duration) {
		next := time.Now()
		for end := time.Now().Add(time.Duration(c.Int64N(int64(most)))); time.Now().Before(end); time.Sleep(2 * time.Millisecond) {
			for i, l := range logs {
				deleted += l.deleteIfRead(status(), spec.Table(i))
			}
			if time.Now().After(next) {
				write()
				next = time.Now().Add([]time.Duration{10, 30, 100, 500}[c.IntN(4)] * time.Millisecond)
			}
		}
	}

	for kill := range kills {
		p := program(t, args...)
		before := status().Run
		testenv.Must(t, p.Start())
		// The first run must have seen the logs. Of the others, some are killed as they start.
		if kill == 0 || c.IntN(4) > 0 {
			feed.Await(t, "the first status", func() bool { return status().Run != before })
			live(2 * time.Second)
		}
		live(300 * time.Millisecond)
		testenv.Must(t, p.Process.Signal(syscall.SIGKILL))
		if code := p.status(t); code != -1 {
			t.Fatalf("run %d ended by itself with status %d: %s", kill, code, &p.err)
		}
		for range c.IntN(6) {
			write()
		}
	}
	for _, l := range logs {
		l.add("", 0)
	}
	printed(t, append(args, "--stop_when_idle", "1ms")...)

	last := status()
	for i, l := range logs {
		// An archive is read whole. Nothing else is read twice.
		if read := last.Of(spec.Table(i)).Rows; read != l.rows && !l.compress {
			t.Errorf("%d rows were read of a log that has had %d", read, l.rows)
		}
	}
	t.Logf("SEED=%d KILLS=%d: %d rows, %d rotations, %d files deleted", seed, kills, logs[0].rows, logs[0].rotations, deleted)
	return string(out)
}

// printed runs the program, which must succeed.
func printed(t *testing.T, args ...string) string {
	t.Helper()
	p := program(t, args...)
	if status := p.status(t); status != 0 {
		t.Fatalf("%q: status %d: %s", args, status, &p.err)
	}
	return p.out.String()
}

func sameOutput(t *testing.T, batch, collected string) {
	t.Helper()
	if diff := gocmp.Diff(strings.Fields(batch), strings.Fields(collected)); diff != "" || strings.Count(batch, "\n") < 10 {
		t.Errorf("of %d lines (-batch +collect):\n%.2000s", strings.Count(batch, "\n"), diff)
	}
}

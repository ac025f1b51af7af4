//go:build flink || recovery

package systemtest

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/testenv"
)

const burstHeader = "at,who,what,queue,cores\n"

// burstFlags say how to read the files of [burstLog].
var burstFlags = []string{"--task_columns", "time=at,job_name=who,task_name=what,type=none", "--ended_by", "any"}

// burstLog returns the files of a log with names and dates, each for 8 hours, so that four reach past the
// default range of dedup. Users submit in bursts, some with pauses of just the gap, and one burst lies
// across each boundary between files. A tenth of the rows come a file late, and a tenth come twice.
func burstLog(seed uint64, files int) []string {
	const perFile = 8 * time.Hour
	random, zero := rand.New(rand.NewPCG(seed, 0)), time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	pauses := []time.Duration{0, time.Second, time.Minute, time.Minute, 10 * time.Minute}
	rows, task := make([][]string, files), 0
	burst := func(who string, at time.Duration, size int) {
		queue := []string{"short", "gpu", ""}[random.IntN(3)]
		for range size {
			task++
			row := fmt.Sprintf("%s,%q,t%d,%s,%v\n", zero.Add(at).Format(time.RFC3339Nano), who, task, queue, float64(random.IntN(640))/10)
			file := min(int(at/perFile), files-1)
			next := min(file+1, files-1)
			for _, i := range [][]int{{next}, {file, next}, {file}}[min(random.IntN(10), 2)] {
				rows[i] = append(rows[i], row)
			}
			at += pauses[random.IntN(len(pauses))]
			if random.IntN(60) == 0 {
				at += time.Microsecond
			}
		}
	}
	for file := range files {
		start := time.Duration(file) * perFile
		for range 15 {
			burst(fmt.Sprint("Zoë, ", random.IntN(10)), start+time.Duration(random.Int64N(int64(perFile))).Truncate(time.Second), 1+random.IntN(40))
		}
		burst("night shift", start+perFile-2*time.Hour, 90)
	}
	log := make([]string, files)
	for file, lines := range rows {
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		log[file] = burstHeader + strings.Join(lines, "")
	}
	return log
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	table, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	testenv.Must(t, err)
	return table
}

// checkCollect compares the results and the stages in a folder of follow with the batch job's, and returns the stages.
func checkCollect(t *testing.T, folder string, input ...string) (stages [][]string) {
	t.Helper()
	output := func(args ...string) string { return start(t, args...).exits(0).stdout.String() }
	results := output(append([]string{"run", "--dedup"}, input...)...)
	if diff := cmp.Diff(results, output("collect", "--input", folder)); diff != "" || strings.Count(results, "\n") < 2 {
		t.Errorf("results of %d bytes (-batch +collect):\n%.2000s", len(results), diff)
	}
	stages = parseCSV(t, output(append([]string{"stages", "--dedup"}, input...)...))
	width := slices.Index(stages[0], "submits") + 1
	for i := range stages {
		stages[i] = stages[i][:width]
	}
	if diff := cmp.Diff(stages, parseCSV(t, output("collect", "--input", folder, "--table", "stages"))); diff != "" {
		t.Errorf("stages (-batch +collect):\n%.2000s", diff)
	}
	return stages
}

// span is a row of stages or of alerts. Its key is the job, with any values of --by.
type span struct {
	key                 string
	start, end, submits int64
}

func (s span) overlaps(o span) bool { return s.key == o.key && s.start <= o.end && o.start <= s.end }

func spansOf(t *testing.T, table [][]string) (spans []span) {
	t.Helper()
	times := slices.Index(table[0], "start_us")
	keys := slices.IndexFunc(table[0], func(title string) bool { return title == "stage" || title == "start_us" })
	for _, row := range table[1:] {
		s := span{key: strconv.Quote(strings.Join(row[:keys], "|"))}
		_, err := fmt.Sscan(strings.Join(row[times:], " "), &s.start, &s.end, &s.submits)
		testenv.Must(t, err)
		spans = append(spans, s)
	}
	return spans
}

// alertsIn reads the folder's own files, since collect could hide an alert that came twice.
func alertsIn(t *testing.T, folder string) (alerts []span) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(folder, "alerts-*.csv"))
	testenv.Must(t, err)
	for _, file := range files {
		alerts = append(alerts, spansOf(t, parseCSV(t, testenv.ReadFile(t, file)))...)
	}
	return alerts
}

// checkAlerts checks that just the stages of a size have alerts, and that no alert overlaps another. A stage
// may have two, if late rows have joined two that had one each.
func checkAlerts(t *testing.T, folder string, stageTable [][]string, size int64) {
	t.Helper()
	alerts, stages := alertsIn(t, folder), spansOf(t, stageTable)
	if len(alerts) == 0 {
		t.Error("there is no alert")
	}
	for i, alert := range alerts {
		if alert.submits < size || !slices.ContainsFunc(stages, alert.overlaps) {
			t.Errorf("the alert %+v is of no stage of %d", alert, size)
		}
		if slices.ContainsFunc(alerts[:i], alert.overlaps) {
			t.Errorf("the alert %+v came twice", alert)
		}
	}
	for _, stage := range stages {
		if alerted := slices.ContainsFunc(alerts, stage.overlaps); alerted != (stage.submits >= size) {
			t.Errorf("the stage %+v has an alert: %v", stage, alerted)
		}
	}
}

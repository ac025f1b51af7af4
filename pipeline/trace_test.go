package pipeline

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func TestPart1GivesThePublishedAnswer(t *testing.T) {
	want := slices.Sorted(strings.Lines(testenv.ReadFile(t, testenv.Shared(t, "expected/part-1.txt"))))
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		got, summary := outputOf(t, Run, Config{
			TaskInputs: []string{testenv.Shared(t, "trace-2011/task_events/part-00001-of-00500.csv.gz")},
			JobInputs:  []string{testenv.Shared(t, "trace-2011/job_events/part-00001-of-00500.csv.gz")},
			Runner:     r,
		})
		sameLines(t, "part 1", strings.Join(want, ""), strings.Join(slices.Sorted(strings.Lines(got)), ""))
		if summary.Jobs != 698 || summary.JobsWithoutSubmit != 54 || summary.Lines != 644 || summary.Messages != nil {
			t.Errorf("summary: %+v", summary)
		}
	})
}

func TestParts0To13(t *testing.T) {
	want := testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt"))
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		got, summary := outputOf(t, Run, Config{Trace: testenv.Shared(t, "trace-2011"), Runner: r})
		sameLines(t, "parts 0-13", want, got)
		if diff := cmp.Diff(&datatypes.Summary{
			Formats: []string{"2011 CSV, gzip"}, TaskRows: 2609335, JobRows: 53410, Submits: 936182, SelectedSubmits: 18129,
			Jobs: 9644, Lines: 9644,
		}, summary); diff != "" {
			t.Errorf("summary (-want +got):\n%s", diff)
		}
	})
}

func TestStagesAndSweepAgreeWithRunOnParts0To13(t *testing.T) {
	c := Config{Trace: testenv.Shared(t, "trace-2011")}
	pick := func(table string, keep func(cells []string) bool, job, count int) string {
		var tuples strings.Builder
		for line := range strings.Lines(table) {
			if cells := strings.Split(strings.TrimSpace(line), ","); keep(cells) {
				fmt.Fprintf(&tuples, "(%s,%s)\n", cells[job], cells[count])
			}
		}
		return tuples.String()
	}
	all, _ := outputOf(t, RunStages, c)
	sameLines(t, "largest stages", testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")),
		pick(all, func(cells []string) bool { return cells[6] == "true" }, 0, 4))

	gaps := []time.Duration{time.Second, 10 * time.Minute, time.Hour}
	c.EndedBy = datatypes.AnyJob
	sweep, _ := outputOf(t, sweepOf(gaps...), c)
	for _, c.Gap = range gaps {
		want, _ := outputOf(t, Run, c)
		sameLines(t, c.Gap.String(), want, pick(sweep, func(cells []string) bool { return cells[0] == fmt.Sprint(c.Gap.Microseconds()) }, 1, 3))
	}
}

func TestParts0To13AsShuffled2019Shards(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(20, 19))
	codes := map[string]int{"0": 0, "1": 3, "2": 4, "3": 5, "4": 6, "5": 7, "6": 8, "7": 9, "8": 10}
	for table, renamed := range map[string]string{"task_events": "instance_events", "job_events": "collection_events"} {
		parts, err := filepath.Glob(filepath.Join(testenv.Shared(t, "trace-2011/"+table), "*.gz"))
		testenv.Must(t, err)
		var rows []string
		for _, part := range parts {
			z, err := gzip.NewReader(strings.NewReader(testenv.ReadFile(t, part)))
			testenv.Must(t, err)
			lines := bufio.NewScanner(z)
			for lines.Scan() {
				if c := strings.SplitN(lines.Text(), ",", 7); table == "task_events" {
					rows = append(rows, fmt.Sprintf(`{"time":"%s","type":"%d","collection_id":"%s","instance_index":"%s"}`, c[0], codes[c[5]], c[2], c[3]))
				} else {
					rows = append(rows, fmt.Sprintf(`{"time":%s,"type":%d,"collection_id":%s,"collection_type":0}`, c[0], codes[c[3]], c[2]))
				}
			}
			testenv.Must(t, lines.Err())
		}
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for n, shard := range slices.Collect(slices.Chunk(rows, len(rows)/5+1)) {
			testenv.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%012d.json", renamed, n)), []byte(strings.Join(shard, "\n")), 0o644))
		}
	}
	got, summary := outputOf(t, Run, Config{Trace: dir})
	sameLines(t, "result", testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")), got)
	sameLines(t, "formats", "2019 JSON Lines", strings.Join(summary.Formats, "\n"))
}

func TestReal2019RowsHaveNoReject(t *testing.T) {
	_, summary := outputOf(t, Run, Config{
		TaskInputs: []string{testenv.Shared(t, "trace-2019/instance-sample.csv")},
		JobInputs:  []string{testenv.Shared(t, "trace-2019/collection-sample.csv")},
	})
	if summary.TaskRows != 999 || summary.JobRows != 999 || !slices.Equal(summary.Formats, []string{"2019 CSV"}) {
		t.Errorf("summary: %+v", summary)
	}
}

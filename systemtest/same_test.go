//go:build flink

package systemtest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/transforms/stages"
)

// spreadEvents deals events out to all subtasks, so that each folds only a part of a stage.
func spreadEvents(s beam.Scope, events []oracle.Event) beam.PCollection {
	var all []datatypes.Event
	for _, e := range events {
		all = append(all, datatypes.Event{Time: datatypes.Micros(e.Time), Job: datatypes.JobID(e.Job), Task: e.Task, Type: datatypes.EventType(e.Type)})
	}
	return beam.Reshuffle(s, beam.CreateList(s, all))
}

func TestFindIsExactOnFlink(t *testing.T) {
	c := upCluster(t)
	submit.Init()
	for seed, gap := range []int64{600_000_000, 1500} {
		trace := oracle.Random(uint64(seed), gap)
		var wantStages []datatypes.Stage
		var wantResults []datatypes.Result
		for _, s := range trace.Stages(gap, oracle.Finish) {
			job, span := datatypes.JobID(s.Job), datatypes.Span{First: datatypes.Micros(s.Start), Last: datatypes.Micros(s.End), Count: s.Submits}
			wantStages = append(wantStages, datatypes.Stage{Job: job, Number: s.Number, Span: span})
			if s.Largest {
				wantResults = append(wantResults, datatypes.Result{Job: job, Submits: s.Submits})
			}
		}
		if len(wantStages) <= len(wantResults) {
			t.Fatalf("seed %d has no job with two stages", seed)
		}

		p, s := beam.NewPipelineWithRoot()
		found, err := stages.Find(s, stages.Params{Gap: time.Duration(gap) * time.Microsecond}, spreadEvents(s, trace.Tasks), spreadEvents(s, trace.Jobs))
		testenv.Must(t, err)
		passert.EqualsList(s, found, wantStages)
		passert.EqualsList(s, stages.LargestPerJob(s, found), wantResults)
		onFlink := runner.Runner{Name: "flink", Endpoint: c.endpoint, FlinkMaster: string(c.rest), Parallelism: 3}
		if err := onFlink.Execute(t.Context(), p, runner.Job{Name: "find"}); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// namedLog writes a trace's SUBMITs as a log in several files, whose jobs and tasks have names.
func namedLog(t *testing.T, trace oracle.Trace) []string {
	t.Helper()
	dir, parts := t.TempDir(), slices.Repeat([]string{"at,who,what\n"}, 5)
	for i, e := range trace.Tasks {
		if e.Type == oracle.Submit && e.Time < 1<<57 { // Only a trace has times past the year 9999.
			parts[i%len(parts)] += fmt.Sprintf("%d,\"Zoë, %x\",step-%d\n", e.Time, e.Job, e.Task)
		}
	}
	for i, part := range parts {
		testenv.WriteFile(t, dir, fmt.Sprintf("log-%d.csv", i), part)
	}
	return []string{"--task_input", dir, "--task_columns", "time=at,job_name=who,task_name=what,type=none", "--time_unit", "us", "--ended_by", "any"}
}

func partName(part int) string { return fmt.Sprintf("part-%d.csv", part) }

// writeLog returns a new folder that holds the files of a log.
func writeLog(t *testing.T, log []string) string {
	t.Helper()
	dir := t.TempDir()
	for part, content := range log {
		testenv.WriteFile(t, dir, partName(part), content)
	}
	return dir
}

func TestEveryRunnerWritesTheSameBytes(t *testing.T) {
	c, trace, dir := upCluster(t), oracle.Random(5, 600_000_000), t.TempDir()
	testenv.Must(t, trace.Write(dir, 7))
	numbered, named := []string{"--trace", dir}, namedLog(t, trace)
	bursts := append([]string{"--task_input", writeLog(t, burstLog(3, 5))}, burstFlags...)
	batchLog := []string{"--task_input", filepath.Join(testenv.Root(t), "internal/input/sample/sacct.txt.gz")}
	for _, call := range []struct {
		output, holds  string
		command, input []string
	}{
		{"named.csv", "Zoë, ", []string{"run"}, named},
		{"named-detail.csv", "new_tasks", []string{"stages", "--detail"}, named},
		{"jobs.csv", trace.JobTable(600_000_000, oracle.Finish), []string{"jobs"}, numbered},
		{"literal.txt", trace.Tuples(600_000_000, oracle.Finish), []string{"run", "--plan", "literal"}, numbered},
		{"measures.csv", ",mean,most\n", strings.Fields("stages --dedup --where queue!=short --by queue --top 50 --dates " +
			"--measure total=sum(cores) --measure mean=mean(cores) --measure most=max(cores)"), bursts},
		{"submits.csv", "pause_us,cores,queue\n", strings.Fields("submits --keep cores,queue --where cores<32"), bursts},
		{"by-priority.csv", "job_id,priority,", strings.Fields("run --by priority --top 20"), numbered},
		{"sessions.csv", "looper,cpu,1,", strings.Fields("sessions --definition last --by queue --measure p=p95(wait_s)"), batchLog},
		{"users.csv", "trainer,2024-03,", strings.Fields("users --by month --sort gpu_hours"), batchLog},
		{"floods.html", "The highest peak", []string{"report"}, batchLog},
		{"detail.parquet", "PAR1", []string{"stages", "--detail"}, numbered},
	} {
		t.Run(call.output, func(t *testing.T) {
			args := slices.Clip(slices.Concat(call.command, call.input, []string{"--output", call.output}))
			written := func(p *process) string { return testenv.ReadFile(t, filepath.Join(p.exits(0).cmd.Dir, call.output)) }
			direct := start(t, args...)
			want := written(direct)
			if !strings.Contains(want, call.holds) {
				t.Fatalf("the direct runner's output lacks %q:\n%s", call.holds, want)
			}
			for name, p := range map[string]*process{
				"prism": start(t, append(args, "--runner", "prism")...),
				"flink": c.start(t, append(args, "--parallelism", "3", "--environment_type", "PROCESS")...),
			} {
				got := written(p)
				if diff := cmp.Diff(want+summaryOf(direct), got+summaryOf(p)); diff != "" {
					t.Errorf("output and summary (-direct +%s):\n%s", name, diff)
				}
			}
		})
	}
}

// The input is large enough for several parts, and each file has a bad row.
func TestPartsAndRejectsAreTheSameOnFlink(t *testing.T) {
	c, log := upCluster(t), slices.Repeat([]string{"JobID|User|Submit|Partition\nbad\n"}, 6)
	for job := range 18_000 {
		log[job%len(log)] += fmt.Sprintf("%d|user%d|%d|q%d\n", job+1, job%97, 1700000000+job*7, job%3)
	}
	args := []string{"submits", "--task_input", writeLog(t, log), "--by", "queue", "--output", "out/", "--rejects", "bad.csv"}
	filesOf := func(p *process) map[string]string {
		files := map[string]string{"summary": summaryOf(p.exits(0))}
		testenv.Must(t, fs.WalkDir(os.DirFS(p.cmd.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if files[name] = ""; err == nil && !entry.IsDir() {
				files[name] = testenv.ReadFile(t, filepath.Join(p.cmd.Dir, name))
			}
			return err
		}))
		return files
	}
	want := filesOf(start(t, args...))
	if _, done := want["out/_SUCCESS"]; !done || !strings.Contains(want["out/part-00003.csv"], "user") || strings.Count(want["bad.csv"], "\n") != 1+len(log) {
		t.Fatalf("the direct runner wrote %v", slices.Sorted(maps.Keys(want)))
	}
	if diff := cmp.Diff(want, filesOf(c.start(t, append(args, "--parallelism", "3", "--environment_type", "PROCESS")...))); diff != "" {
		t.Errorf("(-direct +flink):\n%.3000s", diff)
	}
}

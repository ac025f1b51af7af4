package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/pipeline/runner"
)

func rulesFile(t *testing.T, name string) string {
	return testenv.ReadFile(t, testenv.Testdata(t, "rules/"+name))
}

// withTasks is the rules case with other task inputs.
func withTasks(t *testing.T, inputs ...string) Config {
	return Config{TaskInputs: inputs, JobInputs: []string{testenv.Testdata(t, "rules/job_events.csv")}}
}

func TestEveryFormOfTheRulesCase(t *testing.T) {
	forms, err := filepath.Glob(testenv.Testdata(t, "forms/*"))
	if err != nil || len(forms) < 10 {
		t.Fatalf("found %v, %v", forms, err)
	}
	check := func(t *testing.T, c Config) {
		got, summary := outputOf(t, Run, c)
		sameLines(t, fmt.Sprint(c.Trace, c.TaskInputs), rulesFile(t, "expected.txt"), got+warningsOf(summary))
	}
	for _, form := range forms {
		check(t, withTasks(t, form))
	}
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		check(t, Config{Trace: testenv.Testdata(t, "rules"), Runner: r})
		check(t, Config{Trace: testenv.Testdata(t, "rules-2019"), Runner: r, Dedup: true})
	})
}

func TestOtherToolsExports(t *testing.T) {
	export := func(name string) string { return testenv.Testdata(t, "exports/"+name) }
	joined := []string{export("both-tables.csv")}
	configs := map[string]Config{
		"both-tables.csv": {TaskInputs: joined, JobInputs: joined},
		"seconds":         {Trace: export("seconds"), Layout: datatypes.Layout{TimeUnit: "s"}},
	}
	entries, err := os.ReadDir(export(""))
	if err != nil || len(entries) < 12 {
		t.Fatalf("found %v, %v", entries, err)
	}
	for _, entry := range entries {
		c, special := configs[entry.Name()]
		if !special && entry.IsDir() {
			c = Config{Trace: export(entry.Name())}
		} else if !special {
			c = withTasks(t, export(entry.Name()))
		}
		got, summary := outputOf(t, Run, c)
		sameLines(t, entry.Name(), rulesFile(t, "expected.txt"), got)
		if warned := strings.Contains(fmt.Sprint(summary.Messages), "`event` disagrees"); warned != (entry.Name() == "both-tables.csv") {
			t.Errorf("%s: the warnings are %q", entry.Name(), summary.Messages)
		}
	}
}

func TestAMisleadingInputIsRefusedWithItsRealCause(t *testing.T) {
	for want, c := range map[string]Config{
		"header=None":                       withTasks(t, testenv.Testdata(t, "misleading/first-row-became-header.csv")),
		`orient="records", lines=True`:      withTasks(t, testenv.Testdata(t, "misleading/pandas-columns.json")),
		"leave out fields with the value 0": withTasks(t, testenv.Testdata(t, "misleading/zeros-left-out.json")),
		"if it is in another unit":          {Trace: testenv.Testdata(t, "exports/seconds")},
	} {
		if _, err := Run(t.Context(), c); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestASlurmLogNeedsNoSettings(t *testing.T) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		got, summary := outputOf(t, Run, Config{TaskInputs: []string{testenv.Testdata(t, "logs/sacct.txt")}, Runner: r})
		sameLines(t, "sessions", testenv.ReadFile(t, testenv.Testdata(t, "logs/sacct-expected.csv")), got)
		sameLines(t, "passed over", "map[job steps:3]", fmt.Sprint(summary.PassedOver))
	})
}

func TestRealLogsOfBatchSystems(t *testing.T) {
	for expected, c := range map[string]Config{
		"nasa.csv": {TaskInputs: []string{testenv.Shared(t, "logs/NASA-iPSC-1993-3.1-cln.swf.gz")}, Format: "csv"},
		"phillips.csv": {
			TaskInputs: []string{testenv.Shared(t, "logs/phillips.log.gz")}, EndedBy: datatypes.AnyJob,
			Layout: datatypes.Layout{TaskColumns: "time=11,job_name=9,task_name=1,type=none"},
		},
	} {
		got, _ := outputOf(t, Run, c)
		sameLines(t, expected, testenv.ReadFile(t, testenv.Shared(t, "expected/"+expected)), got)
	}
}

func TestABrokenInputLeavesTheOutputAlone(t *testing.T) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		for name, want := range map[string]string{
			"broken/cut-short.csv.gz":             " is incomplete",
			"broken/wrong-checksum.csv.gz":        " is damaged",
			"broken/error-page.csv.gz":            " is an HTML or XML page",
			"broken/lfs-pointer.csv.gz":           " is a Git LFS pointer",
			"broken/blank-job-id.csv":             ", line 5: the job ID is empty",
			"broken/unknown-type.csv":             `, line 5: the event type "42"`,
			"broken/rounded-by-a-spreadsheet.csv": `, line 5: the job ID "6.25181E+09" has lost digits`,
			"broken/short-last-row.csv":           ", line 54: the row has 3 columns",
			"rules/job_events.csv":                " looks like job events, not task events; the two inputs may be swapped",
			"rules-2019/instance_events.json":     " is of the 2019 trace but ",
		} {
			dir, c := t.TempDir(), withTasks(t, testenv.Testdata(t, name))
			c.Runner, c.Output = r, testenv.WriteFile(t, dir, "result.txt", "earlier")
			_, err := Run(t.Context(), c)
			if text := fmt.Sprint(err); !strings.HasPrefix(text, c.TaskInputs[0]+want) || strings.Contains(text, "\n") || errors.Is(err, ErrConfig) {
				t.Errorf("%s: got %v, want %s", name, err, want)
			}
			if left, _ := os.ReadDir(dir); len(left) != 1 || testenv.ReadFile(t, c.Output) != "earlier" {
				t.Errorf("%s: the output changed, or files were left: %v", name, left)
			}
		}
	})
}

func TestRejectsAreListedAsText(t *testing.T) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		dir, want := t.TempDir(), rulesFile(t, "expected.txt")
		c := withTasks(t, "=tasks.csv")
		testenv.WriteFile(t, dir, "=tasks.csv", rulesFile(t, "task_events.csv")+"=SUM(A1)\n-1,,2,3,,0,u,0,0,,,,\n")
		t.Chdir(dir)
		c.Runner, c.Rejects = r, "rejects.csv"
		got, summary := outputOf(t, Run, c)
		sameLines(t, "result", want+"2", got+fmt.Sprint(summary.Rejects))
		sameLines(t, "rejects", `file,line,reason,text
'=tasks.csv,55,"the row has 1 column, not 13",'=SUM(A1)
'=tasks.csv,56,"the time ""-1"" is negative","'-1,,2,3,,0,u,0,0,,,,"
`, testenv.ReadFile(t, "rejects.csv"))
	})
}

func TestDedupDropsOnlyRepeats(t *testing.T) {
	c := withTasks(t, testenv.Testdata(t, "rules/task_events.csv"), testenv.Testdata(t, "forms/header.csv"))
	if got, _ := outputOf(t, Run, c); !strings.HasPrefix(got, "(101,4)\n") {
		t.Errorf("without dedup: %s", got)
	}
	c.Dedup = true
	got, summary := outputOf(t, Run, c)
	// Four of the 51 SUBMITs belong to jobs that do not finish.
	sameLines(t, "with dedup", rulesFile(t, "expected.txt")+"47", got+fmt.Sprint(summary.Repeats))
}

func TestOnlySomeJobsNeedTheTaskIndex(t *testing.T) {
	c := withTasks(t, testenv.WriteFile(t, t.TempDir(), "cut.csv", "time,job_id,event_type\n1,101,0\n1,101,0\n"))
	got, _ := outputOf(t, Run, c)
	sameLines(t, "run", "(101,2)\n", got)
	outputOf(t, RunReport, c)
	_, stagesErr := RunStages(t.Context(), c)
	c.Dedup = true
	_, dedupErr := Run(t.Context(), c)
	for _, err := range []error{stagesErr, dedupErr} {
		if !strings.Contains(fmt.Sprint(err), "has no task index column") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWarnings(t *testing.T) {
	var trace oracle.Trace
	for n := range int64(1000) {
		trace.Tasks = append(trace.Tasks, oracle.Event{Time: 1e9 + n*10e6, Job: n})
		trace.Jobs = append(trace.Jobs, oracle.Event{Time: 1e9 + n*10e6 + 5e6, Job: n, Type: oracle.Finish})
	}
	for removed, want := range map[string]string{
		"":                                       "[]",
		"task_events/part-00002-of-00005.csv.gz": "[]",
		"job_events/part-00004-of-00005.csv.gz":  "[the two tables cover different times (task events 1000 s to 10990 s, job events 1005 s to 8995 s)",
	} {
		dir := t.TempDir()
		testenv.Must(t, trace.Write(dir, 5))
		if removed != "" {
			testenv.Must(t, os.Remove(filepath.Join(dir, removed)))
		}
		if _, summary := outputOf(t, Run, Config{Trace: dir, AllowMissingParts: true}); !strings.HasPrefix(fmt.Sprint(summary.Messages), want) {
			t.Errorf("without %q: got %q, want %s", removed, summary.Messages, want)
		}
	}
}

func TestTheOutputIsTriedBeforeTheReading(t *testing.T) {
	dir := t.TempDir()
	bad := testenv.WriteFile(t, dir, "bad.csv", "not a trace")
	testenv.Must(t, os.Symlink(bad, filepath.Join(dir, "link")))
	for output, want := range map[string]string{
		bad: "it is one of the inputs", dir + "/link": "it is one of the inputs", dir: "it is a folder", dir + "/no/result.txt": "does not exist",
	} {
		asOutput, asRejects := withTasks(t, bad), withTasks(t, bad)
		asOutput.Output, asRejects.Rejects = output, output
		for _, c := range []Config{asOutput, asRejects} {
			if _, err := Run(t.Context(), c); !strings.HasPrefix(fmt.Sprint(err), "cannot write "+output) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestAnEmptyResultReplacesTheOutput(t *testing.T) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		c := Config{Trace: testenv.Testdata(t, "rules"), EndedBy: datatypes.EndedByLost, Runner: r}
		c.Output = testenv.WriteFile(t, t.TempDir(), "result.txt", "earlier")
		outputOf(t, Run, c)
		sameLines(t, "output", "", testenv.ReadFile(t, c.Output))
	})
}

func TestFormats(t *testing.T) {
	for _, tc := range []struct {
		run                  batchFunc
		output, format, want string
	}{
		{Run, "r.CSV", "", "job_id,submits\n111,2\n"},
		{Run, "r.jsonl", "", `{"job_id":111,"submits":2}` + "\n"},
		{Run, "r.csv", "tuple", "(111,2)\n"},
		{sweepOf(time.Minute), "r.txt", "jsonl", `{"gap_us":60000000,"job_id":111,"stages":1,"submits":2}` + "\n"},
		{RunStages, "r.jsonl", "", `{"job_id":111,"stage":1,"start_us":1000000000,"end_us":1001000000,"submits":2,"tasks":2,` +
			`"largest":true,"outcome":"kill","at_edge":true}` + "\n"},
	} {
		c := Config{Trace: testenv.Testdata(t, "rules"), EndedBy: datatypes.EndedByKill, Output: filepath.Join(t.TempDir(), tc.output), Format: tc.format}
		outputOf(t, tc.run, c)
		sameLines(t, tc.output, tc.want, testenv.ReadFile(t, c.Output))
	}
}

func TestTheWidestGap(t *testing.T) {
	got, _ := outputOf(t, Run, Config{Trace: testenv.Testdata(t, "rules"), Gap: 1<<63 - 1})
	if !strings.Contains(got, "(116,3)\n(117,2)\n") {
		t.Errorf("got %s", got)
	}
}

func TestRunsInOneProcessStayApart(t *testing.T) {
	var wg sync.WaitGroup
	for seed := range 8 {
		c := newRandomCase(t, seed, runner.Runner{Name: []string{"direct", "prism"}[seed%2]})
		failing := withTasks(t, testenv.Testdata(t, "broken/blank-job-id.csv"))
		failing.Runner = c.Runner
		wg.Go(func() {
			var got strings.Builder
			c.Writer = &got
			if _, err := Run(t.Context(), c.Config); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			sameLines(t, fmt.Sprint("seed ", seed), c.trace.Tuples(c.gap, c.endedBy...), got.String())
		})
		wg.Go(func() {
			if _, err := Run(t.Context(), failing); !strings.HasSuffix(fmt.Sprint(err), "the job ID is empty") {
				t.Errorf("got %v", err)
			}
		})
	}
	wg.Wait()
}

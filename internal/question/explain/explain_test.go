package explain_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/internal/testenv/runtest"
	"example.com/jobstages/pipeline"
	"example.com/jobstages/pipeline/runner"
)

func explanationOf[Job datatypes.JobID | int | string](t *testing.T, c pipeline.Config, job Job) string {
	text, _ := runtest.Output(t, func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
		return pipeline.RunExplain(ctx, c, job)
	}, c)
	return text
}

func TestExplainSaysWhy(t *testing.T) {
	for _, tc := range []struct {
		job     datatypes.JobID
		endedBy datatypes.Endings
		want    string
	}{
		{102, 0, "Job 102 has the line (102,3): it finished, and its only stage has 3 SUBMITs."},
		{117, 0, "Job 117 has the line (117,2): it finished, and stage 2, the largest of 2, has 2 SUBMITs."},
		{111, 0, "Job 111 has no line: it was killed, and only a job with a FINISH event gets one."},
		{112, 0, "Job 112 has no line: it finished, but it has no SUBMIT of a task in the input."},
		{113, 0, "Job 113 has no line: it has not ended in the input, and only a job with a FINISH event gets one."},
		{999, datatypes.AnyJob, "Job 999 has no line: it is not in the input."},
		{114, datatypes.EndedByFail, "Job 114 has the line (114,2): it has a FAIL event, and its only stage has 2 SUBMITs."},
	} {
		got, _, _ := strings.Cut(explanationOf(t, pipeline.Config{Trace: testenv.Testdata(t, "rules"), EndedBy: tc.endedBy}, tc.job), "\n")
		runtest.SameLines(t, "first line", tc.want, got)
	}
}

func TestExplainShowsStagesPausesAndEvents(t *testing.T) {
	runtest.OnLocalRunners(t, func(t *testing.T, r runner.Runner) {
		runtest.SameLines(t, "job 107", `Job 107 has the line (107,4): it finished, and stage 2, the largest of 2, has 4 SUBMITs.

  0d 00:16:39.000000                                    0d 03:36:40.000000
  =======..............#..................................................
                                                                         ^
  # largest stage   = other stages   . pause   ^ the job ends

7 SUBMITs in 2 stages, at a gap of 10m:
  stage  start               length  SUBMITs  tasks  new tasks
      1  0d 00:16:40.000000     18m        3      3          3  at edge
           pause: 42m
      2  0d 01:16:40.000000      0s        4      4          4  largest

Job events:
         0d 00:16:39.000000  SUBMIT
         0d 03:36:40.000000  FINISH

Times are days and time of day since the trace's time 0.
`, explanationOf(t, pipeline.Config{Trace: testenv.Testdata(t, "rules"), Runner: r}, 107))
	})
}

func TestExplainFitsTwoScreens(t *testing.T) {
	var trace oracle.Trace
	for n := range int64(5000) {
		trace.Tasks = append(trace.Tasks, oracle.Event{Time: (n + 1) * 1e9, Job: 1})
		trace.Jobs = append(trace.Jobs, oracle.Event{Time: (n + 1) * 1e9, Job: 1, Type: oracle.Finish})
	}
	trace.Tasks = append(trace.Tasks, trace.Tasks[2345])
	dir := t.TempDir()
	testenv.Must(t, trace.Write(dir, 1))
	if text := explanationOf(t, pipeline.Config{Trace: dir}, 1); strings.Count(text, "\n") > 48 || !strings.Contains(text, "\n  2,346  27d 03:40:00") {
		t.Errorf("too long, or without the largest stage:\n%s", text)
	}
}

func TestExplainSetsApartWhatLiesBeforeTheTrace(t *testing.T) {
	trace := oracle.Trace{
		Tasks: []oracle.Event{{Job: 1}, {Job: 1, Task: 1}, {Time: 1000e6, Job: 1, Task: 1}},
		Jobs:  []oracle.Event{{Time: 2000e6, Job: 1, Type: oracle.Finish}},
	}
	dir := t.TempDir()
	testenv.Must(t, trace.Write(dir, 1))
	text := explanationOf(t, pipeline.Config{Trace: dir}, 1)
	for _, want := range []string{"\n  #|=....", "1  before the trace    unknown        2      2          2", "0s        1      1          0"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestTimesUpToZeroAreOrdinaryOutsideATrace(t *testing.T) {
	log := testenv.WriteFile(t, t.TempDir(), "log.csv", "time_s,job_name,type\n-5,a,submit\n0,a,submit\n1000,a,submit\n")
	c := pipeline.Config{TaskInputs: []string{log}, EndedBy: datatypes.AnyJob}
	text := explanationOf(t, c, "a")
	for _, want := range []string{"a line: stage 1", "1  -0d 00:00:05.000000      5s", "pause: 16m40s"} {
		if !strings.Contains(text, want) || strings.Contains(text, "trace") {
			t.Errorf("want %q, and no word of a trace:\n%s", want, text)
		}
	}
}

func TestExplainSpeaksOfABatchSystemsUsers(t *testing.T) {
	text := explanationOf(t, slurmConfig(t), "ada")
	runtest.SameLines(t, "ada", `User ada has a line: session 1, the largest of 2, has 2 submissions.

  2024-03-01 09:00:00                                  2024-03-02 10:00:00
  #......................................................................=
  # largest session   = other sessions   . pause

3 submissions in 2 sessions, at a gap of 10m:
  session  start                length  submissions  jobs  new jobs
        1  2024-03-01 09:00:00      5m            2     2         2
             (largest, at edge)
             pause: 24h55m
        2  2024-03-02 10:00:00      0s            1     1         1  at edge

Times are in UTC.
`, text)
}

func TestExplainShowsDatesInTheZone(t *testing.T) {
	c := slurmConfig(t)
	c.Layout.TimeZone = "America/New_York"
	text := explanationOf(t, c, "ada")
	if !strings.Contains(text, "1  2024-03-01 09:00:00") || !strings.HasSuffix(text, "Times are in America/New_York.\n") {
		t.Errorf("got:\n%s", text)
	}
}

func slurmConfig(t *testing.T) pipeline.Config {
	return pipeline.Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "sacct.txt", `JobID|User|Submit
1|ada|2024-03-01T09:00:00
2|ada|2024-03-01T09:05:00
3|bob|2024-03-01T12:00:00
4|ada|2024-03-02T10:00:00
`)}}
}

func TestAJobsNameIsRefusedWhereJobsHaveNumbers(t *testing.T) {
	_, err := pipeline.RunExplain(t.Context(), pipeline.Config{Trace: testenv.Testdata(t, "rules")}, "ada")
	if !errors.Is(err, pipeline.ErrConfig) || !strings.Contains(err.Error(), `"ada" is not a job ID`) {
		t.Errorf("got %v", err)
	}
}

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

// namedLog has names that sort differently as bytes, as words and as numbers, and that need escaping.
func namedLog(t *testing.T) Config {
	log := testenv.WriteFile(t, t.TempDir(), "log.csv", "at,who,what\n"+
		"1,b,x\n2,b,y\n1000,b,x\n1,B,x\n1,10,x\n1,9,x\n1,=1+1,x\n"+`1,"a,""b""",x`+"\n1,é,x\n")
	return Config{
		TaskInputs: []string{log}, EndedBy: datatypes.AnyJob,
		Layout: datatypes.Layout{TaskColumns: "time=at,job_name=who,task_name=what,type=none", TimeUnit: "s"},
	}
}

func TestNamedJobsAreSortedByBytesAndStayText(t *testing.T) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		c := namedLog(t)
		c.Runner = r
		got, _ := outputOf(t, Run, c)
		sameLines(t, "csv", "job_id,submits\n10,1\n9,1\n'=1+1,1\nB,1\n"+`"a,""b""",1`+"\nb,2\né,1\n", got)
		c.Format, c.From = "jsonl", 2e6
		got, _ = outputOf(t, stagesInDetail, c)
		const rest = `,"submits":1,"tasks":1,"largest":`
		sameLines(t, "jsonl", `{"job_id":"b","stage":1,"start_us":2000000,"end_us":2000000`+rest+`true,"outcome":null,"at_edge":true,"new_tasks":1}`+"\n"+
			`{"job_id":"b","stage":2,"start_us":1000000000,"end_us":1000000000`+rest+`false,"outcome":null,"at_edge":true,"new_tasks":1}`+"\n", got)
	})
}

func explainOf(job string) batchFunc {
	return func(ctx context.Context, c Config) (*datatypes.Summary, error) { return RunExplain(ctx, c, job) }
}

func TestExplainTakesANameOfDigits(t *testing.T) {
	if got, _ := outputOf(t, explainOf("10"), namedLog(t)); !strings.Contains(got, "1 SUBMIT") {
		t.Errorf("got %s", got)
	}
}

func TestWrongCallsThatOnlyTheInputShows(t *testing.T) {
	tasks, sacct := testenv.Testdata(t, "rules/task_events.csv"), testenv.Testdata(t, "logs/sacct.txt")
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		for _, c := range []struct {
			Config
			run  batchFunc
			want string
		}{
			{Config{TaskInputs: []string{tasks}}, Run, "`JobInput` are needed"},
			{Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "empty.csv", "")}}, Run, "an input with no rows is not"},
			{Config{TaskInputs: []string{sacct}, Format: "tuple"}, Run, "tuple cannot hold"},
			{Config{Trace: testenv.Testdata(t, "rules")}, explainOf("ana"), "is not a job ID"},
			{Config{TaskInputs: []string{"kafka://localhost:1/a"}, JobInputs: []string{tasks}}, Run, "only follow reads kafka://"},
		} {
			c.Runner, c.Writer = r, &strings.Builder{}
			if _, err := c.run(t.Context(), c.Config); !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%v: got %v, want a wrong call with %q", c.TaskInputs, err, c.want)
			}
		}
	})
}

func TestALogWithATracesTitlesMayHaveAnotherUnit(t *testing.T) {
	const weak, strong = "time,job_id,event_type,n\n", "time,job_id,event_type,task_index\n"
	for _, tc := range []struct{ titles, zeros, unit, want string }{
		{weak, "", "", "`TimeUnit` s they start at 2023-11-14T22:13:20Z"},
		{weak, "000", "", "`TimeUnit` ms they start at 2023-11-14T22:13:20Z"},
		{weak, "000000000", "", "`TimeUnit` ns they start at 2023-11-14T22:13:20Z"},
		{weak, "000000", "", "<nil>"},
		{weak, "0", "", "<nil>"},
		{weak, "000", "us", "<nil>"},
		{strong, "000", "", "<nil>"},
	} {
		log := testenv.WriteFile(t, t.TempDir(), "log.csv", tc.titles+"1700000000"+tc.zeros+",1,SUBMIT,0\n")
		c := Config{TaskInputs: []string{log}, EndedBy: datatypes.AnyJob, Layout: datatypes.Layout{TimeUnit: tc.unit}, Writer: io.Discard}
		if _, err := Run(t.Context(), c); !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestAnInputShorterThanTheGapIsSuspect(t *testing.T) {
	log := testenv.WriteFile(t, t.TempDir(), "log.csv", "time,job_id,event_type\n600,1,SUBMIT\n86400,1,SUBMIT\n")
	for unit, warns := range map[string]bool{"": true, "s": false} {
		_, summary := outputOf(t, Run, Config{TaskInputs: []string{log}, EndedBy: datatypes.AnyJob, Layout: datatypes.Layout{TimeUnit: unit}})
		if got := strings.Contains(warningsOf(summary), "`TimeUnit`"); got != warns {
			t.Errorf("unit %q: warnings are %q", unit, summary.Messages)
		}
	}
}

func TestALibraryCallerSeesNoMark(t *testing.T) {
	c := Config{TaskInputs: []string{testenv.Testdata(t, "broken/blank-job-id.csv")}, EndedBy: datatypes.AnyJob}
	_, ours := Run(t.Context(), c)
	p, s := beam.NewPipelineWithRoot()
	_, err := Add(t.Context(), s, c)
	testenv.Must(t, err)
	for _, err := range []error{ours, submit.Direct(t.Context(), p)} {
		if err == nil || !strings.Contains(err.Error(), "blank-job-id.csv, line 5") || strings.Contains(err.Error(), "jobstages-fault") {
			t.Errorf("got %v", err)
		}
	}
}

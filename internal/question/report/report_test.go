package report_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/runtest"
	"example.com/jobstages/pipeline"
	"example.com/jobstages/pipeline/runner"
)

func reportBy(key string) runtest.Func {
	return func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
		c.By = strings.Fields(key)
		return pipeline.RunReport(ctx, c)
	}
}

func slurmConfig(t *testing.T) pipeline.Config {
	return pipeline.Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "sacct.txt", `JobID|User|Submit
1|ada|2024-03-01T09:00:00
2|ada|2024-03-01T09:05:00
3|=1+<b>|2024-03-01T12:00:00
4|ada|2024-03-02T10:00:00
`)}}
}

func TestASplitReportIsTheSameOnEachRunner(t *testing.T) {
	c := pipeline.Config{TaskInputs: []string{sample.Tasks}, JobInputs: []string{sample.Jobs}, EndedBy: datatypes.AnyJob}
	want, _ := runtest.Output(t, reportBy("user"), c)
	if !strings.Contains(want, "Colour key: by user") {
		t.Error("the page is not split")
	}
	c.Runner.Name = "prism"
	got, _ := runtest.Output(t, reportBy("user"), c)
	runtest.SameLines(t, "the page on Prism", want, got)
}

func TestAReportSaysWhenItCannotSplit(t *testing.T) {
	page, summary := runtest.Output(t, reportBy("priority"), slurmConfig(t))
	if len(summary.Messages) != 1 || !strings.Contains(page, "the input gives no user its priority, so --by splits nothing") {
		t.Errorf("the page lacks the warning, or the summary does: %q", summary.Messages)
	}
	if _, err := reportBy("colour")(t.Context(), slurmConfig(t)); !strings.Contains(fmt.Sprint(err), "JobID") {
		t.Errorf("an unknown column gave %v", err)
	}
}

func accountingConfig(t *testing.T) pipeline.Config {
	return pipeline.Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "sacct.txt", `JobID|User|Partition|Priority|Submit|Start|End|State
1|ada|short|5|2024-03-01T09:00:00|2024-03-01T09:01:00|2024-03-01T10:00:00|COMPLETED
2|ada|gpu, big|7|2024-03-01T09:02:00|2024-03-01T09:02:00|2024-03-01T10:00:00|TIMEOUT
3|ada|short|5|2024-03-01T09:05:00|2024-03-01T09:08:00|2024-03-01T10:00:00|FAILED
4|bob|short|5|2024-03-01T09:10:00|Unknown|Unknown|PENDING
5|bob|short|5|2024-03-01T11:00:00|2024-03-01T11:00:30|2024-03-01T12:00:00|CANCELLED by 1
`)}}
}

func swfLog(t *testing.T) string {
	const rest = " 4 60 1 -1 -1 -1 -1 -1 1 7 1 -1 1 -1 -1 -1\n"
	return testenv.WriteFile(t, t.TempDir(), "log.swf", "; UnixStartTime: 750000000\n1 0"+rest+"2 30"+rest)
}

// chartsOf returns the page, and a function that reads a chart's file.
func chartsOf(t *testing.T, c pipeline.Config) (page string, chart func(id string) string) {
	dir := filepath.Join(t.TempDir(), "new", "charts")
	page, _ = runtest.Output(t, func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
		return pipeline.RunReportWithCharts(ctx, c, dir)
	}, c)
	return page, func(id string) string { return testenv.ReadFile(t, filepath.Join(dir, id+".csv")) }
}

func TestABatchLogsChartsAreWrittenAsCSV(t *testing.T) {
	runtest.OnLocalRunners(t, func(t *testing.T, r runner.Runner) {
		c := accountingConfig(t)
		c.Runner, c.Layout.TimeZone = r, "Europe/Paris"
		page, chart := chartsOf(t, c)
		for id, want := range map[string]string{
			"waits-by-size":    "from,to,stages,started,mean_wait_s\n1,1,2,1,30\n2,3,1,3,80\n",
			"failures-by-size": "from,to,stages,ended,failed,percent_failed\n1,1,2,1,0,0\n2,3,1,3,2,66.6667\n",
			"pauses":           "above_s,up_to_s,count,ends_stage,percent\n95.0936,150.713,1,false,33.3333\n150.713,238.864,1,false,33.3333\n6000,9509.36,1,true,33.3333\n",
			"largest-stages": "job_id,start,length_s,submits,mean_wait_s,percent_failed\nada,2024-03-01T09:00:00+01:00,300,3,80,66.6667\n" +
				"bob,2024-03-01T09:10:00+01:00,0,1,,\nbob,2024-03-01T11:00:00+01:00,0,1,30,0\n",
		} {
			runtest.SameLines(t, id, want, chart(id))
		}
		if want := "began at 2024-03-01 09:00:00 Europe/Paris: user ada had 3 submissions within 5m"; !strings.Contains(page, want) || strings.Contains(page, "of the 5 submissions read") {
			t.Errorf("the page should open with %q, and not with a share", want)
		}
	})
}

func TestAReportSplitsByAnyColumn(t *testing.T) {
	for by, want := range map[string]string{
		"queue":      "queue,from,to,count,percent\n\"gpu, big\",1,1,1,100\nshort,1,1,2,66.6667\nshort,2,3,1,33.3333\n",
		"priority":   "priority,from,to,count,percent\n5,1,1,2,66.6667\n5,2,3,1,33.3333\n7,1,1,1,100\n",
		"user queue": "\"user, queue\",from,to,count,percent\n\"ada, gpu, big\",1,1,1,100\n\"ada, short\",2,3,1,100\n\"bob, short\",1,1,2,100\n",
	} {
		c := accountingConfig(t)
		c.By = strings.Fields(by)
		page, chart := chartsOf(t, c)
		runtest.SameLines(t, by, want, chart("stage-sizes"))
		if !strings.Contains(page, "<b>2</b> <span>users</span>") {
			t.Errorf("by %s, a user does not count once", by)
		}
	}
}

func TestAFileThatIsSkippedDoesNotDecideWhatByMeans(t *testing.T) {
	c := accountingConfig(t)
	folder := filepath.Dir(c.TaskInputs[0])
	testenv.WriteFile(t, folder, "README", "An export of March.\n")
	c.TaskInputs, c.By = []string{folder}, []string{"priority"}
	_, chart := chartsOf(t, c)
	runtest.SameLines(t, "sizes", "priority,from,to,count,percent\n5,1,1,2,66.6667\n5,2,3,1,33.3333\n7,1,1,1,100\n", chart("stage-sizes"))
}

func TestAReportComparesLogs(t *testing.T) {
	c := accountingConfig(t)
	c.TaskInputs, c.By = append(c.TaskInputs, swfLog(t)), []string{"input"}
	_, chart := chartsOf(t, c)
	want := fmt.Sprintf("input,from,to,stages,started,mean_wait_s\n%s,1,1,2,1,30\n%[1]s,2,3,1,3,80\n%s,2,3,1,2,4\n", c.TaskInputs[0], c.TaskInputs[1])
	runtest.SameLines(t, "waits", want, chart("waits-by-size"))
}

func TestAReportIsNotWrittenUnderAnotherFormatsName(t *testing.T) {
	c := slurmConfig(t)
	c.Output = filepath.Join(t.TempDir(), "figure.SVG")
	if _, err := pipeline.RunReport(t.Context(), c); !errors.Is(err, pipeline.ErrConfig) || !strings.Contains(err.Error(), "Save SVG") {
		t.Errorf("got %v", err)
	}
}

func TestThePageGivesExplainTheReportsRules(t *testing.T) {
	c := accountingConfig(t)
	c.Where, c.By, c.Gap, c.KeepRepeats = []string{"user!=bob"}, []string{"queue"}, time.Hour, true
	c.Rejects = filepath.Join(t.TempDir(), "bad.csv")
	page, _ := runtest.Output(t, pipeline.RunReport, c)
	for _, want := range []string{
		`"command":"jobstages explain --where 'user!=bob' --gap 1h --dedup=false --rejects /dev/null"`,
		`"input":"--task_input ` + c.TaskInputs[0] + ` --where 'queue=\"gpu, big\"'"`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestAnInputAsTypedLeadsToItsFullPath(t *testing.T) {
	c := accountingConfig(t)
	swf := swfLog(t)
	t.Chdir(filepath.Dir(swf))
	c.TaskInputs, c.By = append(c.TaskInputs, "./log.swf"), []string{"input"}
	page, _ := runtest.Output(t, pipeline.RunReport, c)
	if want := `{"name":"./log.swf","input":"--task_input ` + swf + `"}`; !strings.Contains(page, want) {
		t.Errorf("the page lacks %s", want)
	}
}

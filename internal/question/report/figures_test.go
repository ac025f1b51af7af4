package report_test

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/runtest"
	"example.com/jobstages/pipeline"
)

var scriptsAndTags = regexp.MustCompile(`(?s)<(script|style)>.*?</(script|style)>|<[^>]*>`)

// says fails the test unless the page's text, without its scripts, has each phrase.
func says(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(scriptsAndTags.ReplaceAllString(page, " "))), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q: %.1500s", phrase, text)
		}
	}
}

// totals adds up the two series of the chart over time.
func totals(t *testing.T, chart func(id string) string) (sums [2]int) {
	for _, line := range strings.Fields(chart("submits-over-time"))[1:] {
		for i, cell := range strings.Split(line, ",")[1:] {
			n, err := strconv.Atoi(cell)
			testenv.Must(t, err)
			sums[i] += n
		}
	}
	return sums
}

func TestAUserCountsOnceWhateverItsValues(t *testing.T) {
	rows := "JobID|User|Partition|Submit\n1|bob|q0|2024-03-01T09:00:00\n"
	for i := range 26 {
		rows += strconv.Itoa(i+2) + "|ada|q" + strconv.Itoa(i/2) + "|2024-03-0" + strconv.Itoa(1+i%2) + "T09:00:00\n"
	}
	page, _ := chartsOf(t, pipeline.Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "sacct.txt", rows)}, By: []string{"queue"}})
	says(t, page, "2 users 27 submissions", "27 sessions 1 user with more than one", "q0 2 3 ", "other (2 values) 2 pairs 4 ", "each pair of a user and a value of queue")
}

func TestWhereKeepsAShareOfJobsAndNotOfRecords(t *testing.T) {
	c := accountingConfig(t)
	again := testenv.ReadFile(t, c.TaskInputs[0]) + "6|cy|short|5|2024-03-01T12:00:00|Unknown|Unknown|PENDING\n"
	c.TaskInputs = append(c.TaskInputs, testenv.WriteFile(t, t.TempDir(), "later.txt", again))
	page, _ := chartsOf(t, c)
	says(t, page, "6 submissions of 6 read")

	c.Where = []string{"user=ada"}
	page, chart := chartsOf(t, c)
	says(t, page, "Sessions of users, where user=ada", "--where keeps 50.0% of the 6 submissions read.", "3 submissions of 6 read")
	if got := totals(t, chart); got != [2]int{6, 3} {
		t.Errorf("over time, %v were read and counted", got)
	}
}

func eventsConfig(t *testing.T) pipeline.Config {
	dir := t.TempDir()
	return pipeline.Config{
		TaskInputs: []string{testenv.WriteFile(t, dir, "t.csv", "time,job_id,task_index,event_type,priority\n"+
			"1,1,0,SUBMIT,9\n1,1,0,SUBMIT,9\n2,1,1,SUBMIT,0\n3,1,2,SUBMIT,0\n4,1,3,SUBMIT,0\n5,2,0,SUBMIT,0\n")},
		JobInputs: []string{testenv.WriteFile(t, dir, "j.csv", "time,job_id,event_type\n9,1,FINISH\n9,2,KILL\n")},
	}
}

func TestWhereAndTheEndingsEachHaveTheirShare(t *testing.T) {
	c := eventsConfig(t)
	c.Where, c.Dedup = []string{"priority=9"}, true
	page, chart := chartsOf(t, c)
	says(t, page, "The 1 finished job holds 83.3% of the 6 SUBMITs read. --where keeps 25.0% of the finished jobs' 4 SUBMITs.", "1 SUBMIT of 6 read, with repeats")
	if got := totals(t, chart); got != [2]int{5, 1} {
		t.Errorf("over time, %v were read and counted", got)
	}
}

func TestAnEmptyPageNamesTheCause(t *testing.T) {
	for want, change := range map[string]func(*pipeline.Config){
		"no submission passes --where.":                                func(c *pipeline.Config) { *c = accountingConfig(t); c.Where = []string{"user=eve"} },
		"no SUBMIT of a selected job passes --where.":                  func(c *pipeline.Config) { c.Where = []string{"priority=5"} },
		"with --job_where, no job in the input has a FINISH event":     func(c *pipeline.Config) { c.JobWhere = []string{"job_id=2"} },
		"in the range of --from and --to, the task input has no rows.": func(c *pipeline.Config) { c.From, c.EndedBy = 7, datatypes.AnyJob },
	} {
		c := eventsConfig(t)
		change(&c)
		page, _ := chartsOf(t, c)
		says(t, page, "to show: "+want)
	}
}

func TestAPageSaysWhichChartsItLacks(t *testing.T) {
	page, _ := chartsOf(t, slurmConfig(t))
	says(t, page, "There is no chart of waits", "There is no chart of failures")
	page, _ = chartsOf(t, pipeline.Config{Trace: testenv.Testdata(t, "rules")})
	says(t, page, "There is no chart of the largest stages")
	if page, _ = runtest.Output(t, pipeline.RunReport, accountingConfig(t)); strings.Contains(page, "There is no chart") {
		t.Error("a page with all charts says that it lacks one")
	}
}

func TestTheFiguresOfRealLogs(t *testing.T) {
	page, _ := chartsOf(t, pipeline.Config{TaskInputs: []string{testenv.Shared(t, "logs/torque-20130819.gz")}, Where: []string{"user=gandalf"}})
	says(t, page, "--where keeps 57.7% of")
	page, _ = chartsOf(t, pipeline.Config{TaskInputs: []string{testenv.Shared(t, "logs/NASA-iPSC-1993-3.1-cln.swf.gz")}, By: []string{"cores"}})
	says(t, page, "69 users", "64 users with more than one")
}

func TestThePageLeadsWithTheFloodAndShowsWhoWaited(t *testing.T) {
	rows := "JobID|User|Partition|Submit|Start|End|State\n" +
		"1_[1-3]|flood|a|2024-03-01T09:00:30|2024-03-01T09:02:00|2024-03-01T09:02:00|CANCELLED\n" +
		"2|behind|b|2024-03-01T09:01:00|Unknown|Unknown|PENDING\n"
	for i := range 5 {
		at := "2024-03-01T08:5" + strconv.Itoa(i) + ":00"
		rows += strconv.Itoa(3+i) + "|trickle|a|" + at + "|" + at + "|" + at + "|COMPLETED\n"
	}
	c := pipeline.Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "sacct.txt", rows)}}
	page, chart := chartsOf(t, c)
	says(t, page, "10m . The highest peak is that of the session that began at 2024-03-01 09:00:30 UTC: user flood had 3 jobs in the system at once",
		"The largest session began at 2024-03-01 08:50:00 UTC: user trickle had 5")
	runtest.SameLines(t, "the jobs that wait", "from,job_id,waiting\n2024-03-01T09:00:00Z,flood,1.5\n2024-03-01T09:01:00Z,flood,3\n"+
		"2024-03-01T09:01:00Z,behind,1\n2024-03-01T09:02:00Z,behind,1\n", chart("waiting-jobs"))
	runtest.SameLines(t, "the lengths", "from_s,below_s,count,percent\n0,1,2,66.6667\n128,256,1,33.3333\n", chart("stage-lengths"))

	c.By = []string{"queue"}
	if _, chart = chartsOf(t, c); !strings.Contains(chart("waiting-jobs"), "Z,behind (b),1\n") {
		t.Errorf("by queue, the jobs that wait are %s", chart("waiting-jobs"))
	}
}

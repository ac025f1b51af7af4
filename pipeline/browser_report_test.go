//go:build browser

package pipeline

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/testenv"
)

const (
	drawnCharts = `[...document.querySelectorAll(".chart > svg")].filter(c => c.querySelector("[aria-label=rect], [aria-label=dot], [aria-label=bar]")).length`
	cutLabels   = `[...document.querySelectorAll(".chart text")].filter(t => {
		const a = t.getBoundingClientRect(), b = t.closest(".chart").getBoundingClientRect();
		return a.left < b.left - 1 || a.right > b.right + 1;
	}).map(t => t.textContent)`
	listedJobs = "#job-table > tbody > tr > th"
	jobRows    = "#job-table > tbody > tr:not(.detail)"
	stageRows  = ".detail tbody tr"
)

func TestTheReportInABrowser(t *testing.T) {
	browser, paste := startBrowser(t), buildProgram(t)
	for name, test := range map[string]func(*testing.T, *rod.Browser){
		"fits a desktop, a phone and A4":   pageFits,
		"shows whole numbers on its axes":  axesHoldMillions,
		"opens with what it covers":        openingSaysWhatIsCovered,
		"tells values to keys and touch":   chartsTellTheirValues,
		"saves charts":                     chartsAreSaved,
		"splits by a key":                  chartsAreSplit,
		"gives stages and lower bounds":    tableGivesStages,
		"finds what is typed or pasted":    searchFindsJobs,
		"keeps its box and rows together":  tableKeepsItsView,
		"gives commands that work":         func(t *testing.T, b *rod.Browser) { commandsWork(t, b, paste) },
		"keeps names as text":              func(t *testing.T, b *rod.Browser) { namesStayText(t, b, paste) },
		"speaks of a batch system's users": func(t *testing.T, b *rod.Browser) { batchLogHasUsers(t, b, paste) },
	} {
		t.Run(name, func(t *testing.T) { test(t, browser) })
	}
}

func rulesConfig(t *testing.T) Config { return Config{Trace: testenv.Testdata(t, "rules")} }

var sampleConfig = Config{TaskInputs: []string{sample.Tasks}, JobInputs: []string{sample.Jobs}, EndedBy: datatypes.AnyJob}

func pageFits(t *testing.T, browser *rod.Browser) {
	for by, charts := range map[string]int{"": 6, "user": 7} {
		for _, width := range []int{desktop, phone} {
			page := openReport(t, browser, sampleConfig, by, width)
			sameLines(t, fmt.Sprintf("charts, page's width and cut labels by %q", by), fmt.Sprint(charts, " ", width, " "),
				evaluate(page, drawnCharts+` + " " + Math.max(innerWidth, document.documentElement.scrollWidth) + " " + `+cutLabels))
			if width == phone {
				page.MustEval(`() => document.querySelector("#jobs .scroll").scrollTo(1000, 0)`)
				sameLines(t, "scrolled sideways, and the job in view", "true", evaluate(page,
					`document.querySelector("#jobs .scroll").scrollLeft > 0 && document.querySelector("`+listedJobs+`").getBoundingClientRect().left > 0`))
				continue
			}
			// A4 with margins of 2 cm.
			testenv.Must(t, proto.EmulationSetEmulatedMedia{Media: "print"}.Call(page.MustSetViewport(642, 900, 1, false)))
			sameLines(t, "cells beyond the paper", "0", evaluate(page,
				`[...document.querySelectorAll("th, td, .chart > svg")].filter(c => c.getBoundingClientRect().right > 642).length`))
		}
	}
}

func axesHoldMillions(t *testing.T, browser *rod.Browser) {
	page := openReport(t, browser, rulesConfig(t), "", phone)
	// Reading so many rows would take minutes, so the counts are raised on the page.
	page.MustEval(`() => {
		report.series[0].stageSizes[0].count = report.series[0].gaps[0].later_stages = report.submits[0].all_jobs = 48375166;
		redraws.forEach((draw) => draw());
	}`)
	sameLines(t, "labels of ten million, and cut ones", "3 ", fmt.Sprint(strings.Count(texts(page, ".chart text"), "|10,000,000|"), " ", evaluate(page, cutLabels)))
}

func openingSaysWhatIsCovered(t *testing.T, browser *rod.Browser) {
	c := rulesConfig(t)
	page := openReport(t, browser, c, "", desktop)
	sameLines(t, "headlines", "16|47|25|5|4.3%", texts(page, ".headlines b"))
	sameLines(t, "opening", "The 16 finished jobs hold 92.2% of the 51 SUBMITs read.|"+
		"10 stages come after a job's first: 10 bring new tasks, and 0 only resubmit earlier ones.", texts(page, "#opening li"))

	c.EndedBy = datatypes.EndedByKill
	page = openReport(t, browser, c, "", desktop)
	sameLines(t, "a single job", "selected job 111", texts(page, ".headlines div:first-child span")+" "+texts(page, listedJobs))
	sameLines(t, "its opening", "The 1 selected job holds 3.9% of the 51 SUBMITs read. To take in the rest, use --ended_by any.|"+
		"No selected job has more than one stage.", texts(page, "#opening li"))

	c.EndedBy = datatypes.EndedByLost
	page = openReport(t, browser, c, "outcome", desktop)
	sameLines(t, "no job", "There are no stages to show: no job in the input has a LOST event (see --ended_by).", texts(page, "#empty"))
}

func chartsTellTheirValues(t *testing.T, browser *rod.Browser) {
	page := openReport(t, browser, rulesConfig(t), "", phone)
	page.Keyboard.MustType(input.Tab)
	sameLines(t, "on reaching the first chart", "1 SUBMIT 13 stages", texts(page, "#stage-sizes .readout"))
	page.Keyboard.MustType(input.ArrowRight)
	sameLines(t, "one to the right", "2 to 3 SUBMITs 10 stages", texts(page, "#stage-sizes .readout"))
	for _, chart := range page.MustElements(".chart") {
		if chart.MustType(input.End); chart.MustElement(".readout").MustText() == "" {
			t.Errorf("%s tells the keyboard nothing", *chart.MustAttribute("aria-label"))
		}
	}
	page.MustElement("#stage-sizes [aria-label=rect] rect:last-child").MustTap()
	sameLines(t, "tapped", "4 to 7 SUBMITs 2 stages", texts(page, "#stage-sizes .readout"))
}

// svgTexts returns a saved chart's title and its key. It fails the test unless the file is XML.
func svgTexts(t *testing.T, file string) (title string, key []string) {
	var svg struct {
		Title string   `xml:"title"`
		Key   []string `xml:"g>g>text"`
	}
	testenv.Must(t, xml.Unmarshal([]byte(file), &svg))
	return svg.Title, svg.Key
}

func chartsAreSaved(t *testing.T, browser *rod.Browser) {
	page := openReport(t, browser, rulesConfig(t), "", desktop)
	sameLines(t, "data", "from,to,count\n1,1,13\n2,3,10\n4,7,2\n", saved(page, "Save data: Stage sizes"))
	title, key := svgTexts(t, saved(page, "Save SVG: SUBMITs over time"))
	sameLines(t, "title and key", "SUBMITs over time [all jobs finished jobs]", fmt.Sprint(title, " ", key))
}

func chartsAreSplit(t *testing.T, browser *rod.Browser) {
	c := rulesConfig(t)
	c.EndedBy = datatypes.AnyJob
	page := openReport(t, browser, c, "outcome", desktop)
	sameLines(t, "colour key", "finish 16 47 92.2% 25 10 10 4.3%|kill 1 2 3.9% 1 0 0 0.0%|running 1 2 3.9% 1 0 0 0.0%", texts(page, "#groups tbody tr"))
	page.MustElement("#groups input").MustType(input.Space)
	title, key := svgTexts(t, saved(page, "Save SVG: Stage sizes"))
	sameLines(t, "without the first group", "Stage sizes, by outcome [kill running]", fmt.Sprint(title, " ", key))
	sameLines(t, "data", "outcome,from,to,count\nkill,2,3,1\nrunning,2,3,1\n", saved(page, "Save data: Stage sizes"))
}

// logConfig is an input of two tables with headers.
func logConfig(t *testing.T, taskRows, jobRows string) Config {
	dir := filepath.Join(t.TempDir(), "it's $HOME")
	return Config{
		TaskInputs: []string{testenv.WriteFile(t, dir, "tasks.csv", "time,job_id,task_index,event_type\n"+taskRows)},
		JobInputs:  []string{testenv.WriteFile(t, dir, "jobs.csv", "time,job_id,event_type\n"+jobRows)},
	}
}

func tableGivesStages(t *testing.T, browser *rod.Browser) {
	c := logConfig(t, `0,1,0,SUBMIT
0,1,1,SUBMIT
700000000,1,1,SUBMIT
1301000000,1,2,SUBMIT
1311000000,1,0,SUBMIT
0,2,0,SUBMIT
1000000000,3,0,SUBMIT
1000000000,4,0,SUBMIT
`, `0,1,SUBMIT
864700000000,1,FINISH
0,2,SUBMIT
1000000000,3,SUBMIT
1060000000,3,FINISH
1120000000,4,KILL
`)
	c.EndedBy = datatypes.AnyJob
	page := openReport(t, browser, c, "", phone)
	sameLines(t, "durations", "≥ 10 d|unknown|1 min|≥ 2 min", texts(page, jobRows+" > td:nth-last-child(2)"))
	sameLines(t, "stages that are 2 pixels wide and apart", "3", evaluate(page, `[...document.querySelector(".timeline").querySelectorAll("rect:not(.track)")]
		.map(r => r.getBoundingClientRect()).filter((r, i, all) => r.width >= 2 && (i == 0 || r.left - all[i - 1].right >= 2)).length`))
	page.MustElement(listedJobs + " button").MustType(input.Enter)
	sameLines(t, "stages", "1 before the trace unknown 2 2 2|2 0d 00:11:40 0 s 1 1 0|3 0d 00:21:41 10 s 2 2 1", texts(page, stageRows))
}

func searchFindsJobs(t *testing.T, browser *rod.Browser) {
	c := rulesConfig(t)
	c.EndedBy = datatypes.AnyJob
	page := openReport(t, browser, c, "", desktop)
	for _, query := range []string{
		"107", " job 107 ", "Job ID: 107", "(107,4)", "107,4", "107\t4", `{"job_id":107,"submits":4}`, "600000000,107,2,4",
		"107,2,4600000000,4600000000,4,4,true,finish,false", "finished job 107", "Job 107 has the line (107,4): it finished",
	} {
		searchFor(page, query)
		sameLines(t, query, "107", texts(page, listedJobs+", #elsewhere p"))
	}
	for query, want := range map[string]string{"killed": "111", "kill": "111", "118": "6000000118", "6,000,000,118": "6000000118", "nothing": ""} {
		searchFor(page, query)
		sameLines(t, query, want, texts(page, listedJobs+", #elsewhere p"))
	}
	searchFor(page, "finished")
	sameLines(t, "finished", "15 of 17 listed jobs", texts(page, "#matches"))
}

func tableKeepsItsView(t *testing.T, browser *rod.Browser) {
	page := openReport(t, browser, sampleConfig, "", desktop)
	page.MustEval(`() => document.querySelector("#jobs .scroll").scrollTo(0, 300)`)
	page.MustElementR("th button", "^Job$").MustType(input.Enter)
	sameLines(t, "scrolled by, after sorting", "0", evaluate(page, `document.querySelector("#jobs .scroll").scrollTop`))
	if ids := strings.Split(texts(page, listedJobs), "|"); ids[0] >= ids[1] {
		t.Errorf("sorted by job: %v", ids)
	}

	searchFor(page, "killed")
	want := "killed " + texts(page, listedJobs)
	page.MustNavigate("data:text/html,elsewhere").MustWaitLoad().MustNavigateBack().MustElement(listedJobs)
	page.MustWait(`() => document.querySelector("#search").value != ""`)
	sameLines(t, "after Back", want, evaluate(page, `document.querySelector("#search").value`)+" "+texts(page, listedJobs))
}

type pasteFunc = func(t *testing.T, line string) string

func commandsWork(t *testing.T, browser *rod.Browser, paste pasteFunc) {
	// There are more jobs than the page lists. The last one's count depends on every setting.
	const last = 30_000
	var taskRows, jobRows strings.Builder
	for job := 1; job <= last; job++ {
		fmt.Fprintf(&taskRows, "5000,%d,0,new\n5100,%[1]d,1,new\n", job)
		fmt.Fprintf(&jobRows, "5110,%d,KILL\n", job)
	}
	fmt.Fprintf(&taskRows, "bad\n4999,%d,0,new\n5000,%[1]d,0,new\n5200,%[1]d,0,new\n5400,%[1]d,0,new\n5401,%[1]d,0,new\n5402,%[1]d,0,new\n", last+1)
	fmt.Fprintf(&taskRows, "5000,%d,0,new\n", last+1)
	fmt.Fprintf(&jobRows, "5110,%d,KILL\n", last+1)
	c := logConfig(t, taskRows.String(), jobRows.String())
	c.Layout = datatypes.Layout{EventTypes: "new=submit,KILL=kill", TimeUnit: "s"}
	c.Gap, c.EndedBy, c.Dedup, c.From, c.To = 100*time.Second, datatypes.EndedByKill, true, 5000e6, 5401e6
	c.Rejects = filepath.Join(t.TempDir(), "rejects.csv")
	page := openReport(t, browser, c, "", desktop)
	rejects := testenv.ReadFile(t, c.Rejects)
	sameLines(t, "warning", "Warning: the results leave out 1 bad row, listed in the rejects file.", texts(page, ".warning"))

	searchFor(page, "(30000,2)")
	sameLines(t, "a job that is not listed", "Job 30000 has the line (30000,2): it was killed, and its only stage has 2 SUBMITs.", paste(t, texts(page, "#elsewhere code")))
	searchFor(page, "30001")
	sameLines(t, "a listed job", "Job 30001 has the line (30001,1): it was killed, and stage 1, the largest of 3, has 1 SUBMIT.", paste(t, texts(page, ".detail code")))
	sameLines(t, "the rejects", rejects, testenv.ReadFile(t, c.Rejects))

	page = openReport(t, browser, sampleConfig, "", desktop)
	searchFor(page, "job 999999999999")
	sameLines(t, "a job that is not there", "Job 999999999999 has no line: it is not in the input.", paste(t, texts(page, "#elsewhere code")))
}

func namesStayText(t *testing.T, browser *rod.Browser, paste pasteFunc) {
	// The slash in the closing tag makes a folder of the file name's first part.
	const markup = `</script><script>console.error("run")</script><img src=x>`
	shown := map[string]string{markup: markup, "it's $(date), `x`!": "it's $(date), `x`!", "--help": "--help", "a\x1b[2J\tb'": `"a\x1b[2J\tb'"`, "007": "007"}
	rows := "at,who\n"
	for name := range shown {
		rows += `2017-01-02T03:04:05Z,"` + strings.ReplaceAll(name, `"`, `""`) + "\"\n"
	}
	c := Config{
		TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), markup+".csv", rows)}, EndedBy: datatypes.AnyJob,
		Layout: datatypes.Layout{TaskColumns: "time=at,job_name=who,type=none"}, From: 1e15,
	}
	page := openReport(t, browser, c, "", desktop)
	if !strings.Contains(texts(page, "#inputs dd"), markup) {
		t.Error("the file's name is missing")
	}
	for _, name := range shown {
		searchFor(page, name)
		sameLines(t, "found", name+"|1 2017-01-02 03:04:05 0 s 1", texts(page, listedJobs+", "+stageRows))
		sameLines(t, "explained", "Job "+name+" has a line: its only stage has 1 SUBMIT.", paste(t, texts(page, ".detail code")))
	}
	searchFor(page, `{"job_id":"a\u001b[2J\tb'","submits":1}`)
	sameLines(t, "found by its line", `"a\x1b[2J\tb'"`, texts(page, listedJobs))
	searchFor(page, "no one's")
	sameLines(t, "not there", "Job no one's has no line: it is not in the range read.", paste(t, texts(page, "#elsewhere code")))
}

func batchLogHasUsers(t *testing.T, browser *rod.Browser, paste pasteFunc) {
	page := openReport(t, browser, slurmConfig(t), "user", desktop)
	sameLines(t, "heads", "User|Largest session|Sessions|Submissions|Active for|Timeline", texts(page, "#job-table th[scope=col]"))
	for _, word := range []string{"SUBMIT", "stage ", "stages", "task"} {
		if text := texts(page, "h1, .lead, #opening, .headlines, #groups, .charts, #jobs"); strings.Contains(text, word) {
			t.Errorf("the page says %q: %s", word, text)
		}
	}
	sameLines(t, "data", "user,from,to,count\nada,1,1,1\nada,2,3,1\n'=1+<b>,1,1,1\n", saved(page, "Save data: Session sizes"))
	_, key := svgTexts(t, saved(page, "Save SVG: Session sizes"))
	sameLines(t, "key", "[ada =1+<b>]", fmt.Sprint(key))
	searchFor(page, "user ada")
	sameLines(t, "sessions", "1 2024-03-01 09:00:00 5 min 2|2 2024-03-02 10:00:00 0 s 1", texts(page, stageRows))
	sameLines(t, "explained", "User ada has a line: session 1, the largest of 2, has 2 submissions.", paste(t, texts(page, ".detail code")))
}

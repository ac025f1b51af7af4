//go:build browser

package report_test

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/runtest"
	"example.com/jobstages/pipeline"
)

const (
	drawnCharts = `[...document.querySelectorAll(".chart > svg")].filter(c => c.querySelector("[aria-label=rect], [aria-label=dot], [aria-label=bar]")).length`
	cutLabels   = `[...document.querySelectorAll(".chart text")].filter(t => {
		const a = t.getBoundingClientRect(), b = t.closest(".chart").getBoundingClientRect();
		return a.left < b.left - 1 || a.right > b.right + 1;
	}).map(t => t.textContent)`
	tooWide    = `[...document.querySelectorAll("html, .fitted, .stages")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.className + e.scrollWidth)`
	listedJobs = "#job-table > tbody > tr > th"
	jobRows    = "#job-table > tbody > tr:not(.detail)"
	stageRows  = ".detail tbody tr"
)

func TestTheReportInABrowser(t *testing.T) {
	paste := buildProgram(t)
	tests := map[string]func(session){
		"fits a desktop, a phone and A4":   pageFits,
		"shows whole numbers on its axes":  axesHoldMillions,
		"opens with what it covers":        openingSaysWhatIsCovered,
		"shows values to keys and touch":   chartsShowTheirValues,
		"saves charts":                     chartsAreSaved,
		"splits by a key":                  chartsAreSplit,
		"gives stages and lower bounds":    tableGivesStages,
		"opens a long list at its largest": longListShowsItsLargest,
		"finds what is typed or pasted":    searchFindsJobs,
		"tells a group from an ID":         searchKnowsGroups,
		"keeps its controls and its view":  pageKeepsItsView,
		"gives commands that work":         func(s session) { commandsWork(s, paste) },
		"keeps names as text":              func(s session) { namesStayText(s, paste) },
		"speaks of a batch system's users": func(s session) { batchLogHasUsers(s, paste) },
		"compares logs and columns":        func(s session) { groupsAreColumns(s, paste) },
		"reads the dot under the pointer":  readoutFollowsTheDots,
		"counts pairs as pairs":            pairsAreNotUsers,
		"knows the names of its key":       searchKnowsTheKey,
		"draws shares in every chart":      allChartsTakeShares,
		"names the users who wait":         waitingJobsAreNamed,
		"labels each time once":            timeLabelsDiffer,
	}
	for browser := range browsers {
		t.Run(browser, func(t *testing.T) {
			t.Parallel()
			url := startBrowser(t, browser).url
			for name, test := range tests {
				t.Run(name, func(t *testing.T) { test(session{t, url}) })
			}
		})
	}
}

func rulesConfig(t *testing.T) pipeline.Config {
	return pipeline.Config{Trace: testenv.Testdata(t, "rules")}
}

var sampleConfig = pipeline.Config{TaskInputs: []string{sample.Tasks}, JobInputs: []string{sample.Jobs}, EndedBy: datatypes.AnyJob}

func pageFits(s session) {
	for by, charts := range map[string]int{"": 6, "user": 7} {
		for _, width := range []int{phone, desktop} {
			s.open(sampleConfig, by, width)
			s.press(listedJobs+" button", enter)
			runtest.SameLines(s.T, fmt.Sprintf("charts, parts that scroll sideways and cut labels by %q at %d", by, width), fmt.Sprint(charts, "  "),
				s.evaluate(drawnCharts+` + " " + `+tooWide+` + " " + `+cutLabels))
		}
		// A4 with margins of 2 cm. WebDriver cannot emulate print, so the style sheet's two media change places.
		s.open(sampleConfig, by, 642)
		s.run(`for (const {media} of document.styleSheets[0].cssRules) if (media) media.mediaText = media.mediaText.replace(/print|screen/, (m) => m == "print" ? "screen" : "print")`)
		runtest.SameLines(s.T, "cells beyond the paper", "0", s.evaluate(
			`[...document.querySelectorAll("th, td, .chart > svg")].filter(c => c.getBoundingClientRect().right > 642).length`))
	}
}

func axesHoldMillions(s session) {
	s.open(rulesConfig(s.T), "", phone)
	// Reading so many rows would take minutes, so the counts are raised on the page.
	s.run(`for (const [id, count] of [["stage-sizes", /,13,/], ["stages-by-gap", /,\d+,(?=[\d.]+\n)/], ["submits-over-time", /,\d+,/]]) {
		report.series[0].csv[id] = report.series[0].csv[id].replace(count, ",48375166,");
	}
	redraws.forEach((draw) => draw())`)
	runtest.SameLines(s.T, "labels of ten million, and cut ones", "3 ", fmt.Sprint(strings.Count(s.texts(".chart text"), "|10,000,000|"), " ", s.evaluate(cutLabels)))
}

func openingSaysWhatIsCovered(s session) {
	c := rulesConfig(s.T)
	s.open(c, "", desktop)
	runtest.SameLines(s.T, "headlines", "16|47|25|5|4.3%", s.texts(".headlines b"))
	runtest.SameLines(s.T, "opening", "The 16 finished jobs hold 92.2% of the 51 SUBMITs read.|"+
		"10 stages come after a job's first: 10 bring new tasks, and 0 only resubmit earlier ones.", s.texts("#opening li"))

	c.EndedBy = datatypes.EndedByKill
	s.open(c, "", desktop)
	runtest.SameLines(s.T, "a single job", "selected job 111", s.texts(".headlines div:first-child span")+" "+s.texts(listedJobs))
	runtest.SameLines(s.T, "its opening", "The 1 selected job holds 3.9% of the 51 SUBMITs read. To take in the rest, use --ended_by any.|"+
		"No selected job has more than one stage.", s.texts("#opening li"))

	c.EndedBy = datatypes.EndedByLost
	s.open(c, "outcome", desktop)
	runtest.SameLines(s.T, "no job", "There are no stages to show: no job in the input has a LOST event (see --ended_by).", s.texts("#empty"))
}

func chartsShowTheirValues(s session) {
	s.open(rulesConfig(s.T), "", desktop)
	s.press("#stages-per-job .save button:last-child", tab)
	runtest.SameLines(s.T, "reached by Tab", "pauses", s.evaluate(`document.activeElement.closest("section").id`))
	s.press("#stage-sizes .chart", right)
	runtest.SameLines(s.T, "one to the right", "2 to 3 SUBMITs 10 stages", s.texts("#stage-sizes .readout"))
	for id := range strings.SplitSeq(s.evaluate(`[...document.querySelectorAll(".chart")].map(c => c.parentNode.id)`), ",") {
		s.press("#"+id+" .chart", end)
		if s.texts("#"+id+" .readout") == "" {
			s.Errorf("%s shows the keyboard nothing", id)
		}
	}
	pointer := "touch"
	if strings.Contains(s.Name(), "WebKit") {
		pointer = "mouse" // Its driver has no touch.
	}
	s.point(pointer, "#stage-sizes [aria-label=rect] rect:last-child")
	runtest.SameLines(s.T, "tapped", "4 to 7 SUBMITs 2 stages", s.texts("#stage-sizes .readout"))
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

func chartsAreSaved(s session) {
	s.open(rulesConfig(s.T), "", desktop)
	runtest.SameLines(s.T, "data", "from,to,count,percent\n1,1,13,52\n2,3,10,40\n4,7,2,8\n", s.saved("Save data: Stage sizes"))
	title, key := svgTexts(s.T, s.saved("Save SVG: SUBMITs over time"))
	runtest.SameLines(s.T, "title and key", "SUBMITs over time [all jobs finished jobs]", fmt.Sprint(title, " ", key))
}

func chartsAreSplit(s session) {
	c := rulesConfig(s.T)
	c.EndedBy = datatypes.AnyJob
	s.open(c, "outcome", desktop)
	runtest.SameLines(s.T, "colour key", "finish 16 47 92.2% 25 10 10 4.3%|kill 1 2 3.9% 1 0 0 0.0%|running 1 2 3.9% 1 0 0 0.0%", s.texts("#groups tbody tr"))
	s.press("#stages-by-gap .chart", end)
	runtest.SameLines(s.T, "at another gap", "together: 1 later, of 18 stages", s.texts("#stages-by-gap .readout div:last-child"))
	note := s.texts("#pauses p")
	s.press("#groups tbody input", " ")
	if hidden := s.texts("#pauses p"); !strings.Contains(note, "pauses next to a stage from before") || strings.Contains(hidden, "before") {
		s.Errorf("the note on pauses went from %q to %q", note, hidden)
	}
	if svg := s.saved("Save SVG: Pauses between a job's SUBMITs"); !strings.Contains(svg, "of outcome kill; running only") || strings.Contains(svg, "all jobs") {
		s.Errorf("the caption does not say what is shown: %.1000s", svg)
	}
	title, key := svgTexts(s.T, s.saved("Save SVG: Stage sizes"))
	runtest.SameLines(s.T, "without the first group", "Stage sizes, by outcome [kill running]", fmt.Sprint(title, " ", key))
	runtest.SameLines(s.T, "data", "outcome,from,to,count,percent\nkill,2,3,1,100\nrunning,2,3,1,100\n", s.saved("Save data: Stage sizes"))
}

// logConfig is an input of two tables with headers.
func logConfig(t *testing.T, taskRows, jobRows string) pipeline.Config {
	dir := filepath.Join(t.TempDir(), "it's $HOME")
	return pipeline.Config{
		TaskInputs: []string{testenv.WriteFile(t, dir, "tasks.csv", "time,job_id,task_index,event_type\n"+taskRows)},
		JobInputs:  []string{testenv.WriteFile(t, dir, "jobs.csv", "time,job_id,event_type\n"+jobRows)},
	}
}

func tableGivesStages(s session) {
	c := logConfig(s.T, `0,1,0,SUBMIT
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
	s.open(c, "", phone)
	runtest.SameLines(s.T, "durations", "≥ 10 d|unknown|1 min|≥ 2 min", s.texts(jobRows+" > td:nth-last-child(2)"))
	runtest.SameLines(s.T, "stages that are 2 pixels wide and apart", "3", s.evaluate(`[...document.querySelector(".timeline").querySelectorAll("rect:not(.track)")]
		.map(r => r.getBoundingClientRect()).filter((r, i, all) => r.width >= 2 && (i == 0 || r.left - all[i - 1].right >= 2)).length`))
	s.press(listedJobs+" button", enter)
	runtest.SameLines(s.T, "stages", "1 before the trace unknown 2 2 2|2 0d 00:11:40 0 s 1 1 0|3 0d 00:21:41 10 s 2 2 1", s.texts(stageRows))
}

func searchFindsJobs(s session) {
	c := rulesConfig(s.T)
	c.EndedBy = datatypes.AnyJob
	s.open(c, "", desktop)
	for _, query := range []string{
		"107", " job 107 ", "Job ID: 107", "(107,4)", "107,4", "107\t4", `{"job_id":107,"submits":4}`, "600000000,107,2,4",
		"107,2,4600000000,4600000000,4,4,true,finish,false", "finished job 107", "Job 107 has the line (107,4): it finished",
	} {
		s.searchFor(query)
		runtest.SameLines(s.T, query, "107", s.texts(listedJobs+", #elsewhere p"))
	}
	for query, want := range map[string]string{"killed": "111", "kill": "111", "118": "6000000118", "6,000,000,118": "6000000118", "nothing": ""} {
		s.searchFor(query)
		runtest.SameLines(s.T, query, want, s.texts(listedJobs+", #elsewhere p"))
	}
	s.searchFor("finished")
	runtest.SameLines(s.T, "finished", "15 of 17 listed jobs: finished", s.texts("#matches"))
}

func searchKnowsGroups(s session) {
	dir := s.TempDir()
	s.open(pipeline.Config{
		TaskInputs: []string{testenv.WriteFile(s.T, dir, "t.csv", "time,job_id,event_type,priority\n1,39,SUBMIT,0\n1,40,SUBMIT,9\n1,41,SUBMIT,9\n1,42,SUBMIT,19\n")},
		JobInputs:  []string{testenv.WriteFile(s.T, dir, "j.csv", "time,job_id,event_type\n2,39,KILL\n2,40,KILL\n2,41,FINISH\n2,42,KILL\n")},
		EndedBy:    datatypes.AnyJob,
	}, "priority", desktop)
	for query, want := range map[string]string{
		"priority 9 killed": "1 of 4 listed jobs: priority 9, killed|40",
		"killed priority=9": "1 of 4 listed jobs: priority 9, killed|40",
		"9":                 "1 of 4 listed jobs: “9” in the ID|39",
		"priority 3":        "No listed job has priority “3”. Try one of: 0, 9, 19.",
		"class 3":           "“class” is not understood. Try an ID, an outcome, “priority” and a value or a line of results.",
	} {
		s.searchFor(query)
		runtest.SameLines(s.T, query, want, s.texts("#matches, #elsewhere p, "+listedJobs))
	}
}

func longListShowsItsLargest(s session) {
	rows := "80000000000,1,1,SUBMIT\n"
	for stage := range 100 {
		rows += fmt.Sprintf("%d000000000,1,0,SUBMIT\n", stage+1)
	}
	s.open(logConfig(s.T, rows, "1,1,FINISH\n"), "", phone)
	s.press(listedJobs+" button", enter+enter)
	runtest.SameLines(s.T, "the largest and the heads in view", "true,true", s.evaluate(`[".stages .largest td", ".stages th"].map(part => {
		const cell = document.querySelector(part), box = cell.getBoundingClientRect();
		return document.elementFromPoint(box.left + 3, box.top + box.height / 2) == cell;
	})`))
}

func pageKeepsItsView(s session) {
	s.open(sampleConfig, "outcome", desktop)
	s.press("#groups tbody input", " ")
	s.press("#shares", " ")
	s.evaluate(`document.querySelector("#jobs .scroll").scrollTo(0, 300)`)
	s.press("#job-table th button", enter)
	runtest.SameLines(s.T, "scrolled by, after sorting", "0", s.evaluate(`document.querySelector("#jobs .scroll").scrollTop`))
	if ids := strings.Split(s.texts(listedJobs), "|"); ids[0] >= ids[1] {
		s.Errorf("sorted by job: %v", ids)
	}

	// Safari would throw at the 101st change of the history, which checkForProblems sees.
	s.searchFor("nothing")
	s.run(`let changes = 0; const replace = history.replaceState.bind(history);
		history.replaceState = (...args) => { if (++changes > 50) throw new Error("too many changes"); replace(...args); };
		for (let i = 0; i < 120; i++) document.querySelector("#search").dispatchEvent(new Event("input"))`)
	s.searchFor("")
	s.press("#search", "killedx"+backspace)
	s.await("the saved view", func() bool { return s.evaluate("history.state?.query") == "killed" })
	s.checkForProblems()

	// Safari resets the controls at some moment after Back, which a test cannot wait for. A form does the same on demand.
	s.run(`const form = document.body.appendChild(Object.assign(document.createElement("form"), {id: "all"}));
		d3.selectAll("input").attr("form", "all");
		form.reset()`)
	runtest.SameLines(s.T, "after a reset", "false,true killed", s.evaluate(
		`["#groups tbody input", "#shares"].map(box => document.querySelector(box).checked) + " " + document.querySelector("#search").value`))

	want := "killed " + s.texts(listedJobs)
	s.post("/url", object{"url": s.evaluate("location.origin")})
	s.post("/back", object{})
	s.await("the rows", func() bool { return s.texts(listedJobs) != "" })
	runtest.SameLines(s.T, "after Back", want, s.evaluate(`document.querySelector("#search").value`)+" "+s.texts(listedJobs))
}

type pasteFunc = func(t *testing.T, line string) string

func commandsWork(s session, paste pasteFunc) {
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
	c := logConfig(s.T, taskRows.String(), jobRows.String())
	c.Layout = datatypes.Layout{EventTypes: "new=submit,KILL=kill", TimeUnit: "s"}
	c.Gap, c.EndedBy, c.Dedup, c.From, c.To = 100*time.Second, datatypes.EndedByKill, true, 5000e6, 5401e6
	c.Rejects = filepath.Join(s.TempDir(), "rejects.csv")
	s.open(c, "", desktop)
	rejects := testenv.ReadFile(s.T, c.Rejects)
	runtest.SameLines(s.T, "warning", "Warning: the results leave out 1 bad row, listed in the rejects file.", s.texts(".warning"))

	s.searchFor("(30000,2)")
	runtest.SameLines(s.T, "a job that is not listed", "Job 30000 has the line (30000,2): it was killed, and its only stage has 2 SUBMITs.", paste(s.T, s.texts("#elsewhere code")))
	s.searchFor("30001")
	runtest.SameLines(s.T, "a listed job", "Job 30001 has the line (30001,1): it was killed, and stage 1, the largest of 3, has 1 SUBMIT.", paste(s.T, s.texts(".detail code")))
	runtest.SameLines(s.T, "the rejects", rejects, testenv.ReadFile(s.T, c.Rejects))

	s.open(sampleConfig, "", desktop)
	s.searchFor("job 999999999999")
	runtest.SameLines(s.T, "a job that is not there", "Job 999999999999 has no line: it is not in the input.", paste(s.T, s.texts("#elsewhere code")))
}

func namesStayText(s session, paste pasteFunc) {
	// The slash in the closing tag makes a folder of the file name's first part.
	const markup = `</script><script>console.error("run")</script><img src=x>`
	shown := map[string]string{markup: markup, "it's $(date), `x`!": "it's $(date), `x`!", "--help": "--help", "a\x1b[2J\tb'": `"a\x1b[2J\tb'"`, "007": "007"}
	rows := "at,who\n"
	for name := range shown {
		rows += `2017-01-02T03:04:05Z,"` + strings.ReplaceAll(name, `"`, `""`) + "\"\n"
	}
	c := pipeline.Config{
		TaskInputs: []string{testenv.WriteFile(s.T, s.TempDir(), markup+".csv", rows)}, EndedBy: datatypes.AnyJob,
		Layout: datatypes.Layout{TaskColumns: "time=at,job_name=who,type=none"}, From: 1e15,
	}
	s.open(c, "", desktop)
	if !strings.Contains(s.texts("#inputs dd"), markup) {
		s.Error("the file's name is missing")
	}
	for _, name := range shown {
		s.searchFor(name)
		runtest.SameLines(s.T, "found", name+"|1 2017-01-02 03:04:05 0 s 1", s.texts(listedJobs+", "+stageRows))
		runtest.SameLines(s.T, "explained", "Job "+name+" has a line: its only stage has 1 SUBMIT.", paste(s.T, s.texts(".detail code")))
	}
	s.searchFor(`{"job_id":"a\u001b[2J\tb'","submits":1}`)
	runtest.SameLines(s.T, "found by its line", `"a\x1b[2J\tb'"`, s.texts(listedJobs))
	s.searchFor("no one's")
	runtest.SameLines(s.T, "not there", "Job no one's has no line: it is not in the range read.", paste(s.T, s.texts("#elsewhere code")))
}

func batchLogHasUsers(s session, paste pasteFunc) {
	s.open(slurmConfig(s.T), "user", desktop)
	runtest.SameLines(s.T, "heads", "User|Largest session|Sessions|Submissions|Active for|Timeline", s.texts("#job-table th[scope=col]"))
	for _, word := range []string{"SUBMIT", "stage ", "stages", "task"} {
		if text := s.texts("h1, .lead, #opening, .headlines, #groups, .charts, #jobs"); strings.Contains(text, word) {
			s.Errorf("the page says %q: %s", word, text)
		}
	}
	runtest.SameLines(s.T, "data", "user,from,to,count,percent\nada,1,1,1,50\nada,2,3,1,50\n'=1+<b>,1,1,1,100\n", s.saved("Save data: Session sizes"))
	_, key := svgTexts(s.T, s.saved("Save SVG: Session sizes"))
	runtest.SameLines(s.T, "key", "[ada =1+<b>]", fmt.Sprint(key))
	s.searchFor("user ada")
	runtest.SameLines(s.T, "sessions", "1 2024-03-01 09:00:00 5 min 2|2 2024-03-02 10:00:00 0 s 1", s.texts(stageRows))
	runtest.SameLines(s.T, "explained", "User ada has a line: session 1, the largest of 2, has 2 submissions.", paste(s.T, s.texts(".detail code")))
}

func groupsAreColumns(s session, paste pasteFunc) {
	c := accountingConfig(s.T)
	c.Layout.TimeZone = "Asia/Tokyo"
	s.open(c, "queue", desktop)
	s.searchFor("queue gpu, big")
	runtest.SameLines(s.T, "sessions", "1 2024-03-01 09:02:00 0 s 1", s.texts(stageRows))
	runtest.SameLines(s.T, "explained", "User ada has a line: its only session has 1 submission.", paste(s.T, s.texts(".detail code")))
	s.evaluate(`document.querySelector("#largest-stages .chart").focus()`)
	runtest.SameLines(s.T, "the largest", "2024-03-01 09:00 short: user ada, 2 submissions in 5 min, mean wait 2 min, 50.0% failed", s.texts("#largest-stages .readout"))

	c.TaskInputs = append(c.TaskInputs, swfLog(s.T))
	s.open(c, "input", desktop)
	runtest.SameLines(s.T, "charts", "10", s.evaluate(drawnCharts))
	for _, axis := range []string{"Share of its sessions (log scale)", "Sessions (log scale)"} {
		runtest.SameLines(s.T, "axis", axis, s.texts("#stage-sizes [aria-label='y-axis label'] text"))
		s.press("#shares", " ")
	}
	s.searchFor("7")
	runtest.SameLines(s.T, "explained", "User 7 has the line (7,2): its only session has 2 submissions.", paste(s.T, s.texts(".detail code")))
}

// sacctLog writes a job for each line of user, partition and submit time.
func sacctLog(t *testing.T, dir, name string, lines ...string) string {
	rows := "JobID|User|Partition|Submit\n"
	for id, line := range lines {
		rows += fmt.Sprintf("%d|%s\n", id+1, strings.ReplaceAll(line, " ", "|"))
	}
	return testenv.WriteFile(t, dir, name, rows)
}

func readoutFollowsTheDots(s session) {
	// The three largest sessions start within a pixel of each other.
	lines := []string{"dan q 2024-04-01T00:00:00"}
	for i, user := range []string{"ada", "bob", "cy"} {
		lines = append(lines, slices.Repeat([]string{fmt.Sprintf("%s q 2024-03-01T09:0%d:00", user, i)}, 64>>(2*i))...)
	}
	s.open(pipeline.Config{TaskInputs: []string{sacctLog(s.T, s.TempDir(), "log", lines...)}}, "", desktop)
	for i, want := range []string{"ada, 64", "bob, 16", "cy, 4", "dan, 1"} {
		s.point("mouse", fmt.Sprintf("#largest-stages [aria-label=dot] > :nth-child(%d)", i+1))
		if got := s.texts("#largest-stages .readout"); !strings.Contains(got, "user "+want+" submission") {
			s.Errorf("the dot of %s shows %q", want, got)
		}
	}

	c := pipeline.Config{TaskInputs: []string{testenv.Shared(s.T, "logs/torque-20130819.gz")}}
	_, chart := chartsOf(s.T, c)
	s.open(c, "", desktop)
	for i, row := range strings.Fields(chart("largest-stages"))[1:6] {
		s.point("mouse", fmt.Sprintf("#largest-stages [aria-label=dot] > :nth-child(%d)", i+1))
		if got, cells := s.texts("#largest-stages .readout"), strings.Split(row, ","); !strings.Contains(got, fmt.Sprintf("user %s, %s submissions", cells[0], cells[3])) {
			s.Errorf("the dot of %s shows %q", row, got)
		}
	}
}

func pairsAreNotUsers(s session) {
	s.open(accountingConfig(s.T), "queue", desktop)
	runtest.SameLines(s.T, "words", "Sessions per pair|Every pair of the result is listed.", s.texts("#stages-per-job h2, #listed"))
	s.searchFor("ada")
	runtest.SameLines(s.T, "found", "2 of 3 listed pairs", s.texts("#matches"))
	s.press("#changes-by-gap .chart", end)
	runtest.SameLines(s.T, "all queues", "together: 1 pair (33.3%)", s.texts("#changes-by-gap .readout div:last-child"))
}

func searchKnowsTheKey(s session) {
	const long = "accounting-export-of-the-cluster-in-the-month-of-"
	dir := s.TempDir()
	c := pipeline.Config{TaskInputs: []string{
		sacctLog(s.T, dir, long+"May", "ada q 2024-05-01T09:00:00"), sacctLog(s.T, dir, long+"June", "bob q 2024-06-01T09:00:00"),
		sacctLog(s.T, dir, "a b,1", "cy q 2024-06-01T09:00:00"), sacctLog(s.T, dir, "data b,1", "dan q 2024-06-01T09:00:00"),
	}}
	s.open(c, "input", desktop)
	runtest.SameLines(s.T, "the key", "a b,1|"+long+"June|"+long+"May|data b,1", s.texts("#groups .name"))
	runtest.SameLines(s.T, "the column", long+"May|"+long+"June|a b,1|data b,1", s.texts(jobRows+" > td > .name"))
	runtest.SameLines(s.T, "cut cells", "0", s.evaluate(`[...document.querySelectorAll("td > .name")].filter(e => e.scrollWidth > e.clientWidth).length`))
	cut := strings.Split(s.texts("#pauses .key text, #stage-sizes .key text"), "|")[1]
	for query, want := range map[string]string{
		long + "May": "ada", "input " + long + "May": "ada", "input=" + c.TaskInputs[0]: "ada", c.TaskInputs[0]: "ada", cut: "bob", "a b,1": "cy", "dan input a b,1": "",
	} {
		s.searchFor(query)
		runtest.SameLines(s.T, query, want, s.texts(listedJobs+", #elsewhere p"))
	}

	var lines []string
	for queue := range 13 {
		lines = append(lines, fmt.Sprintf("u%d q%02[1]d 2024-05-01T09:00:00", queue))
	}
	s.open(pipeline.Config{TaskInputs: []string{sacctLog(s.T, dir, "queues", append(lines, "eve  2024-05-01T09:00:00")...)}}, "queue", desktop)
	for query, want := range map[string]string{"other (2 values)": "u11|u12", "unknown queue": "eve"} {
		s.searchFor(query)
		runtest.SameLines(s.T, query, want, s.texts(listedJobs+", #elsewhere p"))
	}
}

func allChartsTakeShares(s session) {
	// A mean wait is no count, and the jobs that wait are not drawn by group.
	const inCounts = `[...document.querySelectorAll("section:has(.chart):not(#waits-by-size, #waiting-jobs)")]
		.filter(c => ![...c.querySelectorAll("[aria-label$='axis label']")].some(label => /Share|%/.test(label.textContent))).map(c => c.id)`
	for by, c := range map[string]pipeline.Config{"outcome": sampleConfig, "queue": accountingConfig(s.T)} {
		s.open(c, by, desktop)
		charts := s.evaluate(drawnCharts)
		s.press("#shares", " ")
		runtest.SameLines(s.T, "charts, and those still in counts, by "+by, charts+" ", s.evaluate(drawnCharts+` + " " + `+inCounts))
	}
	s.open(accountingConfig(s.T), "queue", desktop)
	s.press("#shares", " ")
	s.evaluate(`document.querySelector("#largest-stages .chart").focus()`)
	if got := s.texts("#largest-stages .readout"); !strings.Contains(got, "2 submissions (50.0%)") {
		s.Errorf("the first session shows %q", got)
	}
}

func waitingJobsAreNamed(s session) {
	s.open(accountingConfig(s.T), "", desktop)
	runtest.SameLines(s.T, "the key", "ada|bob", s.texts("#waiting-jobs .key text"))
	s.press("#waiting-jobs .chart", end)
	if got := s.texts("#waiting-jobs .readout"); !strings.Contains(got, "bob: 1.5 waiting") {
		s.Errorf("the last step shows %q", got)
	}
}

func timeLabelsDiffer(s session) {
	for _, last := range []string{"01T00:00:00", "01T00:01:10", "01T00:04:00", "01T23:58:00", "02T00:00:00", "03T06:00:00", "20T00:00:00"} {
		log := sacctLog(s.T, s.TempDir(), "log", "ada q 2024-03-01T00:00:00", "ada q 2024-03-"+last)
		s.open(pipeline.Config{TaskInputs: []string{log}}, "", desktop)
		for _, id := range []string{"#largest-stages", "#submits-over-time"} {
			labels := strings.Split(s.texts(id+" [aria-label='x-axis tick label'] text"), "|")
			if len(labels) < 2 || len(slices.Compact(slices.Sorted(slices.Values(labels)))) < len(labels) {
				s.Errorf("up to %s, %s has the labels %q", last, id, labels)
			}
		}
	}
}

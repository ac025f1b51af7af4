//go:build browser

package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/testenv"
)

// startBrowser starts the Chromium at $CHROMIUM, or else one that is installed. It can resolve no name.
func startBrowser(t *testing.T) *rod.Browser {
	path := os.Getenv("CHROMIUM")
	if path == "" {
		var found bool
		if path, found = launcher.LookPath(); !found {
			t.Fatal("this test needs Chromium or Chrome")
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	l := launcher.New().Context(ctx).Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).Set("host-resolver-rules", "MAP * ~NOTFOUND").
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	url, err := l.Launch()
	testenv.Must(t, err)
	browser := rod.New().Context(ctx).ControlURL(url).NoDefaultDevice().WithPanic(func(cause any) { t.Fatal(cause) }).MustConnect()
	t.Cleanup(func() {
		browser.MustClose()
		l.Cleanup()
	})
	return browser
}

// openReport makes a report and opens it. The test fails if the page logs, throws or fetches anything.
func openReport(t *testing.T, browser *rod.Browser, c Config, width int) *rod.Page {
	c.Output = filepath.Join(t.TempDir(), "report.html")
	outputOf(t, RunReport, c)
	page := browser.MustPage().MustSetViewport(width, 900, 1, false)
	watched, stop := page.WithCancel()
	wait := watched.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			t.Errorf("the page threw %v", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.RuntimeConsoleAPICalled) { t.Errorf("the page logged %v", e.Args[0].Value) },
		func(e *proto.LogEntryAdded) { t.Errorf("the browser logged %s", e.Entry.Text) },
		func(e *proto.NetworkRequestWillBeSent) {
			if url := e.Request.URL; url != "file://"+c.Output && !strings.HasPrefix(url, "data:") {
				t.Errorf("the page asked for %s", url)
			}
		})
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	return page.MustNavigate("file://" + c.Output).MustWaitLoad()
}

func evaluate(page *rod.Page, expression string) string {
	return page.MustEval("() => String(" + expression + ")").Str()
}

const (
	drawnCharts = `[...document.querySelectorAll(".chart svg")].filter(c => [...c.querySelectorAll("rect, circle")].some(m => m.getBBox().height > 0)).length`
	visibleJobs = `[...document.querySelectorAll("tbody tr")].filter(r => r.offsetHeight > 0).map(r => r.cells[0].textContent)`
)

func TestTheReportInABrowser(t *testing.T) {
	browser := startBrowser(t)
	rules := Config{Trace: testenv.Testdata(t, "rules")}

	for _, width := range []int{1400, 360} {
		page := openReport(t, browser, Config{TaskInputs: []string{sample.Tasks}, JobInputs: []string{sample.Jobs}}, width)
		sameLines(t, fmt.Sprint("charts, and sideways scrolling, at ", width), "6 false",
			evaluate(page, drawnCharts+` + " " + (document.documentElement.scrollWidth > innerWidth)`))
	}

	page := openReport(t, browser, rules, 1400)
	sameLines(t, "headlines", "16,47,25,5,4.3%", evaluate(page, `[...document.querySelectorAll(".headlines b")].map(b => b.textContent)`))
	sameLines(t, "at first", "105,107,102", evaluate(page, visibleJobs+".slice(0, 3)"))
	for _, want := range []string{"101,102", "6000000118,117"} {
		page.MustElementR("th button", "^Job$").MustClick()
		sameLines(t, "sorted by job", want, evaluate(page, visibleJobs+".slice(0, 2)"))
	}
	page.MustElementR("th button", "Resubmissions").MustClick()
	sameLines(t, "most resubmissions", "106 66.7%", evaluate(page, `[0, 6].map(i => document.querySelector("tbody tr").cells[i].textContent).join(" ")`))
	page.MustElement("#search").MustInput("118")
	sameLines(t, "searched", "6000000118", evaluate(page, visibleJobs))

	for label, want := range map[string]string{"Save SVG": "SUBMITs in the stage (log scale)</text>", "Save data": "from,to,count\n1,1,13\n2,3,10\n4,7,2\n"} {
		saved := browser.MustWaitDownload()
		page.MustElementR("#stage-sizes button", label).MustClick()
		if got := string(saved()); !strings.Contains(got, want) {
			t.Errorf("%s gave %.300s", label, got)
		}
	}

	rules.EndedBy = datatypes.EndedByKill
	page = openReport(t, browser, rules, 1400)
	sameLines(t, "a single job", "111 6", evaluate(page, visibleJobs+` + " " + `+drawnCharts))

	rules.EndedBy = datatypes.EndedByLost
	page = openReport(t, browser, rules, 1400)
	sameLines(t, "no job", "There are no stages to show: no job in the input has a LOST event (see --ended_by).", page.MustElement("#empty").MustText())

	// The slash in the closing tag makes a folder of the first part.
	const name = `<script>console.error("run")</script><img src=x>.csv`
	c := withTasks(t, testenv.WriteFile(t, t.TempDir(), name, rulesFile(t, "task_events.csv")+"bad\n"))
	c.Rejects = filepath.Join(t.TempDir(), "rejects.csv")
	page = openReport(t, browser, c, 1400)
	if text := page.MustElement("main").MustText(); !strings.Contains(text, name) || !strings.Contains(text, "Warning: the results leave out 1 bad row") {
		t.Errorf("the file's name or the warning is missing:\n%s", text)
	}
}

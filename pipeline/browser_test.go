//go:build browser

package pipeline

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 10*time.Minute)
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

// The widths of a desktop's window and of a phone.
const desktop, phone = 1400, 360

// openReport makes a report and opens it. The test fails if the page logs, throws or fetches anything.
func openReport(t *testing.T, browser *rod.Browser, c Config, by string, width int) *rod.Page {
	c.Output = filepath.Join(t.TempDir(), "report.html")
	outputOf(t, reportBy(by), c)
	page := browser.MustPage().Timeout(time.Minute).WithPanic(func(cause any) { t.Fatal(cause) }).MustSetViewport(width, 900, 1, width == phone)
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
		testenv.Must(t, page.CancelTimeout().Close())
	})
	return page.MustNavigate("file://" + c.Output).MustWaitLoad()
}

func evaluate(page *rod.Page, expression string) string {
	return page.MustEval("() => String(" + expression + ")").Str()
}

// texts returns the text of each element that matches and is shown, with its white space made single spaces.
func texts(page *rod.Page, selector string) string {
	return page.MustEval(`(s) => [...document.querySelectorAll(s)].filter(e => e.checkVisibility())
		.map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim()).join("|")`, selector).Str()
}

// searchFor replaces the query, as pasting would.
func searchFor(page *rod.Page, query string) {
	page.MustElement("#search").MustSelectAllText().MustType(input.Backspace).MustInput(query)
}

// saved returns the file that a button saves. The button is found by the name that a screen reader gives it.
func saved(page *rod.Page, button string) string {
	wait := page.Browser().MustWaitDownload()
	page.MustElement(`button[aria-label="` + button + `"]`).MustType(input.Enter)
	return string(wait())
}

// buildProgram returns a function that gives a command line to bash, in another folder, with jobstages on its PATH.
func buildProgram(t *testing.T) (paste func(t *testing.T, line string) string) {
	bin := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../cmd/jobstages").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return func(t *testing.T, line string) string {
		var messages strings.Builder
		shell := exec.CommandContext(t.Context(), "bash", "-c", line)
		shell.Dir, shell.Env, shell.Stderr = bin, append(os.Environ(), "PATH="+bin), &messages
		out, err := shell.Output()
		if err != nil {
			t.Errorf("%s: %v: %s", line, err, &messages)
		}
		verdict, _, _ := strings.Cut(string(out), "\n")
		return verdict
	}
}

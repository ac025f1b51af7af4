//go:build browser

package report_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv/runtest"
	"example.com/jobstages/pipeline"
)

// The widths of a desktop's window and of a phone.
const desktop, phone = 1400, 360

// monitor runs before the page's own scripts. It keeps what goes wrong, and the last file that was saved.
const monitor = `<script>
var problems = [], savedFile;
addEventListener("error", (e) => problems.push(e.message));
addEventListener("unhandledrejection", (e) => problems.push(e.reason));
// Firefox looks for an icon of its own accord.
addEventListener("securitypolicyviolation", (e) => e.blockedURI.endsWith("/favicon.ico") || problems.push("asked for " + e.blockedURI));
console.error = console.warn = console.log = (text) => problems.push(text);
URL.createObjectURL = (blob) => { savedFile = blob; return "#"; };
HTMLAnchorElement.prototype.click = () => {};
</script>`

// open makes a report and opens it. The test fails if the page logs, throws or fetches anything.
func (s session) open(c pipeline.Config, by string, width int) {
	s.Helper()
	s.checkForProblems()
	page, _ := runtest.Output(s.T, reportBy(by), c)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.URL.Path == "/report" {
			_, _ = io.WriteString(w, strings.Replace(page, "<title>", monitor+"<title>", 1))
		} else {
			_, _ = fmt.Fprintf(w, `<iframe src="/report" style="width: %dpx; height: 800px; border: 0"></iframe>`, width)
		}
	}))
	s.Cleanup(func() {
		s.checkForProblems()
		server.CloseClientConnections()
		server.Close()
	})
	if width == desktop {
		s.post("/url", object{"url": server.URL + "/report"})
		return
	}
	// A window cannot be made as narrow as a phone, but a frame can.
	s.post("/url", object{"url": server.URL})
	s.post("/frame", object{"id": s.find("iframe")})
}

func (s session) checkForProblems() {
	if problems := s.evaluate(`window.problems?.splice(0) ?? ""`); problems != "" {
		s.Errorf("the page: %s", problems)
	}
}

// texts returns the text of each element that matches and is shown, with its white space made single spaces.
func (s session) texts(selector string) string {
	s.Helper()
	return s.evaluate(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())
		.map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim()).join("|")`, selector))
}

// searchFor replaces the query, as pasting would.
func (s session) searchFor(query string) {
	s.Helper()
	s.evaluate(fmt.Sprintf(`Object.assign(document.querySelector("#search"), {value: %q}).dispatchEvent(new Event("input"))`, query))
}

// saved returns the file that a button saves. The button is found by the name that a screen reader gives it.
func (s session) saved(button string) string {
	s.Helper()
	s.press(`button[aria-label="`+button+`"]`, enter)
	return s.evaluate("savedFile.text()")
}

// buildProgram returns a function that gives a command line to bash, in another folder, with jobstages on its PATH.
func buildProgram(t *testing.T) (paste func(t *testing.T, line string) string) {
	bin := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", bin, "example.com/jobstages/cmd/jobstages").CombinedOutput(); err != nil {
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
		firstLine, _, _ := strings.Cut(string(out), "\n")
		return firstLine
	}
}

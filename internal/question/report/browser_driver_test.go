//go:build browser

package report_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
)

// object is a JSON object of the WebDriver protocol, which is the one that all three browsers speak.
type object = map[string]any

// browsers start a driver on a port, and return what to ask of it. None can reach another machine.
var browsers = map[string]func(t *testing.T, port string) object{
	"Chromium": func(t *testing.T, port string) object {
		startProcess(t, exec.Command("chromedriver", "--port="+port))
		args := []string{"--headless", "--disable-gpu", "--disable-quic", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"}
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox")
		}
		return object{"goog:chromeOptions": object{"args": args}}
	},
	"Firefox": func(t *testing.T, port string) object {
		startProcess(t, exec.Command("geckodriver", "--host=127.0.0.1", "--port="+port, "--websocket-port=0"))
		return object{"moz:firefoxOptions": object{"args": []string{"-headless"}, "prefs": object{"network.dns.disabled": true}}}
	},
	"WebKit": func(t *testing.T, port string) object {
		// It has no headless mode.
		screen := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1100x24")
		out, err := screen.StdoutPipe()
		testenv.Must(t, err)
		startProcess(t, screen)
		display, err := bufio.NewReader(out).ReadString('\n')
		testenv.Must(t, err)
		driver := exec.Command("WebKitWebDriver", "--host=127.0.0.1", "--port="+port)
		driver.Env = append(os.Environ(), "DISPLAY=:"+strings.TrimSpace(display), "WEBKIT_DISABLE_COMPOSITING_MODE=1")
		startProcess(t, driver)
		return object{}
	},
}

// startProcess ends the process, and those that it started, with the test.
func startProcess(t *testing.T, cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; docs/development.md lists what the browser tests need", err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

// session is a running browser. Its methods fail the test that it holds.
type session struct {
	*testing.T
	url string
}

func startBrowser(t *testing.T, name string) session {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	address := free.Addr().(*net.TCPAddr)
	testenv.Must(t, free.Close())
	capabilities := browsers[name](t, fmt.Sprint(address.Port))
	s := session{t, "http://" + address.String()}
	s.await("the driver", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	var started struct{ SessionID string }
	s.call(http.MethodPost, "/session", object{"capabilities": object{"alwaysMatch": capabilities}}, &started)
	s.url += "/session/" + started.SessionID
	t.Cleanup(func() { s.call(http.MethodDelete, "", object{}, nil) })
	s.post("/window/rect", object{"width": desktop + 50, "height": 1050})
	return s
}

func (s session) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// call decodes the answer's value into result, unless that is nil.
func (s session) call(method, path string, body object, result any) {
	s.Helper()
	data, err := json.Marshal(body)
	testenv.Must(s.T, err)
	request, err := http.NewRequest(method, s.url+path, bytes.NewReader(data))
	testenv.Must(s.T, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: 5 * time.Minute}).Do(request)
	testenv.Must(s.T, err)
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Value json.RawMessage }
	testenv.Must(s.T, json.NewDecoder(response.Body).Decode(&answer))
	if response.StatusCode != http.StatusOK {
		s.Fatalf("%s %.200s: %.500s", path, data, answer.Value)
	}
	if result != nil {
		testenv.Must(s.T, json.Unmarshal(answer.Value, result))
	}
}

func (s session) post(path string, body object) {
	s.Helper()
	s.call(http.MethodPost, path, body, nil)
}

// evaluate returns an expression's value as text. It awaits a promise.
func (s session) evaluate(expression string) (text string) {
	s.Helper()
	script := "return Promise.resolve(" + expression + ").then(String)"
	s.call(http.MethodPost, "/execute/sync", object{"script": script, "args": []string{}}, &text)
	return text
}

// run adds statements to the page as a script, since in Firefox only that sees the page's own names.
func (s session) run(statements string) {
	s.Helper()
	s.evaluate(fmt.Sprintf(`document.body.append(Object.assign(document.createElement("script"), {text: %q}))`, "{"+statements+"}"))
}

func (s session) find(selector string) (element map[string]string) {
	s.Helper()
	s.call(http.MethodPost, "/element", object{"using": "css selector", "value": selector}, &element)
	return element
}

// The protocol's codes for keys.
const (
	backspace = "\ue003"
	tab       = "\ue004"
	enter     = "\ue007"
	end       = "\ue010"
	right     = "\ue014"
)

// press types keys, into the element that matches selector or else wherever the focus is.
func (s session) press(selector, keys string) {
	s.Helper()
	if selector != "" {
		s.evaluate(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	}
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	s.post("/actions", object{"actions": []object{{"type": "key", "id": "keys", "actions": actions}}})
}

// point presses on an element with a pointer of a type: mouse or touch.
func (s session) point(pointer, selector string) {
	s.Helper()
	s.evaluate(fmt.Sprintf("document.querySelector(%q).scrollIntoView({block: 'center'})", selector))
	s.post("/actions", object{"actions": []object{{
		"type": "pointer", "id": pointer, "parameters": object{"pointerType": pointer},
		"actions": []object{{"type": "pointerMove", "origin": s.find(selector), "x": 0, "y": 0}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}},
	}}})
}

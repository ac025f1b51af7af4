//go:build flink || recovery || dataflow || kafka || slurm

package systemtest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
)

// waitTimeout is the longest that a test waits for one thing to happen.
const waitTimeout = 3 * time.Minute

var (
	// scratch lasts for all tests. Make names it, to end the cluster even if the tests are killed.
	scratch = os.Getenv("SYSTEMTEST_DIR")
	// atExit is what TestMain does after the last test.
	atExit []func()
)

func TestMain(m *testing.M) {
	submit.SetVerbose(false)
	if scratch == "" {
		var err error
		if scratch, err = os.MkdirTemp("", "jobstages-test-"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(scratch)
	}
	m.Run()
	for _, f := range atExit {
		f()
	}
}

var buildBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "jobstages")
	out, err := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", path, "../cmd/jobstages").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

func binary(t *testing.T) string {
	t.Helper()
	path, err := buildBinary()
	testenv.Must(t, err)
	return path
}

// transcript is a buffer that may be read while a process writes it.
type transcript struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buf.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buf.String()
}

// process is a run of a command. It is killed when its test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// start starts jobstages in an empty folder, far from the source.
func start(t *testing.T, args ...string) *process {
	t.Helper()
	return startCommand(t, binary(t), args...)
}

func startCommand(t *testing.T, command string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), command, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = t.TempDir(), &p.stdout, &p.stderr
	testenv.Must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		<-p.ended
		if t.Failed() {
			t.Logf("%s\n%s", p.cmd, &p.stderr)
		}
	})
	return p
}

// exits waits for the process to end with this status, having said each of these things on standard error.
func (p *process) exits(status int, says ...string) *process {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(waitTimeout):
		p.t.Fatal("the command did not end")
	}
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("exit status %d, want %d", got, status)
	}
	for _, text := range says {
		if !strings.Contains(p.stderr.String(), text) {
			p.t.Errorf("standard error lacks %q", text)
		}
	}
	return p
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) interrupt() *process {
	p.t.Helper()
	testenv.Must(p.t, p.cmd.Process.Signal(os.Interrupt))
	return p
}

// await polls until happened reports true.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

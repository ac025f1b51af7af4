package submit_test

import (
	"context"
	"errors"
	"flag"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"

	"example.com/jobstages/internal/runner/submit"
)

func TestMain(m *testing.M) {
	flag.Parse()
	submit.Init()
	submit.SetVerbose(false)
	os.Exit(m.Run())
}

func init() { beam.RegisterDoFn(&stepFn{}) }

// stepFn writes its process ID to Path, and then fails, hangs or succeeds.
type stepFn struct {
	Path, Fail string
	Hang       bool
}

func (f *stepFn) ProcessElement(ctx context.Context, _ []byte) error {
	if err := os.WriteFile(f.Path, []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	if f.Hang {
		<-ctx.Done()
		return os.Remove(f.Path)
	}
	if f.Fail != "" {
		return errors.New(f.Fail)
	}
	return nil
}

func oneStep(t *testing.T, fn stepFn) (*beam.Pipeline, string) {
	t.Helper()
	fn.Path = filepath.Join(t.TempDir(), "pid")
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, &fn, beam.Impulse(s))
	return p, fn.Path
}

func awaitFile(t *testing.T, path string, want bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(path); (err == nil) == want {
			return
		}
	}
	t.Errorf("%s exists: %v, want %v", path, !want, want)
}

func TestConcurrentJobsKeepTheirOwnOutcome(t *testing.T) {
	good, _ := oneStep(t, stepFn{})
	bad, _ := oneStep(t, stepFn{Fail: "row 7 is bad"})
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)

	var goodErr, badErr error
	var wg sync.WaitGroup
	wg.Go(func() { goodErr = submit.Portable{Name: "good"}.Run(t.Context(), good) })
	wg.Go(func() { badErr = submit.Portable{Name: "bad"}.Run(t.Context(), bad) })
	wg.Wait()

	if goodErr != nil {
		t.Errorf("the good job: %v", goodErr)
	}
	if badErr == nil || !strings.Contains(badErr.Error(), "row 7 is bad") {
		t.Errorf("the bad job: got %v, want its cause", badErr)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files were left: %v", left)
	}
}

func TestEndOfContextStopsTheWorker(t *testing.T) {
	p, path := oneStep(t, stepFn{Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- submit.Portable{Name: "hang"}.Run(ctx, p) }()
	awaitFile(t, path, true)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	awaitFile(t, path, false)
}

func TestCancelledJobIsAnError(t *testing.T) {
	p, path := oneStep(t, stepFn{Hang: true})
	run, err := submit.Portable{Name: "cancelled"}.Start(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	awaitFile(t, path, true)
	if err := run.Cancel(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := run.Wait(t.Context()); !errors.Is(err, submit.ErrCancelled) {
		t.Errorf("got %v, want ErrCancelled", err)
	}
}

func TestProcessWorkerIsThisProgram(t *testing.T) {
	p, path := oneStep(t, stepFn{})
	if err := (submit.Portable{Name: "process", Workers: submit.Workers{Type: "process"}}).Run(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	if pid, err := os.ReadFile(path); err != nil || string(pid) == strconv.Itoa(os.Getpid()) {
		t.Errorf("the step ran in process %s (%v), want another than this", pid, err)
	}
}

func TestRewriteSeesThePipeline(t *testing.T) {
	p, _ := oneStep(t, stepFn{})
	refuse := errors.New("refused")
	steps := 0
	err := submit.Portable{Rewrite: func(model *pipepb.Pipeline) error {
		steps = len(model.GetComponents().GetTransforms())
		return refuse
	}}.Run(t.Context(), p)
	if !errors.Is(err, refuse) || steps != 2 {
		t.Errorf("got %v and %d steps, want the hook's error and 2", err, steps)
	}
}

func TestDeadEndpoint(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	p, _ := oneStep(t, stepFn{})
	err = submit.Portable{Endpoint: listener.Addr().String()}.Run(t.Context(), p)
	if want := "no Beam job server answers at " + listener.Addr().String(); err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/prism"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/pipeline/runner"
)

// buildOutsider builds testdata/outsider as a module of its own, which cannot import our internal packages.
// It returns the folder of the two programs.
func buildOutsider(t *testing.T) string {
	root, dir := testenv.Root(t), t.TempDir()
	module := strings.Replace(testenv.ReadFile(t, filepath.Join(root, "go.mod")), "module example.com/jobstages", "module example.org/outsider", 1)
	testenv.WriteFile(t, dir, "go.mod", fmt.Sprintf("%s\nrequire example.com/jobstages v0.0.0\nreplace example.com/jobstages => %q\n", module, root))
	testenv.WriteFile(t, dir, "go.sum", testenv.ReadFile(t, filepath.Join(root, "go.sum")))
	testenv.Must(t, os.CopyFS(dir, os.DirFS(testenv.Testdata(t, "outsider"))))
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", "bin/", "./...")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dir, "bin")
}

func TestAProgramInAnotherModule(t *testing.T) {
	bin, trace, rules := buildOutsider(t), oracle.Random(11, 600e6), testenv.Testdata(t, "rules")
	events, err := json.Marshal(trace)
	testenv.Must(t, err)
	want := []string{""}
	for _, s := range trace.Stages(600e6, oracle.Finish) {
		if want = append(want, fmt.Sprintln("stage", s.Job, s.Number, s.Start, s.End, s.Submits)); s.Largest {
			want = append(want, fmt.Sprintln("result", s.Job, s.Submits))
		}
	}
	sorted := func(lines []string) string { return strings.Join(slices.Sorted(slices.Values(lines)), "") }

	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		dir := t.TempDir()
		var log strings.Builder
		args := []string{"--runner", r.Name}
		if r.Name == runner.Prism { // The one that Beam would start listens on every interface.
			socket, err := prism.OpenSocket(t.Context())
			testenv.Must(t, err)
			defer socket.Close()
			args = append(args, "--endpoint", socket.Target(), "--environment_type", "LOOPBACK")
		}
		run := exec.CommandContext(t.Context(), filepath.Join(bin, "outsider"), append(args, testenv.WriteFile(t, dir, "events.json", string(events)), rules, dir)...)
		run.Stderr = &log
		got, err := run.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, &log)
		}
		sameLines(t, "its own events", sorted(want), sorted(strings.SplitAfter(string(got), "\n")))
		for name, command := range map[string]batchFunc{
			"run": Run, "stages": RunStages, "jobs": RunJobs, "sweep": sweepOf(10*time.Minute, time.Hour), "report": RunReport,
			"explain": func(ctx context.Context, c Config) (*datatypes.Summary, error) { return RunExplain(ctx, c, 101) },
		} {
			want, _ := outputOf(t, command, Config{Trace: rules})
			sameLines(t, name, want, testenv.ReadFile(t, filepath.Join(dir, name)))
		}
	})

	// Package pipeline has go:linkname, which must link with no flag.
	got, err := exec.CommandContext(t.Context(), filepath.Join(bin, "whole"), rules).Output()
	testenv.Must(t, err)
	results, _ := outputOf(t, Run, Config{Trace: rules})
	sameLines(t, "package pipeline on Prism", results, string(got))
}

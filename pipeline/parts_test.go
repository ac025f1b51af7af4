package pipeline

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func namesIn(t *testing.T, folder string) (names []string) {
	entries, err := os.ReadDir(folder)
	testenv.Must(t, err)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// sameInParts checks that each part has the header, and all the rows of its jobs in the order of the one file.
func sameInParts(t *testing.T, run batchFunc, c Config, folder string) {
	t.Helper()
	c.Format = "csv"
	whole, want := outputOf(t, run, c)
	c.Output, c.parts = folder+"/", 3
	got, err := run(t.Context(), c)
	testenv.Must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("summary (-want +got):\n%s", diff)
	}
	lines, written := slices.Collect(strings.Lines(whole)), 0
	for _, name := range []string{"part-00000.csv", "part-00001.csv", "part-00002.csv"} {
		part, err := store.ReadFile(t.Context(), store.Join(folder, name))
		testenv.Must(t, err)
		own := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			job, _, _ := strings.Cut(line, ",")
			return !strings.Contains("\n"+string(part), "\n"+job+",")
		})
		sameLines(t, name, strings.Join(own, ""), string(part))
		written += len(own) - 1
	}
	if _, err := store.Stat(t.Context(), store.Join(folder, "_SUCCESS")); err != nil || written != len(lines)-1 || written == 0 {
		t.Errorf("the parts have %d of %d rows: %v", written, len(lines)-1, err)
	}
}

func TestEachTableIsTheSameInParts(t *testing.T) {
	log, _ := randomLives(t, rand.New(rand.NewPCG(1, 31)))
	submits := func(ctx context.Context, c Config) (*datatypes.Summary, error) { return RunSubmits(ctx, c, "wait_s") }
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		for _, run := range []batchFunc{Run, RunStages, RunJobs} {
			sameInParts(t, run, Config{Trace: testenv.Testdata(t, "rules"), Runner: r}, t.TempDir())
		}
		for i, run := range []batchFunc{Run, RunStages, RunJobs, submits, RunSessions, RunUsers} {
			sameInParts(t, run, Config{TaskInputs: []string{log}, By: []string{"gpus"}, Runner: r, filesPerReader: i % 2}, t.TempDir())
		}
	})
}

func TestPartsInABucket(t *testing.T) {
	server, c := startBucket(t)
	server.Put("gs://b/out/part-00007.csv", "old\n")
	server.Put("gs://b/trace/task_events.csv", rulesFile(t, "task_events.csv"))
	c.Output = ""
	sameInParts(t, RunStages, c, "gs://b/out")
	if files, err := store.Entries(t.Context(), "gs://b/out", ""); err != nil || len(files) != 4 {
		t.Errorf("the folder holds %v: %v", files, err)
	}
}

func TestAFolderHasSuccessOnlyWithOneRunsParts(t *testing.T) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		folder := filepath.Join(t.TempDir(), "new", "out")
		c := Config{Trace: testenv.Testdata(t, "rules"), Output: folder + "/", Runner: r, parts: 3}
		check := func(succeeds bool, want ...string) {
			t.Helper()
			if _, err := Run(t.Context(), c); (err == nil) != succeeds {
				t.Errorf("Run returned %v", err)
			}
			if diff := cmp.Diff(want, namesIn(t, folder)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		}
		check(true, "_SUCCESS", "part-00000.txt", "part-00001.txt", "part-00002.txt")

		testenv.WriteFile(t, folder, "notes", "")
		c.Format, c.parts = "parquet", 0
		check(true, "_SUCCESS", "notes", "part-00000.parquet")

		testenv.Must(t, os.MkdirAll(filepath.Join(folder, "part-00001.parquet", "in the way"), 0o777))
		c.parts = 2
		check(false, "notes", "part-00000.parquet", "part-00001.parquet")
	})
}

func TestPartsAreRefusedWhereTheyCannotBe(t *testing.T) {
	folder, trace := t.TempDir()+"/", testenv.Testdata(t, "rules")
	for _, c := range []Config{{Top: 3}, {Format: "table"}, {Plan: Literal}, {Rejects: folder + "part-00000.csv"}} {
		c.Trace, c.Output = trace, folder
		if _, err := Run(t.Context(), c); !errors.Is(err, ErrConfig) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	input := testenv.WriteFile(t, folder, "part-00003.csv", "JobID|User|Submit\n")
	if _, err := Run(t.Context(), Config{TaskInputs: []string{input}, Output: folder}); err == nil || !strings.Contains(err.Error(), "is one of the inputs") {
		t.Errorf("got %v", err)
	}
}

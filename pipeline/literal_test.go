package pipeline

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

// samePlans checks that the literal plan gives the default's output and summary, and returns that output.
func samePlans(t *testing.T, what string, c Config) string {
	t.Helper()
	want, wantSummary := outputOf(t, Run, c)
	c.Plan = Literal
	got, gotSummary := outputOf(t, Run, c)
	sameLines(t, what, want, got)
	// The default drops the jobs that are not selected before it looks for repeats.
	wantSummary.Repeats = max(wantSummary.Repeats, gotSummary.Repeats)
	if diff := cmp.Diff(wantSummary, gotSummary); diff != "" {
		t.Errorf("%s: summary (-folded +literal):\n%s", what, diff)
	}
	return got
}

func TestTheLiteralPlanOnRandomTraces(t *testing.T) {
	forRandomCases(t, 4, func(t *testing.T, what string, c randomCase) {
		sameLines(t, what, c.trace.Tuples(c.gap, c.endedBy...), samePlans(t, what, c.Config))
	})
}

func TestTheLiteralPlanOnParts0To13(t *testing.T) {
	got := samePlans(t, "parts 0-13", Config{Trace: testenv.Shared(t, "trace-2011")})
	sameLines(t, "parts 0-13", testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")), got)
}

func TestTheLiteralPlanOnALogWithNames(t *testing.T) {
	log := testenv.WriteFile(t, t.TempDir(), "log.csv", "ts,app\n-600000000,etl\n0,etl\n0,etl\n600000001,etl\nsoon,etl\n5,backup\n")
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		got := samePlans(t, "names", Config{
			TaskInputs: []string{log}, EndedBy: datatypes.AnyJob, Runner: r, Rejects: log + ".rejects",
			Layout: datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=none", TimeUnit: "us"},
		})
		sameLines(t, "names", "job_id,submits\nbackup,1\netl,3\n", got)
	})
}

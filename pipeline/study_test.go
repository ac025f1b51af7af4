package pipeline

import (
	"fmt"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func TestJobsAgreeWithTheOracle(t *testing.T) {
	forRandomCases(t, 6, func(t *testing.T, what string, c randomCase) {
		got, summary := outputOf(t, RunJobs, c.Config)
		sameLines(t, what, c.trace.JobTable(c.gap, c.endedBy...), got)
		if c.Runner.Name != "direct" {
			return
		}
		_, main := outputOf(t, Run, c.Config)
		_, table := outputOf(t, RunStages, c.Config)
		for _, s := range []*datatypes.Summary{main, table} {
			sameLines(t, what+", the jobs counted", fmt.Sprint(summary.Lines, summary.JobsWithoutSubmit), fmt.Sprint(s.Jobs, s.JobsWithoutSubmit))
		}
	})
}

func TestARangeGivesWhatTheFilteredFilesGive(t *testing.T) {
	for seed := range 30 {
		c := newRandomCase(t, seed, runner.Runner{})
		// The bounds are times of rows, to show which of them is included.
		a, b := c.trace.Tasks[0].Time, c.trace.Tasks[1].Time
		if c.From, c.To = datatypes.Micros(min(a, b)), datatypes.Micros(max(a, b)); a == b {
			continue
		}
		filtered := Config{Trace: t.TempDir(), Gap: c.Gap, EndedBy: c.EndedBy, Dedup: c.Dedup}
		testenv.Must(t, c.trace.Between(int64(c.From), int64(c.To)).Write(filtered.Trace, 1))
		for _, run := range []batchFunc{Run, stagesInDetail, RunJobs} {
			want, _ := outputOf(t, run, filtered)
			got, _ := outputOf(t, run, c.Config)
			sameLines(t, fmt.Sprint("seed ", seed), want, got)
		}
	}
}

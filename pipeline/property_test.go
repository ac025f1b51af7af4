package pipeline

import (
	"context"
	"fmt"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/pipeline/runner"
)

// randomCase is a random trace with random settings, and the trace as the oracle should see it.
type randomCase struct {
	Config
	trace   oracle.Trace
	gap     int64
	endedBy []int
}

func newRandomCase(t *testing.T, seed int, r runner.Runner) randomCase {
	c := randomCase{gap: []int64{600e6, 1, 1000, 1500, 600e6, 86400e6, 7}[seed%7]}
	c.trace = oracle.Random(uint64(seed), c.gap)
	// Small groups and early spills leave the merging to the graph.
	c.Config = Config{
		Trace: t.TempDir(), Gap: time.Duration(c.gap) * time.Microsecond, Runner: r,
		filesPerReader: []int{1, 3, 0}[seed%3], spillAt: []int{0, 5}[seed%2],
	}
	testenv.Must(t, c.trace.Write(c.Trace, 1+(seed*5+8)%12))
	switch seed % 5 {
	case 1:
		c.EndedBy = datatypes.AnyJob
	case 2:
		c.EndedBy, c.endedBy = datatypes.EndedByFail|datatypes.EndedByLost, []int{oracle.Fail, oracle.Lost}
	default:
		c.endedBy = []int{oracle.Finish}
	}
	if c.Dedup = seed%4 == 3; c.Dedup {
		c.trace = c.trace.Distinct()
	}
	return c
}

// forRandomCases gives Prism fewer cases, as each costs it a quarter of a second.
func forRandomCases(t *testing.T, onPrism int, test func(t *testing.T, what string, c randomCase)) {
	onLocalRunners(t, func(t *testing.T, r runner.Runner) {
		for seed := range map[string]int{"direct": 120, "prism": onPrism}[r.Name] {
			if test(t, fmt.Sprint("seed ", seed), newRandomCase(t, seed, r)); t.Failed() {
				return
			}
		}
	})
}

func TestRunAgreesWithTheOracle(t *testing.T) {
	forRandomCases(t, 20, func(t *testing.T, what string, c randomCase) {
		got, _ := outputOf(t, Run, c.Config)
		sameLines(t, what, c.trace.Tuples(c.gap, c.endedBy...), got)
	})
}

func TestStagesAgreeWithTheOracle(t *testing.T) {
	forRandomCases(t, 4, func(t *testing.T, what string, c randomCase) {
		const header = "job_id,stage,start_us,end_us,submits,tasks,largest,outcome,at_edge"
		want, inDetail := header+"\n", header+",new_tasks\n"
		for _, s := range c.trace.Stages(c.gap, c.endedBy...) {
			row := fmt.Sprintf("%d,%d,%d,%d,%d,%d,%t,%s,%t", s.Job, s.Number, s.Start, s.End, s.Submits, s.Tasks, s.Largest, s.Outcome, s.AtEdge)
			want, inDetail = want+row+"\n", inDetail+fmt.Sprintf("%s,%d\n", row, s.NewTasks)
		}
		got, _ := outputOf(t, RunStages, c.Config)
		sameLines(t, what, want, got)
		got, _ = outputOf(t, stagesInDetail, c.Config)
		sameLines(t, what, inDetail, got)
	})
}

func sweepOf(gaps ...time.Duration) batchFunc {
	return func(ctx context.Context, c Config) (*datatypes.Summary, error) { return RunSweep(ctx, c, gaps...) }
}

func TestSweepAgreesWithTheOracle(t *testing.T) {
	forRandomCases(t, 4, func(t *testing.T, what string, c randomCase) {
		want, results := "gap_us,job_id,stages,submits\n", map[int64]int64{}
		var effects []datatypes.GapEffect
		for i, gap := range []int64{c.gap, c.gap + 1, 3 * c.gap} {
			all, counts := c.trace.Stages(gap, c.endedBy...), map[int64]int64{}
			effect := datatypes.GapEffect{Gap: datatypes.Micros(gap), Stages: int64(len(all))}
			for _, s := range all {
				counts[s.Job] = s.Number
			}
			for _, s := range all {
				if s.Largest {
					want += fmt.Sprintf("%d,%d,%d,%d\n", gap, s.Job, counts[s.Job], s.Submits)
					if i > 0 && results[s.Job] != s.Submits {
						effect.Changed++
					}
					results[s.Job] = s.Submits
				}
			}
			effects = append(effects, effect)
		}
		got, summary := outputOf(t, sweepOf(3*c.Gap, c.Gap, c.Gap+time.Microsecond, c.Gap), c.Config)
		sameLines(t, what, want, got)
		sameLines(t, what, fmt.Sprint(effects), fmt.Sprint(summary.Gaps))
	})
}

func TestTheReportDoesNotDependOnHowWorkIsDivided(t *testing.T) {
	forRandomCases(t, 4, func(t *testing.T, what string, c randomCase) {
		if c.Runner.Name == "direct" && c.filesPerReader != 1 {
			return
		}
		got, _ := outputOf(t, RunReport, c.Config)
		c.Runner, c.filesPerReader, c.spillAt = runner.Runner{}, 0, 0
		want, _ := outputOf(t, RunReport, c.Config)
		sameLines(t, what, want, got)
	})
}

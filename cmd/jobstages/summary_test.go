package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/pipeline"
)

func TestSummary(t *testing.T) {
	small := &datatypes.Summary{TaskRows: 3000, JobRows: 2, Submits: 1000, SelectedSubmits: 19, Jobs: 1, Lines: 1}
	troubled := &datatypes.Summary{JobRows: 2, Rejects: 1, Messages: []fault.Message{fault.Messagef("%s needs {dedup}", "{gap}.csv")}}
	slurm := &datatypes.Summary{
		Formats: []string{"sacct"}, BatchLog: true, TaskRows: 9, Submits: 9, SelectedSubmits: 9, Jobs: 2, Lines: 4,
		PassedOver: map[string]int64{"steps": 1200},
		Gaps:       []datatypes.GapEffect{{Gap: 60e6, Stages: 5}, {Gap: 600e6, Stages: 3, Changed: 1}},
	}
	for name, tc := range map[string]struct {
		summaryPrinter
		quiet bool
		want  string
	}{
		"a small share": {summaryPrinter: summaryPrinter{Summary: small}, want: `rows read:                     3,002 (3,000 task, 2 job)
SUBMITs:                       1,000
jobs finished:                 1
finished jobs with no SUBMIT:  0
SUBMITs of finished jobs:      19 (1.9%)
lines written:                 1
time taken:                    1.00 s
Most SUBMITs belong to jobs with no FINISH event; --ended_by any takes all jobs.
`},
		"quiet, all well": {summaryPrinter: summaryPrinter{Summary: small}, quiet: true},
		"quiet, with trouble": {summaryPrinter: summaryPrinter{Summary: troubled, config: pipeline.Config{Rejects: "bad.csv"}}, quiet: true, want: `jobstages: warning: {gap}.csv needs --dedup
jobstages: warning: 1 row rejected, listed in bad.csv
The result is empty: the task input has no rows.
`},
		"a batch system's log": {summaryPrinter: summaryPrinter{Summary: slurm}, want: `format:                        sacct
rows read:                     9
rows passed over:              1,200 (steps)
submissions:                   9
repeated submissions dropped:  0
users:                         2
lines written:                 4
time taken:                    1.00 s

         gap     sessions  users changed from the gap before
          1m            5                                  -
         10m            3                                  1
`},
	} {
		if diff := cmp.Diff(tc.want, tc.text(tc.quiet, time.Second)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

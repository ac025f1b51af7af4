package pipeline

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

// sameAsBatch checks a stream's folder, after its final flush, against the batch job on the same input.
func sameAsBatch(t *testing.T, c FollowConfig) {
	t.Helper()
	batch := Config{
		TaskInputs: c.TaskInputs, JobInputs: c.JobInputs, Layout: c.Layout, EndedBy: c.EndedBy, Where: c.Where, JobWhere: c.JobWhere, By: c.By, Dedup: true,
	}
	for table, run := range map[stages.Table]batchFunc{stages.ResultsTable: Run, stages.StagesTable: RunStages} {
		if c.Emit&table == 0 {
			continue
		}
		want, _ := outputOf(t, run, batch)
		if table == stages.StagesTable {
			var columns strings.Builder
			for line := range strings.Lines(want) {
				fmt.Fprintln(&columns, strings.Join(strings.Split(line, ",")[:5+len(c.By)], ","))
			}
			want = columns.String()
		}
		var got strings.Builder
		testenv.Must(t, Collect(t.Context(), CollectConfig{Input: c.Output, Table: table, Writer: &got}))
		sameLines(t, table.String(), want, got.String())
		if strings.Count(want, "\n") < 2 {
			t.Errorf("the %v are empty", table)
		}
	}
}

func TestFollowGivesTheBatchAnswerOnRealLogs(t *testing.T) {
	slurm := datatypes.Layout{TaskColumns: "time=11,job_name=9,task_name=1,type=none"}
	for _, tc := range []struct {
		log string
		FollowConfig
	}{
		{"NASA-iPSC-1993-3.1-cln.swf.gz", FollowConfig{EndedBy: datatypes.AnyJob}},
		{"phillips.log.gz", FollowConfig{EndedBy: datatypes.AnyJob, Layout: slurm}},
		{"torque-20130819.gz", FollowConfig{By: []string{"queue", "input"}}},
		{"torque-20130819.gz", FollowConfig{Where: []string{"cores>1"}}},
		{"lsb.acct.gz", FollowConfig{By: []string{"queue", "ending"}}},
		{"eagle-sample.csv.gz", FollowConfig{By: []string{"queue"}}},
		{"lsf-array.acct", FollowConfig{Tail: true}},
		{"sacct-with-steps.txt", FollowConfig{Tail: true}},
		{"univa-accounting.txt", FollowConfig{Tail: true}},
	} {
		t.Run(tc.log, func(t *testing.T) {
			c := tc.FollowConfig
			c.TaskInputs, c.Output = []string{testenv.Shared(t, "logs/"+tc.log)}, t.TempDir()
			c.Emit, c.Settle, c.StopWhenIdle = stages.ResultsTable|stages.StagesTable, 1, 1
			_, err := Follow(t.Context(), c)
			testenv.Must(t, err)
			sameAsBatch(t, c)
		})
	}
}

func TestFollowGivesTheBatchAnswerOnAGrowingLogWithRepeatsAndDisorder(t *testing.T) {
	for seed := range uint64(2) {
		r, dir := rand.New(rand.NewPCG(seed, 3)), t.TempDir()
		log := testenv.WriteFile(t, dir, "log.jsonl", "")
		c := FollowConfig{
			TaskInputs: []string{log}, Output: filepath.Join(dir, "out"), Tail: true, DedupRange: 2 * time.Hour, Where: []string{"cores>1"}, By: []string{"queue"},
			EndedBy: datatypes.AnyJob, Emit: stages.ResultsTable | stages.StagesTable,
			Layout: datatypes.Layout{TaskColumns: "time=at,job_name=who,task_name=what,type=kind", TimeUnit: "s"},
		}
		if seed == 1 {
			c.JobInputs, c.EndedBy, c.Emit = c.TaskInputs, datatypes.EndedByFinish, stages.ResultsTable
			c.Layout.JobColumns, c.JobWhere = "time=at,job_name=who,type=kind", []string{"queue=q0"}
		}
		f := startFollower(t, c)
		file, err := os.OpenFile(log, os.O_APPEND|os.O_WRONLY, 0)
		testenv.Must(t, err)
		var rows int64
		for hour := range 6 {
			for range 100 {
				task, kind := r.IntN(1000), []string{"submit", "finish"}[r.IntN(30)/29]
				line := fmt.Sprintf(`{"at":%d,"who":"u%d","what":"t%d","kind":%q,"queue":"q%d","cores":%d}`+"\n",
					1_700_000_000+3600*hour+r.IntN(7000), r.IntN(6), task, kind, task%2, task%5)
				copies := 1 + r.IntN(2)
				_, err := file.WriteString(strings.Repeat(line, copies))
				testenv.Must(t, err)
				rows += int64(copies * (1 + len(c.JobInputs)))
			}
			f.await(t, "the rows", func(s FollowStatus) bool { return s.Tasks.Rows+s.Jobs.Rows == rows })
		}
		testenv.Must(t, file.Close())
		testenv.WriteFile(t, c.Output, "_stop", "")
		testenv.Must(t, f.wait())
		sameAsBatch(t, c)
	}
}

func TestFollowRemembersABatchLogsSubmissionsForWeeks(t *testing.T) {
	dir := t.TempDir()
	c := FollowConfig{TaskInputs: []string{dir}, Output: t.TempDir(), EndedBy: datatypes.AnyJob, Emit: stages.ResultsTable | stages.StagesTable, Settle: 1}
	f := startFollower(t, c)
	for i, export := range []string{
		"1|ann|2024-03-01T09:00:00\n2|ann|2024-03-01T09:15:00\n",
		"4|bob|2024-03-20T09:00:00\n",
		"1|ann|2024-03-01T09:00:00\n3|ann|2024-03-01T09:08:00\n",
	} {
		testenv.Must(t, os.Rename(testenv.WriteFile(t, dir, ".new", "JobID|User|Submit\n"+export), filepath.Join(dir, fmt.Sprint(i))))
		f.await(t, "the export", func(s FollowStatus) bool { return s.Tasks.Files+s.Jobs.Files > int64(i) && s.Written == s.Watermark })
	}
	testenv.WriteFile(t, c.Output, "_stop", "")
	testenv.Must(t, f.wait())
	sameAsBatch(t, c)
}

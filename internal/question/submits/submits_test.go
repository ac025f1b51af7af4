package submits

import (
	"bytes"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/questiontest"
	"example.com/jobstages/internal/spec"
)

// submit is a row of a job. Its cells are the task's name and the kept ones, with | between them.
type submit struct {
	job     datatypes.JobID
	seconds datatypes.Micros
	task    int64
	cells   string
}

func fold(submits ...submit) (jobs []job.State) {
	const gap = 600e6
	table := job.NewTable(gap, false)
	for _, s := range submits {
		entry := table.Entry(job.Key{ID: s.job})
		entry.Submit(s.seconds*1e6, s.task)
		entry.AddRow(job.Row{Time: s.seconds * 1e6, Task: s.task, Cells: bytes.Split([]byte(s.cells), []byte("|"))})
	}
	table.Drain(func(state *job.State) {
		own := job.State{ID: state.ID}
		own.Merge(state, gap)
		jobs = append(jobs, own)
	})
	return jobs
}

func TestRowsAreByJobTimeTaskAndCells(t *testing.T) {
	jobs := fold(submit{2, 5000, 0, "|x"}, submit{2, 1, 10, "|x"}, submit{1, 7, -1, "|"}, submit{2, 1, 9, "|b"}, submit{2, 1, 9, "|a"}, submit{2, 0, 11, "|x"})
	questiontest.MustAsk(t, Question{Keep: []string{"note"}}, questiontest.Input{Jobs: jobs}).Check(t, 2, 0,
		"job_id,task,time_us,stage,stage_submits,pause_us,note",
		"1,,7000000,1,1,,",
		"2,11,0,1,4,,x",
		"2,9,1000000,1,4,1000000,a",
		"2,9,1000000,1,4,0,b",
		"2,10,1000000,1,4,0,x",
		"2,0,5000000000,2,1,4999000000,x")
}

func TestNamedTasksAreTextsInTheOrderOfTheirBytes(t *testing.T) {
	in := questiontest.Input{Jobs: fold(submit{1, 0, 1, "7_2"}, submit{1, 0, 2, "7_10"}, submit{1, 0, 3, ""}), Log: spec.Log{NamedTasks: true}}
	in.Settings.Format = spec.JSONL
	questiontest.MustAsk(t, Question{}, in).Check(t, 1, 0,
		`{"job_id":1,"task":"3","time_us":0,"stage":1,"stage_submits":3,"pause_us":null}`,
		`{"job_id":1,"task":"7_10","time_us":0,"stage":1,"stage_submits":3,"pause_us":0}`,
		`{"job_id":1,"task":"7_2","time_us":0,"stage":1,"stage_submits":3,"pause_us":0}`)
}

func TestAKeptColumnIsANumberOnlyIfNoValueOfAnyJobLosesByIt(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"1", "-2", `1 -2`},
		{"", "2", `null 2`},
		{"", "", `null null`},
		{"1", "2.5", `1 2.5`},
		{"1.0", "1e-05", `1 0.00001`},
		{"1", "9007199254740993", `1 9007199254740993`},
		{"2.5", "9007199254740993", `"2.5" "9007199254740993"`},
		{"1", "007", `"1" "007"`},
		{"1.10", "1", `"1.10" "1"`},
		{"1", "1234e56", `"1" "1234e56"`},
	} {
		in := questiontest.Input{Jobs: fold(submit{1, 0, 0, "|" + c.first}, submit{2, 0, 0, "|" + c.second}), Settings: spec.Settings{Format: spec.JSONL}}
		var got []string
		for line := range strings.Lines(questiontest.MustAsk(t, Question{Keep: []string{"kept"}}, in).Text) {
			_, value, _ := strings.Cut(line, `"kept":`)
			got = append(got, strings.TrimSuffix(value, "}\n"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q and %q are written as %v, want %s", c.first, c.second, got, c.want)
		}
	}
}

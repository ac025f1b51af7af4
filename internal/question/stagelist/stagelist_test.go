package stagelist

import (
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/questiontest"
	"example.com/jobstages/internal/spec"
)

// retried has a stage at the input's edge with the tasks 0 and 1, and a later one with the tasks 1 to 3.
func retried() job.State {
	s := job.State{ID: 7, Submits: questiontest.Submits(0, 1, 5000, 5001, 5002), Events: []job.Event{{Time: 6000e6, Type: datatypes.Finish}}}
	s.Tasks = []job.TaskRange{{At: 0, Low: 0, High: 1}, {At: 5000e6, Low: 1, High: 3}}
	return s
}

func TestEachStageHasARow(t *testing.T) {
	unknownTasks := job.State{ID: 3, Submits: questiontest.Submits(2000)}
	unknownTasks.Tasks = []job.TaskRange{{At: 2000e6, Low: -1, High: -1}}
	in := questiontest.Input{Jobs: []job.State{retried(), unknownTasks}, HasJobTable: true}
	questiontest.MustAsk(t, Question{Detail: true}, in).Check(t, 2, 0,
		"job_id,stage,start_us,end_us,submits,tasks,largest,outcome,at_edge,new_tasks",
		"3,1,2000000000,2000000000,1,,true,running,false,",
		"7,1,0,1000000,2,2,false,finish,true,2",
		"7,2,5000000000,5002000000,3,3,true,finish,false,2")
}

func TestDatesAndMeasures(t *testing.T) {
	state := retried()
	for _, digits := range []int64{1, 2} {
		state.Sums = append(state.Sums, job.SpanSum{At: 5001e6, Sum: job.NewSum(spec.Mean, cell.Decimal{Digits: digits})})
	}
	in := questiontest.Input{Jobs: []job.State{state}, Log: spec.Log{Dated: true}, Settings: spec.Settings{
		Dates: true, Layout: datatypes.Layout{TimeZone: "Asia/Tokyo"}, Measures: []spec.Measure{{Name: "wait", Func: spec.Mean, Column: "wait_s"}},
	}}
	questiontest.MustAsk(t, Question{}, in).Check(t, 1, 0,
		"job_id,stage,start,end,submits,tasks,largest,outcome,at_edge,wait",
		"7,1,1970-01-01T09:00:00+09:00,1970-01-01T09:00:01+09:00,2,2,false,,true,",
		"7,2,1970-01-01T10:23:20+09:00,1970-01-01T10:23:22+09:00,3,3,true,,false,1.5")
}

func TestTopRanksStages(t *testing.T) {
	in := questiontest.Input{Jobs: []job.State{retried()}, Settings: spec.Settings{Top: 1, Format: spec.JSONL}}
	questiontest.MustAsk(t, Question{}, in).Check(t, 1, 0,
		`{"job_id":7,"stage":2,"start_us":5000000000,"end_us":5002000000,"submits":3,"tasks":3,"largest":true,"outcome":null,"at_edge":false}`)
}

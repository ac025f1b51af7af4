package joblist

import (
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/questiontest"
	"example.com/jobstages/internal/spec"
)

const header = "job_id,user,scheduling_class,priority,logical_name,submit_us,schedule_us,end_us,outcome,tasks,submits,evictions,failures,kills,stages,largest"

func TestEachJobHasARowWithOrWithoutASubmit(t *testing.T) {
	full := job.State{
		ID: 7, Submits: questiontest.Submits(1, 2, 5000), TaskCounts: job.TaskCounts{Evictions: 1, Failures: 2, Kills: 3},
		Events: []job.Event{{Time: 1, Type: datatypes.Submit}, {Time: 2, Type: datatypes.Schedule}, {Time: 3, Type: datatypes.Fail}, {Time: 4, Type: datatypes.Kill}},
		Values: job.Values{{Index: 0, Text: "ada"}, {Index: 2, Reduce: job.Highest, Number: 9}},
	}
	full.Tasks = []job.TaskRange{{At: 1e6, Low: 0, High: 1}, {At: 5000e6, Low: 1, High: 1}}
	questiontest.MustAsk(t, Question{}, questiontest.Input{Jobs: []job.State{{ID: 8}, full}, HasJobTable: true}).Check(t, 2, 1, header,
		"7,ada,,9,,1,2,4,kill,2,3,1,2,3,2,2",
		"8,,,,,,,,running,0,0,0,0,0,0,0")
}

func TestWhatABatchLogCannotTellIsEmpty(t *testing.T) {
	in := questiontest.Input{
		Jobs:  []job.State{{ID: 1, Submits: questiontest.Submits(0), TaskCounts: job.TaskCounts{Failures: 1}}},
		Names: map[datatypes.JobID]string{1: "ada"}, Log: spec.Log{BatchLog: true, JobsAreUsers: true, AllSubmits: true},
	}
	questiontest.MustAsk(t, Question{}, in).Check(t, 1, 0, header, "ada,ada,,,,,,,,,1,,,,1,1")
	in.Log.Endings = true
	questiontest.MustAsk(t, Question{}, in).Check(t, 1, 0, header, "ada,ada,,,,,,,,,1,,1,0,1,1")
}

func TestTopRanksByTheLargestStageAndAGroupTakesItsAttributesPlace(t *testing.T) {
	in := questiontest.Input{Settings: spec.Settings{Top: 1, By: []string{"priority"}}, Groups: job.Groups{}}
	group := in.Groups.Add([][]byte{[]byte("9")})
	in.Jobs = []job.State{{ID: 1, Group: group, Submits: questiontest.Submits(0, 1000, 2000)}, {ID: 2, Group: group, Submits: questiontest.Submits(0, 1)}}
	questiontest.MustAsk(t, Question{}, in).Check(t, 2, 0,
		"job_id,priority,user,scheduling_class,logical_name,submit_us,schedule_us,end_us,outcome,tasks,submits,evictions,failures,kills,stages,largest",
		"2,9,,,,,,,,,2,0,0,0,1,2")
}

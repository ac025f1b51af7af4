package results

import (
	"errors"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/questiontest"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

var jobs = []job.State{
	{ID: 10, Submits: questiontest.Submits(0, 1000, 1001)},
	{ID: 9, Submits: questiontest.Submits(0)},
	{ID: 11},
	{ID: 12, Submits: questiontest.Submits(0, 600, 1200)},
	{ID: 13, Submits: questiontest.Submits(5, 5)},
}

var names = map[datatypes.JobID]string{9: "b", 10: "=a", 11: "c", 12: "B", 13: "b,"}

func TestNumbersAreTuplesInTheirOrder(t *testing.T) {
	questiontest.MustAsk(t, Question{}, questiontest.Input{Jobs: jobs}).Check(t, 5, 1, "(9,1)", "(10,2)", "(12,3)", "(13,2)")
}

func TestNamesAreCSVInTheOrderOfTheirBytes(t *testing.T) {
	questiontest.MustAsk(t, Question{}, questiontest.Input{Jobs: jobs, Names: names}).Check(t, 5, 1, "job_id,submits", "'=a,2", "B,3", "b,1", `"b,",2`)
}

func TestNamesAreRefusedAsTuples(t *testing.T) {
	_, err := questiontest.Ask(t, Question{}, questiontest.Input{Jobs: jobs, Names: names, Settings: spec.Settings{Format: spec.Tuple}})
	if !errors.Is(err, fault.ErrConfig) || !strings.Contains(err.Error(), "cannot hold jobs' names") {
		t.Errorf("got %v", err)
	}
}

func TestTopCutsTheLinesAndNotTheCountOfJobs(t *testing.T) {
	answer := questiontest.MustAsk(t, Question{}, questiontest.Input{Jobs: jobs, Settings: spec.Settings{Top: 2}})
	answer.Check(t, 5, 1, "(12,3)", "(10,2)")
	if answer.Lines != 2 {
		t.Errorf("the summary has %d lines", answer.Lines)
	}
}

func TestGroupsAreInTheOrderOfTheirValuesAndCountAsOneJob(t *testing.T) {
	in := questiontest.Input{Settings: spec.Settings{By: []string{"queue"}}, Groups: job.Groups{}}
	for _, queue := range []string{"short", "", "long", "gpu"} {
		in.Jobs = append(in.Jobs, job.State{ID: 1, Group: in.Groups.Add([][]byte{[]byte(queue)}), Submits: questiontest.Submits(0)})
	}
	questiontest.MustAsk(t, Question{}, in).Check(t, 1, 0, "job_id,queue,submits", "1,,1", "1,gpu,1", "1,long,1", "1,short,1")
}

func TestAColumnOfTheOutputIsRefusedAsAGroup(t *testing.T) {
	_, err := questiontest.Ask(t, Question{}, questiontest.Input{Settings: spec.Settings{By: []string{"submits"}}})
	if !errors.Is(err, fault.ErrConfig) || !strings.Contains(err.Error(), `two columns named "submits"`) {
		t.Errorf("got %v", err)
	}
}

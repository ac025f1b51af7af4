package sweep

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/questiontest"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

var (
	gaps = []datatypes.Micros{1e6, 10e6, 20e6, 100e6}
	in   = questiontest.Input{Settings: spec.Settings{Gap: time.Second}, Jobs: []job.State{
		{ID: 2, Submits: questiontest.Submits(0, 1, 2, 500, 510)},
		{ID: 1, Submits: questiontest.Submits(0, 10, 110)},
		{ID: 3},
	}}
)

func TestRowsAreByGapAndThenByJob(t *testing.T) {
	questiontest.MustAsk(t, Question{Gaps: gaps}, in).Check(t, 3, 1, "gap_us,job_id,stages,submits",
		"1000000,1,3,1", "1000000,2,3,3",
		"10000000,1,2,2", "10000000,2,2,3",
		"20000000,1,2,2", "20000000,2,2,3",
		"100000000,1,1,3", "100000000,2,2,3")
}

func TestTheSummaryCountsTheResultsThatChange(t *testing.T) {
	answer := questiontest.MustAsk(t, Question{Gaps: gaps, Summary: true}, in)
	answer.Check(t, 3, 1, "gap_us,jobs,stages,changed", "1000000,2,6,0", "10000000,2,4,1", "20000000,2,4,0", "100000000,2,3,1")
	want := []datatypes.GapEffect{{Gap: 1e6, Stages: 6}, {Gap: 10e6, Stages: 4, Changed: 1}, {Gap: 20e6, Stages: 4}, {Gap: 100e6, Stages: 3, Changed: 1}}
	if diff := cmp.Diff(want, answer.Gaps); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGapsMustAscendFromThatOfTheJoin(t *testing.T) {
	for _, wrong := range [][]datatypes.Micros{nil, {10e6, 1e6}, {1, 1e6}} {
		if _, err := questiontest.Ask(t, Question{Gaps: wrong}, in); !errors.Is(err, fault.ErrConfig) {
			t.Errorf("%v: got %v", wrong, err)
		}
	}
}

package digest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
)

var params = Params{Gap: 600e6}

// jobOf submits task 0 at each time.
func jobOf(id datatypes.JobID, times ...datatypes.Micros) *jobs.Job {
	job := &jobs.Job{ID: id}
	for _, t := range times {
		job.Append(jobs.Submits{Spans: []datatypes.Span{{First: t, Last: t, Count: 1}}, Tasks: []jobs.TaskRange{{At: t}}})
	}
	job.Merge(params.FoldGap())
	return job
}

func TestPausesFallOnTheRightSideOfTheGap(t *testing.T) {
	d := New(params)
	d.AddJob(jobOf(1, 0, 0, 1000e6, 1000e6+5, 1600e6+5, 2200e6+6, 2260e6+6, datatypes.AfterTrace))
	if diff := cmp.Diff(map[int]int64{0: 1, 1: 1, -5: 1}, d.Pauses); diff != "" || d.ShortPauses != 1 {
		t.Errorf("%d short pauses, and (-want +got):\n%s", d.ShortPauses, diff)
	}
	want := []datatypes.GapEffect{{Gap: 300e6, Stages: 5, Changed: 1}, {Gap: 600e6, Stages: 4}, {Gap: 1200e6, Stages: 2, Changed: 1}}
	if diff := cmp.Diff(want, d.AtGaps[6:9]); diff != "" || d.Resubmits != 7 {
		t.Errorf("%d resubmissions, and (-want +got):\n%s", d.Resubmits, diff)
	}
}

func TestTheTableKeepsTheLargestJobsInAnyOrder(t *testing.T) {
	const count = 5 * tableJobs
	up, down, all := New(params), New(params), New(params)
	for id := range datatypes.JobID(count / 2) {
		up.AddJob(jobOf(2*id, 5))
		down.AddJob(jobOf(count-1-2*id, 5))
	}
	down.AddJob(jobOf(count, 5, 6))
	all.Add(down)
	all.Add(up)
	want, got := []datatypes.JobID{count}, []datatypes.JobID{}
	for id := range datatypes.JobID(tableJobs - 1) {
		want = append(want, id)
	}
	for _, job := range all.Largest {
		got = append(got, job.ID)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

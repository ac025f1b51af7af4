package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/testenv"
)

var byUser = digest.Params{Gap: 600e6, By: digest.ByUser}

func reportOn(d *digest.Digest, summary datatypes.Summary) report {
	return newReport(&question.Input{Zone: time.UTC, Stats: &publish.Stats{HasJobTable: true}, Summary: &summary}, d)
}

// jobOf submits task 0 once in each stage.
func jobOf(id int, user string, stages int) *job.State {
	state := &job.State{ID: datatypes.JobID(id), Events: []job.Event{{Time: 2e15, Type: datatypes.Finish}}}
	if user != "" {
		state.Values.Add(job.Value{Text: user})
	}
	for i := range datatypes.Micros(stages) {
		at := 1e15 + i*1e9
		state.Append(job.Submits{Spans: []datatypes.Span{{First: at, Last: at, Count: 1}}, Tasks: []job.TaskRange{{At: at}}})
	}
	return state
}

func TestThePageStaysUnder5MB(t *testing.T) {
	d := digest.New(byUser)
	// Both of the digest's lists fill up, and JSON takes six bytes for each <.
	for id := range 40_000 {
		d.AddJob(jobOf(id+1e18, fmt.Sprint(strings.Repeat("<", 40), id), 1+id/39_700*200))
	}
	page, err := reportOn(&d, datatypes.Summary{}).html()
	testenv.Must(t, err)
	if len(page) > 5e6 || len(page) < 4e6 {
		t.Errorf("the page has %d bytes", len(page))
	}
	for _, id := range []int{0, 39_700} {
		if !strings.Contains(string(page), fmt.Sprintf(`{"name":"%d"`, id+1e18)) {
			t.Errorf("job %d heads a list, and is not on the page", id)
		}
	}
}

func TestRarerUsersAreGathered(t *testing.T) {
	d := digest.New(byUser)
	for i, user := range []string{"", "a", "b", "c", "d", "e", "f", "g", "h", "other"} {
		d.AddJob(jobOf(i, user, i+1))
	}
	var got []string
	for _, g := range reportOn(&d, datatypes.Summary{}).groups() {
		got = append(got, fmt.Sprint(g.name, ": ", g.Stages))
	}
	want := []string{"other: 10", "h: 9", "g: 8", "f: 7", "e: 6", "d: 5", "c: 4", "other (2 users): 5", "unknown user: 1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestInputsShareAFolderAndNoPartOfAName(t *testing.T) {
	for paths, want := range map[string]string{
		"": "", "a.txt": "", "/l/a.txt": "/l/", "/l/a1 /l/a2": "/l/", "/l/a/x /l/ab/x": "/l/", "l/a/ l/a/x": "l/", "/a /b": "/", "/a b": "", "/ /a": "", "l//a m//a": "",
		"gs://b/l/* gs://b/m/*": "gs://b/",
	} {
		if got := sharedFolder(strings.Fields(paths)); got != want {
			t.Errorf("%s share %q, want %q", paths, got, want)
		}
	}
}

func TestOneOfEachIsSingular(t *testing.T) {
	d := digest.New(byUser)
	d.AddJob(jobOf(1, "", 2))
	r := reportOn(&d, datatypes.Summary{Submits: 8, SelectedSubmits: 2})
	want := []string{
		"The 1 finished job holds 25.0% of the 8 SUBMITs read. To take in the rest, use --ended_by any.",
		"1 stage comes after a job's first: 0 bring new tasks, and 1 only resubmits earlier ones.",
		"finished job", "SUBMIT in the largest stage",
	}
	if diff := cmp.Diff(want, []string{r.share(), r.laterStages(), r.headlines()[0].Label, r.headlines()[3].Label}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

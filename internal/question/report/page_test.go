package report

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	jobs "example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/words"
)

var byUser = Settings{Params: digest.Params{Gap: 600e6, By: digest.ByUser}, EndedBy: datatypes.EndedByFinish}

// jobOf submits task 0 once in each stage.
func jobOf(id int, user string, stages int) *jobs.State {
	job := &jobs.State{ID: datatypes.JobID(id), Events: []jobs.Event{{Time: 2e15, Type: datatypes.Finish}}}
	if user != "" {
		job.Values.Add(jobs.Value{Text: user})
	}
	for i := range datatypes.Micros(stages) {
		at := 1e15 + i*1e9
		job.Append(jobs.Submits{Spans: []datatypes.Span{{First: at, Last: at, Count: 1}}, Tasks: []jobs.TaskRange{{At: at}}})
	}
	return job
}

func TestThePageStaysUnder5MB(t *testing.T) {
	d := digest.New(byUser.Params)
	// Both of the digest's lists fill up, and JSON takes six bytes for each <.
	for id := range 40_000 {
		d.AddJob(jobOf(id+1e18, fmt.Sprint(strings.Repeat("<", 40), id), 1+id/39_700*200))
	}
	page, err := Page(byUser, d, &publish.Stats{}, &datatypes.Summary{JobRows: 1})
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
	d := digest.New(byUser.Params)
	for i, user := range []string{"", "a", "b", "c", "d", "e", "f", "g", "h", "other"} {
		d.AddJob(jobOf(i, user, i+1))
	}
	var got []string
	for _, g := range (report{Settings: byUser, sum: &d}).groups() {
		got = append(got, fmt.Sprint(g.name, ": ", g.Stages))
	}
	want := []string{"other: 10", "h: 9", "g: 8", "f: 7", "e: 6", "d: 5", "c: 4", "other (2 users): 5", "unknown user: 1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOneOfEachIsSingular(t *testing.T) {
	d := digest.New(byUser.Params)
	d.AddJob(jobOf(1, "", 2))
	r := report{Settings: byUser, sum: &d, summary: &datatypes.Summary{Submits: 8}, tally: &publish.Stats{}, terms: words.TermsFor(false)}
	want := []string{
		"The 1 finished job holds 25.0% of the 8 SUBMITs read. To take in the rest, use --ended_by any.",
		"1 stage comes after a job's first: 0 bring new tasks, and 1 only resubmits earlier ones.",
		"finished job", "SUBMIT in the largest stage",
	}
	if diff := cmp.Diff(want, []string{r.share(), r.laterStages(), r.headlines()[0].Label, r.headlines()[3].Label}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheShellReadsWordsBack(t *testing.T) {
	texts := []string{"", "plain-1.csv", "=x", "~", "a b", "it's", "$HOME `x` \\ !1 *", "é", "a\nb\t'\\7", "\x1b[2J", "\xff"}
	line := `printf '%s\0'`
	for _, text := range texts {
		line += " " + shellWord(text)
	}
	out, err := exec.CommandContext(t.Context(), "bash", "-c", line).Output()
	testenv.Must(t, err)
	if diff := cmp.Diff(append(texts, ""), strings.Split(string(out), "\x00")); diff != "" || !words.Printable(line) {
		t.Errorf("%q (-want +got):\n%s", line, diff)
	}
}

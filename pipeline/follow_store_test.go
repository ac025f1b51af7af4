package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/transforms/stages"
)

// followOnce reads what is there, and returns the last status.
func followOnce(t *testing.T, c FollowConfig) FollowStatus {
	t.Helper()
	c.Settle, c.StopWhenIdle = time.Nanosecond, 1
	status, err := Follow(t.Context(), c)
	testenv.Must(t, err)
	return status
}

func eventsAt(job int64, kind int, minutes ...int64) (events []oracle.Event) {
	for _, m := range minutes {
		events = append(events, oracle.Event{Time: m * 60e6, Job: job, Type: kind})
	}
	return events
}

// replaceTrace leaves a trace with only these events, in files with a new name.
func replaceTrace(t *testing.T, dir, name string, tasks, jobs []oracle.Event) {
	for _, table := range feed.Tables {
		testenv.Must(t, os.RemoveAll(filepath.Join(dir, table)))
	}
	feed.Deliver(t, dir, "task_events", name, string(oracle.TaskCSV(tasks)))
	feed.Deliver(t, dir, "job_events", name, string(oracle.JobCSV(jobs)))
}

func TestAStartNeedsNoFileThatWasRead(t *testing.T) {
	cloud.Start(t, "kept")
	for _, output := range []string{t.TempDir(), "gs://kept/out"} {
		c := FollowConfig{Trace: t.TempDir(), Output: output}
		replaceTrace(t, c.Trace, "1.csv", append(eventsAt(7, oracle.Submit, 1, 2, 3, 4, 5), eventsAt(8, oracle.Submit, 98, 99)...), eventsAt(9, oracle.Kill, 99, 100))
		followOnce(t, c)
		// Job 8's stage goes on, after a repeat.
		replaceTrace(t, c.Trace, "2.csv", eventsAt(8, oracle.Submit, 99, 101), append(eventsAt(7, oracle.Finish, 102), eventsAt(8, oracle.Finish, 103)...))
		if s := followOnce(t, c); s.Tasks.Rows != 9 || s.Repeats != 1 {
			t.Errorf("%s: the status counts %d rows and %d repeats", output, s.Tasks.Rows, s.Repeats)
		}
		sameLines(t, output, "(7,5)\n(8,3)\n", collect(t, output, 0))
	}
}

func TestAJobMayFinishMonthsAfterItsLastSubmit(t *testing.T) {
	const day = 24 * 60
	for forgetAfter, want := range map[time.Duration]string{0: "(7,2)\n", 35 * 24 * time.Hour: ""} {
		f := startFollower(t, FollowConfig{Trace: t.TempDir(), Output: t.TempDir(), ForgetAfter: forgetAfter})
		tasks, jobs := eventsAt(7, oracle.Submit, 1, 2), []oracle.Event(nil)
		for d := int64(1); d <= 2*60; d++ {
			tasks, jobs = append(tasks, eventsAt(8, oracle.Submit, d*day/2)...), append(jobs, eventsAt(9, oracle.Kill, d*day/2)...)
		}
		replaceTrace(t, f.Trace, "1.csv", tasks, jobs)
		f.await(t, "the 60th day", func(s FollowStatus) bool { return s.Written == 60*day*60e6 })
		feed.Deliver(t, f.Trace, "job_events", "2.csv", string(oracle.JobCSV(eventsAt(7, oracle.Finish, 60*day+1))))
		testenv.Must(t, outbox.Folder(f.Output).Stop(t.Context()))
		testenv.Must(t, f.wait())
		sameLines(t, fmt.Sprint("forgetting after ", forgetAfter), want, collect(t, f.Output, 0))
	}
}

func TestAStartGoesOnFromItsOffsets(t *testing.T) {
	event := func(minute int) string {
		return fmt.Sprintf(`{"time":"1970-01-01T00:%02d:00Z","user":"ann","id":1}`, minute)
	}
	address, client := startBroker(t, event(1), event(2))
	c := FollowConfig{
		TaskInputs: []string{address + "/in"}, Layout: datatypes.Layout{TaskColumns: "job_name=user,task=id,type=none"},
		EndedBy: datatypes.AnyJob, Output: t.TempDir(),
	}
	followOnce(t, c)
	testenv.Must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Value: []byte(event(3))}).FirstErr())
	if s := followOnce(t, c); s.Tasks.Records != 3 || s.Repeats != 0 {
		t.Errorf("%d records were read, %d of them again", s.Tasks.Records, s.Repeats)
	}
	sameLines(t, "the results", "job_id,submits\nann,3\n", collect(t, c.Output, stages.ResultsTable))

	c.TaskInputs, c.StopWhenIdle = []string{t.TempDir()}, 1
	if _, err := Follow(t.Context(), c); err == nil || !strings.Contains(err.Error(), "from topics to files") {
		t.Errorf("with files in place of the topic: %v", err)
	}
}

func TestAStoreOfOtherSettingsIsDroppedWhileTheFolderHasNoRows(t *testing.T) {
	c := FollowConfig{Trace: t.TempDir(), Output: t.TempDir(), EndedBy: datatypes.EndedByKill}
	replaceTrace(t, c.Trace, "1.csv", eventsAt(7, oracle.Submit, 1, 2), eventsAt(7, oracle.Finish, 3))
	followOnce(t, c)
	c.EndedBy = 0
	followOnce(t, c)
	sameLines(t, "with the right settings", "(7,2)\n", collect(t, c.Output, 0))

	files, err := filepath.Glob(filepath.Join(c.Output, "*.*"))
	testenv.Must(t, err)
	for _, file := range files {
		testenv.Must(t, os.Remove(file))
	}
	followOnce(t, c)
	sameLines(t, "after the folder's files were removed", "(7,2)\n", collect(t, c.Output, 0))
}

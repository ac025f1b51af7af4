package source

import (
	"context"
	"testing"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/testenv/statetest"
	"example.com/jobstages/transforms/dedup"
)

func TestStoredFormat(t *testing.T) {
	progress := Progress{
		Serial: 1, Tasks: TableProgress{Files: 2, Rows: 3, Latest: 4}, Jobs: TableProgress{Files: 5, Rows: 6, Latest: 7},
		Late: 8, Rejects: 9, Backlog: 10, Stuck: []string{"s"}, Waiting: "w",
	}
	statetest.Stored(t, Update{Progress: progress, Warnings: []string{"w"}, BadRows: []BadRows{{"f", []rows.Reject{{Line: 1, Reason: "r", Text: "t"}}}}},
		"\x01"+`{"progress":{"serial":1,"task_events":{"files":2,"rows":3,"latest_us":4},"job_events":{"files":5,"rows":6,"latest_us":7},`+
			`"late_rows":8,"bad_rows":9,"backlog_files":10,"stuck_files":["s"],"waiting":"w"},`+
			`"warnings":["w"],"bad_rows":[{"file":"f","rows":[{"Line":1,"Reason":"r","Text":"t"}]}]}`, encodeUpdate, decodeUpdate)

	// The fields that may be left out need no version of their own.
	statetest.Stored(t, Update{Progress: Progress{Tasks: TableProgress{Records: 1, Empty: 2, Lag: new(int64)}, Dated: true, Ended: true}},
		"\x01"+`{"progress":{"serial":0,"task_events":{"files":0,"rows":0,"latest_us":0,"records":1,"empty_records":2,"lag_records":0},`+
			`"job_events":{"files":0,"rows":0,"latest_us":0},"late_rows":0,"bad_rows":0,"backlog_files":0,"stuck_files":null,"waiting":"",`+
			`"dated":true,"input_ended":true}}`, encodeUpdate, decodeUpdate)

	for id, row := range map[string]datatypes.Event{
		"\x00\xd8\x04": {Time: 3600e6, Job: 6251812952, Task: 300, Type: datatypes.Submit},
		"\x04\x01":     {Time: 3600e6, Job: 6251812952, Task: rows.NoTask, Type: datatypes.Finish},
	} {
		if e := Event(nil, row); string(e.ID) != id || buckets(e).String() != "14/1" {
			t.Errorf("%+v has the ID %q in bucket %v", row, e.ID, buckets(e))
		}
	}
}

func TestATrackerHandsOnItsRestrictionOnlyOnceTheCallHasEnded(t *testing.T) {
	tracker := DoFn[string]{}.CreateTracker("first")
	_, err := tracker.Run(func(restriction *string) (Next, error) {
		*restriction = "next"
		if primary, residual, _ := tracker.TrySplit(0); primary != "first" || residual != nil || tracker.IsDone() {
			t.Error("a running poll was split")
		}
		return ResumeNow, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, residual, _ := tracker.TrySplit(0); residual != "next" || !tracker.IsDone() {
		t.Fatalf("the residual is %v", residual)
	}
	if _, residual, _ := tracker.TrySplit(0); residual != nil {
		t.Error("there were two residuals")
	}
}

// endless is a feed that always has a backlog: a batch of rows for each further hour.
type endless struct {
	table spec.Table
	hours datatypes.Micros
	clock *time.Time
}

func (*endless) Refresh(context.Context, *Poll) error { return nil }

func (f *endless) Backlog() Backlog {
	return Backlog{Waiting: true, Ready: true, From: f.hours * 3600e6}
}

func (f *endless) Read(_ context.Context, t *Poll) error {
	const n = 100_000
	b := &rows.Block{Tasks: make([]int64, n), Types: make([]datatypes.EventType, n), Values: []rows.Values{{Texts: make([][]byte, n)}}}
	for i := range n {
		b.Times, b.Jobs, b.Passes = append(b.Times, f.hours*3600e6+datatypes.Micros(i+1)), append(b.Jobs, datatypes.JobID(i)<<30), append(b.Passes, true)
	}
	d := t.NewDelivery(f.table)
	d.Add(b)
	f.hours, *f.clock = f.hours+1, f.clock.Add(pollLength)
	_, err := t.Accept(d, input.Report{})
	return err
}

func TestASourceWaitsForAWriterThatIsFarBehind(t *testing.T) {
	now, state := time.Unix(1e9, 0), State{}
	feeds := [2]Feed{&endless{table: spec.Tasks, clock: &now}, &endless{table: spec.Jobs, clock: &now}}
	var written datatypes.Micros
	link := launcher.New()
	defer link.Close()
	untilItWaits := func() (polls int) {
		for next := ResumeNow; next == ResumeNow && polls < 100; polls++ {
			Written(link, written, now)
			poll := Poll{
				Params: Params{Link: link, Spec: spec.Spec{Settings: spec.Settings{Paths: spec.Paths{Trace: "in"}}}}, State: &state, Feeds: feeds, Now: func() time.Time { return now },
				Emit: func(beam.EventTime, string, dedup.Batch) {}, Update: func(beam.EventTime, Update) {},
			}
			var err error
			if next, err = poll.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		return polls
	}
	for range 2 {
		written = state.Progress.Watermark()
		if first, then := untilItWaits(), untilItWaits(); first < 5 || first == 100 || then != 1 {
			t.Errorf("the source waited after %d polls, and then after %d", first, then)
		}
	}
}

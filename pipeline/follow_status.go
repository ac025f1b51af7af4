package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/words"
	"example.com/jobstages/transforms/stages"
)

// FollowStatus says how far a stream has come. The counts run from the start of the stream, through
// any restores.
type FollowStatus struct {
	// Watermark is the latest time that both tables have reached, or 0.
	Watermark datatypes.Micros
	// Written is the watermark up to which all results are in the output folder. It trails
	// Watermark while the job works through a backlog.
	Written datatypes.Micros
	// Dated means that these times count from 1970.
	Dated bool
	// Files and Rows count what was read of both tables, and Backlog the files still to read.
	Files, Rows int64
	Backlog     int
	// Records counts those read from topics, and EmptyRecords those of them that had no value.
	Records, EmptyRecords int64
	// TaskLag and JobLag count the records still to read of a table that comes from topics.
	TaskLag, JobLag datatypes.Optional[int64]
	// Repeats and Late count the SUBMITs and ending events that were dropped.
	Repeats, Late int64
	// Rejects counts bad rows, and Forgotten the jobs that stayed silent for ForgetAfter.
	Rejects, Forgotten int64
	// Results counts the jobs that have a line in the output folder, from earlier runs too.
	Results int
	// Stages and Alerts count the rows of those tables, if they are written.
	Stages, Alerts datatypes.Optional[int64]
	// Waiting says why the watermark stands still, if a table lags or both are idle.
	Waiting string
	// Stuck names the files that are cut short or cannot be read, and the topics that cannot be reached.
	Stuck []string
	// Warnings holds those that are new since the last status.
	Warnings []string
	// Finished is set once the final flush is written.
	Finished bool
}

// run has the runner follow the stream, passes on each new status and its rows, and then records how the job
// has ended. It learns all that from the folder, which works wherever the job runs.
func (f followRun) run(ctx context.Context, p *beam.Pipeline, claim *outbox.Claim, printTo io.Writer, onStatus func(FollowStatus)) (FollowStatus, error) {
	lasting := context.WithoutCancel(ctx)
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var state outbox.State
	var err, printErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		state, err = f.runner.Follow(ctx, p, f.job(), claim)
	}()

	var last outbox.Status
	var shown FollowStatus
	for s := range claim.Statuses(lasting, ended) {
		shown, last = statusOf(s, last), s
		if printTo != nil && printErr == nil {
			printErr = claim.Print(lasting, printTo, s)
		}
		if printErr != nil {
			interrupt()
		}
		if onStatus != nil {
			onStatus(shown)
		}
	}
	if state == outbox.Finished && last.Unpublished > 0 {
		state = outbox.Failed
		err = errors.Join(err, fault.Errorf("%s has all rows, but those of %s could not be sent to %s; the next start with {publish} sends them",
			f.spec.Output, words.Count(last.Unpublished, "file"), f.spec.PublishTo))
	}
	claim.End(lasting, state, err)
	return shown, cmp.Or(printErr, err)
}

// statusOf returns a status as callers see it, with the warnings that the one before it lacked.
func statusOf(s, before outbox.Status) FollowStatus {
	return FollowStatus{
		Watermark: s.Watermark, Written: s.Written, Dated: s.Dated,
		Files: s.Tasks.Files + s.Jobs.Files, Rows: s.Tasks.Rows + s.Jobs.Rows, Backlog: s.Backlog,
		Records: s.Tasks.Records + s.Jobs.Records, EmptyRecords: s.Tasks.Empty + s.Jobs.Empty, TaskLag: lag(s.Tasks), JobLag: lag(s.Jobs),
		Repeats: s.Repeats, Late: s.Late, Rejects: s.Rejects, Forgotten: s.Forgotten, Results: s.Results,
		Stages: rowsOf(s, stages.StagesTable), Alerts: rowsOf(s, stages.AlertsTable),
		Waiting: s.Waiting, Stuck: s.Stuck, Warnings: newWarnings(before.Totals, s.Totals), Finished: s.Finished,
	}
}

func rowsOf(s outbox.Status, table stages.Table) datatypes.Optional[int64] {
	size, written := s.Tables[table.String()]
	return datatypes.Optional[int64]{Value: size.Rows, Present: written}
}

func lag(p source.TableProgress) datatypes.Optional[int64] {
	if p.Lag == nil {
		return datatypes.Optional[int64]{}
	}
	return datatypes.Optional[int64]{Value: *p.Lag, Present: true}
}

// newWarnings goes by more than the numbers, which go back when a job restarts from a checkpoint.
func newWarnings(before, now outbox.Totals) (texts []string) {
	known := map[outbox.Warning]bool{}
	for _, w := range before.Warnings {
		known[w] = true
	}
	if missed := now.WarningCount - before.WarningCount - int64(len(now.Warnings)); missed > 0 {
		texts = append(texts, fmt.Sprintf("%d warnings came too fast to be shown", missed))
	}
	for _, w := range now.Warnings {
		if !known[w] {
			texts = append(texts, w.Text)
		}
	}
	return texts
}

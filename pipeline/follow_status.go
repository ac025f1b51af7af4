package pipeline

import (
	"context"
	"fmt"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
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

// statusMonitor reads the status file and prints new rows from the folder, which works wherever the job runs.
type statusMonitor struct {
	followRun
	claim       *outbox.Claim
	quit, ended chan struct{}
	last        outbox.Status
	status      FollowStatus
	printErr    error
	// interrupt ends the job once rows cannot be printed.
	interrupt func()
}

func (f followRun) monitor(ctx context.Context, claim *outbox.Claim, interrupt func()) *statusMonitor {
	m := &statusMonitor{followRun: f, claim: claim, interrupt: interrupt, quit: make(chan struct{}), ended: make(chan struct{})}
	pause := 200 * time.Millisecond
	if store.IsRemote(f.Output) {
		pause = 2 * time.Second
	}
	go func() {
		defer close(m.ended)
		for {
			select {
			case <-m.quit:
				m.poll(ctx)
				return
			case <-time.After(pause):
				m.poll(ctx)
			}
		}
	}()
	return m
}

// close returns the last status.
func (m *statusMonitor) close() (_ FollowStatus, printErr error) {
	close(m.quit)
	<-m.ended
	return m.status, m.printErr
}

func (m *statusMonitor) poll(ctx context.Context) {
	s, err := m.claim.Status(ctx)
	// If the folder cannot be read, the job itself fails and says why.
	if err != nil || s.Run != m.link.Run || s.Updated.Equal(m.last.Updated) {
		return
	}
	m.status = FollowStatus{
		Watermark: s.Watermark, Written: s.Written, Dated: s.Dated,
		Files: s.Tasks.Files + s.Jobs.Files, Rows: s.Tasks.Rows + s.Jobs.Rows, Backlog: s.Backlog,
		Records: s.Tasks.Records + s.Jobs.Records, EmptyRecords: s.Tasks.Empty + s.Jobs.Empty, TaskLag: lag(s.Tasks), JobLag: lag(s.Jobs),
		Repeats: s.Repeats, Late: s.Late, Rejects: s.Rejects, Forgotten: s.Forgotten, Results: s.Results,
		Stages: rowsOf(s, stages.StagesTable), Alerts: rowsOf(s, stages.AlertsTable),
		Waiting: s.Waiting, Stuck: s.Stuck, Warnings: newWarnings(m.last.Totals, s.Totals), Finished: s.Finished,
	}
	m.last = s
	if m.Print != nil && m.printErr == nil {
		m.printErr = m.claim.Print(ctx, m.Print, s)
		if m.printErr != nil {
			m.interrupt()
		}
	}
	if m.OnStatus != nil {
		m.OnStatus(m.status)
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

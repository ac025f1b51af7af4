package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/dedup"
)

const (
	// heartbeat is the longest time between two updates, so that silence means trouble.
	heartbeat = 10 * time.Second
	// lagPatience is how long one table may stay behind the other before that is worth a word.
	lagPatience = 2 * time.Second
	// idlePatience is the same for two tables that are level.
	idlePatience = 5 * time.Second
)

var tables = [...]input.Table{input.Tasks, input.Jobs}

// next is what the source does after a turn.
type next int

const (
	goOn next = iota
	rest
	stop
)

// watcher does the work of one turn.
type watcher struct {
	Params Params
	ledger
	now    func() time.Time
	emit   func(beam.EventTime, string, dedup.Batch)
	update func(beam.EventTime, Update)

	news    Update
	changed bool
}

func (w *watcher) warnf(format string, args ...any) {
	w.news.Warnings = append(w.news.Warnings, fmt.Sprintf(format, args...))
	w.changed = true
}

func (w *watcher) takeTurn(ctx context.Context) (next, error) {
	before, start := w.stamp(), w.now()
	if w.Run != w.Params.Run {
		// The time for which the job was down is not time for which the input was idle.
		w.Run, w.Arrived, w.NextList, w.ListTrouble = w.Params.Run, [2]time.Time{start, start}, start, ""
		w.Progress.Waiting, w.changed = "", true
	}
	next, err := w.work(ctx, start)
	if err != nil {
		return stop, err
	}
	w.sumUp()
	if w.changed || next == stop || !start.Before(w.NextUpdate) {
		w.Progress.Serial++
		w.NextUpdate, w.news.Progress = start.Add(heartbeat), w.Progress
		w.update(before, w.news)
	}
	return next, nil
}

func (w *watcher) work(ctx context.Context, start time.Time) (next, error) {
	listed := !start.Before(w.NextList)
	if listed {
		if _, err := store.Modified(ctx, w.Params.StopFile); err == nil {
			return stop, nil
		}
		w.list(ctx)
	}
	queues := w.queues()
	for reading := w.now(); len(queues[input.Tasks])+len(queues[input.Jobs]) > 0; {
		table := w.slower()
		if len(queues[table]) == 0 {
			table = other(table)
		}
		i := w.pick(ctx, queues[table])
		if err := w.read(ctx, queues[table][i]); err != nil {
			return stop, err
		}
		if queues[table] = slices.Delete(queues[table], i, i+1); w.now().Sub(reading) >= turnLength {
			return goOn, nil
		}
	}
	if limit := w.Params.StopWhenIdle; listed && limit > 0 && w.idleFor() >= limit && w.backlog() == 0 {
		return stop, nil
	}
	return rest, nil
}

func other(table input.Table) input.Table { return input.Tasks + input.Jobs - table }

func (w *watcher) slower() input.Table {
	if w.Progress.Jobs.Latest < w.Progress.Tasks.Latest {
		return input.Jobs
	}
	return input.Tasks
}

func (w *watcher) idleFor() time.Duration {
	now := w.now()
	return min(now.Sub(w.Arrived[input.Tasks]), now.Sub(w.Arrived[input.Jobs]))
}

func (w *watcher) backlog(only ...input.Table) (files int) {
	for _, e := range w.Files {
		if (e.State == settling || e.State == ready) && (len(only) == 0 || slices.Contains(only, e.Table)) {
			files++
		}
	}
	return files
}

// sumUp brings the parts of the progress that describe the present up to date.
func (w *watcher) sumUp() {
	p, was := &w.Progress, w.Progress
	p.Backlog, p.Stuck, p.Waiting = w.backlog(), []string{}, ""
	for _, e := range w.Files {
		if e.State == cutShort || e.State == unreadable {
			p.Stuck = append(p.Stuck, e.Name)
		}
	}
	slices.Sort(p.Stuck)

	slow := w.slower()
	lag := p.of(other(slow)).Latest - p.of(slow).Latest
	stalled := w.backlog(slow) == 0 && w.now().Sub(w.Arrived[slow]) >= lagPatience
	switch {
	case stalled && lag > 0 && p.of(slow).Latest == 0:
		p.Waiting = fmt.Sprintf("waiting for the first %v; no result can come before", slow)
	case stalled && lag > max(datatypes.MicrosOf(w.Params.Gap), datatypes.MicrosOf(time.Minute)):
		p.Waiting = fmt.Sprintf("waiting for %v, which lag %s behind the %v", slow, Clock(lag), other(slow))
	case p.Backlog == 0 && w.idleFor() >= idlePatience:
		p.Waiting = "idle, waiting for new files in both tables"
	}
	if p.Backlog != was.Backlog || p.Waiting != was.Waiting || !slices.Equal(p.Stuck, was.Stuck) {
		w.changed = true
	}
}

// Clock words a time in the trace, or a length of such time, to the second.
func Clock(t datatypes.Micros) string {
	seconds := t / 1e6
	return fmt.Sprintf("%dh%02dm%02ds", seconds/3600, seconds/60%60, seconds%60)
}

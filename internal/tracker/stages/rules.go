package stages

import (
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
)

// timerFamily is the only one of either store, since Prism hangs on a DoFn with two.
const timerFamily = "timer"

// tracker says which rows come when, for one call of a DoFn. [trackFn] and [trackShardFn] only store its records.
type tracker struct {
	RowParams
	// now is the timestamp of the element. The watermark is not past it.
	now    beam.EventTime
	timers timers.Provider
	emit   func(Row)
}

// update merges new events into a job's record, which must hold all the stages that they can touch.
func (t tracker) update(r *record, news *job.State) {
	r.Active = max(r.Active, lastTime(news), datatypes.Micros(max(t.now, 0))*1000)
	own := r.group(textOf(news, groupValue))
	t.merge(news.ID, own, news)
	if len(news.Events) == 0 {
		return
	}
	// An ending is the whole job's.
	for i := range r.Groups {
		if g := &r.Groups[i]; g != own {
			t.merge(news.ID, g, &job.State{Events: news.Events})
		}
	}
}

func (t tracker) merge(id datatypes.JobID, g *group, news *job.State) {
	oldStages, oldLargest, oldResult := slices.Clone(g.Spans), g.Largest, g.result()
	g.Merge(news, t.gap())
	g.Events = g.Events[:min(len(g.Events), 1)]
	g.Largest = max(g.Largest, job.MostSubmits(g.Spans))
	if t.EveryJob || t.Emit&AlertsTable != 0 {
		t.planStages(id, g, oldStages, oldLargest)
	}
	if !t.EveryJob && t.Emit&ResultsTable != 0 {
		t.planResult(id, g, oldResult)
	}
}

// planResult has an ended job's result come one gap after both its first ending and its last SUBMIT.
func (t tracker) planResult(id datatypes.JobID, g *group, old int64) {
	result, pending := g.result(), g.DueMillis > t.now.Milliseconds()
	if result == old && !pending {
		return
	}
	due := t.dueAfter(lastTime(&g.State))
	g.DueMillis = due.Milliseconds()
	if old > 0 && (result != old || due <= t.now) {
		t.cancel(g.row(ResultsTable, id, datatypes.Span{Count: old}))
	}
	t.emitAt(due, g.row(ResultsTable, id, datatypes.Span{Count: result}))
}

// planStages sees to the rows of each stage that is not among the old ones.
func (t tracker) planStages(id datatypes.JobID, g *group, old []datatypes.Span, largest int64) {
	onClose := t.Emit &^ AlertsTable
	for _, stage := range g.Spans {
		n := 0
		for n < len(old) && old[n].Last <= stage.Last {
			n++
		}
		replaced := old[:n]
		old = old[n:]
		if n == 1 && replaced[0] == stage {
			continue
		}
		for _, rule := range t.Alerts {
			if t.Emit&AlertsTable != 0 && g.meets(rule, stage) {
				alert := g.row(AlertsTable, id, stage)
				alert.Rule = rule.Name
				t.emit(alert)
			}
		}
		if !t.EveryJob || onClose == 0 {
			continue
		}
		for _, part := range replaced {
			if t.dueAfter(part.Last) > t.now {
				t.cancel(g.row(onClose, id, part))
			}
		}
		if onClose&StagesTable != 0 || stage.Count > largest {
			t.emitAt(t.dueAfter(stage.Last), g.row(onClose, id, stage))
		}
		largest = max(largest, stage.Count)
	}
}

// dueAfter returns the watermark that is one gap past a time. It comes before the timers that forget.
func (t tracker) dueAfter(last datatypes.Micros) beam.EventTime {
	return min(after(last, t.Gap), eventtime.Horizon-1)
}

// emitAt emits a row for each of its tables once the watermark is at due. The timer's tag holds the row, so
// it fires without reading any state.
func (t tracker) emitAt(due beam.EventTime, row Row) {
	if due <= t.now && !t.Once {
		// A timer would wait for the watermark's next move, which may be a whole file away.
		emitEach(row, t.emit)
		return
	}
	setTimer(t.timers, tagOf(row), max(due, t.now))
}

func (t tracker) cancel(row Row) { timers.InEventTime(timerFamily).ClearTag(t.timers, tagOf(row)) }

func setTimer(tp timers.Provider, tag string, at beam.EventTime) {
	timers.InEventTime(timerFamily).Set(tp, at.ToTime(), timers.WithTag(tag))
}

func emitEach(row Row, emit func(Row)) {
	tables := row.Table
	if tables&StagesTable != 0 {
		row.Table = StagesTable
		emit(row)
	}
	if tables&ResultsTable != 0 {
		row.Table, row.Span = ResultsTable, datatypes.Span{Count: row.Span.Count}
		emit(row)
	}
}

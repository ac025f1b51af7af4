package outbox

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

func init() {
	beam.RegisterDoFn(&writeFn{})
}

// Params is what the writer is given.
type Params struct {
	Spec spec.Spec
	// Link's run marks the status as that of this submission.
	Link launcher.Link
	// Restarts means that the runner goes on from a checkpoint after a failure.
	Restarts bool
}

func (p Params) folder() Folder { return Folder(p.Spec.Output) }

// Write keeps the folder up to date. All goes to one key, so there is one writer at a time, and it
// is harmless to send it anything twice, as runners do after a failure.
//
// It takes PCollections of stages.Row, of int64 (numbers of jobs), of source.Update and of dedup.Report. The last
// may be the zero PCollection.
func Write(s beam.Scope, params Params, rows, forgotten, updates, dedupReports beam.PCollection) {
	s = s.Scope("outbox.Write")
	notes := []beam.PCollection{beam.ParDo(s, resultNote, rows), beam.ParDo(s, forgottenNote, forgotten), beam.ParDo(s, sourceNote, updates)}
	if dedupReports.IsValid() {
		notes = append(notes, beam.ParDo(s, dedupNote, dedupReports))
	}
	beam.ParDo0(s, newWriteFn(params), beam.Flatten(s, notes...))
}

// writeFn gathers a bundle and writes it in FinishBundle, before the runner takes the bundle for done.
type writeFn struct {
	Params Params
	State  state.Value[writerState]
	Timers timers.EventTime

	shared *shared
	lists  *Lists
	bundle *bundle
}

type bundle struct {
	state     writerState
	rows      map[spec.Emit][]row
	named     bool
	badRows   []source.BadRows
	endOfTime bool
}

// newWriteFn gives the state and the timers the names that savepoints know them by.
func newWriteFn(params Params) *writeFn {
	return &writeFn{Params: params, State: state.MakeValueState[writerState]("tally"), Timers: timers.InEventTime("marks")}
}

func (fn *writeFn) StartBundle() { fn.bundle = nil }

// open reads the state once for each bundle, which is sound because there is only one key.
func (fn *writeFn) open(sp state.Provider) error {
	if fn.bundle != nil {
		return nil
	}
	if fn.shared == nil {
		fn.shared, fn.lists = sharedOf(fn.Params), NewLists(fn.Params.Spec)
	}
	w, err := fn.readState(sp)
	if err != nil {
		return err
	}
	if run := fn.Params.Link.Run; w.Totals.Run != run {
		w.Totals.Run, w.Totals.WarningCount, w.Totals.Warnings = run, 0, []Warning{}
	}
	if w.Buckets == nil {
		w.Buckets = map[string]int64{}
	}
	fn.bundle = &bundle{state: w, rows: map[spec.Emit][]row{}}
	warnings := fn.shared.takeWarnings()
	if len(warnings) == 0 {
		return nil
	}
	fn.bundle.state.Totals.warn(time.Now().UTC(), warnings...)
	return fn.saveState(sp)
}

func (fn *writeFn) readState(sp state.Provider) (writerState, error) {
	if kept := fn.shared.state.Load(); kept != nil {
		return *kept, nil
	}
	w, _, err := fn.State.Read(sp)
	return w, err
}

// saveState follows each change, since FinishBundle cannot reach the state. That costs two round trips
// and the JSON of every bucket, which a job that is never restored is spared.
func (fn *writeFn) saveState(sp state.Provider) error {
	if !fn.Params.Restarts {
		return nil
	}
	return fn.State.Write(sp, fn.bundle.state)
}

func (fn *writeFn) ProcessElement(at beam.EventTime, sp state.Provider, tp timers.Provider, _ string, n note) error {
	if err := fn.open(sp); err != nil {
		return err
	}
	b := fn.bundle
	if n.Submits > 0 {
		table := cmp.Or(n.Table, spec.EmitResults)
		b.rows[table] = append(b.rows[table], n.row())
		b.named = b.named || n.Name != ""
	}
	if n.Source != nil {
		b.badRows = append(b.badRows, n.Source.BadRows...)
		b.named = b.named || n.Source.Progress.Named
		fn.setTimers(tp, at, n.Source.Progress.Watermark())
	}
	if !b.state.add(n, at, time.Now().UTC()) {
		return nil
	}
	return fn.saveState(sp)
}

// endTag is the tag of the last timer. Each of the others has a watermark of the source's as its tag.
const endTag = "end"

// setTimers sets timers that tell when the steps upstream have caught up with the source.
func (fn *writeFn) setTimers(tp timers.Provider, now beam.EventTime, watermark datatypes.Micros) {
	// Flink cuts a source's watermark to whole seconds, and a timer fires once that is past it.
	watermark -= watermark % second
	if at := eventtime.FromMicros(int64(watermark)) - 1; at >= now {
		fn.Timers.Set(tp, at.ToTime(), timers.WithTag(strconv.FormatInt(int64(watermark), 10)))
	}
	// The timers upstream lie at the horizon or before it, so this one fires after all their output.
	fn.Timers.Set(tp, eventtime.Horizon.Add(time.Hour).ToTime(), timers.WithTag(endTag))
}

func (fn *writeFn) OnTimer(sp state.Provider, _ timers.Provider, _ string, timer timers.Context) error {
	if err := fn.open(sp); err != nil {
		return err
	}
	if timer.Tag == endTag {
		fn.bundle.endOfTime = true
		return nil
	}
	reached, err := strconv.ParseInt(timer.Tag, 10, 64)
	if err != nil {
		return err
	}
	totals := &fn.bundle.state.Totals
	totals.Written = max(totals.Written, datatypes.Micros(reached))
	return fn.saveState(sp)
}

// FinishBundle records an error as final unless a restart may mend it, as it may a full disk or a lost connection.
func (fn *writeFn) FinishBundle(ctx context.Context) error {
	if fn.bundle == nil {
		return nil
	}
	err := fn.write(ctx, fn.bundle)
	if isFinal(err) || !fn.Params.Restarts {
		return fn.Params.folder().Fail(ctx, fn.Params.Link, err)
	}
	return err
}

func (fn *writeFn) write(ctx context.Context, b *bundle) error {
	if !fn.Params.Restarts {
		fn.shared.state.Store(&b.state)
	}
	// A bundle that changes only the status is spared the requests to a bucket: the status has its own check.
	if !fn.shared.tables.isOpen() || len(b.rows)+len(b.badRows) > 0 || !store.IsRemote(string(fn.Params.folder())) {
		if err := fn.shared.checkOwner(ctx); err != nil {
			return err
		}
		if err := fn.shared.tables.add(ctx, b.rows, b.named); err != nil {
			return err
		}
	}
	if err := fn.lists.Add(ctx, b.badRows); err != nil {
		return err
	}
	source.Written(fn.Params.Link, b.state.Totals.Written, time.Now()) // The source may now forget what led to those rows.
	status := b.state.status(time.Now().UTC())
	fn.shared.tables.count(&status)
	// Prism also moves to the end of time when the source has failed.
	if b.endOfTime && status.Ended {
		status.State, status.Finished = Finished, true
	}
	return fn.shared.post(status)
}

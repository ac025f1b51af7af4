package outbox

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

func init() {
	beam.RegisterDoFn(&writeFn{})
}

// Params says where to write.
type Params struct {
	Folder Folder
	// Run marks the status as that of this submission.
	Run string
	// Rejects is the file that lists bad rows, if they are excused.
	Rejects string
	// Restarts means that the runner goes on from a checkpoint after a failure.
	Restarts bool
}

// Inputs are the PCollections that the writer takes.
type Inputs struct {
	Results   beam.PCollection // of datatypes.Result
	Forgotten beam.PCollection // of int64
	Source    beam.PCollection // of source.Update
	Dedup     beam.PCollection // of dedup.Report
}

// Write keeps the folder up to date. All goes to one key, so there is one writer at a time, and it
// is harmless to tell it anything twice, as runners do after a failure.
func Write(s beam.Scope, params Params, in Inputs) {
	s = s.Scope("outbox.Write")
	beam.ParDo0(s, newWriteFn(params), beam.Flatten(s,
		beam.ParDo(s, resultNote, in.Results),
		beam.ParDo(s, forgottenNote, in.Forgotten),
		beam.ParDo(s, sourceNote, in.Source),
		beam.ParDo(s, dedupNote, in.Dedup),
	))
}

// writeFn gathers a bundle and writes it in FinishBundle, before the runner takes the bundle for done.
type writeFn struct {
	Params Params
	Tally  state.Value[tally]
	Marks  timers.EventTime

	results  *results
	rejects  *publish.RejectsFile
	reporter *reporter
	bundle   *bundle
}

type bundle struct {
	tally    tally
	counts   map[datatypes.JobID]int64
	badRows  []input.Report
	finished bool
}

func newWriteFn(params Params) *writeFn {
	return &writeFn{Params: params, Tally: state.MakeValueState[tally]("tally"), Marks: timers.InEventTime("marks")}
}

func (fn *writeFn) StartBundle() { fn.bundle = nil }

// open reads the state once for each bundle, which is sound because there is only one key.
func (fn *writeFn) open(sp state.Provider) error {
	if fn.bundle != nil {
		return nil
	}
	if fn.reporter == nil {
		fn.reporter, fn.rejects = reporterFor(fn.Params.Folder, fn.Params.Run), publish.NewRejectsFile(fn.Params.Rejects)
	}
	t, err := fn.readTally(sp)
	if err != nil {
		return err
	}
	if t.Totals.Run != fn.Params.Run {
		t.Totals.Run, t.Totals.WarningCount, t.Totals.Warnings = fn.Params.Run, 0, []Warning{}
	}
	if t.Buckets == nil {
		t.Buckets = map[string]int64{}
	}
	fn.bundle = &bundle{tally: t, counts: map[datatypes.JobID]int64{}}
	return nil
}

func (fn *writeFn) readTally(sp state.Provider) (tally, error) {
	if kept := fn.reporter.tally.Load(); kept != nil {
		return *kept, nil
	}
	t, _, err := fn.Tally.Read(sp)
	return t, err
}

// keepTally follows each change, since FinishBundle cannot reach the state. That costs two round trips
// and the JSON of every bucket, which a job that is never restored is spared.
func (fn *writeFn) keepTally(sp state.Provider) error {
	if !fn.Params.Restarts {
		return nil
	}
	return fn.Tally.Write(sp, fn.bundle.tally)
}

func (fn *writeFn) ProcessElement(at beam.EventTime, sp state.Provider, tp timers.Provider, _ string, n note) error {
	if err := fn.open(sp); err != nil {
		return err
	}
	b := fn.bundle
	if n.Submits > 0 {
		b.counts[n.Job] = max(b.counts[n.Job], n.Submits)
	}
	if n.Source != nil {
		for _, bad := range n.Source.BadRows {
			b.badRows = append(b.badRows, input.Report{Name: bad.File, Rejects: bad.Rows})
		}
		fn.setMarks(tp, at, n.Source.Progress.Watermark())
	}
	if !b.tally.take(n, at, time.Now().UTC()) {
		return nil
	}
	return fn.keepTally(sp)
}

// endTag is the tag of the last timer. Each of the others has a watermark of the source's as its tag.
const endTag = "end"

// setMarks sets timers that tell when the steps upstream have caught up with the source.
func (fn *writeFn) setMarks(tp timers.Provider, now beam.EventTime, watermark datatypes.Micros) {
	// Flink cuts a source's watermark to whole seconds, and a timer fires once that is past it.
	watermark -= watermark % second
	if at := eventtime.FromMicros(int64(watermark)) - 1; at >= now {
		fn.Marks.Set(tp, at.ToTime(), timers.WithTag(strconv.FormatInt(int64(watermark), 10)))
	}
	// The timers upstream lie at the horizon or before it, so this one fires after all their output.
	fn.Marks.Set(tp, eventtime.Horizon.Add(time.Hour).ToTime(), timers.WithTag(endTag))
}

func (fn *writeFn) OnTimer(sp state.Provider, _ timers.Provider, _ string, timer timers.Context) error {
	if err := fn.open(sp); err != nil {
		return err
	}
	if timer.Tag == endTag {
		fn.bundle.finished = true
		return nil
	}
	reached, err := strconv.ParseInt(timer.Tag, 10, 64)
	if err != nil {
		return err
	}
	totals := &fn.bundle.tally.Totals
	totals.Written = max(totals.Written, datatypes.Micros(reached))
	return fn.keepTally(sp)
}

// FinishBundle marks an error as final unless a restart may mend it, as it may a full disk or a lost connection.
func (fn *writeFn) FinishBundle(ctx context.Context) error {
	if fn.bundle == nil {
		return nil
	}
	err := fn.write(ctx, fn.bundle)
	if _, lost := errors.AsType[lostError](err); lost || !fn.Params.Restarts {
		return fault.Mark(err)
	}
	return err
}

func (fn *writeFn) write(ctx context.Context, b *bundle) error {
	if !fn.Params.Restarts {
		fn.reporter.tally.Store(&b.tally)
	}
	source.Written(launcher.Link{Run: fn.Params.Run}, b.tally.Totals.Written, time.Now())
	// A bundle that changes only the status is spared the requests to a bucket: the reporter makes its own check.
	if fn.results == nil || len(b.counts)+len(b.badRows) > 0 || !store.IsRemote(string(fn.Params.Folder)) {
		if err := fn.reporter.checkFolder(ctx); err != nil {
			return err
		}
		if err := fn.addResults(ctx, b.counts); err != nil {
			return err
		}
	}
	if len(b.badRows) > 0 && fn.Params.Rejects != "" {
		if err := fn.rejects.Add(ctx, b.badRows...); err != nil {
			return err
		}
	}
	status := b.tally.status(fn.results, time.Now().UTC())
	status.Finished = b.finished
	return fn.reporter.post(ctx, status)
}

func (fn *writeFn) addResults(ctx context.Context, counts map[datatypes.JobID]int64) error {
	known := fn.results
	fn.results = nil // A failure may leave it half informed.
	if known == nil {
		known = newResults(fn.Params.Folder)
		if err := known.load(ctx); err != nil {
			return err
		}
	}
	if err := known.add(ctx, counts); err != nil {
		return err
	}
	fn.results = known
	return nil
}

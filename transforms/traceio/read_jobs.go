package traceio

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&readJobTableFn{})
	register.Emitter1[[]byte]()
	register.Emitter1[publish.Stats]()
}

// ReadJobEndings reads the job table, and keeps the job events that the query needs. It also lists the jobs
// that ended as the query asks, for [ReadSubmitSpans] to drop all others before they cost anything.
//
// It returns packed job events for stages.Join, that list, and stats for a writer.
func ReadJobEndings(s beam.Scope, f *Files) (endings, selected, stats beam.PCollection) {
	s = s.Scope("traceio.ReadJobEndings")
	r := newReader(f)
	return beam.ParDo3(s, &readJobTableFn{Reader: r}, createGroups(s, f.Jobs, r.Spread))
}

type readJobTableFn struct {
	Reader reader
}

func (fn *readJobTableFn) ProcessElement(
	ctx context.Context, g batch.Group, emit func(int64, job.Packed), emitSelected func([]byte), emitStats func(publish.Stats),
) error {
	q, o := fn.Reader.Query, fn.Reader.options(spec.Jobs)
	fields := attributeFields(q, spec.Jobs)
	o.Columns = fields.columns
	if q.EndedBy != datatypes.AnyJob && !q.Attributes {
		for t := range datatypes.Other + 1 {
			if q.Keeps(t) {
				o.Only |= columns.TypesOf(t)
			}
		}
	}
	threads := make([]jobRows, fn.Reader.threads())
	var stats publish.Stats
	err := relay(ctx, func(ctx context.Context, onDoFn func(func())) (err error) {
		sinks := make([]func(*rows.Block), len(threads))
		for i := range threads {
			t := &threads[i]
			t.query, t.fields, t.packer.Shards = q, fields, q.Scale.Shards
			t.emit = func(shard int64, p job.Packed) { onDoFn(func() { emit(shard, p) }) }
			sinks[i] = t.take
		}
		stats, err = fn.Reader.read(ctx, g, o, sinks)
		return err
	})
	if err != nil {
		return fn.Reader.Link.Fail(ctx, err)
	}
	for i := range threads {
		threads[i].packer.Flush(emit)
		emitSelected(threads[i].selected.Data)
	}
	emitStats(fn.Reader.withoutLabels(stats, emit))
	return nil
}

// jobRows packs the rows that one goroutine reads. They are not folded first, as a job has few of them.
type jobRows struct {
	query    stages.Query
	fields   *fields
	emit     func(int64, job.Packed)
	packer   job.Packer
	selected wire.Buffer
	// part is the row that is being packed.
	part job.State
	// recent has what was packed of some jobs, since each of a job's events repeats its attributes.
	recent [1 << 12]struct {
		known  bool
		id     datatypes.JobID
		values job.Values
	}
}

func (r *jobRows) take(b *rows.Block) {
	q, part := &r.query, &r.part
	for i := range b.Len() {
		row := b.Event(i)
		if !b.Passes[i] || (len(q.Jobs) > 0 && !slices.Contains(q.Jobs, row.Job)) {
			continue
		}
		if q.EndedBy != datatypes.AnyJob && q.Endings().Has(row.Type) {
			r.selected.Put(int64(row.Job))
		}
		part.ID, part.Events = row.Job, part.Events[:0]
		if q.Attributes {
			part.Values = r.fields.appendAttributes(part.Values[:0], b, i)
		}
		wanted := q.Keeps(row.Type)
		if wanted {
			part.Events = append(part.Events, job.Event{Time: row.Time, Type: row.Type})
		}
		if q.Attributes || !wanted {
			wanted = r.dropRepeats(part) || wanted
		}
		if wanted {
			r.packer.Add(part, r.emit)
		}
	}
}

// dropRepeats removes the values that were packed before, and reports whether the part's job or a value is new.
func (r *jobRows) dropRepeats(part *job.State) bool {
	recent := &r.recent[job.Mix(part.ID)>>52]
	newJob := !recent.known || recent.id != part.ID
	if newJob {
		recent.known, recent.id, recent.values = true, part.ID, recent.values[:0]
	}
	part.Values = slices.DeleteFunc(part.Values, func(v job.Value) bool { return !recent.values.Add(v) })
	return newJob || len(part.Values) > 0
}

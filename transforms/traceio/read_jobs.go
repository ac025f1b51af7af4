package traceio

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&readJobTableFn{})
	register.Emitter1[[]byte]()
	register.Emitter1[publish.Tally]()
}

// ReadMarks reads the job table, and keeps the job events that the query needs. It also lists the jobs
// that ended as the query asks, for [ReadRuns] to drop all others before they cost anything.
//
// It returns packed job events for stages.Join, that list, and tallies for a writer.
func ReadMarks(s beam.Scope, f *Files) (endings, selected, tallies beam.PCollection) {
	s = s.Scope("traceio.ReadMarks")
	return beam.ParDo3(s, &readJobTableFn{Reader: f.reader}, createGroups(s, f.jobs, f.reader.Spread))
}

type readJobTableFn struct {
	Reader reader
}

func (fn *readJobTableFn) ProcessElement(
	ctx context.Context, g fileGroup, emit func(int64, jobs.Packed), emitSelected func([]byte), emitTally func(publish.Tally),
) error {
	q, o := fn.Reader.Query, fn.Reader.options(input.Jobs)
	if q.EndedBy != datatypes.AnyJob && !q.Attributes {
		for t := range datatypes.Other + 1 {
			if q.Keeps(t) {
				o.Only |= input.TypesOf(t)
			}
		}
	}
	var tally publish.Tally
	threads := make([]jobRows, fn.Reader.threads())
	err := relay(ctx, func(ctx context.Context, onDoFn func(func())) (err error) {
		plain, described := make([]input.Sink, len(threads)), make([]func([]input.Row, []input.Attributes), len(threads))
		for i := range threads {
			t := &threads[i]
			t.query, t.emit = q, func(shard int64, p jobs.Packed) { onDoFn(func() { emit(shard, p) }) }
			plain[i], described[i] = func(rows []input.Row) { t.take(rows, nil) }, t.take
		}
		if q.Attributes {
			tally.Files, err = input.ReadAttributes(ctx, g.Files, o, described...)
		} else {
			tally.Files, err = input.Read(ctx, g.Files, o, plain...)
		}
		return err
	})
	if err != nil {
		return fn.Reader.fail(err)
	}
	for i := range threads {
		threads[i].packer.Flush(emit)
		emitSelected(threads[i].selected.Data)
	}
	emitTally(tally)
	return nil
}

// jobRows packs the rows that one goroutine reads.
type jobRows struct {
	query    stages.Query
	emit     func(int64, jobs.Packed)
	packer   jobs.Packer
	selected wire.Buffer
	event    [1]jobs.Event // room for the part that is being packed
	// recent has what was packed of some jobs, since each of a job's events repeats its attributes.
	recent [1 << 12]struct {
		known bool
		job   datatypes.JobID
		jobs.Attributes
	}
}

func (r *jobRows) take(rows []input.Row, about []input.Attributes) {
	q := &r.query
	for i, row := range rows {
		if len(q.Jobs) > 0 && !slices.Contains(q.Jobs, row.Job) {
			continue
		}
		if q.EndedBy != datatypes.AnyJob && q.Endings().Has(row.Type) {
			r.selected.Put(int64(row.Job))
		}
		part := jobs.Job{ID: row.Job}
		if q.Keeps(row.Type) {
			part.Events = append(r.event[:0], jobs.Event{Time: row.Time, Type: row.Type})
		}
		if q.Attributes {
			part.Attributes = attributesAt(row.Time, about[i])
		}
		if news := (q.Attributes || len(part.Events) == 0) && r.isNews(&part); news || len(part.Events) > 0 {
			r.packer.Add(&part, r.emit)
		}
	}
}

// isNews reports whether the join may not know yet of the part's job or attributes, and else drops those.
func (r *jobRows) isNews(part *jobs.Job) bool {
	recent := &r.recent[jobs.Mix(part.ID)>>52]
	if !recent.known || recent.job != part.ID {
		recent.known, recent.job, recent.Attributes = true, part.ID, part.Attributes
		return true
	}
	news := recent.Learn(part.Attributes)
	if !news {
		part.Attributes = jobs.Attributes{}
	}
	return news
}

func attributesAt(at datatypes.Micros, a input.Attributes) jobs.Attributes {
	return jobs.Attributes{
		User:        jobs.Earliest[string]{Value: a.User, At: at, Present: a.User != ""},
		LogicalName: jobs.Earliest[string]{Value: a.LogicalName, At: at, Present: a.LogicalName != ""},
		Class:       jobs.Earliest[int64]{Value: a.Class.Value, At: at, Present: a.Class.Present},
	}
}

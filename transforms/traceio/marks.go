package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/coders"
)

func init() {
	beam.RegisterDoFn(&readMarksFn{})
	register.Emitter2[int64, history.Bundle]()
	register.Emitter1[[]byte]()
	register.Emitter1[publish.Tally]()
}

// ReadMarks reads the job table, and keeps the events that q needs. It also lists the jobs that ended as
// q asks, for [ReadRuns] to drop all others before they cost anything.
//
// It returns a PCollection<KV<int64, history.Bundle>> keyed by shard, a PCollection<[]byte> of packed
// job IDs, and a PCollection<publish.Tally>.
func ReadMarks(s beam.Scope, r batch.Read, q batch.Query) (marks, ended, tallies beam.PCollection) {
	s = s.Scope("traceio.ReadMarks")
	return beam.ParDo3(s, &readMarksFn{Read: r, Query: q}, createGroups(s, r.Jobs, r.Spread))
}

type readMarksFn struct {
	Read  batch.Read
	Query batch.Query
}

func (fn *readMarksFn) ProcessElement(
	ctx context.Context, g fileGroup, emitMarks func(int64, history.Bundle), emitEnded func([]byte), emitTally func(publish.Tally),
) error {
	q := fn.Query
	o := scanOptions(fn.Read, input.Jobs)
	if q.Job == nil {
		for t := datatypes.Submit; t <= datatypes.Enable; t++ {
			if q.EndedBy.Has(t) || (q.Outcomes && datatypes.AnyJob.Has(t)) {
				o.Only |= input.TypesOf(t)
			}
		}
	}
	var ended coders.Ints
	var bundler history.Bundler
	consume := func(rows []input.Row) {
		for _, r := range rows {
			bundler.Add(history.Job{ID: r.Job, Marks: []history.Mark{{Time: r.Time, Type: r.Type}}}, emitMarks)
			if q.EndedBy != datatypes.AnyJob && q.EndedBy.Has(r.Type) {
				ended.Put(int64(r.Job))
			}
		}
	}
	var tally publish.Tally
	err := relay(ctx, consume, func(ctx context.Context, send func([]input.Row)) (err error) {
		sinks := make([]input.Sink, threads(fn.Read))
		for i := range sinks {
			sinks[i] = func(rows []input.Row) {
				kept := make([]input.Row, 0, len(rows))
				for _, r := range rows {
					if q.Job == nil || r.Job == *q.Job {
						kept = append(kept, r)
					}
				}
				send(kept)
			}
		}
		tally.Files, err = input.Read(ctx, g.Files, o, sinks...)
		return err
	})
	if err != nil {
		return err
	}
	bundler.Flush(emitMarks)
	emitEnded(ended.Data)
	emitTally(tally)
	return nil
}

package question

import (
	"context"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&beginFn{})
	register.Iter1[publish.Part]()
}

// Tabular is a question whose table has the rows of each job by itself, and so can be written in parts.
type Tabular[E any] interface {
	Question[E]
	// RowsOf is Rows for one element.
	RowsOf(q stages.Query, jobs job.Packed) E
	// Format returns the table's, for an input like this.
	Format(in *Input) spec.Format
}

// RegisterTable is [Register] for a question that has parts too.
func RegisterTable[Q Tabular[E], E any]() {
	Register[Q]()
	beam.RegisterDoFn(&writePartFn[Q, E]{})
	beam.RegisterDoFn(&commitFn[Q, E]{})
}

// WriteParts is [Write] for an output that is a folder. Each shard is written by the worker that has it.
//
// It takes the jobs of a stages.Join whose query has Parts, and a PCollection<publish.Stats>.
func WriteParts[Q Tabular[E], E any](s beam.Scope, f *batch.Files, q Q, jobs, stats beam.PCollection) {
	s = s.Scope("question.WriteParts")
	w := writeFn[Q, E]{Question: q, Query: f.Query, To: f.Target}
	checked := beam.ParDo(s, &beginFn{f.Target}, beam.Impulse(s), beam.SideInput{Input: stats})
	parts := beam.ParDo(s, &writePartFn[Q, E]{Writer: w}, jobs, beam.SideInput{Input: checked})
	beam.ParDo0(s, &commitFn[Q, E]{w}, beam.Impulse(s), beam.SideInput{Input: parts}, beam.SideInput{Input: stats})
}

// beginFn checks the input, and gives every writer what the readers saw, less their bad rows.
type beginFn struct {
	To publish.Target
}

func (fn *beginFn) ProcessElement(ctx context.Context, _ []byte, stats func(*publish.Stats) bool) (publish.Stats, error) {
	all, err := fn.To.Gather(ctx, elements.Of(stats))
	if err != nil {
		return publish.Stats{}, err
	}
	for i := range all.Files {
		all.Files[i].Rejects = nil
	}
	return *all, fn.To.Link.Fail(ctx, fn.To.BeginParts(ctx))
}

type writePartFn[Q Tabular[E], E any] struct {
	Writer writeFn[Q, E]
	all    *publish.Stats
}

func (fn *writePartFn[Q, E]) ProcessElement(ctx context.Context, shard job.Packed, checked func(*publish.Stats) bool) (publish.Part, error) {
	if fn.all == nil {
		all, err := fn.Writer.To.Gather(ctx, elements.Of(checked))
		if err != nil {
			return publish.Part{}, err
		}
		fn.all = all
	}
	part, err := fn.write(ctx, shard)
	return part, fn.Writer.To.Link.Fail(ctx, err)
}

func (fn *writePartFn[Q, E]) write(ctx context.Context, shard job.Packed) (publish.Part, error) {
	stats, err := fn.all.WithLabels(shard.Labels)
	if err != nil {
		return publish.Part{}, err
	}
	q, summary := fn.Writer.Question, stats.Summary()
	in, err := fn.Writer.input(stats, &summary)
	if err != nil {
		return publish.Part{}, err
	}
	rows := []E{q.RowsOf(in.Query, shard)}
	err = fn.Writer.To.WritePart(ctx, shard.Shard, q.Format(in), func(w io.Writer) error { return q.Render(w, in, slices.Values(rows)) })
	return publish.Part{Number: shard.Shard, Jobs: summary.Jobs, JobsWithoutSubmit: summary.JobsWithoutSubmit, Lines: summary.Lines}, err
}

type commitFn[Q Tabular[E], E any] struct {
	Writer writeFn[Q, E]
}

func (fn *commitFn[Q, E]) ProcessElement(ctx context.Context, _ []byte, parts func(*publish.Part) bool, stats func(*publish.Stats) bool) error {
	w := fn.Writer
	return w.To.CommitParts(ctx, elements.Of(stats), slices.Collect(elements.Of(parts)), int(w.Query.Scale.Shards), func(all *publish.Stats) spec.Format {
		return w.Question.Format(&Input{Spec: w.To.Spec, Query: w.Query, Stats: all})
	})
}

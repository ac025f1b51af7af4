// Package question says what a batch command is: what it needs of the input, its rows, and how it shows
// them. Each package below this one is one command, and all end in a writer here.
package question

import (
	"cmp"
	"context"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

// Question is a command whose rows are elements of type E. It is part of the graph, so its fields are exported.
type Question[E any] interface {
	// Check refuses settings that the command cannot work with.
	Check(spec.Spec) error
	// Needs returns q with all that the command needs to know of each job.
	Needs(q stages.Query) stages.Query
	// Rows turns the jobs of stages.Join into a PCollection<E>.
	Rows(s beam.Scope, q stages.Query, jobs beam.PCollection) beam.PCollection
	// Render writes the output, and counts the jobs and the lines in in.Summary.
	Render(w io.Writer, in *Input, rows iter.Seq[E]) error
}

// Input is what a command renders from, besides its rows.
type Input struct {
	spec.Spec
	Query stages.Query
	// Zone is that of dates.
	Zone *time.Location
	// Stats is what the readers saw.
	Stats   *publish.Stats
	Summary *datatypes.Summary
	// Files are further outputs, which a command may add.
	Files []store.Output
}

// Register lets a worker find the writer of Q. Call it from an init function.
func Register[Q Question[E], E any]() {
	beam.RegisterDoFn(&writeFn[Q, E]{})
	register.Iter1[E]()
	register.Iter1[publish.Stats]()
}

// Write ends a graph: one call renders all the rows, and publishes the output. The rows and the stats are
// side inputs, as a grouping would not call the writer at all for an empty result.
//
// It takes a PCollection<E> and a PCollection<publish.Stats>.
func Write[Q Question[E], E any](s beam.Scope, f *batch.Files, q Q, rows, stats beam.PCollection) {
	s = s.Scope("question.Write")
	writer := &writeFn[Q, E]{Question: q, Query: f.Query, To: f.Target}
	beam.ParDo0(s, writer, beam.Impulse(s), beam.SideInput{Input: rows}, beam.SideInput{Input: stats})
}

type writeFn[Q Question[E], E any] struct {
	Question Q
	Query    stages.Query
	To       publish.Target
}

// Setup refuses a graph that was put together for another question, whose rows would lack values.
func (fn *writeFn[Q, E]) Setup(ctx context.Context) error {
	return fn.To.Link.Fail(ctx, cmp.Or(fn.Question.Check(fn.To.Spec), checkFit(fn.Query, fn.Question.Needs(fn.Query))))
}

func (fn *writeFn[Q, E]) ProcessElement(ctx context.Context, _ []byte, rows func(*E) bool, stats func(*publish.Stats) bool) error {
	return fn.To.Commit(ctx, elements.Of(stats), func(w io.Writer, all *publish.Stats, s *datatypes.Summary) ([]store.Output, error) {
		in, err := fn.input(all, s)
		if err != nil {
			return nil, err
		}
		err = fn.Question.Render(w, in, elements.Of(rows))
		return in.Files, err
	})
}

func (fn *writeFn[Q, E]) input(all *publish.Stats, s *datatypes.Summary) (*Input, error) {
	zone, err := spec.LoadZone(fn.To.Spec.InZoneOfLog(all.Zone).Layout)
	return &Input{Spec: fn.To.Spec, Query: fn.Query, Zone: zone, Stats: all, Summary: s}, err
}

// checkFit names the fields that a caller of traceio.Open has set otherwise than the writer needs.
func checkFit(query, needed stages.Query) error {
	var fields []string
	check := func(field string, fits bool) {
		if !fits {
			fields = append(fields, field)
		}
	}
	check("Jobs", slices.Equal(query.Jobs, needed.Jobs))
	check("Tasks", query.Tasks == needed.Tasks)
	check("Outcomes", query.Outcomes == needed.Outcomes)
	check("AllEvents", query.AllEvents == needed.AllEvents)
	check("Attributes", query.Attributes == needed.Attributes)
	check("Pauses", query.Pauses == needed.Pauses)
	if len(fields) > 0 {
		return fault.Configf("the query does not fit its writer, which needs other values of %s", strings.Join(fields, ", "))
	}
	return nil
}

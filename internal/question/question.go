// Package question says what a batch command is: what it needs of the input, its rows, and how it shows
// them. Each package below this one is one command, and all end in the one writer here.
package question

import (
	"context"
	"io"
	"iter"
	"reflect"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

// Question is a command whose rows are elements of type E. It is part of the graph, so its fields are exported.
type Question[E any] interface {
	// Check refuses settings that the command cannot work with.
	Check(Settings) error
	// Needs returns q with all that the command needs to know of each job.
	Needs(q stages.Query) stages.Query
	// Rows turns the jobs of stages.Join into a PCollection<E>.
	Rows(s beam.Scope, q stages.Query, jobs beam.PCollection) beam.PCollection
	// Render writes the output, and counts the jobs and the lines in in.Summary.
	Render(w io.Writer, in *Input, rows iter.Seq[E]) error
}

// Settings is what the run was asked for.
type Settings struct {
	Query stages.Query
	// Trace, TaskInputs and JobInputs mean the same from any working directory.
	Trace                 string
	TaskInputs, JobInputs []string
	Year                  datatypes.Year
	Layout                datatypes.Layout
	// From and To limit the rows. A To of 0 means no end.
	From, To        datatypes.Micros
	Where, JobWhere []string
	// Top keeps that many rows, unless it is 0. Dates writes times as dates.
	Top   int
	Dates bool
	// Format is the one that was asked for, and Output and Rejects the files. All may be empty.
	Format          table.Format
	Output, Rejects string
}

// Input is what a command renders from, besides its rows.
type Input struct {
	Settings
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
func Write[Q Question[E], E any](s beam.Scope, q Q, settings Settings, to publish.Target, rows, stats beam.PCollection) {
	s = s.Scope("question.Write")
	writer := &writeFn[Q, E]{Question: q, Settings: settings, To: to}
	beam.ParDo0(s, writer, beam.Impulse(s), beam.SideInput{Input: rows}, beam.SideInput{Input: stats})
}

type writeFn[Q Question[E], E any] struct {
	Question Q
	Settings Settings
	To       publish.Target
}

// Setup refuses a graph that was put together for another question, whose rows would lack values.
func (fn *writeFn[Q, E]) Setup(ctx context.Context) error {
	err := fn.Question.Check(fn.Settings)
	if err == nil {
		err = checkFit(fn.Settings.Query, fn.Question.Needs(fn.Settings.Query))
	}
	return fn.To.Link.Fail(ctx, err)
}

func (fn *writeFn[Q, E]) ProcessElement(ctx context.Context, _ []byte, rows func(*E) bool, stats func(*publish.Stats) bool) error {
	return fn.To.Commit(ctx, elements.Of(stats), func(w io.Writer, all *publish.Stats, s *datatypes.Summary) ([]store.Output, error) {
		in := &Input{Settings: fn.Settings, Stats: all, Summary: s}
		err := fn.Question.Render(w, in, elements.Of(rows))
		return in.Files, err
	})
}

// checkFit names the fields in which a query differs from what its writer needs.
func checkFit(query, needed stages.Query) error {
	var fields []string
	got, want := reflect.ValueOf(query), reflect.ValueOf(needed)
	for i := range got.NumField() {
		if !reflect.DeepEqual(got.Field(i).Interface(), want.Field(i).Interface()) {
			fields = append(fields, got.Type().Field(i).Name)
		}
	}
	if len(fields) > 0 {
		return fault.Configf("the query does not fit its writer, which needs other values of %s", strings.Join(fields, ", "))
	}
	return nil
}

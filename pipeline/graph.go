package pipeline

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/results"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

// Add puts the job of [Run] into your pipeline. It lists the input now. Output and Rejects are written
// if they are set; Writer and Progress are not used. Set c.Runner.Name to the runner that you will use,
// so that the graph suits it. The results are the same on any.
//
// It returns a PCollection<datatypes.Result> in the global window.
func Add(ctx context.Context, s beam.Scope, c Config) (beam.PCollection, error) {
	settings, err := c.parseFor("Add", "top", "plan")
	if err != nil {
		return beam.PCollection{}, err
	}
	if c.Slurm {
		return beam.PCollection{}, fault.Configf("Add does not take {slurm}")
	}
	f, err := c.open(ctx, settings, results.Question{}.Needs, batch.Launch{})
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("jobstages")
	counts, err := c.Plan.build(s, f)
	if err != nil {
		return beam.PCollection{}, err
	}
	return stages.Results(s, counts), nil
}

// Plan is one of two graphs for the main job. Both give the same bytes.
type Plan string

const (
	// Folded folds events into spans as it reads them, and packs many jobs into an element. It is the default.
	Folded Plan = "folded"
	// Literal has an element for each event, and leaves all the work to Beam: see [stages.Literal].
	Literal Plan = "literal"
)

// build adds the main job, and returns its counts.
func (p Plan) build(s beam.Scope, f *batch.Files) (beam.PCollection, error) {
	if p == Literal {
		return literal(s, f)
	}
	return folded(s, f, results.Question{}), nil
}

// joined is the graph of every question, up to its jobs.
func joined(s beam.Scope, f *batch.Files) (jobs, stats beam.PCollection) {
	endings, selected, jobStats := traceio.ReadJobEndings(s, f) // job events
	spans, taskStats := traceio.ReadSubmitSpans(s, f, selected) // task events, folded into spans
	spans = stages.Sessions(s, f.Query, spans)                  // event time, and Sessions by job
	jobs = stages.Join(s, f.Query, spans, endings)              // CoGroupByKey with the endings, and the stages
	return jobs, beam.Flatten(s, jobStats, taskStats)
}

// folded goes on to one output.
func folded[Q question.Question[E], E any](s beam.Scope, f *batch.Files, q Q) (rows beam.PCollection) {
	jobs, stats := joined(s, f)
	rows = q.Rows(s, f.Query, jobs) // for the main job, the max-count combine
	question.Write(s, f, q, rows, stats)
	return rows
}

func literal(s beam.Scope, f *batch.Files) (rows beam.PCollection, err error) {
	taskEvents, jobEvents, stats := traceio.ReadEvents(s, f)
	rows, err = results.LiteralRows(s, f.Query.Params, taskEvents, jobEvents)
	if err == nil {
		question.Write(s, f, results.Question{}, rows, stats)
	}
	return rows, err
}

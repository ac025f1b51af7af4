package pipeline

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

// Run finds the largest stage of each selected job, and writes the results sorted by job. If it fails or
// ctx ends, an earlier output stays as it was.
//
// The summary is nil if the job was handed to a runner but not waited for, as with a Dataflow template.
func Run(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return runBatch(ctx, c, c.query(), func(s beam.Scope, f *traceio.Files) { largestStages(s, f) })
}

// Add puts the job of [Run] into your pipeline. It lists the input now. Output and Rejects are written
// if they are set; Writer and Progress are not used. Set c.Runner.Name to the runner that you will use,
// so that the graph suits it. The results are the same on any.
//
// It returns a PCollection<datatypes.Result> in the global window.
func Add(ctx context.Context, s beam.Scope, c Config) (beam.PCollection, error) {
	// How to reach the runner is the caller's business.
	if err := c.checkJob(); err != nil {
		return beam.PCollection{}, err
	}
	f, err := traceio.Open(ctx, c.files(), c.query())
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("jobstages")
	return stages.Results(s, largestStages(s, f)), nil
}

// largestStages is the main job.
func largestStages(s beam.Scope, f *traceio.Files) (counts beam.PCollection) {
	jobs, tallies := jobsWithStages(s, f)
	counts = stages.Largest(s, jobs) // the max-count combine
	traceio.WriteResults(s, f, counts, tallies)
	return counts
}

// jobsWithStages is the graph that all batch jobs share.
func jobsWithStages(s beam.Scope, f *traceio.Files) (jobs, tallies beam.PCollection) {
	endings, selected, jobTallies := traceio.ReadMarks(s, f) // job events
	spans, taskTallies := traceio.ReadRuns(s, f, selected)   // task events, folded into spans
	spans = stages.Sessions(s, f.Query, spans)               // event time, and Sessions by job
	jobs = stages.Join(s, f.Query, spans, endings)           // CoGroupByKey with the endings, and the stages
	return jobs, beam.Flatten(s, jobTallies, taskTallies)
}

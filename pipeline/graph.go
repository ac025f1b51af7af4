package pipeline

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

// Run finds the largest stage of each selected job, and writes the results sorted by job. If it fails or
// ctx ends, an earlier output stays as it was.
//
// The summary is nil if the job was handed to a runner but not waited for, as with a Dataflow template.
func Run(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return runBatch(ctx, c, func(s beam.Scope, p *plan) { p.largestStages(s) })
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
	p, err := newPlan(ctx, c)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("jobstages")
	return stages.Results(s, p.largestStages(s)), nil
}

// largestStages is the main job.
func (p *plan) largestStages(s beam.Scope) (counts beam.PCollection) {
	jobs, tallies := p.histories(s, p.query())
	counts = stages.Largest(s, jobs)
	traceio.WriteResults(s, p.target, p.format(table.Tuple), counts, tallies)
	return counts
}

// histories is the part of the graph that all batch jobs share: from the files to each job's stages.
func (p *plan) histories(s beam.Scope, q batch.Query) (jobs, tallies beam.PCollection) {
	marks, ended, jobTallies := traceio.ReadMarks(s, p.read, q)
	runs, taskTallies := traceio.ReadRuns(s, p.read, q, ended)
	if p.Runner.Can().Sessions {
		runs = stages.Sessions(s, q, runs)
	}
	return stages.Join(s, q, runs, marks), beam.Flatten(s, jobTallies, taskTallies)
}

func (c Config) query() batch.Query {
	return batch.Query{Gap: c.gap(), EndedBy: c.endedBy(), Dedup: c.Dedup}
}

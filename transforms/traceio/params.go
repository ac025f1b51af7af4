package traceio

import (
	"cmp"
	"context"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

// Params names the files that a graph reads and writes.
type Params struct {
	// TaskInputs and JobInputs are files, folders, globs or gs:// addresses. JobInputs may be empty if the
	// query selects any job, or if the task input is a batch system's log.
	TaskInputs, JobInputs []string
	// Trace is a folder that holds both tables, and takes the place of TaskInputs and JobInputs.
	Trace string
	// Year decides for a file that could be of either of Google's traces. It may be 0.
	Year datatypes.Year
	// Layout describes a log that is not one of those.
	Layout datatypes.Layout
	// From and To limit both tables to the rows with From ≤ time < To. A To of zero means no end.
	From, To datatypes.Micros

	// Where and JobWhere keep the rows of each table that pass all their tests, such as "cores>=8".
	Where, JobWhere []string

	// Top, if set, keeps that many rows of a table: those with the most SUBMITs.
	Top int
	// Dates writes times as dates, in the Layout's zone.
	Dates bool
	// Output is the file that a writer replaces. If it is empty, the writer still checks the input.
	Output string
	// Format is tuple, csv, jsonl or parquet. If it is empty, Output's ending or else the writer decides.
	Format string
	// Rejects, if set, is a CSV file that lists the bad rows, which then do not fail the pipeline.
	Rejects string

	// Workers is the number of a cluster's workers to share the reading among. Zero means that one reader
	// takes all files and uses every core, which suits the direct runner and Prism.
	Workers int
}

// Files is a graph's input, listed, and its output, tried. Its field Query is the stages.Query to give to
// every step. Its other fields are for this package alone.
type Files = batch.Files

// Open lists the input, and refuses what would otherwise fail, or do harm, after all the reading.
func Open(ctx context.Context, p Params, q stages.Query) (*Files, error) {
	s, err := p.parse(q)
	if err != nil {
		return nil, err
	}
	if p.Workers < 0 {
		return nil, fault.Configf("Workers cannot be negative")
	}
	return batch.Open(ctx, s, q, batch.Launch{Workers: p.Workers})
}

func (p Params) parse(q stages.Query) (spec.Spec, error) {
	s, err := spec.Parse(spec.Settings{
		Paths: spec.Paths{Trace: p.Trace, TaskInputs: p.TaskInputs, JobInputs: p.JobInputs, Output: p.Output, Rejects: p.Rejects},
		Year:  p.Year, Layout: p.Layout, From: p.From, To: p.To, Where: p.Where, JobWhere: p.JobWhere,
		Dedup: q.Dedup, KeepRepeats: q.KeepRepeats, Gap: q.Gap, EndedBy: q.EndedBy, By: q.By, Measures: q.Measures,
		Format: spec.Format(p.Format), Top: p.Top, Dates: p.Dates,
	})
	return s, cmp.Or(err, batch.CheckInput(s))
}

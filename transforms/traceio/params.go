package traceio

import (
	"cmp"
	"slices"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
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
	// FilesPerReader, if set, is the most files that one call of a reader takes. SpillAt, if set, is how many
	// jobs and spans a reader folds before it hands them on. Neither changes a result.
	FilesPerReader, SpillAt int
}

// Check reports settings that cannot work. It looks at no file.
func (p Params) Check() error {
	return fault.Config(cmp.Or(p.checkInputs(), p.checkOutputs()))
}

func (p Params) checkInputs() error {
	switch {
	case p.Trace != "" && len(p.TaskInputs)+len(p.JobInputs) > 0:
		return fault.Errorf("{trace} names both tables, so it cannot go with {task_input} or {job_input}")
	case p.Trace == "" && len(p.TaskInputs) == 0:
		return fault.Errorf("both {task_input} and {job_input} are needed, or {trace} for a folder with both tables")
	case slices.Contains(p.TaskInputs, "") || slices.Contains(p.JobInputs, ""):
		return fault.Errorf("an input's name is empty")
	case p.Year != 0 && p.Year != datatypes.Trace2011 && p.Year != datatypes.Trace2019:
		return fault.Errorf("{trace_year} %d is neither 2011 nor 2019", p.Year)
	case p.From < 0 || (p.To != 0 && p.To <= p.From):
		return fault.Errorf("{from} must not be negative, and {to} must be later")
	case min(p.Workers, p.FilesPerReader, p.SpillAt) < 0:
		return fault.Errorf("Workers, FilesPerReader and SpillAt cannot be negative")
	}
	_, err := p.spec(stages.Query{})
	return err
}

func (p Params) spec(q stages.Query) (spec.Spec, error) {
	return spec.Parse(spec.Settings{
		Year: p.Year, Layout: p.Layout, From: p.From, To: p.To, Where: p.Where, JobWhere: p.JobWhere, By: q.By, Dedup: q.Dedup, KeepRepeats: q.KeepRepeats,
	})
}

func (p Params) checkOutputs() error {
	s, _ := p.spec(stages.Query{})
	switch format := table.Format(p.Format); {
	case format != "" && format != table.Tuple && !slices.Contains(question.FileFormats, format):
		return fault.Errorf("{format} %q is not one of tuple, csv, jsonl and parquet", p.Format)
	case format == table.Tuple && s.NamesJobs():
		return question.ErrNamedTuples
	case p.Top < 0:
		return fault.Errorf("{top} %d is negative", p.Top)
	case p.Rejects != "" && store.Abs(p.Rejects) == store.Abs(p.Output):
		return fault.Errorf("{rejects} and {output} name the same file")
	}
	return nil
}

// Settings returns what the writer of a graph with this query is told.
func (p Params) Settings(q stages.Query) question.Settings {
	return question.Settings{
		Query: q, Trace: store.Abs(p.Trace), TaskInputs: absolute(p.TaskInputs), JobInputs: absolute(p.JobInputs),
		Year: p.Year, Layout: p.Layout, From: p.From, To: p.To, Format: table.Format(p.Format), Output: p.Output, Rejects: p.Rejects,
		Where: p.Where, JobWhere: p.JobWhere, Top: p.Top, Dates: p.Dates,
	}
}

func absolute(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, store.Abs(path))
	}
	return all
}

// checkBounded refuses an input that has no end.
func checkBounded(inputs ...string) error {
	if slices.ContainsFunc(inputs, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "kafka://") }) {
		return fault.Configf("only follow reads kafka://; a batch job needs files")
	}
	return nil
}

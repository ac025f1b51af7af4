package traceio

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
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

// Check reports settings that cannot work. It looks at no file.
func (p Params) Check() error {
	return fault.Config(cmp.Or(p.checkInputs(), p.checkOutputs()))
}

func (p Params) checkInputs() error {
	switch {
	case p.Trace != "" && len(p.TaskInputs)+len(p.JobInputs) > 0:
		return errors.New("`Trace` names both tables, so it cannot go with `TaskInput` or `JobInput`")
	case p.Trace == "" && len(p.TaskInputs) == 0:
		return errors.New("both `TaskInput` and `JobInput` are needed, or `Trace` for a folder with both tables")
	case slices.Contains(p.TaskInputs, "") || slices.Contains(p.JobInputs, ""):
		return errors.New("an input's name is empty")
	case p.Year != 0 && p.Year != datatypes.Trace2011 && p.Year != datatypes.Trace2019:
		return fmt.Errorf("`TraceYear` %d is neither 2011 nor 2019", p.Year)
	case p.From < 0 || (p.To != 0 && p.To <= p.From):
		return errors.New("`From` must not be negative, and `To` must be later")
	case p.Workers < 0:
		return errors.New("the number of workers is negative")
	}
	return input.CheckLayout(p.Layout)
}

// fileFormats are those that a file's ending can stand for.
var fileFormats = []table.Format{table.CSV, table.JSONL, table.Parquet}

func (p Params) checkOutputs() error {
	switch format := table.Format(p.Format); {
	case format != "" && format != table.Tuple && !slices.Contains(fileFormats, format):
		return fmt.Errorf("`Format` %q is not one of tuple, csv, jsonl and parquet", p.Format)
	case format == table.Tuple && input.NamesJobs(p.Layout):
		return errNamedTuples
	case p.Rejects != "" && store.Abs(p.Rejects) == store.Abs(p.Output):
		return errors.New("`Rejects` and `Output` name the same file")
	}
	return nil
}

var errNamedTuples = fault.Config(errors.New("`Format` tuple cannot hold jobs' names; use csv or jsonl"))

// format returns "" if nothing says.
func (p Params) format() table.Format {
	if ending := table.Format(strings.ToLower(strings.TrimPrefix(path.Ext(p.Output), "."))); p.Format == "" && slices.Contains(fileFormats, ending) {
		return ending
	}
	return table.Format(p.Format)
}

// checkBounded refuses an input that has no end.
func checkBounded(inputs ...string) error {
	if slices.ContainsFunc(inputs, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "kafka://") }) {
		return fault.Config(errors.New("only follow reads kafka://; a batch job needs files"))
	}
	return nil
}

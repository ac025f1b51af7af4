// Package pipeline builds and runs the jobstages jobs on Apache Beam.
//
// [Run] finds the largest stage of each finished job, and [Add] puts that job into a pipeline of your
// own. [RunStages], [RunSweep], [RunExplain] and [RunReport] answer other questions from the same graph.
// Any number of runs may share a process.
//
// Beam logs through its own log package, to standard error unless you set another logger there.
package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/pipeline/runner"
)

// DefaultGap is the silence that ends a stage unless another is set.
const DefaultGap = 10 * time.Minute

// ErrConfig matches every error that is the fault of the settings alone, whatever the files hold.
var ErrConfig = fault.ErrConfig

// Config describes a batch job. Its fields follow the command's flags, and errors use the flags' names.
type Config struct {
	// TaskInputs and JobInputs are files, folders, globs or gs:// addresses.
	TaskInputs, JobInputs []string
	// Trace is a folder that holds both tables, and takes the place of TaskInputs and JobInputs.
	Trace string
	// TraceYear decides for a file that could be of either trace. It may be 0.
	TraceYear datatypes.Year
	// Layout describes a log that is not one of Google's traces.
	Layout datatypes.Layout
	// From and To limit both tables to the rows with From ≤ time < To. A To of zero means no end.
	From, To datatypes.Micros

	// Gap is the longest pause within a stage. Zero means [DefaultGap].
	Gap time.Duration
	// EndedBy selects the jobs. Zero means those that finished.
	EndedBy datatypes.Endings
	// Dedup counts events with the same time, job, task index and type once.
	Dedup bool

	// Output is the file that the result replaces, atomically. If it is empty, the result goes to Writer.
	Output string
	// Writer gets the result if there is no Output. Nil means standard output.
	Writer io.Writer
	// Format is tuple, csv or jsonl. If it is empty, Output's ending or else the job decides.
	Format string
	// Rejects, if set, is a CSV file that lists the bad rows, which then do not end the run.
	Rejects string

	Runner Runner
	// Progress, if set, is told how many of the input's stored bytes have been read. It is called from
	// several goroutines, and only if the workers are in this process.
	Progress func(done, total int64)

	// filesPerGroup and spillAt let tests divide the work as finely as a cluster and a huge input would.
	filesPerGroup, spillAt int
}

// Check reports settings that cannot work. It looks at no file. Its error matches [ErrConfig].
func (c Config) Check() error {
	return cmp.Or(c.checkJob(), fault.Config(c.Runner.Check(false)))
}

func (c Config) checkJob() error {
	if c.Runner.Can() == (runner.Capabilities{}) {
		return fault.Config(c.Runner.Check(false))
	}
	return fault.Config(cmp.Or(c.checkInputs(), c.checkRules(), c.checkOutputs(), c.checkReach()))
}

func (c Config) checkInputs() error {
	switch {
	case c.Trace != "" && len(c.TaskInputs)+len(c.JobInputs) > 0:
		return errors.New("--trace names both tables, so it cannot go with --task_input or --job_input")
	case c.Trace == "" && (len(c.TaskInputs) == 0 || len(c.JobInputs) == 0):
		return errors.New("both --task_input and --job_input are needed, or --trace for a folder with both tables")
	case slices.Contains(c.TaskInputs, "") || slices.Contains(c.JobInputs, ""):
		return errors.New("an input's name is empty")
	case c.TraceYear != 0 && c.TraceYear != datatypes.Trace2011 && c.TraceYear != datatypes.Trace2019:
		return fmt.Errorf("--trace_year %d is neither 2011 nor 2019", c.TraceYear)
	}
	return nil
}

func (c Config) checkRules() error {
	const named = datatypes.EndedByFinish | datatypes.EndedByFail | datatypes.EndedByKill | datatypes.EndedByLost
	switch {
	case c.Gap != 0 && c.Gap < time.Microsecond:
		return fmt.Errorf("--gap %v is less than 1µs", c.Gap)
	case c.EndedBy != datatypes.AnyJob && c.EndedBy&^named != 0:
		return errors.New("--ended_by is not a set out of finish, fail, kill and lost")
	}
	return nil
}

func (c Config) checkOutputs() error {
	switch {
	case !slices.Contains([]table.Format{"", table.Tuple, table.CSV, table.JSONL}, table.Format(c.Format)):
		return fmt.Errorf("--format %q is not one of tuple, csv and jsonl", c.Format)
	case c.Rejects != "" && store.Abs(c.Rejects) == store.Abs(c.Output):
		return errors.New("--rejects and --output name the same file")
	}
	return nil
}

// checkReach refuses paths that the workers could not open.
func (c Config) checkReach() error {
	if c.Runner.Can().LocalFiles {
		return nil
	}
	for _, p := range slices.Concat(c.TaskInputs, c.JobInputs, []string{c.Trace, c.Output, c.Rejects}) {
		if p != "" && !store.IsRemote(p) && !store.IsEmbedded(p) {
			return fmt.Errorf("%s is a local path, which the workers of --runner %s cannot reach; use a gs:// address", p, c.Runner.Name)
		}
	}
	return nil
}

func (c Config) gap() datatypes.Micros {
	return datatypes.MicrosOf(cmp.Or(c.Gap, DefaultGap))
}

func (c Config) endedBy() datatypes.Endings {
	return cmp.Or(c.EndedBy, datatypes.EndedByFinish)
}

func (c Config) format(otherwise table.Format) table.Format {
	if c.Format != "" {
		return table.Format(c.Format)
	}
	if ending := table.Format(strings.ToLower(strings.TrimPrefix(path.Ext(c.Output), "."))); ending == table.CSV || ending == table.JSONL {
		return ending
	}
	return otherwise
}

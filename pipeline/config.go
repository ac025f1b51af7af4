// Package pipeline builds and runs the jobstages jobs on Apache Beam.
//
// [Run] finds the largest stage of each finished job, and [Add] puts that job into a pipeline of your
// own. [RunStages], [RunJobs], [RunSubmits], [RunSessions], [RunUsers], [RunSweep], [RunExplain] and [RunReport] answer
// other questions from the same graph. Any number of runs may share a process.
//
// Beam logs through its own log package, to standard error unless you set another logger there.
package pipeline

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/pipeline/runner"
)

// ErrConfig matches every error that is the fault of the settings alone, whatever the files hold.
var ErrConfig = fault.ErrConfig

// Error is an error as a value: use errors.As to get the file and the line of a bad row, or its text
// with the command's flags in place of the fields that it names.
type Error = fault.Error

// Config describes a batch job. Its fields follow the command's flags. Errors and warnings name them in
// backquotes, as in `TraceYear`.
type Config struct {
	// TaskInputs and JobInputs are files, folders, globs, gs:// addresses, or "-" for standard input. JobInputs
	// may be empty with [datatypes.AnyJob], and for a batch system's log, in which every job is selected.
	TaskInputs, JobInputs []string
	// Trace is a folder that holds both tables, and takes the place of TaskInputs and JobInputs.
	Trace string
	// Slurm takes the place of all three: the jobs come from this machine's sacct and squeue. From is then 31 days ago by default.
	Slurm bool
	// TraceYear decides for a file that could be of either trace. It may be 0.
	TraceYear datatypes.Year
	// Layout describes a log that is not one of Google's traces.
	Layout datatypes.Layout
	// From and To limit both tables to the rows with From ≤ time < To. Zero is no bound, unless it has a kind.
	From, To         datatypes.Micros
	FromKind, ToKind datatypes.BoundKind
	// AllowMissingParts reads a table of Google's traces though some of its numbered parts are left out.
	AllowMissingParts bool

	// Gap is the longest pause within a stage. Zero means ten minutes.
	Gap time.Duration
	// EndedBy selects the jobs. Zero means those that finished.
	EndedBy datatypes.Endings
	// Dedup counts events with the same time, job, task index and type once.
	// A batch system's log gets that anyway, unless KeepRepeats is set.
	Dedup, KeepRepeats bool

	// Where and JobWhere keep the rows of each table that pass all their tests: COLUMN=A,B or COLUMN!=A,B
	// for text, and >, >=, < or <= for numbers. They come after deduplication.
	Where, JobWhere []string
	// By finds each job's stages apart for each value of these columns of the task table.
	By []string
	// Measures add columns to [RunStages], [RunJobs], [RunSessions] and [RunUsers]. Each is NAME=F(COLUMN), with sum,
	// min, max, mean, median or a percentile such as p95.
	Measures []string
	// Top, if set, keeps that many rows of [Run], [RunStages] or [RunJobs]: those with the most SUBMITs.
	// Of [RunSessions] and [RunUsers] it keeps the first.
	Top int
	// Sort is the column that orders the rows of those two. Empty means peak_jobs, or jobs if the log has no ends.
	Sort string
	// Definition says when their sessions end: arrival, which is the default, last or max.
	Definition string
	// Dates writes the times of [RunStages], [RunJobs] and [RunSubmits] as dates, in the Layout's zone.
	Dates bool

	// Detail adds the column new_tasks to [RunStages].
	Detail bool
	// Summary has [RunSweep] write one row for each gap, in place of one for each gap and job.
	Summary bool
	// Plan picks the graph of the main job. Empty means [Folded].
	Plan Plan

	// Output is the file that the result replaces, atomically. If it is empty, the result goes to Writer.
	// One that ends in a slash is a folder, into which every worker writes parts of a table.
	Output string
	// Writer gets the result if there is no Output. Nil means standard output.
	Writer io.Writer
	// Format is tuple, csv, jsonl, parquet or table. If it is empty, Output's ending or else the job decides.
	Format string
	// Shown, if set, ends the format table after so many rows.
	Shown int
	// Rejects, if set, is a CSV file that lists the bad rows, which then do not end the run.
	Rejects string

	Runner runner.Runner
	// Progress, if set, is told how many of the input's stored bytes have been read. It is called from
	// several goroutines, and only if the workers are in this process.
	Progress func(done, total int64)

	// inParts means that the graph writes its output in parts.
	inParts bool
	// filesPerReader, spillAt and parts let tests divide the work as finely as a cluster and a huge input would.
	filesPerReader, spillAt, parts int
}

// Check reports settings that cannot work. It looks at no file. Its error matches [ErrConfig].
func (c Config) Check() error {
	_, err := c.parse()
	return cmp.Or(err, fault.Config(c.runner().Check(false)))
}

// parse checks all but how the runner is reached, which for [Add] is the caller's business.
func (c Config) parse() (spec.Spec, error) {
	measures, measuresErr := spec.ParseMeasures(c.Measures)
	s, err := spec.Parse(spec.Settings{
		Paths: spec.Paths{Trace: c.Trace, Slurm: c.Slurm, TaskInputs: c.TaskInputs, JobInputs: c.JobInputs, Output: c.Output, Rejects: c.Rejects},
		Year:  c.TraceYear, Layout: c.Layout, Where: c.Where, JobWhere: c.JobWhere,
		From: c.From, To: c.To, FromKind: c.FromKind, ToKind: c.ToKind, AllowMissingParts: c.AllowMissingParts,
		Dedup: c.Dedup, KeepRepeats: c.KeepRepeats, Gap: c.Gap, EndedBy: c.EndedBy, By: c.By, Measures: measures,
		Format: spec.Format(c.Format), Top: c.Top, Shown: c.Shown, Dates: c.Dates,
	})
	return s, cmp.Or(measuresErr, err, batch.CheckInput(s), c.checkPlan(), c.checkRunner(s))
}

// parseFor also refuses those settings for columns that a command has no use for.
func (c Config) parseFor(command string, taken ...fault.Setting) (spec.Spec, error) {
	given := map[fault.Setting]bool{
		"by": len(c.By) > 0, "measure": len(c.Measures) > 0, "top": c.Top != 0, "dates": c.Dates,
		"detail": c.Detail, "summary": c.Summary, "plan": c.Plan == Literal, "sort": c.Sort != "", "definition": c.Definition != "",
	}
	for _, setting := range slices.Sorted(maps.Keys(given)) {
		if given[setting] && !slices.Contains(taken, setting) {
			return spec.Spec{}, fault.Configf("%s does not take %v", command, setting)
		}
	}
	return c.parse()
}

func (c Config) checkPlan() error {
	switch {
	case c.Plan != "" && c.Plan != Folded && c.Plan != Literal:
		return fault.Configf("{plan} %q is neither folded nor literal", c.Plan)
	case c.Plan == Literal && len(c.By) > 0:
		return fault.Configf("{plan} literal keys by job ID alone, so it cannot go with {by}")
	case c.Plan == Literal && strings.HasSuffix(c.Output, "/"):
		return fault.Configf("{plan} literal has one writer, so {output} must name a file")
	}
	return nil
}

// checkRunner refuses an unknown runner, and paths that its workers could not open.
func (c Config) checkRunner(s spec.Spec, morePaths ...string) error {
	r := c.runner()
	if !r.Known() {
		return fault.Config(r.Check(false))
	}
	if !r.Can().InProcess && slices.Contains(slices.Concat(s.TaskInputs, s.JobInputs), paths.StandardInputFile) {
		return fault.Configf("standard input cannot be an input when the workers are other processes; name a file")
	}
	return fault.Config(r.CheckReach(s, morePaths...))
}

// Package pipeline builds and runs the jobstages jobs on Apache Beam.
//
// [Run] finds the largest stage of each finished job, and [Add] puts that job into a pipeline of your
// own. [RunStages], [RunJobs], [RunSubmits], [RunSweep], [RunExplain] and [RunReport] answer other questions from the same graph.
// Any number of runs may share a process.
//
// Beam logs through its own log package, to standard error unless you set another logger there.
package pipeline

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

// DefaultGap is the silence that ends a stage unless another is set.
const DefaultGap = stages.DefaultGap

// ErrConfig matches every error that is the fault of the settings alone, whatever the files hold.
var ErrConfig = fault.ErrConfig

// Error is an error as a value: use errors.As to get the file and the line of a bad row, the settings that
// it names, or its text with the command's flags in their place.
type Error = fault.Error

// Config describes a batch job. Its fields follow the command's flags, whose names the errors of
// [Config.Check] use. Other messages name a setting in backquotes, as in `TraceYear`.
type Config struct {
	// TaskInputs and JobInputs are files, folders, globs or gs:// addresses. JobInputs may be empty with
	// [datatypes.AnyJob], and for a batch system's log, in which every job is selected.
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
	// A batch system's log gets that anyway, unless KeepRepeats is set.
	Dedup, KeepRepeats bool

	// Where and JobWhere keep the rows of each table that pass all their tests: COLUMN=A,B or COLUMN!=A,B
	// for text, and >, >=, < or <= for numbers. They come after deduplication.
	Where, JobWhere []string
	// By finds each job's stages apart for each value of these columns of the task table.
	By []string
	// Measures add columns to [RunStages] and [RunJobs]. Each is NAME=F(COLUMN), with sum, min, max or mean.
	Measures []string
	// Top, if set, keeps that many rows of [Run], [RunStages] or [RunJobs]: those with the most SUBMITs.
	Top int
	// Dates writes the times of [RunStages], [RunJobs] and [RunSubmits] as dates, in the Layout's zone.
	Dates bool

	// Plan picks the graph of the main job. Empty means [Folded].
	Plan Plan

	// Output is the file that the result replaces, atomically. If it is empty, the result goes to Writer.
	Output string
	// Writer gets the result if there is no Output. Nil means standard output.
	Writer io.Writer
	// Format is tuple, csv, jsonl or parquet. If it is empty, Output's ending or else the job decides.
	Format string
	// Rejects, if set, is a CSV file that lists the bad rows, which then do not end the run.
	Rejects string

	Runner runner.Runner
	// Progress, if set, is told how many of the input's stored bytes have been read. It is called from
	// several goroutines, and only if the workers are in this process.
	Progress func(done, total int64)

	// filesPerReader and spillAt let tests divide the work as finely as a cluster and a huge input would.
	filesPerReader, spillAt int
}

// Check reports settings that cannot work. It looks at no file. Its error matches [ErrConfig].
func (c Config) Check() error {
	return fault.WithFlags(cmp.Or(c.checkJob(), fault.Config(c.runner().Check(false))))
}

func (c Config) checkJob() error {
	if !c.runner().Known() {
		return fault.Config(c.runner().Check(false))
	}
	if c.Plan != "" && c.Plan != Folded && c.Plan != Literal {
		return fault.Configf("{plan} %q is neither folded nor literal", c.Plan)
	}
	if c.Plan == Literal && len(c.By) > 0 {
		return fault.Configf("{plan} literal keys by job ID alone, so it cannot go with {by}")
	}
	return cmp.Or(c.checkFilesAndRules(), fault.Config(c.checkReach()))
}

func (c Config) checkFilesAndRules() error {
	_, err := c.measures()
	return fault.Config(cmp.Or(err, c.files().Check(), c.query().Check()))
}

// checkReach refuses paths that the workers could not open.
func (c Config) checkReach() error {
	if c.runner().Can().LocalFiles {
		return nil
	}
	for _, p := range slices.Concat(c.TaskInputs, c.JobInputs, []string{c.Trace, c.Output, c.Rejects}) {
		if p != "" && !store.IsRemote(p) && !store.IsEmbedded(p) {
			return fault.Errorf("%s is a local path, which the workers of {runner} %s cannot reach; use a gs:// address", p, c.Runner.Name)
		}
	}
	return nil
}

func (c Config) files() traceio.Params {
	p := traceio.Params{
		TaskInputs: c.TaskInputs, JobInputs: c.JobInputs, Trace: c.Trace, Year: c.TraceYear, Layout: c.Layout, From: c.From, To: c.To,
		Where: c.Where, JobWhere: c.JobWhere, Top: c.Top, Dates: c.Dates,
		Output: c.Output, Format: c.Format, Rejects: c.Rejects, FilesPerReader: c.filesPerReader, SpillAt: c.spillAt,
	}
	if c.runner().Can().Spread {
		const usualWorkers = 8
		p.Workers = cmp.Or(max(c.Runner.Parallelism, 0), usualWorkers)
	}
	return p
}

func (c Config) query() stages.Query {
	measures, _ := c.measures() // Check refuses the wrong ones.
	return stages.Query{
		Params: stages.Params{Gap: c.Gap, EndedBy: c.EndedBy, SkipSessions: !c.runner().Can().Sessions},
		Dedup:  c.Dedup, KeepRepeats: c.KeepRepeats, By: c.By, Measures: measures,
	}
}

func (c Config) measures() (measures []stages.Measure, err error) {
	for _, text := range c.Measures {
		m, err := stages.ParseMeasure(text)
		if err != nil {
			return nil, err
		}
		measures = append(measures, m)
	}
	return measures, nil
}

// takesOnly refuses those settings for columns that a command has no use for.
func (c Config) takesOnly(command string, taken ...fault.Setting) error {
	given := map[fault.Setting]bool{"by": len(c.By) > 0, "measure": len(c.Measures) > 0, "top": c.Top != 0, "dates": c.Dates}
	for _, setting := range slices.Sorted(maps.Keys(given)) {
		if given[setting] && !slices.Contains(taken, setting) {
			return fault.Configf("%s does not take %v", command, setting)
		}
	}
	return nil
}

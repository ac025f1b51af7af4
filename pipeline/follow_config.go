package pipeline

import (
	"cmp"
	"io"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/stages"
)

// FollowConfig describes the main job as a stream. Its fields follow the command's flags.
type FollowConfig struct {
	// TaskInputs, JobInputs, Trace and TraceYear are as in [Config], but files may come later. A table's
	// inputs may instead all be topics, as kafka://HOST:PORT/TOPIC.
	TaskInputs, JobInputs []string
	Trace                 string
	TraceYear             datatypes.Year
	// Layout, Where, JobWhere and By are as in [Config].
	Layout              datatypes.Layout
	Where, JobWhere, By []string
	// KafkaConfig is a file of properties for kafka:// addresses, which each worker reads itself.
	KafkaConfig string

	// Gap and EndedBy are as in [Config].
	Gap     time.Duration
	EndedBy datatypes.Endings
	// DedupRange is how far behind the watermark a row may be and still be taken, or known as a
	// repeat. Zero means 24 hours, or 35 days for a batch system's log.
	DedupRange time.Duration
	// MaxDelay, if set, keeps the watermark of a log with dates within that much of the wall clock, once all input is read.
	MaxDelay time.Duration
	// ForgetAfter is how long, in event time, a job with no new event is remembered. Zero means 840 hours.
	ForgetAfter time.Duration

	// Settle is how long a file must stay unchanged before it is read. Zero means one second.
	Settle time.Duration
	// Tail reads plain files as they grow.
	Tail bool
	// StopWhenIdle is the time without a new file or record after which all that is pending is written and the
	// run ends. Zero means never.
	StopWhenIdle time.Duration

	// Output is the folder for the tables and the status.
	Output string
	// Emit is the set of tables to write. Zero means the results. The stages need every job to be selected.
	Emit stages.Table
	// AlertAt, if set, is the number of SUBMITs at which a stage raises an alert. It adds the alerts to Emit.
	AlertAt int64
	// Format is tuple, csv or jsonl. Empty means tuple for the results alone, by number, and otherwise csv.
	Format string
	// Print, if set, also gets each new row, as a line of JSON with the field "table".
	Print io.Writer
	// Publish, if set, is a kafka:// topic that gets those lines, at least once.
	Publish string
	// Rejects, if set, is a CSV file that lists the bad rows, which then do not end the run.
	Rejects string

	// Runner is prism, which an empty name means here, flink or dataflow.
	Runner runner.Runner
	// OnStatus, if set, is called with each new status, from one goroutine.
	OnStatus func(FollowStatus)

	// typedInputs holds TaskInputs as they were given, for the column "input".
	typedInputs []string
}

// Check reports settings that cannot work. It looks at no file. Its error matches [ErrConfig].
func (c FollowConfig) Check() error {
	c = c.complete()
	common := Config{
		TaskInputs: c.TaskInputs, JobInputs: c.JobInputs, Trace: c.Trace, TraceYear: c.TraceYear,
		Where: c.Where, JobWhere: c.JobWhere, By: c.By,
		Layout: c.Layout, Gap: c.Gap, EndedBy: c.EndedBy, Output: c.Output, Rejects: c.Rejects,
	}
	err := cmp.Or(c.checkTopics(), common.checkFilesAndRules(), c.checkStream(), c.checkOutput(), c.runner().Check(true), c.checkDataflow())
	return fault.WithFlags(fault.Config(err))
}

func (c FollowConfig) checkStream() error {
	switch {
	case min(c.DedupRange, c.MaxDelay, c.Settle, c.StopWhenIdle) < 0:
		return fault.Errorf("{dedup_range}, {max_delay}, {settle} and {stop_when_idle} cannot be negative")
	case len(c.JobWhere) > 0 && c.Trace == "" && len(c.JobInputs) == 0:
		return fault.Errorf("{job_where} needs a job table")
	case c.ForgetAfter < c.Gap:
		return fault.Errorf("{forget_after} %v is less than {gap} %v, which would cut stages short", c.ForgetAfter, c.Gap)
	}
	return nil
}

func (c FollowConfig) checkOutput() error {
	format := table.Format(c.Format)
	switch {
	case c.Output == "":
		return fault.Errorf("follow needs {output}, a folder for the results")
	case c.AlertAt < 0, c.AlertAt == 0 && c.Emit&stages.AlertsTable != 0:
		return fault.Errorf("alerts need {alert_at}, a number of SUBMITs from 1 up")
	case c.Emit&stages.StagesTable != 0 && !c.everyJob():
		return fault.Errorf("{emit} stages needs {ended_by} any, since a stage closes before it is known how its job ends")
	case !slices.Contains([]table.Format{"", table.Tuple, table.CSV, table.JSONL}, format):
		return fault.Errorf("follow's {format} is tuple, csv or jsonl, not %s; collect can write Parquet", c.Format)
	case format == table.Tuple && (c.Emit != stages.ResultsTable || len(c.By) > 0 || c.spec().NamesJobs()):
		return fault.Errorf("{format} tuple is for results by number alone; use csv or jsonl")
	case c.Print != nil && c.Runner.Detach:
		return fault.Errorf("{print} cannot go with {detach}, which leaves no process to print; use {publish}, or collect")
	case outbox.Folder(c.Output).Owns(c.Rejects):
		return fault.Errorf("{rejects} names a file in the output folder that would pass for results")
	}
	for i, name := range c.By {
		if slices.Contains(append([]string{"table", "job_id", "stage", "start_us", "end_us", "submits"}, c.By[:i]...), name) {
			return fault.Errorf("{by} %s would give the output two columns of that name", name)
		}
	}
	return nil
}

// complete fills in the defaults, and makes the paths mean the same in a worker's process.
func (c FollowConfig) complete() FollowConfig {
	c.Gap = cmp.Or(c.Gap, DefaultGap)
	c.EndedBy = cmp.Or(c.EndedBy, datatypes.EndedByFinish)
	c.ForgetAfter = cmp.Or(c.ForgetAfter, 840*time.Hour)
	c.Settle = cmp.Or(c.Settle, time.Second)
	c.Runner.Name = cmp.Or(c.Runner.Name, runner.Prism)
	c.Emit = cmp.Or(c.Emit, stages.ResultsTable)
	if c.AlertAt > 0 {
		c.Emit |= stages.AlertsTable
	}
	c.typedInputs = c.TaskInputs
	for _, inputs := range []*[]string{&c.TaskInputs, &c.JobInputs} {
		*inputs = slices.Clone(*inputs)
		for i, name := range *inputs {
			(*inputs)[i] = store.Abs(name)
		}
	}
	c.Trace, c.Output, c.Rejects = store.Abs(c.Trace), store.Abs(c.Output), store.Abs(c.Rejects)
	c.KafkaConfig = store.Abs(c.KafkaConfig)
	return c
}

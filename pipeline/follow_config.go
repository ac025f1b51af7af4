package pipeline

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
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
	// Slurm takes the place of the inputs: this machine's is asked every Poll, by default 30 seconds, and its answers are kept in Output.
	Slurm bool
	Poll  time.Duration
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
	// ForgetAfter is how long, in event time, a job with no new event is remembered. Zero means until it
	// has ended, and then 35 days.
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
	// AlertRules is a list of further such rules, as in "200/10m,2000". The first of those is a rate.
	AlertRules string
	// Webhook, if set, is an address that gets each new alert as a POST, or @FILE for a file that holds one.
	Webhook string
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
}

// Check reports settings that cannot work. It looks at no file. Its error matches [ErrConfig].
func (c FollowConfig) Check() error {
	_, err := c.parse()
	return err
}

// parse checks the settings, and returns the run that they describe.
func (c FollowConfig) parse() (followRun, error) {
	rules := c.AlertRules
	if c.AlertAt != 0 {
		rules = strings.TrimSuffix(fmt.Sprint(c.AlertAt, ",", rules), ",")
	}
	s, err := spec.ParseStream(spec.Settings{
		Paths: spec.Paths{Trace: c.Trace, Slurm: c.Slurm, TaskInputs: c.TaskInputs, JobInputs: c.JobInputs, Output: c.Output, Rejects: c.Rejects},
		Year:  c.TraceYear, Layout: c.Layout, Where: c.Where, JobWhere: c.JobWhere, By: c.By,
		Gap: c.Gap, EndedBy: c.EndedBy, Format: spec.Format(c.Format),
		Stream: spec.Stream{
			DedupRange: c.DedupRange, ForgetAfter: c.ForgetAfter, MaxDelay: c.MaxDelay, Settle: c.Settle, StopWhenIdle: c.StopWhenIdle,
			Tail: c.Tail, Emit: c.Emit, AlertAt: rules, Poll: c.Poll, Publish: c.Publish, KafkaConfig: c.KafkaConfig,
		},
	})
	c.Runner.Name = cmp.Or(c.Runner.Name, runner.Prism)
	f := newFollowRun(s, c)
	switch {
	case err != nil:
	case c.Print != nil && c.Runner.Detach:
		err = fault.Errorf("{print} cannot go with {detach}, which leaves no process to print; use {publish}, or collect")
	case (c.Webhook != "" || c.Slurm) && c.Runner.Detach:
		err = fault.Errorf("{webhook} and {slurm} cannot go with {detach}, which leaves no process to do their work")
	case c.Webhook != "" && len(s.AlertRules) == 0:
		err = fault.Errorf("{webhook} gets the alerts, so it needs {alert_at}")
	case f.folder().Owns(s.Rejects):
		err = fault.Errorf("{rejects} names a file in the output folder that would pass for results")
	default:
		err = cmp.Or(f.runner.Check(true), f.runner.CheckReach(s))
	}
	return f, fault.Config(err)
}

package pipeline

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/pipeline/runner"
)

// FollowConfig describes the main job as a stream. Its fields follow the command's flags.
type FollowConfig struct {
	// TaskInputs, JobInputs, Trace and TraceYear are as in [Config], but files may come later. A table's
	// inputs may instead all be topics, as kafka://HOST:PORT/TOPIC.
	TaskInputs, JobInputs []string
	Trace                 string
	TraceYear             datatypes.Year
	// Layout is as in [Config], except that jobs with names are refused.
	Layout datatypes.Layout
	// KafkaConfig is a file of properties for kafka:// inputs, which each worker reads itself.
	KafkaConfig string

	// Gap and EndedBy are as in [Config], except that [datatypes.AnyJob] is refused.
	Gap     time.Duration
	EndedBy datatypes.Endings
	// DedupRange is how far behind the watermark a row may be and still be taken, or known as a
	// repeat. Zero means 24 hours.
	DedupRange time.Duration
	// ForgetAfter is how long, in event time, a job with no new event is remembered. Zero means 840 hours.
	ForgetAfter time.Duration

	// Settle is how long a file must stay unchanged before it is read. Zero means one second.
	Settle time.Duration
	// StopWhenIdle is the time without a new file or record after which all that is pending is written and the
	// run ends. Zero means never.
	StopWhenIdle time.Duration

	// Output is the folder for the results and the status.
	Output string
	// Rejects, if set, is a CSV file that lists the bad rows, which then do not end the run.
	Rejects string

	// Runner is prism, which an empty name means here, or flink.
	Runner Runner
	// OnStatus, if set, is called with each new status, from one goroutine.
	OnStatus func(FollowStatus)
}

// Check reports settings that cannot work. It looks at no file. Its error matches [ErrConfig].
func (c FollowConfig) Check() error {
	c = c.complete()
	if can := c.Runner.Can(); can != (runner.Capabilities{}) && !can.Streams {
		return fault.Configf("follow runs on {runner} prism or flink, not on %s", c.Runner.Name)
	}
	common := Config{
		TaskInputs: c.TaskInputs, JobInputs: c.JobInputs, Trace: c.Trace, TraceYear: c.TraceYear,
		Layout: c.Layout, Gap: c.Gap, EndedBy: c.EndedBy, Output: c.Output, Rejects: c.Rejects,
	}
	return fault.Config(cmp.Or(c.checkTopics(), common.checkFilesAndRules(), c.checkStream(), c.Runner.Check(true)))
}

func (c FollowConfig) checkStream() error {
	switch {
	case c.Trace == "" && len(c.JobInputs) == 0:
		return fault.Errorf("both {task_input} and {job_input} are needed, or {trace} for a folder with both tables")
	case c.Output == "":
		return fault.Errorf("follow needs {output}, a folder for the results")
	case c.EndedBy == datatypes.AnyJob:
		return fault.Errorf("follow cannot take {ended_by} any, since a job that has not ended has no result yet; list finish,fail,kill,lost")
	case input.NamesJobs(c.Layout):
		return fault.Errorf("follow cannot take job_name, since a stream keeps and writes jobs by number; number the jobs, or use a batch command")
	case min(c.DedupRange, c.Settle, c.StopWhenIdle) < 0:
		return fault.Errorf("{dedup_range}, {settle} and {stop_when_idle} cannot be negative")
	case c.ForgetAfter < c.Gap:
		return fault.Errorf("{forget_after} %v is less than {gap} %v, which would cut stages short", c.ForgetAfter, c.Gap)
	case strings.HasSuffix(c.Rejects, ".txt") && c.Rejects == store.Join(c.Output, path.Base(c.Rejects)):
		return fault.Errorf("{rejects} names a .txt file in the output folder, which would pass for results")
	}
	return nil
}

// complete fills in the defaults, and makes the paths mean the same in a worker's process.
func (c FollowConfig) complete() FollowConfig {
	c.Gap, c.EndedBy = cmp.Or(c.Gap, DefaultGap), cmp.Or(c.EndedBy, datatypes.EndedByFinish)
	c.DedupRange, c.ForgetAfter = cmp.Or(c.DedupRange, 24*time.Hour), cmp.Or(c.ForgetAfter, 840*time.Hour)
	c.Settle, c.Runner.Name = cmp.Or(c.Settle, time.Second), cmp.Or(c.Runner.Name, runner.Prism)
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

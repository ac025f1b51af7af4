package spec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/sdk/fault"
)

// Stream holds the settings that only follow has. pipeline.FollowConfig describes each.
type Stream struct {
	// DedupRange and ForgetAfter may be zero. [Spec.Range] and [Spec.ForgetAfter] give the ones that hold.
	DedupRange, ForgetAfter        time.Duration `json:",omitempty"`
	MaxDelay, Settle, StopWhenIdle time.Duration `json:",omitempty"`
	Tail                           bool          `json:",omitempty"`
	Emit                           Emit          `json:",omitempty"`
	Poll                           time.Duration `json:",omitempty"`
	AlertAt, Publish, KafkaConfig  string        `json:",omitempty"`
}

// DefaultRange is how far a row may lie behind the watermark, unless another range is set.
const DefaultRange = 24 * time.Hour

// A scheduler may write a job's record weeks after its SUBMIT, and a job that has ended may be submitted again as late.
const (
	defaultBatchLogRange = 35 * 24 * time.Hour
	defaultForgetAfter   = 35 * 24 * time.Hour
)

// ParseStream is [Parse] for follow. It also fills in the defaults of the Stream, and finds the topics.
func ParseStream(settings Settings) (Spec, error) {
	settings.Dedup = true
	s, err := Parse(settings)
	if err != nil {
		return Spec{}, err
	}
	stream := &s.Stream
	stream.Settle = cmp.Or(stream.Settle, time.Second)
	stream.KafkaConfig = paths.Abs(stream.KafkaConfig)
	stream.Emit = cmp.Or(stream.Emit, EmitResults)
	if s.AlertRules, err = ParseAlertRules(stream.AlertAt); len(s.AlertRules) > 0 {
		stream.Emit |= EmitAlerts
	}
	if err := cmp.Or(err, s.parseTopics(), s.RequireInput(), s.checkStream(), s.checkEmit(), s.tailSlurm()); err != nil {
		return Spec{}, fault.Config(err)
	}
	return s, nil
}

// tailSlurm makes the input that part of the output folder where Slurm's answers are kept.
func (s *Spec) tailSlurm() error {
	const defaultPoll, slurmDelay = 30 * time.Second, 5 * time.Second
	switch stream := &s.Stream; {
	case stream.Poll < 0 || (stream.Poll > 0 && !s.Slurm):
		return fault.Errorf("{poll} is the time between two questions to {slurm}")
	case !s.Slurm:
	case strings.Contains(s.Output, "://"):
		return fault.Errorf("{slurm} keeps its answers in {output}, which must be a local folder")
	default:
		stream.Tail, stream.Poll, stream.MaxDelay = true, cmp.Or(stream.Poll, defaultPoll), cmp.Or(stream.MaxDelay, slurmDelay)
		s.TaskInputs = []string{filepath.Join(s.Output, "_slurm")}
		s.Typed.TaskInputs = s.TaskInputs
	}
	return nil
}

// AskedFile was last modified when Slurm was last asked with success. It holds the time from which to ask next.
func (s *Spec) AskedFile() string { return filepath.Join(s.TaskInputs[0], ".asked") }

func (s *Spec) checkStream() error {
	switch stream := s.Stream; {
	case min(stream.DedupRange, stream.MaxDelay, stream.Settle, stream.StopWhenIdle) < 0:
		return fault.Errorf("{dedup_range}, {max_delay}, {settle} and {stop_when_idle} cannot be negative")
	case len(s.JobWhere) > 0 && !s.NamesJobTable():
		return fault.Errorf("{job_where} needs a job table")
	case s.ForgetAfter() < s.Gap:
		return fault.Errorf("{forget_after} %v is less than {gap} %v, which would cut stages short", stream.ForgetAfter, s.Gap)
	}
	return nil
}

func (s *Spec) checkEmit() error {
	switch stream := s.Stream; {
	case s.Output == "":
		return fault.Errorf("follow needs {output}, a folder for the results")
	case len(s.AlertRules) == 0 && stream.Emit&EmitAlerts != 0:
		return fault.Errorf("alerts need {alert_at}, a number of SUBMITs from 1 up")
	case stream.Emit&EmitStages != 0 && !s.EveryJob():
		return fault.Errorf("{emit} stages needs {ended_by} any, since a stage closes before it is known how its job ends")
	case s.Format == Parquet || s.Format == Aligned:
		return fault.Errorf("follow's {format} is tuple, csv or jsonl, not %s; collect can write that", string(s.Format))
	case s.Format == Tuple && stream.Emit != EmitResults:
		return fault.Errorf("{format} tuple is for results by number alone; use csv or jsonl")
	}
	for i, name := range s.By {
		if slices.Contains(append([]string{"table", "job_id", "stage", "start_us", "end_us", "submits"}, s.By[:i]...), name) || (name == "rule" && s.NamesRules()) {
			return fault.Errorf("{by} %s would give the output two columns of that name", name)
		}
	}
	return nil
}

// EveryJob reports whether all jobs are selected, ended or not.
func (s Spec) EveryJob() bool { return s.Endings() == datatypes.AnyJob }

// ForgetAfter returns how long a stream remembers a silent job. Unless it was set, that holds only for a job that has ended.
func (s Spec) ForgetAfter() time.Duration {
	return cmp.Or(s.Stream.ForgetAfter, max(defaultForgetAfter, s.Gap))
}

// Range returns how far a row may lie behind a stream's watermark. batchLog says whether its first rows
// were a batch system's, which counts where the settings leave that open.
func (s Spec) Range(batchLog bool) time.Duration {
	if s.NeedsBatchLog() || batchLog && s.EveryJob() {
		return cmp.Or(s.Stream.DedupRange, defaultBatchLogRange)
	}
	return cmp.Or(s.Stream.DedupRange, DefaultRange)
}

package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/kafka"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/dedup"
	"example.com/jobstages/transforms/stages"
)

// readSource adds the source, which yields KV<string, dedup.Batch> and source.Update.
func (f followRun) readSource(s beam.Scope) (batches, updates beam.PCollection) {
	if f.readsTopics() {
		return kafka.Read(s, f.topics())
	}
	return watch.Read(s, f.files())
}

// checkSource refuses inputs that cannot be followed. It changes nothing.
func (f followRun) checkSource(ctx context.Context) error {
	if f.readsTopics() {
		return f.topics().Check(ctx)
	}
	return f.files().Check(ctx)
}

// A scheduler writes a job's record when it ends, which may be weeks after its SUBMIT.
const defaultRange, defaultBatchLogRange = 24 * time.Hour, 35 * 24 * time.Hour

// needsBatchLog reports whether the settings suit only a batch system's log.
func (c FollowConfig) needsBatchLog() bool {
	return c.Trace == "" && len(c.JobInputs) == 0 && c.EndedBy != datatypes.AnyJob
}

// everyJob reports whether all jobs are selected, ended or not.
func (c FollowConfig) everyJob() bool { return c.EndedBy == datatypes.AnyJob || c.needsBatchLog() }

// dedupRange is the range as far as the settings tell it.
func (c FollowConfig) dedupRange() time.Duration {
	if c.needsBatchLog() {
		return c.longestRange()
	}
	return cmp.Or(c.DedupRange, defaultRange)
}

// longestRange is the range if the input turns out to be a batch system's log.
func (c FollowConfig) longestRange() time.Duration {
	if c.everyJob() {
		return cmp.Or(c.DedupRange, defaultBatchLogRange)
	}
	return c.dedupRange()
}

// trackRows adds the part of the graph that lies between the source and the writer.
func (c FollowConfig) trackRows(s beam.Scope, batches beam.PCollection) (rows, forgotten, dedupReports beam.PCollection, err error) {
	fresh, dedupReports, err := dedup.Stream(s, dedup.Params{Range: c.dedupRange(), KeepUndated: true}, batches)
	if err != nil {
		return rows, forgotten, dedupReports, err
	}
	params := stages.RowParams{
		TrackParams: stages.TrackParams{Gap: c.Gap, Range: c.longestRange(), ForgetAfter: c.ForgetAfter},
		Emit:        c.Emit, EveryJob: c.everyJob(), AlertAt: c.AlertAt, Grouped: len(c.By) > 0,
	}
	if c.Runner.Name == runner.Prism {
		params.Shards = jobShards
	}
	rows, forgotten, err = stages.TrackRows(s, params, fresh)
	return rows, forgotten, dedupReports, err
}

func (c FollowConfig) inputs() [2][]string {
	return [2][]string{input.Tasks: c.TaskInputs, input.Jobs: c.JobInputs}
}

func (c FollowConfig) readsTopics() bool {
	return slices.ContainsFunc(slices.Concat(c.TaskInputs, c.JobInputs), kafka.IsAddress)
}

// checkTopics is the part of [FollowConfig.Check] that is about Kafka.
func (c FollowConfig) checkTopics() error {
	switch {
	case slices.ContainsFunc([]string{c.Trace, c.Output, c.Rejects, c.KafkaConfig}, kafka.IsAddress):
		return fault.Errorf("only {task_input} and {job_input} take a kafka:// address")
	case c.KafkaConfig != "" && !c.readsTopics():
		return fault.Errorf("{kafka_config} is for kafka:// inputs, and there is none")
	}
	for table, inputs := range c.inputs() {
		if _, err := topicsAmong(inputs); err != nil {
			return fault.Errorf("the %v: %w", input.Table(table), err)
		}
	}
	return nil
}

// topicsAmong returns each of a table's topics once, or none if it is files.
func topicsAmong(inputs []string) (topics []kafka.Address, err error) {
	if !slices.ContainsFunc(inputs, kafka.IsAddress) {
		return nil, nil
	}
	for _, name := range inputs {
		if !kafka.IsAddress(name) {
			return nil, errors.New("a table is all files or all topics")
		}
		topic, err := kafka.ParseAddress(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	return topics, nil
}

func (f followRun) topics() kafka.Params {
	p := kafka.Params{Params: f.files(), ConfigFile: f.KafkaConfig}
	for table, inputs := range p.Inputs {
		// Check has refused the wrong ones.
		if p.Topics[table], _ = topicsAmong(inputs); len(p.Topics[table]) > 0 {
			p.Inputs[table] = nil
		}
	}
	return p
}

func (f followRun) files() watch.Params {
	p := source.Params{
		Link: f.link, Rejects: f.Rejects, StopFile: f.folder().StopFile(),
		Year: f.TraceYear, Layout: f.Layout, EndedBy: f.EndedBy, NeedBatchLog: f.needsBatchLog(), By: f.By,
		Gap: f.Gap, Range: f.dedupRange(), BatchLogRange: f.longestRange(), StopWhenIdle: f.StopWhenIdle, MaxDelay: f.MaxDelay,
	}
	if f.everyJob() {
		p.EndedBy = datatypes.AnyJob
	}
	for table, texts := range [2][]string{input.Tasks: f.Where, input.Jobs: f.JobWhere} {
		for _, text := range texts {
			test, _ := input.ParseTest(text) // Check has refused the wrong ones.
			p.Where[table] = append(p.Where[table], test)
		}
	}
	return watch.Params{Params: p, Inputs: f.inputs(), Trace: f.Trace, Results: f.folder().ResultsPattern(), Settle: f.Settle}
}

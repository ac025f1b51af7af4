package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/kafka"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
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

func (c FollowConfig) dedupRange() time.Duration { return cmp.Or(c.DedupRange, 24*time.Hour) }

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
	return watch.Params{
		Params: source.Params{
			Link: f.link, Rejects: f.Rejects, StopFile: f.folder().StopFile(),
			Year: f.TraceYear, Layout: f.Layout, EndedBy: f.EndedBy,
			Gap: f.Gap, Range: f.dedupRange(), StopWhenIdle: f.StopWhenIdle,
		},
		Inputs: f.inputs(), Trace: f.Trace,
		Results: f.folder().ResultsPattern(), Settle: f.Settle,
	}
}

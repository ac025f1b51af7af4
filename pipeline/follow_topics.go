package pipeline

import (
	"context"
	"errors"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/stream/kafka"
)

func (c FollowConfig) readsTopics() bool {
	return slices.ContainsFunc(slices.Concat(c.TaskInputs, c.JobInputs), broker.IsAddress)
}

// checkTopics is the part of [FollowConfig.Check] that is about Kafka.
func (c FollowConfig) checkTopics() error {
	switch {
	case slices.ContainsFunc([]string{c.Trace, c.Output, c.Rejects, c.KafkaConfig}, broker.IsAddress):
		return fault.Errorf("only {task_input}, {job_input} and {publish} take a kafka:// address")
	case c.KafkaConfig != "" && !c.readsTopics() && c.Publish == "":
		return fault.Errorf("{kafka_config} is for kafka:// addresses, and there is none")
	}
	publishTo, err := c.publishTo()
	if err != nil {
		return fault.Errorf("{publish}: %w", err)
	}
	for table, inputs := range c.inputs() {
		topics, err := topicsAmong(inputs)
		if err != nil {
			return fault.Errorf("the %v: %w", spec.Table(table), err)
		}
		if slices.Contains(topics, publishTo) {
			return fault.Errorf("{publish} names a topic that is read, so its rows would come back as input")
		}
	}
	return nil
}

// publishTo returns the zero address if nothing is published.
func (c FollowConfig) publishTo() (broker.Address, error) {
	if c.Publish == "" {
		return broker.Address{}, nil
	}
	return broker.ParseAddress(c.Publish)
}

// topicsAmong returns each of a table's topics once, or none if it is files.
func topicsAmong(inputs []string) (topics []broker.Address, err error) {
	if !slices.ContainsFunc(inputs, broker.IsAddress) {
		return nil, nil
	}
	for _, name := range inputs {
		if !broker.IsAddress(name) {
			return nil, errors.New("a table is all files or all topics")
		}
		topic, err := broker.ParseAddress(name)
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
		p.Topics[table], _ = topicsAmong(inputs)
		if len(p.Topics[table]) > 0 {
			p.Inputs[table] = nil
		}
	}
	return p
}

// checkKafkaConfig asks no broker: one that is away for Publish only delays the rows.
func (f followRun) checkKafkaConfig(context.Context) error { return broker.CheckConfig(f.KafkaConfig) }

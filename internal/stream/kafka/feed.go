package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/stream/source"
)

// maxPartitionLead is how far ahead of the slowest partition another may be and still share its fetch. The rest
// wait, since what is read ahead of the watermark stays in the state.
const maxPartitionLead = datatypes.Micros(time.Hour / time.Microsecond)

// feed is the [source.Feed] of one table's topics. It keeps their connections from poll to poll.
type feed struct {
	table   spec.Table
	topics  []*topic
	connect func(a spec.Topic, configFile string) (brokers, error)
}

// topic is a position with what the present poll has found out.
type topic struct {
	*position
	decoder *input.Records
	// brokers is nil before the first poll, and after a failure.
	brokers brokers
	view    view
	// readable is set while a fetch is worth a try, and awaited while the stream must not end without it.
	readable, awaited bool
}

func (topic *topic) disconnect() {
	if topic.brokers != nil {
		topic.brokers.Close()
		topic.brokers = nil
	}
}

// Refresh notes where each partition ends. The poll reads no further, so that a partition which was caught
// up at this moment holds nothing older than what the others give.
func (f *feed) Refresh(ctx context.Context, poll *source.Poll) error {
	for _, topic := range f.topics {
		topic.readable = false
		if topic.Outage.Run != poll.Params.Link.Run {
			topic.Outage = outage{}
		}
		if !topic.Outage.active() || poll.Now().Sub(topic.Outage.Tried) >= retryPause {
			if err := f.refresh(ctx, poll, topic); err != nil {
				return err
			}
		}
		topic.awaited = topic.Outage.active() && !topic.Outage.stopTimedOut(poll)
	}
	return nil
}

func (f *feed) refresh(ctx context.Context, poll *source.Poll, topic *topic) (err error) {
	if topic.brokers == nil {
		if topic.brokers, err = f.connect(topic.Topic, poll.Params.Spec.Stream.KafkaConfig); err != nil {
			return err
		}
	}
	if topic.view, err = topic.brokers.describe(ctx); err != nil {
		return topic.failed(ctx, poll, err)
	}
	if run := poll.Params.Link.Run; topic.PolicyChecked != run {
		topic.PolicyChecked = run
		unknown, err := refuseCompacted(ctx, topic.Topic, topic.brokers, poll.Params.Spec.Stream.KafkaConfig)
		if err != nil {
			return err
		} else if unknown != nil {
			poll.Warnf("cannot tell whether %v is compacted, and so may have lost records: asking for its cleanup.policy failed: %w", topic.Topic, unknown)
		}
	}
	stopIsNew := !topic.Stop.Equal(poll.State.Stopping)
	if err := topic.update(topic.view, poll.State.Stopping); err != nil {
		return err
	}
	for i, p := range topic.Partitions {
		if poll.Stopping() && stopIsNew && p.Until < p.End {
			poll.Warnf("%v partition %d: offsets %d to %d wait for an open transaction, and the stop leaves them out", topic.Topic, i, p.Until, p.End-1)
		}
	}
	topic.readable = true
	if _, ready := topic.slowest(); !ready {
		topic.Outage.end(poll, topic.Topic)
	}
	return nil
}

// refuseCompacted goes by a topic's policy, since the gaps that compaction leaves look like those of transactions.
// unknown says why the brokers did not tell it.
func refuseCompacted(ctx context.Context, a spec.Topic, b brokers, configFile string) (unknown, err error) {
	if allowed, err := broker.AllowsCompacted(configFile); allowed || err != nil {
		return nil, err
	}
	policy, unknown := b.cleanupPolicy(ctx)
	if strings.Contains(policy, "compact") {
		err = fault.Errorf("%v is compacted (cleanup.policy=%s): it keeps only the last record of each key, so counts may be too low; "+
			"use a topic with cleanup.policy=delete or, if no two records share a key, put %s=true into a {kafka_config}", a, policy, broker.AllowCompacted)
	}
	return unknown, err
}

// failed takes a failure to talk to the brokers. The next try is with a new client, which reads the
// file of properties again, and so finds a password that has been changed.
func (topic *topic) failed(ctx context.Context, poll *source.Poll, err error) error {
	topic.disconnect()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = topic.Outage.record(poll, topic.Topic, err)
	topic.readable, topic.awaited = false, !topic.Outage.stopTimedOut(poll)
	return err
}

// slowest returns the earliest time to expect from the partitions that can be read now.
func (topic *topic) slowest() (from datatypes.Micros, ready bool) {
	from = source.NoHold
	for i, p := range topic.Partitions {
		if topic.readable && p.Next < p.Until && topic.view.has(int32(i)) {
			from, ready = min(from, p.From), true
		}
	}
	return from, ready
}

// Backlog lets only the partitions with unread records hold the watermark, those behind an open
// transaction too. A topic that cannot be seen may have any.
func (f *feed) Backlog() source.Backlog {
	b := source.Backlog{From: source.NoHold, Records: new(int64)}
	for _, topic := range f.topics {
		_, ready := topic.slowest()
		b.Ready = b.Ready || ready
		b.Waiting = b.Waiting || topic.awaited
		for _, p := range topic.Partitions {
			if p.Next < p.End {
				*b.Records += p.End - p.Next
				b.From = min(b.From, p.From)
				b.Waiting = b.Waiting || !topic.Outage.active() && (p.Next < p.Until || topic.Stop.IsZero())
			}
		}
		if topic.Outage.active() {
			b.From = 0
		}
		if len(topic.Outage.Warned) > 0 {
			b.Stuck = append(b.Stuck, topic.String())
		}
	}
	return b
}

// Read makes one fetch, from the partitions that are furthest behind.
func (f *feed) Read(ctx context.Context, poll *source.Poll) error {
	var topic *topic
	var from datatypes.Micros
	for _, candidate := range f.topics {
		if slowest, ready := candidate.slowest(); ready && (topic == nil || slowest < from) {
			topic, from = candidate, slowest
		}
	}
	offsets := map[int32]int64{}
	for i, p := range topic.Partitions[:len(topic.view.partitions)] {
		if p.Next < p.Until && p.From-from <= maxPartitionLead {
			offsets[int32(i)] = p.Next
		}
	}
	parts, err := topic.brokers.fetch(ctx, topic.view, offsets)
	if err != nil {
		return topic.failed(ctx, poll, err)
	}
	topic.Outage.end(poll, topic.Topic)
	topic.readable, topic.awaited = false, false // A fetch that gives nothing is not made again at once.
	for _, number := range slices.Sorted(maps.Keys(parts)) {
		p, name := &topic.Partitions[number], fmt.Sprintf("%v partition %d", topic.Topic, number)
		records, next, err := parts[number]()
		if err != nil {
			return fmt.Errorf("%s: cannot unpack the records at offset %d: %w", name, next, err)
		}
		records = slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Offset >= p.Until })
		if err := f.deliver(poll, topic.decoder, name, p, records); err != nil {
			return err
		}
		topic.readable = topic.readable || next > p.Next
		p.Next = min(next, p.Until)
	}
	return nil
}

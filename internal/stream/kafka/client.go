package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const (
	lookTimeout  = 7 * time.Second // so that a start fails within 10
	fetchTimeout = 30 * time.Second
	// These bound what one fetch holds in memory, before it is decompressed. A larger batch still comes whole.
	partitionBytes = 1 << 20
	fetchBytes     = 8 << 20
)

// topicID changes when a topic is made anew. It is zero before Kafka 2.8.
type topicID = [16]byte

// view is a topic as the brokers have it at one moment.
type view struct {
	id         topicID
	partitions []extent // by number
}

// extent holds a partition's offsets. Records from start to committed can be read; those from there to
// end wait for an open transaction.
type extent struct {
	leader                int32
	start, committed, end int64
}

// fetched is a partition's part of a fetch. Calling it unpacks the committed records, and returns the
// offset to go on from.
type fetched func() (records []*kgo.Record, next int64, err error)

// brokers is what the source needs of a topic's cluster. It has no position of its own, as a consumer
// would: each call is told the offsets, so a runner may repeat a turn, or move it to another worker.
type brokers interface {
	look(ctx context.Context) (view, error)
	// fetch takes and returns maps by partition.
	fetch(ctx context.Context, v view, offsets map[int32]int64) (map[int32]fetched, error)
	close()
}

// client is the real thing.
type client struct {
	*kgo.Client
	topic        string
	decompressor kgo.Decompressor
}

func connect(a Address, configFile string) (brokers, error) {
	security, err := loadConfig(configFile)
	if err != nil {
		return nil, err
	}
	// The source tries again itself, between turns, so that checkpoints go on meanwhile.
	c, err := kgo.NewClient(append(security, kgo.SeedBrokers(a.Broker), kgo.ClientID("jobstages"), kgo.DisableClientMetrics(),
		kgo.RequestRetries(1), kgo.RequestTimeoutOverhead(fetchTimeout))...)
	return &client{Client: c, topic: a.Topic, decompressor: kgo.DefaultDecompressor()}, err
}

func (c *client) close() { c.Close() }

func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w within %v", errSilent, limit))
}

// within closes the client if work takes too long, since a handshake does not heed its context.
func (c *client) within(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := withLimit(ctx, limit)
	defer cancel()
	spare := context.AfterFunc(ctx, c.Close)
	err := work(ctx)
	if !spare() {
		return context.Cause(ctx)
	}
	return err
}

func (c *client) look(ctx context.Context) (v view, err error) {
	err = c.within(ctx, lookTimeout, func(ctx context.Context) error {
		if v, err = c.describe(ctx); err != nil {
			return err
		}
		return byLeader(ctx, v, func(int32) bool { return true }, func(ctx context.Context, leader int32, partitions []int32) error {
			return c.listOffsets(ctx, v, leader, partitions)
		})
	})
	return v, err
}

func (c *client) describe(ctx context.Context) (view, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &c.topic}}, false
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return view{}, err
	}
	if len(response.Topics) != 1 {
		return view{}, errIncomplete
	}
	topic := response.Topics[0]
	if err := kerr.ErrorForCode(topic.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return view{}, errNoTopic
	} else if err != nil {
		return view{}, err
	}
	v := view{id: topic.TopicID, partitions: make([]extent, len(topic.Partitions))}
	for _, p := range topic.Partitions {
		if !v.has(p.Partition) {
			return view{}, errIncomplete
		}
		if v.partitions[p.Partition].leader = p.Leader; p.Leader < 0 {
			return view{}, fmt.Errorf("partition %d: %w", p.Partition, kerr.LeaderNotAvailable)
		}
	}
	return v, nil
}

func (v view) has(partition int32) bool { return partition >= 0 && int(partition) < len(v.partitions) }

// byLeader calls ask for each broker that leads some of the wanted partitions, side by side.
func byLeader(ctx context.Context, v view, wanted func(int32) bool, ask func(context.Context, int32, []int32) error) error {
	led := map[int32][]int32{}
	for i, p := range v.partitions {
		if wanted(int32(i)) {
			led[p.leader] = append(led[p.leader], int32(i))
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for leader, partitions := range led {
		group.Go(func() error { return ask(ctx, leader, partitions) })
	}
	return group.Wait()
}

// The protocol's numbers for isolation levels, and for the two ends of a partition.
const (
	readUncommitted, readCommitted = 0, 1
	earliest, latest               = -2, -1
)

func (c *client) listOffsets(ctx context.Context, v view, leader int32, partitions []int32) error {
	// The end is asked for before the committed offset. It then lies beyond that only if a transaction is open.
	for _, question := range []struct {
		which     int64
		isolation int8
		note      func(*extent, int64)
	}{
		{earliest, readUncommitted, func(e *extent, offset int64) { e.start = offset }},
		{latest, readUncommitted, func(e *extent, offset int64) { e.end = offset }},
		{latest, readCommitted, func(e *extent, offset int64) { e.committed, e.end = offset, max(e.end, offset) }},
	} {
		topic := kmsg.ListOffsetsRequestTopic{Topic: c.topic}
		for _, number := range partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = number, question.which
			topic.Partitions = append(topic.Partitions, p)
		}
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel, request.Topics = question.isolation, []kmsg.ListOffsetsRequestTopic{topic}
		response, err := request.RequestWith(ctx, c.Broker(int(leader)))
		if err != nil {
			return err
		}
		if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != len(partitions) {
			return errIncomplete
		}
		for _, p := range response.Topics[0].Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return fmt.Errorf("partition %d: %w", p.Partition, err)
			}
			if !v.has(p.Partition) {
				return errIncomplete
			}
			question.note(&v.partitions[p.Partition], p.Offset)
		}
	}
	return nil
}

func (c *client) fetch(ctx context.Context, v view, offsets map[int32]int64) (map[int32]fetched, error) {
	answers := make([]*kmsg.FetchResponseTopicPartition, len(v.partitions))
	wanted := func(number int32) bool { _, ok := offsets[number]; return ok }
	err := c.within(ctx, fetchTimeout, func(ctx context.Context) error {
		return byLeader(ctx, v, wanted, func(ctx context.Context, leader int32, partitions []int32) error {
			response, err := c.fetchRequest(v, partitions, offsets).RequestWith(ctx, c.Broker(int(leader)))
			if err != nil {
				return err
			}
			for _, topic := range response.Topics {
				for _, p := range topic.Partitions {
					if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
						return fmt.Errorf("partition %d: %w", p.Partition, err)
					}
					if wanted(p.Partition) {
						answers[p.Partition] = &p
					}
				}
			}
			return kerr.ErrorForCode(response.ErrorCode)
		})
	})
	parts := map[int32]fetched{}
	for number, offset := range offsets {
		if answer := answers[number]; answer != nil {
			parts[number] = func() ([]*kgo.Record, int64, error) {
				options := kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadCommitted()}
				p, next := kgo.ProcessFetchPartition(options, answer, c.decompressor, nil)
				return p.Records, next, p.Err
			}
		}
	}
	return parts, err
}

// fetchRequest asks for what is there now, without waiting and without a session.
func (c *client) fetchRequest(v view, partitions []int32, offsets map[int32]int64) *kmsg.FetchRequest {
	topic := kmsg.FetchRequestTopic{Topic: c.topic, TopicID: v.id}
	for _, number := range partitions {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = number, offsets[number], partitionBytes
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.IsolationLevel, request.Topics = fetchBytes, readCommitted, []kmsg.FetchRequestTopic{topic}
	return request
}

// clients holds a worker's connections from turn to turn.
type clients struct {
	connect func(Address) (brokers, error)
	open    map[Address]brokers
}

func newClients(configFile string) *clients {
	return &clients{connect: func(a Address) (brokers, error) { return connect(a, configFile) }, open: map[Address]brokers{}}
}

func (c *clients) get(a Address) (brokers, error) {
	if c.open[a] == nil {
		b, err := c.connect(a)
		if err != nil {
			return nil, err
		}
		c.open[a] = b
	}
	return c.open[a], nil
}

func (c *clients) drop(a Address) {
	c.open[a].close()
	delete(c.open, a)
}

func (c *clients) close() {
	for a := range c.open {
		c.drop(a)
	}
}

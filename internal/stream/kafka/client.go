package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/broker"
)

const (
	describeTimeout = 7 * time.Second // so that a start fails within 10
	fetchWait       = 5 * time.Second
	fetchTimeout    = 30 * time.Second
	// metadataAge is the least that the client allows: a partition that went unseen could not hold the watermark.
	metadataAge = 10 * time.Millisecond
	// These bound what one fetch holds in memory, before it is decompressed. A larger batch still comes whole.
	partitionBytes = 1 << 20
	fetchBytes     = 8 << 20
)

// topicID changes when a topic is made anew. It is zero where the brokers' protocol is older than Kafka 2.8.
type topicID = [16]byte

// view is a topic as the brokers have it at one moment.
type view struct {
	id         topicID
	partitions []offsetRange // by number
}

// offsetRange holds a partition's offsets. Records from start to committed can be read; those from there to
// end wait for an open transaction.
type offsetRange struct {
	leader                int32
	start, committed, end int64
}

// fetched is a partition's part of a fetch. Calling it unpacks the committed records, and returns the
// offset to go on from.
type fetched func() (records []*kgo.Record, next int64, err error)

// brokers is what the source needs of a topic's cluster. It has no position of its own, as a consumer
// would: each call is given the offsets, so a runner may repeat a poll, or move it to another worker.
type brokers interface {
	describe(ctx context.Context) (view, error)
	cleanupPolicy(ctx context.Context) (string, error)
	// fetch takes and returns maps by partition.
	fetch(ctx context.Context, v view, offsets map[int32]int64) (map[int32]fetched, error)
	Close()
}

// client is [brokers] on franz-go.
type client struct {
	*kgo.Client
	admin        *kadm.Client
	topic        string
	decompressor kgo.Decompressor
}

func connect(a spec.Topic, configFile string) (brokers, error) {
	// The source tries again itself, between polls, so that checkpoints go on meanwhile.
	c, err := broker.Connect(a, configFile, kgo.RequestRetries(1), kgo.RequestTimeoutOverhead(fetchTimeout), kgo.MetadataMinAge(metadataAge))
	if err != nil {
		return nil, err
	}
	return &client{Client: c, admin: kadm.NewClient(c), topic: a.Name, decompressor: kgo.DefaultDecompressor()}, nil
}

func (c *client) describe(ctx context.Context) (v view, err error) {
	err = broker.Within(ctx, c.Client, describeTimeout, func(ctx context.Context) error {
		v, err = c.listOffsets(ctx)
		return err
	})
	return v, err
}

func (c *client) listOffsets(ctx context.Context) (view, error) {
	metadata, err := c.admin.Metadata(ctx, c.topic)
	topic := metadata.Topics[c.topic]
	if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
		return view{}, errNoTopic
	} else if err := cmp.Or(err, topic.Err); err != nil {
		return view{}, err
	}
	// The end is asked for before the committed offset. It then lies beyond that only if a transaction is open.
	starts, startErr := c.admin.ListStartOffsets(ctx, c.topic)
	ends, endErr := c.admin.ListEndOffsets(ctx, c.topic)
	commits, commitErr := c.admin.ListCommittedOffsets(ctx, c.topic)
	if err := cmp.Or(startErr, endErr, commitErr, starts.Error(), ends.Error(), commits.Error()); err != nil {
		return view{}, err
	}
	v := view{id: topic.ID}
	for number := range int32(len(topic.Partitions)) {
		start, hasStart := starts.Lookup(c.topic, number)
		end, hasEnd := ends.Lookup(c.topic, number)
		committed, hasCommitted := commits.Lookup(c.topic, number)
		if !hasStart || !hasEnd || !hasCommitted {
			return view{}, errIncomplete
		}
		v.partitions = append(v.partitions, offsetRange{
			leader: topic.Partitions[number].Leader,
			start:  start.Offset, committed: committed.Offset, end: max(end.Offset, committed.Offset),
		})
	}
	return v, nil
}

func (c *client) cleanupPolicy(ctx context.Context) (policy string, err error) {
	ctx, cancel := broker.WithTimeout(ctx, describeTimeout)
	defer cancel()
	topics, err := c.admin.DescribeTopicConfigs(ctx, c.topic)
	for _, topic := range topics {
		err = cmp.Or(err, topic.Err)
		for _, config := range topic.Configs {
			if config.Key == "cleanup.policy" {
				policy = config.MaybeValue()
			}
		}
	}
	return policy, err
}

func (v view) has(partition int32) bool { return partition >= 0 && int(partition) < len(v.partitions) }

// fetch asks each of the partitions' leaders, side by side.
func (c *client) fetch(ctx context.Context, v view, offsets map[int32]int64) (map[int32]fetched, error) {
	byLeader := map[int32][]int32{}
	for number := range offsets {
		leader := v.partitions[number].leader
		byLeader[leader] = append(byLeader[leader], number)
	}
	var mu sync.Mutex
	parts := map[int32]fetched{}
	err := broker.Within(ctx, c.Client, fetchTimeout, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for leader, partitions := range byLeader {
			group.Go(func() error {
				response, err := c.Broker(int(leader)).Request(ctx, c.fetchRequest(v, partitions, offsets))
				if err != nil {
					return err
				}
				mu.Lock()
				defer mu.Unlock()
				return c.takeResponse(response.(*kmsg.FetchResponse), offsets, parts)
			})
		}
		return group.Wait()
	})
	return parts, err
}

func (c *client) takeResponse(response *kmsg.FetchResponse, offsets map[int32]int64, parts map[int32]fetched) error {
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
				return fmt.Errorf("partition %d: %w", answer.Partition, err)
			}
			offset, asked := offsets[answer.Partition]
			if !asked {
				return errIncomplete
			}
			parts[answer.Partition] = func() ([]*kgo.Record, int64, error) {
				options := kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadCommitted()}
				p, next := kgo.ProcessFetchPartition(options, &answer, c.decompressor, nil)
				return p.Records, next, p.Err
			}
		}
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

// readCommitted is the protocol's number for that isolation level.
const readCommitted = 1

// fetchRequest asks for what is there now, without a session. It asks for no least size, so the broker
// answers at once, and the wait is only the deadline of a read from tiered storage.
func (c *client) fetchRequest(v view, partitions []int32, offsets map[int32]int64) kmsg.Request {
	topic := kmsg.FetchRequestTopic{Topic: c.topic, TopicID: v.id}
	for _, number := range partitions {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = number, offsets[number], partitionBytes
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.IsolationLevel, request.Topics = fetchBytes, readCommitted, []kmsg.FetchRequestTopic{topic}
	request.MaxWaitMillis = int32(fetchWait.Milliseconds())
	if v.id == (topicID{}) {
		return fetchByName{request}
	}
	return request
}

// fetchByName stays at the last version that names its topic. A broker may offer later ones and yet give no IDs.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }

package outbox

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/stream/broker"
)

const (
	// publishTimeout is how long a broker may take over recordsAtOnce, and how long the final flush waits for one that is away.
	publishTimeout = 10 * time.Second
	recordsAtOnce  = 5000
)

// published is the content of the file that says which rows a topic has. It is written after they are
// sent, so a kill can only have them sent again.
type published struct {
	Topic  string `json:"topic"`
	Tables Sizes  `json:"tables"`
}

// startPublishing has a topic get the rows that are written from now on, unless it is owed earlier ones.
// file is where that is recorded.
func startPublishing(ctx context.Context, file, topic string, now Sizes) error {
	earlier, err := readJSON[published](ctx, file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if earlier.Topic == topic && earlier.Tables.filesBeyond(now) == 0 {
		return nil
	}
	return writeJSON(ctx, file, published{topic, now})
}

// publisher sends a folder's new rows to a topic, in the background.
type publisher struct {
	params  Params
	warnf   func(format string, args ...any)
	courier courier
	cancel  func()
	// client is only for the courier.
	client *kgo.Client
	// sent is empty until the folder has been asked.
	sent atomic.Pointer[published]
}

func newPublisher(params Params, warnf func(string, ...any)) *publisher {
	ctx, cancel := context.WithCancel(context.Background()) // The work outlives the bundles.
	p := &publisher{params: params, warnf: warnf, cancel: cancel}
	p.sent.Store(&published{})
	p.courier = courier{send: func(s Status) error { return p.try(ctx, s.Tables) }, pace: params.folder().pace()}
	return p
}

// update has the rows of a status sent, and returns how many files are still to go. At the final flush it
// waits for them, or until the broker has failed for a while.
func (p *publisher) update(s Status) (unsent int64) {
	p.courier.post(s)
	for start := time.Now(); s.Finished; p.courier.post(s) {
		p.courier.flush()
		if s.Tables.filesBeyond(p.sent.Load().Tables) == 0 || time.Since(start) > publishTimeout {
			break
		}
	}
	return s.Tables.filesBeyond(p.sent.Load().Tables)
}

func (p *publisher) close() {
	p.cancel()
	p.courier.close()
	p.disconnect()
}

// try warns when an outage starts, and when it ends.
func (p *publisher) try(ctx context.Context, written Sizes) error {
	err := p.publish(ctx, written)
	switch wasFailing := p.courier.lastError() != nil; {
	case err != nil && !wasFailing:
		p.warnf("cannot publish to %v: %w; the rows wait in the folder", p.params.Spec.PublishTo, broker.Explain(err))
	case err == nil && wasFailing:
		p.warnf("%v can be reached again, and has the rows that waited", p.params.Spec.PublishTo)
	}
	if err != nil {
		p.disconnect() // A new client reads the properties again, and so finds a new password.
	}
	return err
}

func (p *publisher) publish(ctx context.Context, written Sizes) error {
	folder := p.params.folder()
	if p.sent.Load().Topic == "" {
		earlier, err := readJSON[published](ctx, folder.publishedFile())
		if err != nil {
			return err
		}
		p.sent.Store(&earlier)
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	before := p.sent.Load().Tables
	sent, err := folder.sendNew(ctx, before, written, func(rows []row, lines []byte) error { return p.produce(ctx, rows, lines) })
	if sent.filesBeyond(before) == 0 {
		return err
	}
	if err := folder.checkOwner(ctx, p.params.Link.Run); err != nil {
		return err
	}
	now := &published{p.params.Spec.PublishTo.Name, sent}
	if err := writeJSON(ctx, folder.publishedFile(), now); err != nil {
		return err
	}
	p.sent.Store(now)
	return err
}

// connect tries the broker at once, so that a wrong address shows before the first alert.
func (p *publisher) connect(ctx context.Context) (err error) {
	if p.client != nil {
		return nil
	}
	p.client, err = broker.Connect(p.params.Spec.PublishTo, p.params.Spec.Stream.KafkaConfig, kgo.DefaultProduceTopic(p.params.Spec.PublishTo.Name), kgo.AllowAutoTopicCreation())
	if err != nil {
		return err
	}
	return broker.Within(ctx, p.client, publishTimeout, p.client.Ping)
}

func (p *publisher) disconnect() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}

func (p *publisher) produce(ctx context.Context, rows []row, lines []byte) error {
	var records []*kgo.Record
	for line := range bytes.Lines(lines) {
		records = append(records, kgo.KeySliceRecord([]byte(rows[len(records)].job), bytes.TrimSpace(line)))
	}
	for some := range slices.Chunk(records, recordsAtOnce) {
		err := broker.Within(ctx, p.client, publishTimeout, func(ctx context.Context) error { return p.client.ProduceSync(ctx, some...).FirstErr() })
		if err != nil {
			return err
		}
	}
	return nil
}

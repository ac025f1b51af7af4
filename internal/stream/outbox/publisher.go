package outbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/broker"
)

const (
	// publishTimeout is how long a broker may take over recordsAtOnce, and how long the final flush waits for one that is away.
	publishTimeout = 10 * time.Second
	recordsAtOnce  = 5000
	// publishPause is the time between two tries.
	publishPause = time.Second
)

// published is the content of the file that says which rows a topic has. It is written after they are
// sent, so a kill can only have them sent again.
type published struct {
	Topic  string `json:"topic"`
	Tables Sizes  `json:"tables"`
}

// startPublishing has a topic get the rows that are written from now on, unless it is owed earlier ones.
func (f Folder) startPublishing(ctx context.Context, topic string, now Sizes) error {
	earlier, err := readJSON[published](ctx, f.publishedFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if earlier.Topic == topic && earlier.Tables.filesBeyond(now) == 0 {
		return nil
	}
	return writeJSON(ctx, f.publishedFile(), published{topic, now})
}

// publisher sends a folder's new rows to a topic, in the background.
type publisher struct {
	params Params
	stop   func()
	client *kgo.Client // only for the goroutine at work

	mu sync.Mutex
	// sent is nil until the folder has been asked.
	written, sent Sizes
	// failedAt is the time of the last try, if that failed.
	failedAt time.Time
	warnings []string
}

func startPublisher(params Params) *publisher {
	ctx, cancel := context.WithCancel(context.Background()) // It outlives the bundle that starts it.
	var running sync.WaitGroup
	p := &publisher{params: params}
	p.stop = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() { p.run(ctx) })
	return p
}

// update says what the folder holds, and returns how many files are still to be sent.
func (p *publisher) update(written Sizes) (unsent int64, failedAt time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.written = written
	return written.filesBeyond(p.sent), p.failedAt
}

// flush waits until all is sent, or until the broker has failed for a while.
func (p *publisher) flush(written Sizes) {
	for start := time.Now(); ; time.Sleep(localPace) {
		if unsent, failedAt := p.update(written); unsent == 0 || failedAt.Sub(start) > publishTimeout {
			return
		}
	}
}

func (p *publisher) takeWarnings() (warnings []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	warnings, p.warnings = p.warnings, nil
	return warnings
}

func (p *publisher) run(ctx context.Context) {
	defer p.disconnect()
	for {
		pause := p.params.folder().pace()
		err := p.publish(ctx)
		if err != nil {
			p.disconnect() // A new client reads the properties again, and so finds a new password.
			pause = publishPause
		}
		p.record(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (p *publisher) record(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch wasFailing := !p.failedAt.IsZero(); {
	case err != nil && !wasFailing:
		warning := fault.Messagef("cannot publish to %v: %w; the rows wait in the folder", p.params.Spec.PublishTo, broker.Explain(err))
		p.warnings = append(p.warnings, warning.AsFlags())
	case err == nil && wasFailing:
		p.warnings = append(p.warnings, fmt.Sprintf("%v can be reached again, and has the rows that waited", p.params.Spec.PublishTo))
	}
	p.failedAt = time.Time{}
	if err != nil {
		p.failedAt = time.Now()
	}
}

func (p *publisher) publish(ctx context.Context) error {
	folder := p.params.folder()
	p.mu.Lock()
	written, sent := p.written, maps.Clone(p.sent)
	p.mu.Unlock()
	if sent == nil {
		earlier, err := readJSON[published](ctx, folder.publishedFile())
		if err != nil {
			return err
		}
		sent = Sizes{}
		maps.Copy(sent, earlier.Tables)
	}
	unsent := written.filesBeyond(sent)
	err := p.connect(ctx)
	if err == nil {
		err = folder.sendNew(ctx, sent, written, func(rows []row, lines []byte) error { return p.produce(ctx, rows, lines) })
	}
	if written.filesBeyond(sent) < unsent {
		if err := folder.checkOwner(ctx, p.params.Link.Run); err != nil {
			return err
		}
		if err := writeJSON(ctx, folder.publishedFile(), published{p.params.Spec.PublishTo.Name, sent}); err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = sent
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

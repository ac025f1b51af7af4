// Kafka measures jobstages follow on topics with one row to a record, against the broker of make kafka-up.
// It makes two topics of its own, and removes them. It runs on Linux.
//
//	go run ./bench/kafka backlog TRACE localhost:9092 bin/jobstages follow --dedup_range 6h
//	go run ./bench/kafka live 30s localhost:9092 bin/jobstages follow
//
// backlog publishes a trace of gzipped parts, and then times the job from its start to its exit. live
// publishes 1,000 records a second, and times each result from the record that makes it due.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/stream/outbox"
)

const partitions = 3

func main() {
	measures := map[string]func(*bench, context.Context, string) error{"backlog": (*bench).backlog, "live": (*bench).live}
	if len(os.Args) < 6 || measures[os.Args[1]] == nil {
		log.Fatal("usage: kafka (backlog TRACE | live DURATION) BROKER JOBSTAGES follow [FLAGS]")
	}
	ctx, b := context.Background(), &bench{broker: os.Args[3], command: os.Args[4:]}
	if err := b.withTopics(ctx, func() error { return measures[os.Args[1]](b, ctx, os.Args[2]) }); err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	broker  string
	command []string

	client *kgo.Client
	topics [2]string // of tasks and of jobs
	out    outbox.Folder
	sent   int64
	failed atomic.Pointer[error]
}

// withTopics calls measure while the topics and the output folder exist.
func (b *bench) withTopics(ctx context.Context, measure func() error) (err error) {
	b.client, err = kgo.NewClient(kgo.SeedBrokers(b.broker), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer b.client.Close()
	dir, err := os.MkdirTemp("", "jobstages-kafka-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	admin, name := kadm.NewClient(b.client), "jobstages-bench-"+rand.Text()
	b.out, b.topics = outbox.Folder(dir), [2]string{name + "-tasks", name + "-jobs"}
	if _, err := admin.CreateTopics(ctx, partitions, 1, nil, b.topics[:]...); err != nil {
		return err
	}
	measured := measure()
	_, err = admin.DeleteTopics(ctx, b.topics[:]...)
	return errors.Join(measured, err)
}

// send publishes a row, to each partition in turn. flush reports its failures.
func (b *bench) send(ctx context.Context, table int, row []byte) {
	b.sent++
	b.client.Produce(ctx, &kgo.Record{Topic: b.topics[table], Partition: int32(b.sent % partitions), Value: row}, func(_ *kgo.Record, err error) {
		if err != nil {
			b.failed.Store(&err)
		}
	})
}

func (b *bench) flush(ctx context.Context) error {
	if err := b.client.Flush(ctx); err != nil || b.failed.Load() == nil {
		return err
	}
	return *b.failed.Load()
}

func (b *bench) job(ctx context.Context, flags ...string) *exec.Cmd {
	job := exec.CommandContext(ctx, b.command[0], b.command[1:]...)
	job.Args = append(append(job.Args, flags...), "--quiet", "--output", string(b.out),
		"--task_input", fmt.Sprintf("kafka://%s/%s", b.broker, b.topics[0]), "--job_input", fmt.Sprintf("kafka://%s/%s", b.broker, b.topics[1]))
	job.Stderr = os.Stderr
	return job
}

//go:build kafka

package systemtest

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

func TestKafkaRealBatchLogs(t *testing.T) {
	for log, expected := range map[string]string{"torque-20130819.gz": "torque.csv", "lsb.acct.gz": "lsf.csv", "NASA-iPSC-1993-3.1-cln.swf.gz": "nasa.csv"} {
		k := newTopics(t)
		z, err := gzip.NewReader(strings.NewReader(testenv.ReadFile(t, testenv.Shared(t, "logs/"+log))))
		testenv.Must(t, err)
		text, err := io.ReadAll(z)
		testenv.Must(t, err)
		var records []*kgo.Record
		for line := range bytes.Lines(text) {
			if line[0] != ';' { // SWF's comments are no rows.
				records = append(records, &kgo.Record{Topic: k.tasks, Partition: int32(len(records) % 3), Value: line})
			}
		}
		k.send(records...)
		start(t, "follow", "--task_input", "kafka://"+k.plain+"/"+k.tasks, "--output", k.out, "--stop_when_idle", "10ms").exits(0, "0 late")
		got := start(t, "collect", "--input", k.out, "--format", "csv").exits(0).stdout.String()
		if diff := cmp.Diff(testenv.ReadFile(t, testenv.Shared(t, "expected/"+expected)), got); diff != "" {
			t.Errorf("%s: %s", log, diff)
		}
	}
}

func TestKafkaACompactedTopicIsRefused(t *testing.T) {
	k := newTopics(t)
	k.tasks += "-compacted"
	_, err := k.admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"cleanup.policy": new("compact")}, k.tasks)
	testenv.Must(t, err)
	await(t, "the topic", func() bool {
		return k.client.ProduceSync(t.Context(), &kgo.Record{Topic: k.tasks, Key: []byte("1")}).FirstErr() == nil
	})
	k.drain(k.plain, "--quiet").exits(1, k.tasks+" is compacted")
}

func TestKafkaPublishingOutlastsTheBroker(t *testing.T) {
	k, in := newTopics(t), t.TempDir()
	deliver := func(job string) {
		feed.Deliver(t, in, "log", job+".csv", "time_us,job,task\n1,"+job+",1\n2,"+job+",2\n")
	}
	deliver("ann")
	p := start(t, "follow", "--task_input", filepath.Join(in, "log"), "--task_columns", "job_name=job,task=task,type=none", "--ended_by", "any",
		"--output", k.out, "--emit", "alerts", "--alert_at", "2", "--publish", "kafka://"+k.plain+"/"+k.jobs)
	await(t, "the first alert", func() bool { return k.status().Tables["alerts"].Rows == 1 })
	testenv.Must(t, k.script("stop"))
	deliver("bob")
	k.awaitWarning("cannot publish")
	await(t, "the second alert, in the folder", func() bool { return k.status().Tables["alerts"].Rows == 2 })
	testenv.Must(t, k.script("up"))
	k.awaitWarning("can be reached again")
	p.interrupt().exits(130)

	consumer, jobs := k.connect(kgo.ConsumeTopics(k.jobs)), map[string]bool{}
	await(t, "both alerts in the topic", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for r := range consumer.PollFetches(ctx).RecordsAll() {
			jobs[string(r.Key)] = true
		}
		return jobs["ann"] && jobs["bob"]
	})
}

//go:build kafka

package systemtest

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

func (k *topics) submit(partition int32, minute, job int) *kgo.Record {
	return &kgo.Record{Topic: k.tasks, Partition: partition, Value: fmt.Appendf(nil, "%d,,%d,0,,0,u,0,0,,,,", minute*60e6, job)}
}

func (k *topics) finish(minute, job int) *kgo.Record {
	return &kgo.Record{Topic: k.jobs, Value: fmt.Appendf(nil, `{"time": %d, "job_id": %d, "event_type": "FINISH"}`, minute*60e6, job)}
}

// drain starts a job that ends once it has read what there is.
func (k *topics) drain(listener string, more ...string) *process {
	k.t.Helper()
	return start(k.t, k.args(listener, append(more, "--stop_when_idle", "10ms")...)...)
}

func TestKafkaTheRealTrace(t *testing.T) {
	k := newTopics(t)
	k.publishParts(0, 10)
	// The backlog is five times the range, so a partition that did not hold the watermark would lose rows.
	p := start(t, k.args(k.plain, "--dedup_range", "3h")...)
	k.awaitRead()
	await(t, "results before the stop", func() bool { return len(feed.Lines(t, k.out)) > 6000 })
	k.publishParts(11, 13)
	testenv.Must(t, outbox.Folder(k.out).Stop(t.Context()))
	p.exits(0, "records read", "lag 0 in tasks and 0 in jobs")
	k.wantTheTrace()
}

func TestKafkaOnlyCommittedRecordsCount(t *testing.T) {
	k := newTopics(t)
	writer := k.connect(kgo.TransactionalID(k.tasks))
	write := func(records ...*kgo.Record) {
		testenv.Must(t, writer.BeginTransaction())
		testenv.Must(t, writer.ProduceSync(t.Context(), records...).FirstErr())
	}
	write(k.submit(0, 1, 1), k.submit(1, 2, 1))
	testenv.Must(t, writer.EndTransaction(t.Context(), kgo.TryCommit))
	write(k.submit(0, 3, 1), k.submit(2, 3, 2))
	testenv.Must(t, writer.EndTransaction(t.Context(), kgo.TryAbort))
	k.sent += 2
	k.send(k.submit(0, 4, 1), k.finish(5, 1), k.finish(5, 2))
	p := start(t, k.args(k.plain)...)
	k.awaitRead()

	write(k.submit(3, 6, 1))
	await(t, "the open transaction to show as lag", func() bool { return *k.status().Tasks.Lag == 1 })
	p.interrupt().exits(130, "partition 3: offsets 0 to 0 wait for an open transaction")
	k.wantResults("(1,3)")

	// With no savepoint it reads all again, and adds only what is new.
	testenv.Must(t, writer.EndTransaction(t.Context(), kgo.TryCommit))
	k.drain(k.plain).exits(0)
	k.wantResults("(1,4)")
}

func TestKafkaANewPartitionAndARestart(t *testing.T) {
	k := newTopics(t)
	k.send(k.submit(0, 1, 1), k.finish(9, 1))
	p := start(t, k.args(k.plain)...)
	k.awaitRead()
	_, err := k.admin.CreatePartitions(t.Context(), 1, k.tasks)
	testenv.Must(t, err)
	await(t, "the new partition", func() bool { return k.connect().ProduceSync(t.Context(), k.submit(4, 2, 1)).FirstErr() == nil })
	k.sent++
	k.awaitRead()

	testenv.Must(t, k.script("stop"))
	k.awaitWarning("no broker is listening")
	start(t, k.args(k.plain, "--output", t.TempDir())...).exits(1, "no broker is listening", k.plain)
	testenv.Must(t, k.script("up"))
	k.send(k.submit(1, 3, 1), k.submit(1, 60, 2), k.finish(60, 2))
	await(t, "a result", func() bool { return len(feed.Lines(t, k.out)) > 0 })
	k.wantResults("(1,3)")
	p.interrupt().exits(130, "waiting, and trying again", "can be read again")
	k.wantResults("(1,3) (2,1)")
}

func TestKafkaLostRecordsEndTheRun(t *testing.T) {
	for want, lose := range map[string]func(*topics){
		"partition 0: offsets 1 to 2 (2 records) were removed before they were read": func(k *topics) {
			k.send(k.submit(0, 2, 1), k.submit(0, 3, 1), k.submit(0, 4, 1))
			var upTo kadm.Offsets
			upTo.AddOffset(k.tasks, 0, 3, -1)
			_, err := k.admin.DeleteRecords(k.t.Context(), upTo)
			testenv.Must(k.t, err)
		},
		// The new topic is longer than the old, so only its ID tells.
		"was made anew": func(k *topics) {
			_, err := k.admin.DeleteTopic(k.t.Context(), k.tasks)
			testenv.Must(k.t, err)
			k.create(k.tasks)
			k.client = k.connect()
			k.send(k.submit(0, 2, 1), k.submit(0, 3, 1))
		},
	} {
		k := newTopics(t)
		k.send(k.submit(0, 1, 1))
		p := start(t, k.args(k.plain)...)
		k.awaitRead()
		testenv.Must(t, p.cmd.Process.Signal(syscall.SIGSTOP))
		lose(k)
		testenv.Must(t, p.cmd.Process.Signal(syscall.SIGCONT))
		p.exits(1, k.tasks, want)
	}
}

func TestKafkaBadAndEmptyRecords(t *testing.T) {
	k := newTopics(t)
	k.send(k.submit(1, 1, 1), &kgo.Record{Topic: k.tasks, Partition: 1}, &kgo.Record{Topic: k.tasks, Partition: 1, Value: []byte("=nonsense")},
		k.submit(1, 2, 1), k.finish(3, 1))
	name := k.tasks + " partition 1 offset 2"
	k.drain(k.plain).exits(1, name)

	rejects := filepath.Join(t.TempDir(), "rejects.csv")
	k.drain(k.plain, "--rejects", rejects).exits(0, "1 empty", "1 rejected")
	k.wantResults("(1,2)")
	if got := testenv.ReadFile(t, rejects); strings.Count(got, "\n") != 2 || !strings.Contains(got, name+",1,") {
		t.Errorf("the rejects are:\n%s", got)
	}
}

func TestKafkaOwnColumnsAndOneTableInFiles(t *testing.T) {
	k := newTopics(t)
	k.send(&kgo.Record{Topic: k.tasks, Value: []byte("7,60,queued,0\n7,61.5,queued,1\n7,62,running,1")})
	jobs := testenv.WriteFile(t, t.TempDir(), "jobs.csv", "time,job_id,event_type\n90,7,done\n")
	args := []string{"follow", "--output", k.out, "--stop_when_idle", "10ms", "--settle", "0s", "--task_input", "kafka://" + k.plain + "/" + k.tasks,
		"--job_input", jobs, "--task_columns", "job=1,time=2,type=3,task=4", "--time_unit", "s", "--event_types", "queued=submit,done=finish,*=other"}
	start(t, args...).exits(0, "1 file and 1 record read")
	k.wantResults("(7,2)")
	start(t, append(args, "--task_input", jobs)...).exits(2, "all files or all topics")
}

func TestKafkaAMissingTopicIsNotCreated(t *testing.T) {
	k := newTopics(t)
	k.jobs = "absent"
	k.drain(k.plain).exits(1, "/absent: there is no such topic")
	if all, err := k.admin.ListTopics(t.Context()); err != nil || all.Has("absent") || !all.Has(k.tasks) {
		t.Errorf("the topics are %v (%v)", all.Names(), err)
	}
}

func TestKafkaSecurity(t *testing.T) {
	k := newTopics(t)
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		_, err := k.admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "reader", Mechanism: mechanism, Iterations: 4096, Password: password}})
		testenv.Must(t, err)
	}
	k.send(k.submit(0, 1, 1), k.finish(2, 1))
	var runs []*process
	try := func(listener, properties string, status int, says ...string) {
		t.Helper()
		k.out = filepath.Join(t.TempDir(), "out")
		runs = append(runs, k.drain(listener, "--verbose", "--kafka_config", properties).exits(status, says...))
		if status == 0 {
			k.wantResults("(1,1)")
			wantNoPassword(t, nil, k.out)
		}
	}
	try(k.secure, k.properties("SASL_SSL", "PLAIN", password), 0)
	try(k.secure, k.properties("SASL_SSL", "SCRAM-SHA-512", password), 0)
	try(k.sasl, k.properties("SASL_PLAINTEXT", "SCRAM-SHA-256", password), 0)

	try(k.secure, k.properties("SASL_SSL", "PLAIN", password+"?"), 1, "refused the credentials")
	try(k.secure, k.properties("SASL_SSL", "SCRAM-SHA-256", password+"?"), 1, "refused the credentials")
	try(k.secure, testenv.WriteFile(t, t.TempDir(), "no-ca", "security.protocol=SSL"), 1, "certificate is not trusted")
	try(k.secure, k.properties("SASL_PLAINTEXT", "PLAIN", password), 1, "security.protocol")
	try(k.plain, k.properties("SASL_SSL", "PLAIN", password), 1, "security.protocol")
	try(k.sasl, testenv.WriteFile(t, t.TempDir(), "empty", ""), 1, "security.protocol")
	try("reader:"+password+"@"+k.sasl, k.properties("SASL_PLAINTEXT", "PLAIN", password), 2, "--kafka_config")

	onlySee := kadm.NewACLs().Topics(k.tasks).Allow("User:reader").Operations(kadm.OpDescribe).ResourcePatternType(kadm.ACLPatternLiteral)
	_, err := k.admin.CreateACLs(t.Context(), onlySee)
	testenv.Must(t, err)
	await(t, "the ACL", func() bool {
		found, err := k.admin.DescribeACLs(t.Context(), onlySee.AllowHosts().Deny().DenyHosts())
		return err == nil && len(found) > 0 && len(found[0].Described) > 0
	})
	try(k.secure, k.properties("SASL_SSL", "PLAIN", password), 1, "may not read the topic")
	wantNoPassword(t, runs)
}

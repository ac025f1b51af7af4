//go:build recovery

package systemtest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// dropRead removes all records, once a checkpoint has begun after they were read. From then on, only
// restored offsets and state can give the right answer.
func (k *topics) dropRead(s *stream) {
	k.t.Helper()
	k.awaitRead()
	s.awaitCheckpointAfter(time.Now())
	ends, err := k.admin.ListEndOffsets(k.t.Context(), k.tasks, k.jobs)
	testenv.Must(k.t, err)
	removed, err := k.admin.DeleteRecords(k.t.Context(), ends.Offsets())
	testenv.Must(k.t, err)
	testenv.Must(k.t, removed.Error())
}

func TestKafkaWorkerKilledBrokerRestartedSavepointRescaled(t *testing.T) {
	k, s := newTopics(t), newStream(t)
	k.out = s.out
	first := s.c.start(t, k.args(k.secure, "--kafka_config", k.properties("SASL_SSL", "PLAIN", password), "--dedup_range", "6h",
		"--checkpoint_dir", s.saved, "--checkpoint_interval", "2s", "--parallelism", "1", "--detach")...)
	s.adopt(first, 1)
	first.exits(0)
	k.publishParts(0, 3)
	k.dropRead(s)

	before := len(feed.Lines(t, k.out))
	k.publishParts(4, 5)
	await(t, "fresh results", func() bool { return len(feed.Lines(t, k.out)) > before })
	killed := time.Now()
	s.c.killWorkers(t)
	s.recovered(killed)

	k.publishParts(6, 7)
	testenv.Must(t, k.script("stop"))
	k.awaitWarning("waiting, and trying again")
	testenv.Must(t, k.script("up"))
	k.publishParts(8, 8)
	k.dropRead(s)

	k.publishParts(9, 10)
	stop := start(t, "stop", "--checkpoint_dir", s.saved).exits(0)
	logs, err := filepath.Glob(filepath.Join(s.c.state, "*.log"))
	testenv.Must(t, err)
	wantNoPassword(t, []*process{first, stop}, append(logs, s.saved, s.out)...)
	k.publishPart(8) // Only the savepoint knows these for repeats.
	k.publishParts(11, 13)

	started := time.Now()
	resumed := startCommand(t, "sh", "-c", fmt.Sprint(strings.TrimSpace(stop.stdout.String()), " --parallelism 2"))
	s.c.own(t, resumed)
	s.adopt(resumed, 2)
	s.recovered(started)
	resumed.exits(0)
	testenv.Must(t, outbox.Folder(k.out).Stop(t.Context()))
	await(t, "the final flush", func() bool { return k.status().Finished })
	k.wantTheTrace()
}

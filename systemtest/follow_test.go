//go:build flink

package systemtest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// One run has both the repeats and the late part, since each run costs CI most of a minute.
func TestFollowOnFlink(t *testing.T) {
	testenv.Shared(t, "trace-2011")
	replay := feed.Replay{In: t.TempDir(), Out: t.TempDir(), Order: feed.FifthIsLate, Repeats: true}
	p := upCluster(t).start(t, "follow", "--trace", replay.In, "--output", replay.Out,
		"--settle", "0s", "--stop_when_idle", "5s", "--parallelism", "2")
	replay.Ended = p.hasEnded
	replay.Run(t)
	p.exits(0, "9,644 results")
	replay.Check(t)
}

func TestFollowRulesOnFlinkWithWorkerProcesses(t *testing.T) {
	out := t.TempDir()
	upCluster(t).start(t, "follow", "--trace", testenv.Testdata(t, "rules"), "--output", out,
		"--settle", "0s", "--stop_when_idle", "1s", "--environment_type", "PROCESS").exits(0, "15 results")
	if diff := cmp.Diff(testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), feed.Largest(t, feed.Lines(t, out))); diff != "" {
		t.Error(diff)
	}
}

func TestCollectEqualsBatchForRandomStreams(t *testing.T) {
	c := upCluster(t)
	for seed, flags := range [][]string{nil, {"--by", "queue", "--where", "cores>=4"}} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			log, in, out := burstLog(uint64(seed), 4), t.TempDir(), t.TempDir()
			input := slices.Concat([]string{"--task_input", in}, burstFlags, flags)
			p := c.start(t, append([]string{"follow", "--output", out, "--emit", "results,stages", "--alert_at", "20",
				"--settle", "0s", "--parallelism", "2"}, input...)...)
			for part, content := range log {
				feed.Deliver(t, in, "", partName(part), content)
				await(t, "a file's rows to be written", func() bool {
					now, _ := outbox.Folder(out).Status(t.Context()) // There is none at first.
					return p.hasEnded() || now.Tasks.Files > int64(part) && now.Written == now.Watermark
				})
			}
			testenv.Must(t, outbox.Folder(out).Stop(t.Context()))
			p.exits(0, " 0 late")
			checkAlerts(t, out, checkCollect(t, out, input...), 20)
		})
	}
}

func TestCollectEqualsBatchForRealLogs(t *testing.T) {
	c := upCluster(t)
	for log, flags := range map[string][]string{
		"NASA-iPSC-1993-3.1-cln.swf.gz": nil,
		"torque-20130819.gz":            {"--by", "queue"},
		"lsb.acct.gz":                   nil,
		"phillips.log.gz":               {"--task_columns", "time=11,job_name=9,task_name=1,type=none", "--ended_by", "any"},
	} {
		t.Run(log, func(t *testing.T) {
			t.Parallel()
			input, out := append(flags, "--task_input", testenv.Shared(t, "logs/"+log)), t.TempDir()
			c.start(t, append([]string{"follow", "--output", out, "--emit", "results,stages", "--alert_at", "5",
				"--settle", "0s", "--stop_when_idle", "0s", "--environment_type", "PROCESS"}, input...)...).exits(0)
			checkAlerts(t, out, checkCollect(t, out, input...), 5)
		})
	}
}

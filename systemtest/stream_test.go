//go:build recovery

package systemtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

const lastPart = 13

// stream is a follow job's three folders, and the real trace on its way into the first.
type stream struct {
	t                   *testing.T
	c                   *cluster
	in, out, saved      string
	input               []string // the flags that name the input and say what to do with it
	next                int      // the part to deliver next
	files               int64    // delivered so far, in both tables
	launcher            *process
	job                 flink.Job
	lastRemoved, copies int
	program             string // the build of jobstages that starts the job
	onDemand            bool   // the job takes a checkpoint only when the test asks for one
	described           bool
}

func newStream(t *testing.T) *stream {
	t.Helper()
	testenv.Shared(t, "trace-2011")
	dir := t.TempDir()
	s := &stream{t: t, c: upCluster(t), program: binary(t), in: filepath.Join(dir, "in"), out: filepath.Join(dir, "out"), saved: filepath.Join(dir, "saved state")}
	s.input = []string{"--trace", s.in}
	for _, table := range feed.Tables {
		testenv.Must(t, os.MkdirAll(filepath.Join(s.in, table), 0o700))
	}
	return s
}

// command starts follow on the stream's folders. Later flags replace earlier ones.
func (s *stream) command(args ...string) *process {
	s.t.Helper()
	interval := "2s"
	if s.onDemand {
		interval = "100000h"
	}
	return s.c.startProgram(s.t, s.program, slices.Concat([]string{"follow", "--output", s.out, "--settle", "100ms",
		"--checkpoint_dir", s.saved, "--checkpoint_interval", interval, "--environment_type", "PROCESS"}, s.input, args)...)
}

// adopt takes p's job for the stream's, once it is at work with this parallelism.
func (s *stream) adopt(p *process, parallelism int) {
	s.t.Helper()
	s.launcher, s.job = p, s.c.job(s.t, p)
	s.t.Cleanup(s.describeFailure)
	await(s.t, "the job to get to work", func() bool { return s.alive().Working() })
	widest := 0
	// This answer comes from a cache, which may be from before the job had any steps.
	await(s.t, "the job's steps", func() bool {
		for _, v := range ask[struct{ Vertices []struct{ Parallelism int } }](s.t, s.job, "").Vertices {
			widest = max(widest, v.Parallelism)
		}
		return widest > 0
	})
	if widest != parallelism {
		s.t.Fatalf("the job runs at parallelism %d, want %d", widest, parallelism)
	}
}

// describeFailure logs what Flink knows of the job, since the cluster's logs go with it.
func (s *stream) describeFailure() {
	if !s.t.Failed() || s.described {
		return
	}
	s.described = true
	ctx := context.WithoutCancel(s.t.Context())
	for _, path := range []string{"/exceptions", "/checkpoints"} {
		answer, err := flink.Get[json.RawMessage](ctx, s.job.Cluster, "/jobs/"+s.job.ID+path)
		s.t.Logf("%s: %.6000s (%v)", path, answer, err)
	}
	all, _ := flink.Get[struct{ TaskManagers []struct{ ID string } }](ctx, s.job.Cluster, "/taskmanagers") // The above has the error.
	for _, manager := range all.TaskManagers {
		dump, _ := flink.Get[struct {
			ThreadInfos []struct{ StringifiedThreadInfo string }
		}](ctx, s.job.Cluster, "/taskmanagers/"+manager.ID+"/thread-dump")
		for _, thread := range dump.ThreadInfos {
			if strings.Contains(thread.StringifiedThreadInfo, "org.apache.beam.runners") {
				s.t.Logf("%.3000s", thread.StringifiedThreadInfo)
			}
		}
	}
}

func (s *stream) follow(parallelism int, args ...string) {
	s.t.Helper()
	s.adopt(s.command(append(args, "--parallelism", fmt.Sprint(parallelism))...), parallelism)
}

func (s *stream) alive() flink.Status {
	s.t.Helper()
	now := status(s.t, s.job)
	if now.Ended() {
		s.t.Fatalf("the job is %s", now.State)
	}
	return now
}

func (s *stream) status() outbox.Status {
	now, _ := outbox.Folder(s.out).Status(s.t.Context()) // There is none at first.
	return now
}

func (s *stream) deliver(part int, name string) {
	for _, table := range feed.Tables {
		feed.Deliver(s.t, s.in, table, fmt.Sprintf("part-%05d%s.csv.gz", part, name), feed.Part(s.t, table, part))
		s.files++
	}
}

func (s *stream) deliverAgain(part int) {
	s.copies++
	s.deliver(part, fmt.Sprint("-copy", s.copies))
}

// deliverThrough delivers the parts up to one, every fourth twice, and waits for the first of their results.
func (s *stream) deliverThrough(part int) {
	s.t.Helper()
	before := len(feed.Lines(s.t, s.out))
	for ; s.next <= part; s.next++ {
		s.deliver(s.next, "")
		if s.next%4 == 1 {
			s.deliverAgain(s.next)
		}
	}
	await(s.t, fmt.Sprint("results up to part ", part), func() bool {
		s.alive()
		return len(feed.Lines(s.t, s.out)) > before
	})
}

func (s *stream) deliverNext() {
	s.t.Helper()
	s.deliverThrough(s.next)
}

func (s *stream) awaitRead() {
	s.t.Helper()
	await(s.t, "all files to be read", func() bool {
		s.alive()
		now := s.status()
		return now.Tasks.Files+now.Jobs.Files >= s.files
	})
}

// awaitWritten returns the status, written after a moment, that has all files read and all their results out.
func (s *stream) awaitWritten(moment time.Time) (now outbox.Status) {
	s.t.Helper()
	await(s.t, "all results to be written", func() bool {
		s.alive()
		now = s.status()
		return now.Updated.After(moment) && now.Tasks.Files+now.Jobs.Files >= s.files && now.Written == now.Watermark
	})
	return now
}

func (s *stream) feedThrough(part int) {
	s.t.Helper()
	if s.next <= part {
		s.deliverThrough(part)
		s.awaitRead()
	}
}

// checkpoint is from Flink's statistics. Uploaded is what it added to Full.
type checkpoint struct {
	Began    int64  `json:"trigger_timestamp"`
	Uploaded int64  `json:"checkpointed_size"`
	Full     int64  `json:"state_size"`
	Millis   int64  `json:"end_to_end_duration"`
	Path     string `json:"external_path"`
}

type checkpoints struct {
	Latest struct {
		Completed checkpoint
		Restored  struct {
			At        int64  `json:"restore_timestamp"`
			Savepoint bool   `json:"is_savepoint"`
			Path      string `json:"external_path"`
		}
	}
}

func (s *stream) checkpoints() checkpoints { return ask[checkpoints](s.t, s.job, "/checkpoints") }

func (s *stream) awaitCheckpointAfter(moment time.Time) (latest checkpoint) {
	s.t.Helper()
	if s.onDemand {
		url := fmt.Sprintf("http://%s/jobs/%s/checkpoints", s.c.rest, s.job.ID)
		req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, url, strings.NewReader("{}"))
		testenv.Must(s.t, err)
		resp, err := http.DefaultClient.Do(req)
		testenv.Must(s.t, err)
		testenv.Must(s.t, resp.Body.Close())
	}
	await(s.t, "a checkpoint", func() bool {
		s.alive()
		latest = s.checkpoints().Latest.Completed
		return latest.Began >= moment.UnixMilli()
	})
	return latest
}

// dropInput removes all that was delivered, once a checkpoint has begun after its last result.
// From then on, only restored state can give the right answer.
func (s *stream) dropInput() {
	s.t.Helper()
	s.awaitWritten(time.Time{})
	// The second has little to add, if checkpoints are incremental.
	s.awaitCheckpointAfter(time.Now())
	s.awaitCheckpointAfter(time.Now())
	files, err := filepath.Glob(filepath.Join(s.in, "*", "part-*"))
	testenv.Must(s.t, err)
	for _, file := range files {
		testenv.Must(s.t, os.Remove(file))
	}
	s.lastRemoved = s.next - 1
}

// recovered waits until the job is at work on state that it restored after a moment.
func (s *stream) recovered(moment time.Time) {
	s.t.Helper()
	await(s.t, "the job to recover", func() bool {
		return s.checkpoints().Latest.Restored.At >= moment.UnixMilli() && s.alive().Working()
	})
	s.t.Logf("at work again after %v", time.Since(moment).Round(100*time.Millisecond))
}

// finish delivers a removed part again and the rest of the trace, flushes, and checks the results.
func (s *stream) finish() {
	s.t.Helper()
	s.deliverAgain(s.lastRemoved)
	s.awaitRead()
	s.feedThrough(lastPart)
	testenv.Must(s.t, outbox.Folder(s.out).Stop(s.t.Context()))
	await(s.t, "the final flush", func() bool { return s.status().Finished })

	if strings.Contains(s.launcher.stderr.String(), "The job is running.") {
		if line := start(s.t, "stop", "--checkpoint_dir", s.saved).exits(0, "no state to resume from").stdout.String(); line != "" {
			s.t.Errorf("after the final flush, stop printed %s", line)
		}
	}
	s.checkAnswer()
	if end := s.status(); end.Repeats == 0 {
		s.t.Error("no row was known as a repeat")
	}
}

// checkAnswer waits for the job's end, and compares its results with the batch job's for the whole trace.
func (s *stream) checkAnswer() {
	s.t.Helper()
	s.launcher.exits(0)
	if got := status(s.t, s.job).State; got != flink.Finished {
		s.t.Errorf("Flink has the job as %q", got)
	}
	want := testenv.ReadFile(s.t, testenv.Shared(s.t, "expected/parts-0-13.txt"))
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(feed.Largest(s.t, feed.Lines(s.t, s.out)))); diff != "" {
		s.t.Errorf("largest counts (-want +got):\n%.2000s", diff)
	}
	if end := s.status(); end.Late > 0 || !end.Finished {
		s.t.Errorf("%d rows were too late, and finished is %v", end.Late, end.Finished)
	}
}

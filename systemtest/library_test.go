//go:build recovery

package systemtest

import (
	"context"
	"math"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/streamtest"
)

func init() { beam.RegisterDoFn(&stepsFn{}) }

// gate lets the source play the steps before open. It counts all that were played, again or not.
type gate struct{ open, played atomic.Int64 }

type nextStep struct{ Number int64 }

// stepsFn is an unbounded source of a script's steps, whose place is in the checkpoints.
type stepsFn struct {
	source.DoFn[nextStep]
	Link launcher.Link
}

func (fn *stepsFn) ProcessElement(watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[nextStep], _ []byte,
	emit func(beam.EventTime, int64),
) (sdf.ProcessContinuation, error) {
	steps, g := launcher.Local[streamtest.Script](fn.Link).Steps, launcher.Local[gate](fn.Link)
	return tracker.Run(func(next *nextStep) (source.Next, error) {
		if next.Number == int64(len(steps)) {
			return source.Stop, nil
		}
		if next.Number < g.open.Load() {
			at := beam.EventTime(steps[next.Number].Watermark / 1000)
			emit(at, next.Number)
			watermark.UpdateWatermark(at.ToTime())
			next.Number++
			g.played.Add(1)
		}
		return source.ResumeSoon, nil
	})
}

func TestByKeyAndFollowSurviveAKill(t *testing.T) {
	const steps = 12
	c, script := upCluster(t), streamtest.New(t, 5, 600e6, steps)
	g := launcher.Local[gate](script.Link)
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	script.Build(t, s, beam.ParDo(s, &stepsFn{Link: script.Link}, beam.Impulse(s)), true)
	before, err := c.rest.Jobs(t.Context())
	testenv.Must(t, err)
	run, err := submit.Portable{Name: "library", Endpoint: c.endpoint, Retries: true, Options: map[string]string{
		"streaming": "true", "parallelism": "2", "shutdown_sources_after_idle_ms": strconv.FormatInt(math.MaxInt64, 10),
		"max_bundle_time_mills": "200", "finish_bundle_before_checkpointing": "true", "checkpointing_interval": "1000",
		"number_of_execution_retries": "100", "execution_retry_delay": "2000",
	}}.Start(t.Context(), p)
	testenv.Must(t, err)
	defer run.Close()
	job, err := c.rest.Await(t.Context(), "library", before)
	testenv.Must(t, err)
	defer func() { _ = job.Cancel(context.WithoutCancel(t.Context())) }()

	g.open.Store(steps / 2)
	await(t, "the first sessions, before the stream's end", func() bool { return g.played.Load() == steps/2 && script.Sessions() > 0 })
	type checkpoints struct{ Counts struct{ Completed int } }
	time.Sleep(time.Second)
	done := ask[checkpoints](t, job, "/checkpoints").Counts.Completed
	await(t, "two more checkpoints", func() bool { return ask[checkpoints](t, job, "/checkpoints").Counts.Completed >= done+2 })
	kill(t, c.pid(t, "taskmanager1"))
	kill(t, c.pid(t, "taskmanager2"))
	g.open.Store(steps)
	testenv.Must(t, c.script("up"))

	diff := func() string { return script.SessionsDiff(true) + script.ResultsDiff() }
	for deadline := time.Now().Add(waitTimeout); diff() != ""; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("(-want +got):\n%s", diff())
		}
	}
	if played := g.played.Load(); played >= steps+steps/2 {
		t.Errorf("%d steps were played, so the state was made again, and not restored", played)
	}
}

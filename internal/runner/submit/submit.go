// Package submit hands a Beam pipeline to a runner and sees it to its end.
//
// It stands in for beamx.Run, which takes its settings from global flags,
// sends a job server only six fixed options, takes a cancelled job for a
// success and leaves the job running when its context ends.
package submit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but the fastest on one machine.
)

// ErrCancelled reports a job that was cancelled on the runner by somebody else.
var ErrCancelled = errors.New("the job was cancelled on the runner")

// SetVerbose sends Beam's and Prism's logs to standard error, or silences them.
// Both write to slog's default logger, so this is for programs and not for
// libraries. Call it before the first job: Prism keeps the logger it starts with.
func SetVerbose(on bool) {
	Init() // It installs a logger of its own.
	handler := slog.DiscardHandler
	if on {
		handler = slog.NewTextHandler(os.Stderr, nil)
	}
	slog.SetDefault(slog.New(handler))
}

// Init calls beam.Init unless the program has. It must precede the building
// of a pipeline, and is safe to call from many goroutines.
func Init() { initOnce() }

var initOnce = sync.OnceFunc(func() {
	if !beam.Initialized() {
		beam.Init()
	}
})

// Direct runs p on the direct runner, in the calling goroutine.
func Direct(ctx context.Context, p *beam.Pipeline) error {
	_, err := direct.Execute(ctx, p)
	return err
}

// Model returns p in the portable form that a runner receives. It lets a test read the graph.
func Model(p *beam.Pipeline) (*pipepb.Pipeline, error) {
	return ModelForImage(context.Background(), p, "")
}

// ModelForImage is [Model] for workers in containers of an image.
func ModelForImage(ctx context.Context, p *beam.Pipeline, image string) (*pipepb.Pipeline, error) {
	return marshal(ctx, p, graphx.URNEnvDocker, image)
}

func marshal(ctx context.Context, p *beam.Pipeline, envURN, envConfig string) (*pipepb.Pipeline, error) {
	edges, _, err := p.Build()
	if err != nil {
		return nil, fmt.Errorf("building the graph: %w", err)
	}
	env, err := graphx.CreateEnvironment(ctx, envURN, func(context.Context) string { return envConfig })
	if err != nil {
		return nil, err
	}
	marshalling.Lock()
	defer marshalling.Unlock()
	model, err := graphx.Marshal(edges, &graphx.Options{Environment: env})
	if err != nil {
		return nil, fmt.Errorf("encoding the graph: %w", err)
	}
	return model, nil
}

// marshalling guards Beam's schema registry, which graphx.Marshal fills in.
var marshalling sync.Mutex

// WorkerOptions are the Go options of a worker in another process: they make it
// send its log to the runner. Beam's own way to set them, through the global
// options, would also take over the log of the process that submits.
func WorkerOptions() runtime.RawOptions {
	return runtime.RawOptions{Options: map[string]string{
		"hookOrder": fmt.Sprintf("[%q]", harness.DefaultRemoteLoggingHook),
		"hooks":     fmt.Sprintf("{%q:null}", harness.DefaultRemoteLoggingHook),
	}}
}

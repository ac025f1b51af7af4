package traceio

import (
	"cmp"
	"context"
	"runtime"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// The DoFns of this package are called once for each group of files, so they are registered by reflection.
// register.DoFn would gain nothing, and with this many parameters it costs the compiler many seconds.
func init() {
	coders.RegisterJSON[fileGroup]()
}

// fileGroup is the files that one call of a reader takes.
type fileGroup struct {
	Files []store.File
}

func createGroups(s beam.Scope, groups [][]store.File, spread bool) beam.PCollection {
	elements := make([]fileGroup, len(groups))
	for i, files := range groups {
		elements[i] = fileGroup{files}
	}
	created := beam.CreateList(s, elements)
	if spread {
		return beam.Reshuffle(s, created)
	}
	return created
}

func threads(r batch.Read) int {
	return cmp.Or(r.Threads, runtime.GOMAXPROCS(0))
}

func scanOptions(r batch.Read, table input.Table) input.Options {
	o := r.Options(table)
	if launcher := publish.Launchers.Find(r.Launcher); launcher != nil {
		o.Progress = launcher.Progress
	}
	return o
}

// relay runs produce on a goroutine of its own, and calls consume on this one with all that it sends. A
// Beam emitter must stay on the DoFn's goroutine, where the SDK catches the panics by which it fails.
func relay[T any](ctx context.Context, consume func(T), produce func(ctx context.Context, send func(T)) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	values := make(chan T, 1)
	var err error
	go func() {
		defer close(values)
		err = produce(ctx, func(v T) {
			select {
			case values <- v:
			case <-ctx.Done():
			}
		})
	}()
	for v := range values {
		consume(v)
	}
	return fault.Mark(cmp.Or(err, context.Cause(ctx)))
}

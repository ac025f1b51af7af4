package traceio

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

func init() {
	coders.RegisterJSON[fileGroup]()
}

// fileGroup is the files that one call of a reader takes.
type fileGroup struct {
	Files []store.File
}

func createGroups(s beam.Scope, groups []fileGroup, spread bool) beam.PCollection {
	created := beam.CreateList(s, groups)
	if spread {
		return beam.Reshuffle(s, created)
	}
	return created
}

// reader is what the readers of both tables share.
type reader struct {
	Launcher publish.LauncherID
	Query    stages.Query
	Options  input.Options
	// Spread means that the groups go to a cluster's workers. Whole means that one call sees all SUBMITs.
	Spread, Whole bool
	// SpillAt is the size at which a fold table is handed on, and a new one begun.
	SpillAt int
}

func (r reader) threads() int {
	if r.Spread {
		return 2 // A cluster runs a reader for each core. Two goroutines still inflate and scan side by side.
	}
	return runtime.GOMAXPROCS(0)
}

func (r reader) options(table input.Table) input.Options {
	o := r.Options
	o.Table, o.Progress = table, r.Launcher.Find().Advance
	return o
}

func (r reader) fail(err error) error {
	if errors.Is(err, input.ErrNotBatchLog) {
		err = publish.ErrNoJobTable
	}
	return r.Launcher.Fail(err)
}

// relay runs produce on a goroutine of its own, and on this one each function that it hands to onDoFn. A
// Beam emitter must stay on the DoFn's goroutine, where the SDK catches the panics by which it fails.
func relay(ctx context.Context, produce func(ctx context.Context, onDoFn func(func())) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	work := make(chan func(), 1)
	var err error
	go func() {
		defer close(work)
		err = produce(ctx, func(f func()) {
			select {
			case work <- f:
			case <-ctx.Done():
			}
		})
	}()
	for f := range work {
		f()
	}
	return cmp.Or(err, context.Cause(ctx))
}

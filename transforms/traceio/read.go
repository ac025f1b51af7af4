package traceio

import (
	"cmp"
	"context"
	"runtime"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

// reader is what the readers of both tables share.
type reader struct {
	Link  launcher.Link
	Query stages.Query
	Spec  spec.Spec
	// Spread means that the groups go to a cluster's workers. SeesAll means that one call sees all SUBMITs.
	Spread, SeesAll bool
	// SpillAt is the size at which a fold table is handed on, and a new one begun.
	SpillAt int
	// Partitions is the number of those in which repeats are found.
	Partitions int
	// RejectsDir is as in batch.Launch.
	RejectsDir string
}

func newReader(f *Files) reader {
	s, l := f.Target.Spec, f.Launch
	return reader{
		Link: l.Link, Query: f.Query, Spread: l.Workers > 0, SeesAll: len(f.Tasks) == 1 && l.Workers == 0, SpillAt: cmp.Or(l.SpillAt, job.SpillAt),
		Spec: s, Partitions: f.Partitions, RejectsDir: l.RejectsDir,
	}
}

func createGroups(s beam.Scope, groups []batch.Group, spread bool) beam.PCollection {
	created := beam.CreateList(s, groups)
	if spread {
		return beam.Reshuffle(s, created)
	}
	return created
}

func (r reader) threads() int {
	if r.Spread {
		return 2 // A cluster runs a reader for each core. Two goroutines still inflate and scan side by side.
	}
	return runtime.GOMAXPROCS(0)
}

func (r reader) options(table spec.Table) input.Options {
	o := input.NewOptions(r.Spec, table)
	o.Progress = batch.MeterOf(r.Link).Advance
	return o
}

// filters reports whether a table's rows are tested.
func (r reader) filters(table spec.Table) bool { return len(r.Spec.Tests[table]) > 0 }

func (r reader) taskFields() *fields { return taskFields(r.Query, r.Spec.Tests[spec.Tasks]) }

// read gives a group's rows to the sinks, each on a goroutine of its own.
func (r reader) read(ctx context.Context, g batch.Group, o input.Options, sinks []func(*rows.Block)) (publish.Stats, error) {
	o.Share = g.Share
	reports, err := input.Read(ctx, g.Files, o, sinks...)
	for i := 0; i < len(reports) && err == nil && r.RejectsDir != ""; i++ {
		err = reports[i].StoreRejects(ctx, r.RejectsDir)
	}
	return publish.Stats{Readers: 1, Files: reports}, err
}

// withoutLabels sends the names and the groups' values on with their jobs, if the output is in parts.
func (r reader) withoutLabels(stats publish.Stats, emit func(int64, job.Packed)) publish.Stats {
	if !r.Query.Scale.Parts {
		return stats
	}
	packer := job.Packer{Shards: r.Query.Scale.Shards, Merged: true}
	for i := range stats.Files {
		for id, name := range stats.Files[i].Names {
			packer.AddLabel(job.Label{Key: job.Key{ID: id}, Text: name}, emit)
		}
		stats.Files[i].Names = nil
	}
	for key := range stats.Grouped {
		packer.AddLabel(job.Label{Key: key, Text: stats.Groups[key.Group]}, emit)
	}
	packer.Flush(emit)
	stats.Groups, stats.Grouped = nil, nil
	return stats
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

package traceio

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/fold"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&packSubmitsFn{})
	beam.RegisterDoFn(&foldDistinctFn{})
	register.Emitter2[string, dedup.Batch]()
}

// readDistinctRuns is [ReadRuns] with the repeats dropped. A span has forgotten which SUBMITs it holds,
// so here they are packed, deduplicated, and only then folded.
func readDistinctRuns(s beam.Scope, reader submitReader, groups, ended beam.PCollection) (runs, tallies beam.PCollection) {
	packed, read := beam.ParDo2(s, &packSubmitsFn{Reader: reader}, groups, beam.SideInput{Input: ended})
	runs, folded := beam.ParDo2(s, &foldDistinctFn{Query: reader.Query}, dedup.Bounded(s, packed))
	return runs, beam.Flatten(s, read, folded)
}

type packSubmitsFn struct {
	Reader   submitReader
	selected selection
}

func (fn *packSubmitsFn) ProcessElement(
	ctx context.Context, g fileGroup, ended func(*[]byte) bool, emit func(string, dedup.Batch), emitTally func(publish.Tally),
) error {
	const flushBytes, shards = 4 << 20, 16
	fn.selected.load(fn.Reader.Query, ended)
	var tally publish.Tally
	flush := func(p *dedup.Packer) { p.Flush(emit) }
	err := relay(ctx, flush, func(ctx context.Context, send func(*dedup.Packer)) (err error) {
		buckets := dedup.ByShard(shards, time.Hour)
		packers := make([]*dedup.Packer, threads(fn.Reader.Read))
		for i := range packers {
			packers[i] = dedup.NewPacker(buckets)
		}
		tally, err = fn.Reader.read(ctx, g, &fn.selected, len(packers), func(thread int, rows submits) {
			var task [binary.MaxVarintLen64]byte
			for _, r := range rows {
				packers[thread].Add(dedup.Event{Micros: int64(r.Time), Key: int64(r.Job), ID: binary.AppendVarint(task[:0], r.Task)})
			}
			if packers[thread].Size() >= flushBytes {
				send(packers[thread])
				packers[thread] = dedup.NewPacker(buckets)
			}
		})
		for _, p := range packers {
			send(p)
		}
		return err
	})
	if err == nil {
		emitTally(tally)
	}
	return err
}

type foldDistinctFn struct {
	Query batch.Query
}

func (fn *foldDistinctFn) ProcessElement(b dedup.Batch, emit func(int64, fold.Runs), emitTally func(publish.Tally)) {
	table := fold.NewTable(fn.Query.Gap, fn.Query.CountTasks)
	for e := range b.All() {
		task, _ := binary.Varint(e.ID)
		table.Add(datatypes.JobID(e.Key), datatypes.Micros(e.Micros), task)
	}
	fold.Drain([]*fold.Table{table}, func(job datatypes.JobID, r fold.Runs) { emit(int64(job), r) })
	emitTally(publish.Tally{Repeats: -int64(b.Len())})
}

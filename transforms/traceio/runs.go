package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/fold"
	"example.com/jobstages/internal/output/publish"
)

func init() {
	beam.RegisterDoFn(&readRunsFn{})
	register.Iter1[[]byte]()
	register.Emitter2[int64, fold.Runs]()
}

// ReadRuns reads the task table, and folds the SUBMITs of the selected jobs at q's gap. Two runs of a
// job may overlap or touch, when they come from different groups of files or a table was spilled.
//
// It takes the ended jobs of [ReadMarks], and returns a PCollection<KV<int64, fold.Runs>> keyed by job,
// and a PCollection<publish.Tally>.
func ReadRuns(s beam.Scope, r batch.Read, q batch.Query, ended beam.PCollection) (runs, tallies beam.PCollection) {
	s = s.Scope("traceio.ReadRuns")
	groups := createGroups(s, r.Tasks, r.Spread)
	reader := submitReader{Read: r, Query: q}
	if q.Dedup {
		return readDistinctRuns(s, reader, groups, ended)
	}
	return beam.ParDo2(s, &readRunsFn{Reader: reader}, groups, beam.SideInput{Input: ended})
}

type readRunsFn struct {
	Reader   submitReader
	selected selection
}

func (fn *readRunsFn) ProcessElement(
	ctx context.Context, g fileGroup, ended func(*[]byte) bool, emit func(int64, fold.Runs), emitTally func(publish.Tally),
) error {
	q := fn.Reader.Query
	fn.selected.load(q, ended)
	var tally publish.Tally
	drain := func(tables []*fold.Table) {
		fold.Drain(tables, func(job datatypes.JobID, r fold.Runs) {
			if ctx.Err() == nil {
				emit(int64(job), r)
			}
		})
	}
	err := relay(ctx, drain, func(ctx context.Context, send func([]*fold.Table)) (err error) {
		tables := make([]*fold.Table, threads(fn.Reader.Read))
		for i := range tables {
			tables[i] = fold.NewTable(q.Gap, q.CountTasks)
		}
		tally, err = fn.Reader.read(ctx, g, &fn.selected, len(tables), func(thread int, rows submits) {
			for _, r := range rows {
				tables[thread].Add(r.Job, r.Time, r.Task)
				if tables[thread].Size() >= fn.Reader.Read.SpillAt {
					send([]*fold.Table{tables[thread]})
					tables[thread] = fold.NewTable(q.Gap, q.CountTasks)
				}
			}
		})
		if err == nil {
			send(tables)
		}
		return err
	})
	if err == nil {
		emitTally(tally)
	}
	return err
}

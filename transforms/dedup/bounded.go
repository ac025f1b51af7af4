package dedup

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	beam.RegisterFunction(filterBucket)
	register.Iter1[Batch]()
	register.Emitter1[Batch]()
	register.Emitter1[Report]()
	register.Emitter2[string, Batch]()
}

var (
	freshCounter  = beam.NewCounter("dedup", "fresh")
	repeatCounter = beam.NewCounter("dedup", "repeats")
)

// Bounded passes on each distinct event of a bounded input once, however far apart its copies lie.
// It groups by bucket and uses no state or timers, so it works on every runner.
//
// It takes a PCollection<KV<string, Batch>> from a [Packer], and returns a PCollection<Batch>.
func Bounded(s beam.Scope, batches beam.PCollection) beam.PCollection {
	s = s.Scope("dedup.Bounded")
	return beam.ParDo(s, filterBucket, beam.GroupByKey(s, batches))
}

func filterBucket(ctx context.Context, _ string, next func(*Batch) bool, emit func(Batch)) {
	var seen *set
	for b := (Batch{}); next(&b); {
		if seen == nil {
			seen = newSet(b.Len(), nil)
		}
		fresh := seen.filter(b)
		count(ctx, b.Len(), fresh.Len())
		if fresh.Len() > 0 {
			emit(fresh)
		}
	}
}

func count(ctx context.Context, all, fresh int) {
	freshCounter.Inc(ctx, int64(fresh))
	repeatCounter.Inc(ctx, int64(all-fresh))
}

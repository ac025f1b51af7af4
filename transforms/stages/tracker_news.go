package stages

import (
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&newsFn{})
	register.Emitter2[int64, jobNews]()
}

// jobNews is what one batch says of one job.
type jobNews struct {
	Spans   []datatypes.Span // in time order
	Ended   bool
	EndedAt datatypes.Micros // the earliest ending
}

func (n *jobNews) end(at datatypes.Micros) {
	if !n.Ended || at < n.EndedAt {
		n.Ended, n.EndedAt = true, at
	}
}

func (n jobNews) latest() datatypes.Micros {
	if len(n.Spans) == 0 {
		return n.EndedAt
	}
	return max(n.EndedAt, n.Spans[len(n.Spans)-1].Last)
}

// newsFn folds a batch of events into one element for each job in it.
type newsFn struct {
	Gap datatypes.Micros
}

func (fn *newsFn) ProcessElement(batch dedup.Batch, emit func(int64, jobNews)) error {
	jobs := newsByJob{}
	if err := jobs.add(batch, fn.Gap); err != nil {
		return err
	}
	for id := range jobs {
		emit(id, jobs.of(id, fn.Gap))
	}
	return nil
}

// newsByJob gathers events by their jobs.
type newsByJob map[int64]*jobNews

func (jobs newsByJob) add(batch dedup.Batch, gap datatypes.Micros) error {
	for e := range batch.All() {
		if len(e.ID) == 0 || e.Micros < 0 {
			return errors.New("stages: an event has no type or a negative time")
		}
		news := jobs[e.Key]
		if news == nil {
			news = &jobNews{}
			jobs[e.Key] = news
		}
		at := datatypes.Micros(e.Micros)
		span, last := datatypes.Span{First: at, Last: at, Count: 1}, len(news.Spans)-1
		switch {
		case datatypes.EventType(e.ID[0]) != datatypes.Submit:
			news.end(at)
		case last >= 0 && !news.Spans[last].Apart(span, gap):
			news.Spans[last] = news.Spans[last].Join(span)
		default:
			news.Spans = append(news.Spans, span)
		}
	}
	return nil
}

func (jobs newsByJob) of(id int64, gap datatypes.Micros) jobNews {
	news := *jobs[id]
	news.Spans = datatypes.Merge(news.Spans, gap)
	return news
}

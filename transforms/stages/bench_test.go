package stages

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/fold"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/testenv"
)

const benchmarkJobs = 100_000

func init() {
	register.Function3x0(makeJobs)
	register.Emitter2[int64, fold.Runs]()
	register.Emitter2[int64, history.Bundle]()
}

func makeJobs(_ []byte, runs func(int64, fold.Runs), marks func(int64, history.Bundle)) {
	var bundler history.Bundler
	defer bundler.Flush(marks)
	for job := range int64(benchmarkJobs) {
		time := datatypes.Micros(job * 7e6)
		runs(job, fold.Runs{Spans: []datatypes.Span{{First: time, Last: time, Count: 1}}})
		bundler.Add(history.Job{ID: datatypes.JobID(job), Marks: []history.Mark{{Time: time, Type: datatypes.Finish}}}, marks)
	}
}

// BenchmarkGraph runs all between the readers and the writer on the direct runner.
func BenchmarkGraph(b *testing.B) {
	submit.SetVerbose(false)
	q := batch.Query{Gap: 600e6, EndedBy: datatypes.EndedByFinish}
	for b.Loop() {
		p, s := beam.NewPipelineWithRoot()
		runs, marks := beam.ParDo2(s, makeJobs, beam.Impulse(s))
		Largest(s, Join(s, q, Sessions(s, q, runs), marks))
		testenv.Must(b, submit.Direct(b.Context(), p))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchmarkJobs), "ns/job")
}

package stages

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
)

const benchmarkJobs = 100_000

func init() {
	beam.RegisterFunction(makeJobs)
}

// makeJobs gives one job in a hundred a second stage.
func makeJobs(_ []byte, spans, endings func(int64, job.Packed)) {
	var packer job.Packer
	table := job.NewTable(600e6, false)
	for id := range datatypes.JobID(benchmarkJobs) {
		time := datatypes.Micros(id * 7e6)
		table.Add(id, time, 0, datatypes.Submit)
		if id%100 == 0 {
			table.Add(id, time+3600e6, 0, datatypes.Submit)
		}
		packer.Add(&job.State{ID: id, Events: []job.Event{{Time: time, Type: datatypes.Finish}}}, endings)
	}
	packer.Flush(endings)
	table.Emit(job.UsualShards, true, spans)
}

// BenchmarkGraph runs all between the readers and the writer on the direct runner.
func BenchmarkGraph(b *testing.B) {
	submit.SetVerbose(false)
	for b.Loop() {
		p, s := beam.NewPipelineWithRoot()
		spans, endings := beam.ParDo2(s, makeJobs, beam.Impulse(s))
		Largest(s, Join(s, Query{}, Sessions(s, Query{}, spans), endings))
		testenv.Must(b, submit.Direct(b.Context(), p))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchmarkJobs), "ns/job")
}

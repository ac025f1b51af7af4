package stages_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but it opens no port.
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

func init() {
	beam.RegisterFunction(inTrace)
	beam.RegisterFunction(isLong)
	beam.RegisterFunction(printResult)
}

func inTrace(e datatypes.TaskEvent) bool { return e.Time.InTrace() }

func isLong(s datatypes.Stage) bool {
	return s.Span.Last-s.Span.First > datatypes.MicrosOf(30*time.Minute)
}

func printResult(r datatypes.Result) { fmt.Println("job", r.Job, "has a long stage of", r.Submits) }

// This leaves out the events with no measured time, and goes on with the stages that last over half an hour.
func ExampleFind() {
	ctx := context.Background()
	p, s := beam.NewPipelineWithRoot()
	tasks, err := traceio.ReadTaskEvents(ctx, s, traceio.EventParams{Inputs: []string{"../../testdata/rules/task_events.csv"}})
	if err != nil {
		log.Fatal(err)
	}
	jobs, err := traceio.ReadJobEvents(ctx, s, traceio.EventParams{Inputs: []string{"../../testdata/rules/job_events.csv"}})
	if err != nil {
		log.Fatal(err)
	}
	found, err := stages.Find(s, stages.Params{Gap: 9 * time.Minute}, filter.Include(s, tasks, inTrace), jobs)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printResult, stages.LargestPerJob(s, filter.Include(s, found, isLong)))
	if _, err := direct.Execute(ctx, p); err != nil {
		log.Fatal(err)
	}
	// Output: job 105 has a long stage of 5
}

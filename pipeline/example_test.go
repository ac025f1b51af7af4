package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but it opens no port.

	"example.com/jobstages/datatypes"
	"example.com/jobstages/pipeline"
)

func ExampleConfig_Check() {
	fmt.Println(pipeline.Config{Trace: "trace", Gap: time.Minute}.Check())
	fmt.Println(pipeline.Config{Trace: "trace", Format: "xml"}.Check())
	// Output:
	// <nil>
	// `Format` "xml" is not one of tuple, csv, jsonl, parquet and table
}

func ExampleRun() {
	summary, err := pipeline.Run(context.Background(), pipeline.Config{
		Trace:   "../testdata/rules",
		EndedBy: datatypes.EndedByFail | datatypes.EndedByKill,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Jobs, "jobs from", summary.Submits, "SUBMITs")
	// Output:
	// (111,2)
	// (114,2)
	// 2 jobs from 51 SUBMITs
}

func init() {
	register.Function1x0(printLargeJob)
}

func printLargeJob(r datatypes.Result) {
	if r.Submits >= 5 {
		fmt.Println("job", r.Job, "has a stage of", r.Submits)
	}
}

func ExampleAdd() {
	ctx := context.Background()
	p, s := beam.NewPipelineWithRoot()
	results, err := pipeline.Add(ctx, s, pipeline.Config{Trace: "../testdata/rules"})
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printLargeJob, results)
	if _, err := direct.Execute(ctx, p); err != nil {
		log.Fatal(err)
	}
	// Output: job 105 has a stage of 5
}

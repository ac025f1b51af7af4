package stages_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but it opens no port.
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/transforms/stages"
)

type Click struct {
	User    string
	Seconds int64
}

func init() {
	beam.RegisterDoFn(identify)
	beam.RegisterFunction(printSession)
	beam.RegisterFunction(makeEvents)
	beam.RegisterFunction(printLargest)
}

func identify(c Click) (key string, at time.Time) { return c.User, time.Unix(c.Seconds, 0) }

func printSession(s stages.Session) {
	fmt.Println(s.Key, "clicked", s.Count, "times in", (s.Last-s.First)/1e6, "s")
}

func ExampleByKey() {
	p, s := beam.NewPipelineWithRoot()
	clicks := beam.Create(s, Click{"ann", 600}, Click{"ann", 1201}, Click{"ann", 0}, Click{"ann", 0})
	sessions, err := stages.ByKey(s, 10*time.Minute, identify, clicks)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printSession, sessions)
	if _, err := direct.Execute(context.Background(), p); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// ann clicked 3 times in 600 s
	// ann clicked 1 times in 0 s
}

// makeEvents has job 7 submit a task at each minute of the stream, and finish at minute 30.
func makeEvents(minute int64, tasks, jobs func(datatypes.Event)) {
	e := datatypes.Event{Time: datatypes.Micros(minute * 60e6), Job: 7, Task: minute, Type: datatypes.Submit}
	if minute < 30 {
		tasks(e)
	} else {
		e.Type = datatypes.Finish
		jobs(e)
	}
}

func printLargest(r datatypes.Result) { fmt.Println("job", r.Job, "had a stage of", r.Submits) }

func ExampleFollow() {
	minutes := teststream.NewConfig()
	for _, minute := range []int64{1, 2, 12, 23, 30} {
		if err := minutes.AddElements(minute*60e3, minute); err != nil {
			log.Fatal(err)
		}
	}
	p, s := beam.NewPipelineWithRoot()
	tasks, jobs := beam.ParDo2(s, makeEvents, teststream.Create(s, minutes))
	results, err := stages.Follow(s, stages.Params{}, tasks, jobs)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printLargest, results)
	// In your program, this is beamx.Run with --runner prism --experiments prism_disable_sdf_split.
	if err := onPrism.Run(context.Background(), p); err != nil {
		log.Fatal(err)
	}
	// Output: job 7 had a stage of 3
}

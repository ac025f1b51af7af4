// Outsider is a program of another module, which has only jobstages' public names to work with.
//
//	outsider [BEAM'S FLAGS] EVENTS.json TRACE OUTPUT
//
// It prints the stages and the results of its own events, and has each step of traceio and stages write a
// file about TRACE into the folder OUTPUT.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

type record struct {
	Time, Job, Task int64
	Type            int32
}

func init() {
	beam.RegisterType(reflect.TypeFor[record]())
	beam.RegisterFunction(toEvent)
	beam.RegisterFunction(printStage)
	beam.RegisterFunction(printResult)
}

func toEvent(r record) datatypes.Event {
	return datatypes.Event{Time: datatypes.Micros(r.Time), Job: datatypes.JobID(r.Job), Task: r.Task, Type: datatypes.EventType(r.Type)}
}

func printStage(s datatypes.Stage) {
	fmt.Println("stage", s.Job, s.Number, s.Span.First, s.Span.Last, s.Span.Count)
}

func printResult(r datatypes.Result) { fmt.Println("result", r.Job, r.Submits) }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flag.Parse()
	beam.Init()
	ctx := context.Background()
	p, s := beam.NewPipelineWithRoot()

	var own struct{ Tasks, Jobs []record }
	must(0, json.Unmarshal(must(os.ReadFile(flag.Arg(0))), &own))
	tasks, jobs := beam.ParDo(s, toEvent, beam.CreateList(s, own.Tasks)), beam.ParDo(s, toEvent, beam.CreateList(s, own.Jobs))
	found := must(stages.Find(s, stages.Params{}, tasks, jobs))
	beam.ParDo0(s, printStage, found)
	beam.ParDo0(s, printResult, stages.LargestPerJob(s, found))

	ask := func(output string, q stages.Query) (f *traceio.Files, jobs, stats beam.PCollection) {
		f = must(traceio.Open(ctx, traceio.Params{Trace: flag.Arg(1), Output: filepath.Join(flag.Arg(2), output)}, q))
		endings, selected, jobStats := traceio.ReadJobEndings(s, f)
		spans, taskStats := traceio.ReadSubmitSpans(s, f, selected)
		return f, stages.Join(s, f.Query, stages.Sessions(s, f.Query, spans), endings), beam.Flatten(s, jobStats, taskStats)
	}
	f, jobs, stats := ask("run", stages.Query{})
	traceio.WriteResults(s, f, stages.Largest(s, jobs), stats)
	f, jobs, stats = ask("stages", stages.Query{Tasks: true, Outcomes: true})
	traceio.WriteStages(s, f, false, jobs, stats)
	f, jobs, stats = ask("jobs", stages.Query{Tasks: true, AllEvents: true, Attributes: true})
	traceio.WriteJobs(s, f, jobs, stats)
	f, jobs, stats = ask("sweep", stages.Query{})
	gaps := []datatypes.Micros{600e6, 3600e6}
	traceio.WriteSweep(s, f, gaps, stages.Sweep(s, gaps, jobs), stats)
	f, jobs, stats = ask("explain", stages.Query{Jobs: traceio.JobsCalled("101"), Tasks: true, AllEvents: true})
	traceio.WriteExplanation(s, f, "101", jobs, stats)
	f, jobs, stats = ask("report", stages.Query{Tasks: true, AllEvents: true, Pauses: true})
	traceio.WriteReport(s, f, "", jobs, stats)

	must(0, beamx.Run(ctx, p))
}

package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
	"example.com/jobstages/internal/testenv/oracle"
	tracker "example.com/jobstages/internal/tracker/stages"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/dedup"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&arriveFn{})
	beam.RegisterDoFn(&collectFn{})
}

// fileArrival is a file's SUBMITs and FINISHes, and the watermark before it.
type fileArrival struct {
	watermark int64 // in microseconds
	events    []oracle.Event
}

// script is what a test stream plays, and what came of it. Prism plays the next step only when all
// work on the last is done.
type script struct {
	// seen is set for a graph whose source drops the repeats.
	seen     *dedup.Memory
	gap      time.Duration
	arrivals []fileArrival
	everyJob bool

	mu sync.Mutex
	// flushing is set by the last, empty arrival, after which the watermark goes to the end.
	flushing bool
	// live holds the lines from before that, and all holds every line.
	live, all []string
	// rows holds the stages and the alerts.
	rows    []tracker.Row
	largest map[datatypes.JobID]int64
}

type arriveFn struct{ Link launcher.Link }

func (fn *arriveFn) ProcessElement(step int64, emit func(string, dedup.Batch)) {
	s := launcher.Local[script](fn.Link)
	// Small buckets, so that many are cleared while copies of their neighbours still arrive.
	packer := dedup.NewPacker(dedup.ByShard(2, s.gap))
	for _, e := range s.arrivals[step].events {
		packer.Add(source.Event(nil, datatypes.Event{Time: datatypes.Micros(e.Time), Job: datatypes.JobID(e.Job), Task: e.Task, Type: datatypes.EventType(e.Type)}))
	}
	packer.Flush(func(bucket string, batch dedup.Batch) {
		if s.seen != nil {
			batch = s.seen.Filter(bucket, batch)
		}
		emit(bucket, batch)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushing = int(step) == len(s.arrivals)-1
}

type collectFn struct{ Link launcher.Link }

func (fn *collectFn) ProcessElement(r tracker.Row) {
	s := launcher.Local[script](fn.Link)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Table != stages.ResultsTable {
		s.rows = append(s.rows, r)
		return
	}
	// Each stage gives a result, and the writer takes those that are larger.
	if s.everyJob && r.Span.Count <= s.largest[r.Job] {
		return
	}
	s.largest[r.Job] = r.Span.Count
	line := fmt.Sprintf("(%d,%d)\n", r.Job, r.Span.Count)
	s.all = append(s.all, line)
	if !s.flushing {
		s.live = append(s.live, line)
	}
}

// standing returns a table's rows that no larger one overlaps.
func (s *script) standing(table stages.Table) (lines []string) {
	for _, r := range s.rows {
		replaces := func(o tracker.Row) bool {
			return o.Table == table && o.Job == r.Job && !o.Span.Apart(r.Span, 0) && o.Span.Count > r.Span.Count
		}
		if r.Table == table && !slices.ContainsFunc(s.rows, replaces) {
			lines = append(lines, fmt.Sprintln(r.Job, r.Span.First, r.Span.Last, r.Span.Count))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// graphs names the runners whose graphs differ, in how they keep the jobs.
var graphs = []runner.Runner{{Name: runner.Prism}, flinkRunner}

// play runs a runner's graph between the source and the writer on Prism, with a test stream as its source.
func play(t *testing.T, graph runner.Runner, c FollowConfig, arrivals ...fileArrival) *script {
	t.Helper()
	link := launcher.New()
	defer link.Close()
	s := launcher.Local[script](link)
	s.gap, s.arrivals = c.Gap, append(arrivals, fileArrival{watermark: arrivals[len(arrivals)-1].watermark + 1000})
	s.everyJob, s.largest = c.EndedBy == datatypes.AnyJob, map[datatypes.JobID]int64{}
	if graph.Name == runner.Prism {
		s.seen = &dedup.Memory{Split: job.SplitEventID}
	}
	stream, now := teststream.NewConfig(), int64(-1)
	for step, a := range s.arrivals {
		if millis := a.watermark / 1000; millis > now {
			testenv.Must(t, stream.AdvanceWatermark(millis))
			now = millis
		}
		testenv.Must(t, stream.AddElements(now, int64(step)))
	}
	testenv.Must(t, stream.AdvanceWatermarkToInfinity())

	submit.Init()
	p, root := beam.NewPipelineWithRoot()
	batches := beam.ParDo(root, &arriveFn{link}, teststream.Create(root, stream))
	c.Trace, c.Output, c.Runner = "in", "out", graph
	rows, _, _, err := parsed(t, c).trackRows(root, batches)
	testenv.Must(t, err)
	beam.ParDo0(root, &collectFn{link}, rows)
	testenv.Must(t, submit.Portable{Name: "property", Experiments: []string{"prism_disable_sdf_split"}}.Run(t.Context(), p))
	return s
}

// scatter has each event arrive one to three times, each time early, on time or as late as the range allows.
func scatter(r *rand.Rand, trace oracle.Trace, gap, dedupRange int64) []fileArrival {
	submits := slices.DeleteFunc(slices.Clone(trace.Tasks), func(e oracle.Event) bool { return e.Type != oracle.Submit })
	finishes := slices.DeleteFunc(slices.Clone(trace.Jobs), func(e oracle.Event) bool { return e.Type != oracle.Finish })
	events := append(submits, finishes...)

	arrivals := []fileArrival{{}}
	for now := int64(0); now < 80*gap; {
		now += 1 + r.Int64N(4*gap)
		// Often the watermark stands just where an event is about to be too late.
		if e := events[r.IntN(len(events))]; e.Time < now && e.Time+dedupRange > arrivals[len(arrivals)-1].watermark {
			now = e.Time + dedupRange
		}
		arrivals = append(arrivals, fileArrival{watermark: now})
	}
	for _, e := range events {
		last := len(arrivals) - 1
		for e.Time != 0 && arrivals[last].watermark-dedupRange > e.Time {
			last--
		}
		for range 1 + r.IntN(3) {
			step := []int{last, max(last-1-r.IntN(3), 0), r.IntN(last + 1)}[r.IntN(3)]
			arrivals[step].events = append(arrivals[step].events, e)
		}
	}
	return arrivals
}

func TestTheStreamAgreesWithTheOracle(t *testing.T) {
	for seed := range uint64(24) {
		gap := []int64{600e6, 1500, 1e6}[seed%3]
		dedupRange := []int64{1, gap, 3 * gap, 10*gap + 1}[seed%4]
		trace := oracle.Random(seed, gap)
		arrivals := scatter(rand.New(rand.NewPCG(seed, 2)), trace, gap, dedupRange)
		c := FollowConfig{Gap: time.Duration(gap) * time.Microsecond, DedupRange: time.Duration(dedupRange) * time.Microsecond, AlertAt: 3}
		endedBy := []int{oracle.Finish}
		if seed%12 >= 7 {
			c.EndedBy, c.Emit, endedBy = datatypes.AnyJob, stages.ResultsTable|stages.StagesTable, nil
		}
		s := play(t, graphs[seed/12], c, arrivals...)
		sameLines(t, fmt.Sprint("seed ", seed), trace.Distinct().Tuples(gap, endedBy...), feed.Largest(t, s.all))
		for table, least := range map[stages.Table]int64{stages.StagesTable: 1, stages.AlertsTable: c.AlertAt} {
			var want []string
			for _, stage := range trace.Distinct().Stages(gap) {
				if stage.Submits >= least && (c.Emit|stages.AlertsTable)&table != 0 {
					want = append(want, fmt.Sprintln(stage.Job, stage.Start, stage.End, stage.Submits))
				}
			}
			slices.Sort(want)
			if diff := cmp.Diff(want, s.standing(table)); diff != "" {
				t.Errorf("seed %d, %v (-want +got):\n%s", seed, table, diff)
			}
		}
		if len(s.live) == 0 {
			t.Errorf("seed %d: no line came before the final flush", seed)
		}
	}
}

func TestTheStreamCaseByCase(t *testing.T) {
	const minute = 60e6
	submit := func(job, at int64) oracle.Event { return oracle.Event{Job: job, Time: at * minute} }
	finish := func(job, at int64) oracle.Event {
		return oracle.Event{Job: job, Time: at * minute, Type: oracle.Finish}
	}
	file := func(watermark int64, events ...oracle.Event) fileArrival {
		return fileArrival{watermark * minute, events}
	}
	for _, tc := range []struct {
		name     string
		arrivals []fileArrival
		want     []string
	}{
		{"an event that arrives three times, out of order, counts once", []fileArrival{
			file(0, submit(1, 21), submit(1, 20)), file(30, submit(1, 20), finish(1, 22)), file(80, submit(1, 20)),
		}, []string{"(1,2)\n"}},
		{"a task that is submitted again is no repeat", []fileArrival{
			file(0, submit(1, 20)), file(20, submit(1, 21), finish(1, 22)), file(40),
		}, []string{"(1,2)\n"}},
		{"both stages around a long pause are seen", []fileArrival{
			file(0, submit(1, 20), submit(1, 21), submit(2, 20)),
			file(1000, submit(1, 1000), finish(1, 1001), submit(2, 1000), submit(2, 1001), submit(2, 1002), finish(2, 1010)), file(1015), file(1030),
		}, []string{"(1,2)\n", "(2,3)\n"}},
		{"a silent job is reported when others move the watermark", []fileArrival{
			file(0, submit(1, 20), finish(1, 21)), file(21, submit(2, 40)), file(40, submit(2, 50)),
		}, []string{"(1,1)\n"}},
		{"a late row bridges two stages", []fileArrival{
			file(0, submit(1, 20), submit(1, 40), finish(1, 41)), file(90, submit(1, 30)),
		}, []string{"(1,1)\n", "(1,3)\n"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for _, graph := range graphs {
				s := play(t, graph, FollowConfig{Gap: 10 * time.Minute, DedupRange: time.Hour}, tc.arrivals...)
				if diff := cmp.Diff([][]string{tc.want, tc.want}, [][]string{s.live, s.all}); diff != "" {
					t.Errorf("%s: lines before the final flush, and in all (-want +got):\n%s", graph.Name, diff)
				}
			}
		})
	}
}

package stages

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // It is the runner under test.
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv/statetest"
	"example.com/jobstages/transforms/dedup"
)

// trackedJob runs trackFn for one job. Its times are in seconds; the gap is 10, the range 100, and
// a job is forgotten after 1,000.
type trackedJob struct {
	t     *testing.T
	fn    *trackFn
	key   *statetest.Key
	now   beam.EventTime
	lines []int64
	// rows holds all tables, as "table by first-last count".
	rows      []string
	forgotten int
}

func newTrackedJob(t *testing.T) *trackedJob {
	params := TrackParams{Gap: 10 * time.Second, Range: 100 * time.Second, ForgetAfter: 1000 * time.Second}
	return &trackedJob{t: t, fn: newTrackFn(resultsOnly(params)), key: statetest.NewKey()}
}

func resultsOnly(params TrackParams) RowParams {
	return RowParams{TrackParams: params, Emit: ResultsTable}
}

func (j *trackedJob) emit(r Row) {
	if r.Table == ResultsTable {
		j.lines = append(j.lines, r.Span.Count)
	}
	j.rows = append(j.rows, describeRow(r))
}

func describeRow(r Row) string {
	table := map[Table]string{ResultsTable: "result", StagesTable: "stage", AlertsTable: "alert"}[r.Table]
	return fmt.Sprintf("%s%s%s %d-%d %d", table, r.Name, strings.Join(r.By, "+"), r.Span.First/1e6, r.Span.Last/1e6, r.Span.Count)
}

func (j *trackedJob) send(news job.State) {
	j.t.Helper()
	if err := j.fn.ProcessElement(j.now, j.key, j.key, 1, update{Jobs: []job.State{news}}, j.emit, nil); err != nil {
		j.t.Fatal(err)
	}
	for tag, at := range j.key.Timers {
		if at < j.now && at != 0 || at > eventtime.Horizon {
			j.t.Errorf("the timer %q is set to %d at %d", tag, at, j.now)
		}
	}
}

func submitted(at datatypes.Micros, count int64) job.State {
	return job.State{Submits: job.Submits{Spans: []datatypes.Span{{First: at, Last: at, Count: count}}}}
}

func finished(at datatypes.Micros) job.State {
	return job.State{Events: []job.Event{{Time: at, Type: datatypes.Finish}}}
}

func (j *trackedJob) submit(seconds ...datatypes.Micros) {
	for _, s := range seconds {
		j.send(submitted(s*1e6, 1))
	}
}

func (j *trackedJob) finish(second datatypes.Micros) {
	j.send(finished(second * 1e6))
}

// wantAt moves the watermark, and checks all the lines so far.
func (j *trackedJob) wantAt(second float64, lines ...int64) {
	j.t.Helper()
	j.advance(second)
	if diff := cmp.Diff(lines, j.lines); diff != "" {
		j.t.Fatalf("lines at %v s (-want +got):\n%s", second, diff)
	}
}

// wantRowsAt moves the watermark, and checks the rows since the last check.
func (j *trackedJob) wantRowsAt(second float64, rows ...string) {
	j.t.Helper()
	j.advance(second)
	if diff := cmp.Diff(rows, j.rows); diff != "" {
		j.t.Fatalf("rows at %v s (-want +got):\n%s", second, diff)
	}
	j.rows = nil
}

func (j *trackedJob) advance(second float64) {
	j.now = beam.EventTime(min(math.Round(second*1000), float64(mtime.MaxTimestamp)))
	j.key.Advance(j.now, func(at beam.EventTime, timer timers.Context) {
		if err := j.fn.OnTimer(at, j.key, j.key, 1, timer, j.emit, func(int64) { j.forgotten++ }); err != nil {
			j.t.Fatal(err)
		}
	})
}

func TestTrackReportsOneGapAfterTheEndingAndTheLastSubmit(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(50, 55)
	j.finish(60)
	j.finish(500)
	j.submit(65)
	j.wantAt(75)
	j.wantAt(75.001, 3)
}

func TestTrackPutsOffALineForASubmitThatDoesNotRaiseTheCount(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(20, 21)
	j.finish(60)
	j.wantAt(70)
	j.submit(69)
	j.wantAt(79)
	j.wantAt(79.001, 2)
	j.submit(90)
	j.wantAt(math.Inf(1), 2)
}

func TestTrackAddsALineOnlyWhenALateSubmitRaisesTheCount(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(50, 51, 70)
	j.finish(71)
	j.wantAt(120, 2)
	j.submit(75)
	j.wantAt(120, 2)
	j.submit(60) // bridges the two stages, with no move of the watermark to wait for
	j.wantAt(120, 2, 5)
}

func TestTrackKeepsAStageAsLongAsARowInRangeCanJoinIt(t *testing.T) {
	for last := datatypes.Micros(20); last < 250; last++ {
		j := newTrackedJob(t)
		j.submit(last, last+50)
		j.wantAt(float64(last + 110))
		j.submit(last + 10)
		j.finish(last + 10)
		j.wantAt(float64(last+110), 2)
	}
}

func TestTrackLetsNoElementExpireAStage(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(50, 150)
	j.now = 200_000 // This element has overtaken the next.
	j.submit(130)
	j.now = 60_000
	j.submit(55)
	j.finish(150)
	j.wantAt(300, 2)
}

func TestTrackKeepsTheLargestCountAfterItsStageHasExpired(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(50, 51, 52, 70)
	j.wantAt(900)
	if stages := j.key.State["stages"]; len(stages) != 0 {
		t.Errorf("stages are still held: %v", stages)
	}
	j.submit(900)
	j.finish(901)
	j.wantAt(1500, 3)
}

func TestTrackOnlyAppendsANewStage(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(50, 70, 90)
	j.key.TakeCalls()
	j.submit(110)
	if calls := j.key.TakeCalls(); calls.Clears != 0 || calls.Writes != 2 {
		t.Errorf("%+v, want one write for the stage and one for the job", calls)
	}
}

func TestTrackForgetsASilentJob(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(0, 50)
	j.wantAt(1050)
	if j.forgotten != 0 {
		t.Error("the job was forgotten early")
	}
	j.wantAt(1050.001)
	if j.forgotten != 1 || len(j.key.State) != 0 {
		t.Errorf("forgotten %d times, leaving %v", j.forgotten, j.key.State)
	}
	j.finish(1100)
	j.wantAt(math.Inf(1))
}

func TestTrackTakesTimesOutsideTheTraceAtAnyWatermark(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(10, 30)
	j.finish(30)
	j.wantAt(900, 1)
	j.submit(0)
	j.wantAt(900, 1, 2)
	j.send(submitted(datatypes.AfterTrace, 3))
	j.wantAt(1e12, 1, 2)
	j.wantAt(math.Inf(1), 1, 2, 3)
}

func TestTrackSurvivesTheLongestDurations(t *testing.T) {
	j := newTrackedJob(t)
	j.fn = newTrackFn(resultsOnly(TrackParams{Gap: math.MaxInt64, Range: math.MaxInt64, ForgetAfter: math.MaxInt64}))
	j.submit(1, 1e6)
	j.finish(1e6)
	j.wantAt(math.Inf(1), 2)
}

func TestTrackGivesAStageOneGapAfterItAndAgainWhenItGrows(t *testing.T) {
	j := newTrackedJob(t)
	j.fn.Config.EveryJob, j.fn.Config.Emit = true, StagesTable
	j.submit(50, 55)
	j.wantRowsAt(64)
	j.submit(60, 80)
	j.wantRowsAt(70)
	j.wantRowsAt(70.001, "stage 50-60 3")
	j.wantRowsAt(100, "stage 80-80 1")
	j.submit(70)
	j.wantRowsAt(100, "stage 50-80 5")
	j.wantRowsAt(math.Inf(1))
}

func TestTrackGivesEveryJobAResultWhenALargerStageCloses(t *testing.T) {
	j := newTrackedJob(t)
	j.fn.Config.EveryJob = true
	j.submit(50, 51, 70, 90, 91, 92)
	j.wantAt(61)
	j.wantAt(102, 2)
	j.wantAt(102.001, 2, 3)
}

func TestTrackRaisesAnAlertAtOnceForAJobThatHasNotEnded(t *testing.T) {
	j := newTrackedJob(t)
	j.fn.Config.Emit, j.fn.Config.Alerts = ResultsTable|AlertsTable, []spec.AlertRule{{Submits: 3}}
	j.submit(50, 51, 70, 71)
	j.wantRowsAt(0)
	j.submit(52)
	j.wantRowsAt(0, "alert 50-52 3")
	j.submit(90)
	j.wantRowsAt(math.Inf(1))
}

func inGroup(s job.State, value string) job.State {
	var key wire.Buffer
	key.PutText(value)
	setText(&s, groupValue, string(key.Data))
	setText(&s, nameValue, " ann")
	return s
}

func TestAnEndingCountsForEachGroupOfItsJob(t *testing.T) {
	j := newTrackedJob(t)
	j.send(inGroup(submitted(20e6, 2), " b"))
	j.send(inGroup(submitted(40e6, 1), " b"))
	j.send(inGroup(submitted(30e6, 4), ""))
	j.finish(35)
	j.wantRowsAt(60, "result ann 0-0 4", "result ann b 0-0 2")
	j.send(inGroup(submitted(30e6, 1), " a"))
	j.send(inGroup(submitted(30e6, 1), " b"))
	j.wantRowsAt(60, "result ann a 0-0 1", "result ann b 0-0 4")
}

func init() { beam.RegisterFunction(noEvents) }

func noEvents([]byte) dedup.Batch { return dedup.Batch{} }

func TestTrackRefusesARunnerWithNoState(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	TrackRows(s, resultsOnly(TrackParams{Gap: time.Second, ForgetAfter: time.Hour}), beam.ParDo(s, noEvents, beam.Impulse(s)))
	if _, err := direct.Execute(t.Context(), p); err == nil || !strings.Contains(err.Error(), "stages.Track needs state and timers") {
		t.Errorf("got %v", err)
	}
}

func TestTrackKeepsAnUnendedJobWhateverItsSavedTimersSay(t *testing.T) {
	j := newTrackedJob(t)
	j.submit(5, 6, 50)
	j.fn.Config.KeepUnended = true
	j.wantAt(5000)
	j.submit(0)
	j.finish(5000)
	j.wantAt(5010.001, 3)
	j.wantAt(6000.001, 3)
	if j.forgotten != 1 || len(j.key.State) != 0 {
		t.Errorf("once it had ended, it was forgotten %d times, leaving %v", j.forgotten, j.key.State)
	}
}

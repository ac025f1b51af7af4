package digest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/testenv"
)

var params = Params{Gap: 600e6}

// jobOf submits task 0 at each time.
func jobOf(id datatypes.JobID, times ...datatypes.Micros) *job.State {
	state := &job.State{ID: id}
	for _, t := range times {
		submit(state, t, 0)
	}
	state.MergeSpans(params.Bins().FoldGap())
	return state
}

func submit(state *job.State, t datatypes.Micros, task int64) {
	state.Append(job.Submits{Spans: []datatypes.Span{{First: t, Last: t, Count: 1}}, Tasks: []job.TaskRange{{At: t, Low: task, High: task}}})
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func TestPausesFallOnTheRightSideOfTheGap(t *testing.T) {
	d := New(params)
	d.AddJob(jobOf(1, 0, 0, 1000e6, 1000e6+5, 1600e6+5, 2200e6+6, 2260e6+6, datatypes.AfterTrace))
	same(t, "pauses", Histogram{{-5, 1}, {0, 1}, {1, 1}}, d.Pauses)
	same(t, "short pauses and resubmissions", []int64{1, 7}, []int64{d.ShortPauses, d.Resubmits})
	for gap, want := range map[datatypes.Micros][]int64{300e6: {4, 1}, 600e6: {3, 0}, 1200e6: {1, 1}} {
		i := int64(slices.Index(params.Gaps(), gap))
		same(t, fmt.Sprint("later stages and differing jobs at ", gap), want, []int64{d.LaterAtGap.Count(i), d.DifferingAtGap.Count(i)})
	}
}

func TestTimeZeroIsMeasuredOutsideATrace(t *testing.T) {
	d := New(Params{Gap: 600e6, By: ByOutcome})
	d.AddJob(jobOf(1, -30e6, 0, 0, 60e6))
	same(t, "in a trace", Timing{OverTime: Series{-1, 1, Histogram{{-1, 1}, {1, 1}}}}, d.Timing)
	d.MeasureAllTimes()
	want := Timing{Pauses: Histogram{{-6, 1}, {-5, 1}}, ShortPauses: 1, OverTime: Series{-1, 1, Histogram{{-1, 1}, {0, 2}, {1, 1}}}}
	same(t, "in another log", want, d.Groups[job.Running].Timing)
}

func TestLaterStagesWithNewTasks(t *testing.T) {
	state := &job.State{}
	for stage, task := range []int64{0, 1, 0, 1, 2} {
		submit(state, datatypes.Micros(stage+1)*1000e6, task)
	}
	d := New(params)
	d.AddJob(state)
	same(t, "later stages, those with new tasks, resubmissions", []int64{4, 2, 2}, []int64{d.LaterStages(), d.LaterWithNewTasks, d.Resubmits})
}

func TestALongSpanIsSharedOutOverTime(t *testing.T) {
	var s Series
	s.addSpan(datatypes.Span{First: 30e6, Last: 150e6 - 1, Count: 400})
	s.addSpan(datatypes.Span{First: 600e6, Last: 600e6, Count: 1})
	same(t, "by the minute", Histogram{{0, 100}, {1, 200}, {2, 100}, {10, 1}}, s.Bins)
	same(t, "by 5 minutes", Histogram{{0, 400}, {10, 1}}, s.At(5))
}

func TestALongTimelineKeepsItsEndsAndItsLargest(t *testing.T) {
	state := &job.State{}
	for stage := range int64(9) {
		submit(state, datatypes.Micros(stage+1)*1000e6, stage/2)
	}
	submit(state, 4000e6, 7)
	state.MergeSpans(params.Gap)
	var got [][4]int64
	for _, s := range state.Timeline(1) {
		got = append(got, [4]int64{s.Number, s.Stages, s.Count, s.NewTasks})
	}
	same(t, "number, stages, SUBMITs, new tasks", [][4]int64{{1, 1, 1, 1}, {2, 2, 2, 1}, {4, 1, 2, 1}, {5, 4, 4, 2}, {9, 1, 1, 1}}, got)
}

func TestDigestsAddUpInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]*job.State, 3000)
	for id := range all {
		times := make([]datatypes.Micros, 1+min(1, random.IntN(4))*random.IntN(200))
		start, spread := random.Int64N(1e12), int64(1)<<(26+random.IntN(18))
		for i := range times {
			times[i] = datatypes.Micros(start + random.Int64N(spread))
		}
		all[id] = jobOf(datatypes.JobID(id), times...)
		all[id].Values = job.Values{{Text: string([]byte{byte(250 + random.IntN(5))})}}
	}
	p := Params{Gap: 2e6, By: ByUser}
	sumOf := func(parts int) (Digest, [2][]Job) {
		sum := New(p)
		for part := range slices.Chunk(all, len(all)/parts) {
			d := New(p)
			for _, state := range part {
				d.AddJob(state)
			}
			data, err := json.Marshal(d)
			testenv.Must(t, err)
			var sent Digest
			testenv.Must(t, json.Unmarshal(data, &sent))
			sum.Add(sent)
		}
		largest, mostSplit := sum.Lists()
		return sum, [2][]Job{largest, mostSplit}
	}
	want, wantLists := sumOf(1)
	if len(want.Groups) != 5 || len(wantLists[0]) == len(all) {
		t.Fatalf("%d groups, and %d jobs listed", len(want.Groups), len(wantLists[0]))
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	got, gotLists := sumOf(7)
	same(t, "counts", want.Counts, got.Counts)
	same(t, "groups", want.Groups, got.Groups)
	ids := func(list []Job) (ids []datatypes.JobID) {
		for _, state := range list {
			ids = append(ids, state.ID)
		}
		return ids
	}
	for i := range wantLists {
		same(t, "listed jobs", ids(wantLists[i]), ids(gotLists[i]))
	}
	most := slices.MaxFunc(all, func(a, b *job.State) int {
		return int(job.MostSubmits(a.Merged(p.Gap).Spans) - job.MostSubmits(b.Merged(p.Gap).Spans))
	})
	same(t, "the largest stage", job.MostSubmits(most.Merged(p.Gap).Spans), gotLists[0][0].Largest)
}

package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/dedup"
)

const hour = datatypes.Micros(3600e6)

// fakeTopic is a topic in memory. systemtest has the tests against a real broker.
type fakeTopic struct {
	id         topicID
	partitions []*fakePartition
	perFetch   int64
	// down fails every request, and fetchErr only fetches.
	down, fetchErr error
}

type fakePartition struct {
	values []string
	// start is the first offset that is kept, and open the number of records in an open transaction.
	start, open int64
}

func (f *fakeTopic) publish(partition int, values ...string) {
	for len(f.partitions) <= partition {
		f.partitions = append(f.partitions, &fakePartition{})
	}
	f.partitions[partition].values = append(f.partitions[partition].values, values...)
}

func (f *fakeTopic) describe(context.Context) (view, error) {
	v := view{id: f.id}
	for _, p := range f.partitions {
		end := int64(len(p.values))
		v.partitions = append(v.partitions, offsetRange{start: p.start, committed: end - p.open, end: end})
	}
	return v, f.down
}

func (f *fakeTopic) fetch(_ context.Context, _ view, offsets map[int32]int64) (map[int32]fetched, error) {
	parts := map[int32]fetched{}
	for number, offset := range offsets {
		parts[number] = func() (records []*kgo.Record, next int64, _ error) {
			p := f.partitions[number]
			for next = offset; next < min(offset+f.perFetch, int64(len(p.values))-p.open); next++ {
				records = append(records, &kgo.Record{Offset: next, Value: []byte(p.values[next])})
			}
			return records, next, nil
		}
	}
	return parts, errors.Join(f.down, f.fetchErr)
}

func (*fakeTopic) cleanupPolicy(context.Context) (string, error) { return "delete", nil }

func (*fakeTopic) Close() {}

func submit(at datatypes.Micros, job int) string {
	return fmt.Sprintf("%d,,%d,0,,0,u,0,0,,,,", at, job)
}

func finish(at datatypes.Micros, job int) string { return fmt.Sprintf("%d,,%d,4,u,0,n,l", at, job) }

// hourly returns a row for each hour from first to last.
func hourly(row func(datatypes.Micros, int) string, first, last int) (rows []string) {
	for h := first; h <= last; h++ {
		rows = append(rows, row(datatypes.Micros(h)*hour, h))
	}
	return rows
}

// rig takes polls as a runner would, but each with a new DoFn and a checkpoint that went through its coder.
type rig struct {
	t           *testing.T
	params      source.Params
	tasks, jobs *fakeTopic
	saved       []byte
	now         time.Time

	events   int
	progress source.Progress
	warnings []string
	badRows  []source.BadRows
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: time.Unix(1e9, 0).UTC(), tasks: &fakeTopic{id: topicID{1}, perFetch: 10}, jobs: &fakeTopic{id: topicID{2}, perFetch: 10}}
	r.params.Spec.Topics = [2][]spec.Topic{{{Broker: "broker:1", Name: "tasks"}}, {{Broker: "broker:1", Name: "jobs"}}}
	r.params.Link, r.params.StopFile = launcher.New(), filepath.Join(t.TempDir(), "_stop")
	r.params.Spec.Settings = spec.Settings{
		Paths: spec.Paths{JobInputs: []string{"kafka://broker:1/jobs"}, Output: t.TempDir()}, Gap: time.Minute, Stream: spec.Stream{DedupRange: 2 * time.Hour},
	}
	r.tasks.publish(2)
	r.jobs.publish(0)
	r.saved, _ = encodeCheckpoint(checkpoint{})
	return r
}

func (r *rig) poll() (source.Next, error) {
	fn := &sourceFn{Params: r.params}
	testenv.Must(r.t, fn.Setup(r.t.Context()))
	for _, f := range fn.feeds {
		f.connect = func(a spec.Topic, configFile string) (brokers, error) {
			if strings.HasPrefix(a.Broker, "127.0.0.1:") {
				return connect(a, configFile)
			}
			return map[string]brokers{"tasks": r.tasks, "jobs": r.jobs}[a.Name], nil
		}
	}
	defer fn.Teardown()
	l, err := decodeCheckpoint(r.saved)
	testenv.Must(r.t, err)
	r.now = r.now.Add(time.Second)
	next, err := fn.poll(r.t.Context(), &l, source.Poll{
		Now:  func() time.Time { r.now = r.now.Add(100 * time.Millisecond); return r.now },
		Emit: func(_ beam.EventTime, _ string, b dedup.Batch) { r.events += b.Len() },
		Update: func(_ beam.EventTime, u source.Update) {
			r.progress, r.warnings, r.badRows = u.Progress, append(r.warnings, u.Warnings...), append(r.badRows, u.BadRows...)
		},
	})
	if err == nil {
		r.saved, err = encodeCheckpoint(l)
	}
	return next, err
}

// settle takes polls until the source rests or stops.
func (r *rig) settle() source.Next {
	r.t.Helper()
	for {
		next, err := r.poll()
		if testenv.Must(r.t, err); next != source.ResumeNow {
			return next
		}
	}
}

func (r *rig) want(events int, watermark datatypes.Micros) {
	r.t.Helper()
	r.settle()
	if got := r.progress.Watermark(); r.events != events || got != watermark || r.progress.Late > 0 {
		r.t.Fatalf("%d events, %d late, watermark %s; want %d, none, %s", r.events, r.progress.Late, source.Hours(got), events, source.Hours(watermark))
	}
}

func (r *rig) wantFailure(text string) {
	r.t.Helper()
	for range 20 {
		if _, err := r.poll(); err != nil {
			if !strings.Contains(err.Error(), text) {
				r.t.Errorf("the error is %q, which lacks %q", err, text)
			}
			return
		}
	}
	r.t.Errorf("no error, want %q", text)
}

func (r *rig) wantWarnings(texts ...string) {
	r.t.Helper()
	if !slices.EqualFunc(r.warnings, texts, strings.Contains) {
		r.t.Errorf("warnings %q, want %q", r.warnings, texts)
	}
}

func (r *rig) askToStop() { testenv.Must(r.t, os.WriteFile(r.params.StopFile, nil, 0o600)) }

// underWay has read hours 1 to 3 of both tables.
func underWay(t *testing.T) *rig {
	r := newRig(t)
	r.tasks.publish(0, hourly(submit, 1, 3)...)
	r.jobs.publish(0, hourly(finish, 1, 3)...)
	r.want(6, 3*hour)
	return r
}

func TestCatchingUpMakesNoRowLate(t *testing.T) {
	for seed := range uint64(60) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t)
		r.tasks.perFetch, r.jobs.perFetch = 1+random.Int64N(40), 1+random.Int64N(40)
		// Partitions differ in how dense they are and when they begin. One starts with undated rows.
		undated, outliers := random.IntN(60), 0
		r.tasks.publish(1, slices.Repeat([]string{submit(0, 1)}, undated)...)
		partition := 0
		for h := 1; h <= 300; h++ {
			if random.IntN(1+int(seed%30)) == 0 {
				partition = []int{0, 0, 0, 1, 3}[random.IntN(5)]
			}
			if h%100 == 50 {
				r.tasks.publish(partition, submit(1e15, 1))
				outliers++
			}
			r.tasks.publish(partition, hourly(submit, h, h)...)
			r.jobs.publish(h/200, hourly(finish, h, h)...)
		}
		// The last few hours of a sparse partition may still be in doubt.
		if r.settle(); r.events != 600+undated+outliers || r.progress.Watermark() < 290*hour || r.progress.Watermark() > 300*hour {
			t.Errorf("seed %d: %d events and %+v; want %d, and a watermark near 300 hours", seed, r.events, r.progress, 600+undated+outliers)
		}
	}
}

func TestOnlyPartitionsWithABacklogHoldTheWatermark(t *testing.T) {
	r := underWay(t)
	r.tasks.publish(1, hourly(submit, 4, 9)...)
	r.jobs.publish(0, hourly(finish, 4, 20)...)
	r.want(29, 9*hour)

	r.tasks.publish(0, hourly(submit, 10, 11)...)
	r.tasks.partitions[0].open = 2
	r.tasks.publish(3, hourly(submit, 10, 20)...) // A new partition.
	r.want(40, 9*hour)
	if tasks, jobs := *r.progress.Tasks.Lag, *r.progress.Jobs.Lag; tasks != 2 || jobs != 0 {
		t.Errorf("the lags are %d and %d, want 2 and 0", tasks, jobs)
	}
	r.tasks.partitions[0].open = 0
	r.want(42, 20*hour)
}

func TestABacklogIsNotReadFarAheadOfTheWatermark(t *testing.T) {
	r := newRig(t)
	r.tasks.publish(0, slices.Concat(slices.Repeat(hourly(submit, 1, 1), 500), hourly(submit, 2, 500))...)
	r.tasks.publish(1, hourly(submit, 1, 500)...)
	r.jobs.publish(0, hourly(finish, 1, 500)...)
	for next, err := source.ResumeNow, error(nil); next == source.ResumeNow; {
		next, err = r.poll()
		testenv.Must(t, err)
		l, _ := decodeCheckpoint(r.saved)
		if ahead := max(l.State.Clocks[0].Now, l.State.Clocks[1].Now) - r.progress.Watermark(); ahead > 25*hour {
			t.Fatalf("the source is %s ahead of the watermark, with fetches of 10 hours", source.Hours(ahead))
		}
	}
	r.want(1999, 500*hour)
}

func TestLostRecordsEndTheRun(t *testing.T) {
	for want, lose := range map[string]func(*fakeTopic){
		"tasks partition 0: offsets 3 to 4 (2 records) were removed": func(f *fakeTopic) {
			f.publish(0, hourly(submit, 4, 6)...)
			f.partitions[0].start = 5
		},
		"tasks partition 3: offsets 0 to 0 (1 record) were removed": func(f *fakeTopic) {
			f.publish(3, hourly(submit, 4, 6)...)
			f.partitions[3].start = 1
		},
		"tasks was made anew":                          func(f *fakeTopic) { f.id = topicID{9} },
		"offsets 1 to 2 were read and are now missing": func(f *fakeTopic) { f.partitions[0].values = hourly(submit, 1, 1) },
		"tasks was deleted":                            func(f *fakeTopic) { f.down = errNoTopic },
	} {
		r := underWay(t)
		lose(r.tasks)
		r.wantFailure(want)
	}
}

func TestAFreshStartTakesWhatRetentionLeft(t *testing.T) {
	r := newRig(t)
	r.tasks.publish(0, hourly(submit, 1, 5)...)
	r.tasks.partitions[0].start = 3
	r.want(2, 0)
	r.tasks.partitions[0].start = 5
	r.want(2, 0)
}

func TestARestoreGoesOnThroughAnotherBroker(t *testing.T) {
	r := underWay(t)
	r.params.Link, r.params.Spec.Topics[spec.Tasks][0].Broker = launcher.New(), "other:1"
	r.tasks.publish(0, hourly(submit, 4, 4)...)
	r.want(7, 3*hour)
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	for _, fetchOnly := range []bool{false, true} {
		r := underWay(t)
		r.params.Spec.Stream.StopWhenIdle = 5 * time.Second
		r.tasks.publish(0, hourly(submit, 4, 9)...)
		r.jobs.publish(0, hourly(finish, 4, 9)...)
		if r.tasks.fetchErr = syscall.ECONNREFUSED; !fetchOnly {
			r.tasks.down = syscall.ECONNREFUSED
		}
		for range 60 {
			if r.settle() == source.Stop {
				t.Fatal("a topic that cannot be read passed for idle")
			}
		}
		r.want(12, 3*hour)
		r.tasks.down, r.tasks.fetchErr = nil, nil
		r.want(18, 9*hour)
		r.wantWarnings("tasks: no broker is listening", "tasks can be read again")
	}
}

func TestAStopCoversWhatWasThereAndNoMore(t *testing.T) {
	r := underWay(t)
	r.tasks.publish(0, hourly(submit, 4, 503)...)
	r.tasks.publish(1, "unread")
	r.tasks.partitions[1].open = 1
	r.askToStop()
	for next, err := source.ResumeNow, error(nil); next != source.Stop; r.tasks.publish(0, "unread") {
		next, err = r.poll()
		testenv.Must(t, err)
	}
	if r.events != 506 {
		t.Errorf("%d events, want 506", r.events)
	}
	r.wantWarnings("partition 1: offsets 0 to 0 wait for an open transaction")
}

func TestAStopWaitsAWhileForABrokerAndThenNamesTheTopic(t *testing.T) {
	r := underWay(t)
	r.tasks.down = syscall.ECONNREFUSED
	r.askToStop()
	asked := r.now
	for r.settle() != source.Stop && r.now.Sub(asked) < time.Hour {
		continue
	}
	if took := r.now.Sub(asked); took < outageTimeout || took > 2*outageTimeout {
		t.Errorf("the stop took %v", took)
	}
	if diff := cmp.Diff([]string{"kafka://broker:1/tasks"}, r.progress.Stuck); diff != "" {
		t.Error(diff)
	}
}

func TestBadAndEmptyRecords(t *testing.T) {
	r := underWay(t)
	json := `{"time": 14400000000, "job_id": 1, "task_index": 0, "event_type": "SUBMIT"}`
	r.tasks.publish(2, "", submit(4*hour, 2)+"\r\nsoon"+submit(4*hour, 3)+"\n"+submit(4*hour, 4), "\x00\xff", json)
	r.wantFailure("kafka://broker:1/tasks partition 2 offset 1, line 2: ")

	r.params.Spec.Rejects = "rejects.csv"
	r.want(9, 3*hour)
	var named []string
	for _, bad := range r.badRows {
		named = append(named, fmt.Sprint(bad.File, ":", bad.Rows[0].Line))
	}
	if diff := cmp.Diff([]string{"kafka://broker:1/tasks partition 2 offset 1:2", "kafka://broker:1/tasks partition 2 offset 2:1"}, named); diff != "" {
		t.Error(diff)
	}
	if p := r.progress; p.Tasks.Records != 7 || p.Tasks.Empty != 1 || p.Rejects != 2 {
		t.Errorf("%+v, want 7 records, 1 of them empty, and 2 bad rows", p)
	}
}

func TestAValueMayHaveAHeader(t *testing.T) {
	r := newRig(t)
	r.params.Spec.JobInputs, r.params.Spec.Topics[spec.Jobs] = nil, nil
	const export = "JobID|User|Submit\n1|ann|1970-01-01T01:00:00\n1.batch||1970-01-01T01:00:00\n"
	r.tasks.publish(0, export+"2|bob|1970-01-01T02:00:00")
	r.want(2, 2*hour)
	r.tasks.publish(0, export+"3|bob|soon\n")
	r.wantFailure("tasks partition 0 offset 1")
	r.params.Spec.Rejects = "rejects.csv"
	r.want(3, 2*hour)
	if len(r.badRows) != 1 || len(r.badRows[0].Rows) != 1 || r.badRows[0].Rows[0].Line != 4 {
		t.Errorf("the bad rows are %+v, want line 4 alone", r.badRows)
	}
}

func TestTheReadersWarningsArePassedOnOnce(t *testing.T) {
	r := underWay(t)
	r.params.Spec.Layout.TimeZone, r.params.Spec.Stream.Emit = "Europe/Oslo", spec.EmitResults
	const twiceThatNight = `{"time": "2024-10-27 02:30:00", "job_id": 1, "task_index": 0, "event_type": "SUBMIT"}`
	r.tasks.publish(0, twiceThatNight, twiceThatNight)
	r.settle()
	if n := strings.Count(strings.Join(r.warnings, "\n"), "Europe/Oslo"); n != 1 {
		t.Errorf("warnings: %q", r.warnings)
	}
}

func TestOneTableMayBeFiles(t *testing.T) {
	r, dir := newRig(t), t.TempDir()
	r.params.Spec.Topics[spec.Jobs], r.params.Spec.JobInputs = nil, []string{dir}
	r.tasks.publish(0, hourly(submit, 1, 50)...)
	testenv.WriteFile(t, dir, "part-1.csv", strings.Join(hourly(finish, 1, 40), "\n")+"\n")
	r.settle()
	r.want(90, 40*hour)
	r.want(90, 40*hour)
}

// A change to these bytes orphans savepoints. Give the format a new version, and go on reading this one.
func TestStoredFormat(t *testing.T) {
	const stored = "\x01" + `{"state":{"run":"r","progress":{"task_events":{"rows":9,"records":8}}},"topics":[[{"broker":"b:1","topic":"t",` +
		`"id":[1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,2],"partitions":[{"next":3,"until":4,"end":5,"from_us":6}],"stop":"2001-09-09T01:46:40Z"}],null],` +
		`"files":[null,"AQI="]}`
	var want checkpoint
	want.State.Run, want.State.Progress.Tasks, want.Files[spec.Jobs] = "r", source.TableProgress{Rows: 9, Records: 8}, []byte{1, 2}
	want.Topics[spec.Tasks] = []position{{
		Topic: spec.Topic{Broker: "b:1", Name: "t"}, ID: topicID{0: 1, 15: 2}, Partitions: []partition{{3, 4, 5, 6}}, Stop: time.Unix(1e9, 0).UTC(),
	}}
	got, err := decodeCheckpoint([]byte(stored))
	testenv.Must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("decoded (-want +got):\n%s", diff)
	}
	// The state's own bytes are pinned where it is declared.
	encoded, err := encodeCheckpoint(want)
	if tail := stored[strings.Index(stored, `"topics"`):]; err != nil || encoded[0] != 1 || !strings.HasSuffix(string(encoded), tail) {
		t.Errorf("encoded %q, %v", encoded, err)
	}
	if _, err := decodeCheckpoint([]byte("\x02{}")); err == nil {
		t.Error("a later version was read")
	}
}

package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/statetest"
	"example.com/jobstages/internal/tracker/stages"
	"example.com/jobstages/transforms/dedup"
)

const hour datatypes.Micros = 3600e6

var params = stages.RowParams{
	TrackParams: stages.TrackParams{Gap: time.Minute, Range: time.Hour, ForgetAfter: 5 * time.Hour, KeepUnended: true, Shards: 2},
	Emit:        stages.ResultsTable,
}

func opened(t *testing.T, dir string) *journal {
	t.Helper()
	j := &journal{dir: dir, params: params}
	testenv.Must(t, j.load(t.Context()))
	return j
}

func pack(events ...datatypes.Event) (all []bucketed) {
	packer := dedup.NewPacker(dedup.ByShard(1, time.Hour))
	for _, e := range events {
		packer.Add(source.Event(nil, e))
	}
	packer.Flush(func(bucket string, batch dedup.Batch) { all = append(all, bucketed{bucket, batch}) })
	return all
}

// poll stores events, moves the watermark with a writer that keeps up, and returns how many were new.
func poll(t *testing.T, j *journal, watermark datatypes.Micros, events ...datatypes.Event) (fresh int) {
	t.Helper()
	stamp, batches := j.Watermark, pack(events...)
	for i, b := range batches {
		batches[i].Batch = j.filter(b.Bucket, b.Batch)
		fresh += batches[i].Batch.Len()
	}
	j.Watermark = watermark
	j.noteWritten(stamp)
	j.raiseFloor(hour)
	testenv.Must(t, j.save(t.Context(), stamp, batches))
	return fresh
}

// jobAt returns the events of a job that starts and finishes within a second.
func jobAt(at datatypes.Micros, submits int64) (events []datatypes.Event) {
	for task := range submits {
		events = append(events, datatypes.Event{Time: at + datatypes.Micros(task), Job: datatypes.JobID(at), Task: task, Type: datatypes.Submit})
	}
	return append(events, datatypes.Event{Time: at + 1e5, Job: datatypes.JobID(at), Type: datatypes.Finish})
}

func sizeOf(t *testing.T, dir string) (files int, size int64) {
	entries, err := os.ReadDir(dir)
	testenv.Must(t, err)
	for _, e := range entries {
		info, err := e.Info()
		testenv.Must(t, err)
		size += info.Size()
	}
	return len(entries), size
}

// Output folders hold these bytes. If this fails, add a version; do not edit the values.
func TestStoredFormat(t *testing.T) {
	events := pack(datatypes.Event{Time: 5, Job: 7, Task: 1, Type: datatypes.Submit})
	events[0].Batch = events[0].Batch.WithLabels(map[int64]string{7: "ann"})
	jobs, err := stages.Recap(nil).With(params, []stages.Arrival{{Watermark: 2000, Batch: events[0].Batch}})
	testenv.Must(t, err)
	e := entry{position{Run: "r", Restriction: []byte("offsets"), Topics: true, Watermark: 4, Written: 3, Floor: 2, Repeats: 1}, 6, jobs, events}
	const (
		header = "\x01" + "\x02\x08\x06\x04\x02\x0c" + "\x02r" + "\x0eoffsets"
		recap  = "\x32" + "\x0e\x2e" + "\x02\xa0\x1f\x00\x02\x02\x00\x02\x02\x0a\x00\x02\x00\x08\x00\x00\x00\x00\x06ann\x00"
		batch  = "\x060/0" + "\x1c" + "\x02\x02\x00\x02\x0e\x06ann\x0a\x0e\x02\x00\x02"
		golden = header + recap + batch + "\x7d\xd4\xb9\x14"
	)
	encode := func(e entry) ([]byte, error) {
		var b bytes.Buffer
		err := e.writeTo(&b)
		return b.Bytes(), err
	}
	statetest.Stored(t, e, golden, encode, decodeEntry)
}

func (e entry) Equal(o entry) bool {
	return cmp.Equal(e.position, o.position) && e.Stamp == o.Stamp && bytes.Equal(e.Jobs, o.Jobs) && cmp.Equal(e.Events, o.Events)
}

func (b bucketed) Equal(o bucketed) bool {
	mine, _ := b.Batch.MarshalBinary()
	other, _ := o.Batch.MarshalBinary()
	return b.Bucket == o.Bucket && bytes.Equal(mine, other)
}

func TestTheStoreDoesNotGrowWithTheStream(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "_store")
	j := opened(t, dir)
	var mostFiles int
	var largest [3]int64
	for i := range datatypes.Micros(300) {
		at := (i + 1) * hour / 2
		var events []datatypes.Event
		for n := range datatypes.Micros(100) {
			events = append(events, jobAt(at+n*1e6, 10)...)
		}
		poll(t, j, at, events...)
		files, size := sizeOf(t, dir)
		mostFiles, largest[i/100] = max(mostFiles, files), max(largest[i/100], size)
		if i%70 == 0 {
			j = opened(t, dir)
		}
	}
	if largest[2] > largest[1]*21/20 || mostFiles > 40 {
		t.Errorf("the store had up to %v bytes in each third of the stream, and up to %d files", largest, mostFiles)
	}
}

func TestOnlyNewEventsAreWritten(t *testing.T) {
	dir := t.TempDir()
	poll(t, opened(t, dir), hour, jobAt(hour, 10_000)...)
	_, before := sizeOf(t, dir)
	j := opened(t, dir)
	fresh := poll(t, j, hour, jobAt(hour, 10_001)...)
	if _, after := sizeOf(t, dir); fresh != 1 || j.Repeats != 10_001 || after-before > 100 {
		t.Errorf("%d events were new and %d repeats, and they took %d bytes", fresh, j.Repeats, after-before)
	}
}

func TestAKillBetweenASnapshotAndItsCleanupCountsNothingTwice(t *testing.T) {
	dir, replaced := t.TempDir(), t.TempDir()
	j := opened(t, dir)
	for i := range datatypes.Micros(3) {
		poll(t, j, (i+1)*hour, jobAt((i+1)*hour, 3)...)
	}
	testenv.Must(t, os.CopyFS(replaced, os.DirFS(dir)))
	j.waste = minWaste + 1
	poll(t, j, 4*hour, jobAt(4*hour, 3)...)
	testenv.Must(t, os.CopyFS(dir, os.DirFS(replaced)))

	again := opened(t, dir)
	if diff := cmp.Diff(j.jobs, again.jobs); diff != "" || len(j.jobs) == 0 || again.Floor != j.Floor {
		t.Errorf("the floor went from %d to %d; the jobs:\n%s", j.Floor, again.Floor, diff)
	}
	again.waste = minWaste + 1
	poll(t, again, 4*hour)
	if files, _ := sizeOf(t, dir); files != 1 {
		t.Errorf("the next snapshot left %d files", files)
	}
}

func TestALongerRangeDoesNotReachForgottenEvents(t *testing.T) {
	dir := t.TempDir()
	j := opened(t, dir)
	poll(t, j, 10*hour, jobAt(hour, 1)...)
	poll(t, j, 10*hour)
	j = opened(t, dir)
	j.raiseFloor(24 * hour)
	if buckets, _ := j.seen.Size(); buckets != 0 || j.Floor != 9*hour-1e6 {
		t.Errorf("%d buckets are held, and the floor is %d", buckets, j.Floor)
	}
}

func TestADamagedStoreIsRefused(t *testing.T) {
	for want, damage := range map[string]func(file string, data []byte) error{
		"000000000002.events: the stored record of what was read is damaged": func(file string, data []byte) error {
			data[len(data)-5]++
			return os.WriteFile(file, data, 0o666)
		},
		"has version 2, and this build reads up to version 1": func(file string, data []byte) error {
			return os.WriteFile(file, slices.Concat([]byte{2}, data[1:]), 0o666)
		},
		"000000000003.events is missing": func(file string, _ []byte) error { return os.Remove(file) },
	} {
		dir := t.TempDir()
		j := opened(t, dir)
		for range 3 {
			poll(t, j, hour, jobAt(j.Watermark+1, 2)...)
		}
		testenv.Must(t, damage(j.files[1], []byte(testenv.ReadFile(t, j.files[1]))))
		err := (&journal{dir: dir}).load(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), "remove "+dir) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

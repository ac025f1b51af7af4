// Package journal keeps what a source has read in the output folder, on a runner that saves no state.
//
// Each poll with new input adds a file, which holds its new events and the source's restriction, before any of
// them is emitted. Once half of the files' bytes are of no more use, a snapshot takes their place: the events
// in range, and the jobs' states with all events folded in. A start gives the source the last restriction,
// and the tracker those states.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/tracker/stages"
	"example.com/jobstages/transforms/dedup"
)

const (
	eventsExt, snapshotExt = ".events", ".snapshot"
	// fileCost is what a file counts as besides its bytes, which bounds the number of small ones.
	fileCost = 16 << 10
	// minWaste is the waste that is not worth a snapshot, however small that is.
	minWaste = 512 << 10
)

var fileName = regexp.MustCompile(`^(\d{12})\.(?:events|snapshot)$`)

// journal is the store of one folder, with all of its content that a snapshot needs.
type journal struct {
	dir    string
	params stages.RowParams
	position

	seen dedup.Memory
	jobs stages.Recap
	// unfolded holds the events that jobs lacks.
	unfolded []stages.Arrival

	// files are in order, and last is the number of the last one.
	files []string
	last  int64
	// size is what the files cost, and waste the part of it that a snapshot would save.
	size, waste int
}

// load reads the files from the last snapshot on. A folder may have none.
func (j *journal) load(ctx context.Context) error {
	j.seen.Split = job.SplitEventID
	paths, err := store.Entries(ctx, j.dir, "")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	store.RemoveLeftovers(j.dir, "")
	j.files = slices.DeleteFunc(paths, func(file string) bool { return numberOf(file) == 0 })
	start := 0
	for i, file := range j.files {
		if path.Ext(file) == snapshotExt { // A kill may have left files that it replaces.
			start, j.last = i, numberOf(file)-1
		}
	}
	for _, file := range j.files[start:] {
		if j.last++; numberOf(file) != j.last {
			return j.unusable(fmt.Errorf("the file before %s is missing", file))
		}
		data, err := store.ReadFile(ctx, file)
		if err != nil {
			return err
		}
		e, err := decodeEntry(data)
		if err != nil {
			return j.unusable(fmt.Errorf("%s: %w", file, err))
		}
		j.position = e.position
		j.count(file, len(data))
		if path.Ext(file) == snapshotExt {
			j.jobs = e.Jobs
		}
		for _, events := range e.Events {
			j.seen.Add(events.Bucket, events.Batch)
			if path.Ext(file) == eventsExt {
				j.unfolded = append(j.unfolded, stages.Arrival{Watermark: e.Stamp, Batch: events.Batch})
			}
		}
	}
	j.forget()
	return j.fold()
}

func (j *journal) unusable(err error) error {
	return fmt.Errorf("%w; to start again from the input that is there now, remove %s", err, j.dir)
}

// numberOf returns 0 for a file that is not the journal's.
func numberOf(file string) (number int64) {
	if m := fileName.FindStringSubmatch(path.Base(file)); m != nil {
		number, _ = strconv.ParseInt(m[1], 10, 64)
	}
	return number
}

// filter returns the events that are new, which must then be saved.
func (j *journal) filter(bucket string, batch dedup.Batch) dedup.Batch {
	fresh := j.seen.Filter(bucket, batch)
	j.Repeats += int64(batch.Len() - fresh.Len())
	return fresh
}

// noteWritten takes the writer's word for how far the tables have come. That holds only to the second,
// and says nothing of what was read at that very watermark.
func (j *journal) noteWritten(watermark datatypes.Micros) {
	const second = 1e6
	// Events that are read later must not pass for written, so it stays behind the watermark that is stored.
	j.Written = max(j.Written, min(watermark, j.Watermark)/second*second-second)
}

// raiseFloor forgets the events that no row can repeat, and no missing output can need. The floor never sinks,
// so a start with a longer range takes no row that it could not tell from a repeat.
func (j *journal) raiseFloor(dedupRange datatypes.Micros) {
	if floor := j.Written - dedupRange; floor > j.Floor {
		j.Floor = floor
		j.forget()
	}
}

func (j *journal) forget() {
	_, before := j.seen.Size()
	j.seen.Forget(int64(j.Floor))
	_, after := j.seen.Size()
	j.waste += before - after
}

func (j *journal) fold() (err error) {
	j.jobs, err = j.jobs.With(j.params, j.unfolded)
	j.unfolded = nil
	return err
}

func (j *journal) needsSnapshot() bool { return j.waste > max(j.size/2, minWaste) }

// save stores the position, with the events that were read at the watermark stamp.
func (j *journal) save(ctx context.Context, stamp datatypes.Micros, events []bucketed) (err error) {
	for _, e := range events {
		j.unfolded = append(j.unfolded, stages.Arrival{Watermark: stamp, Batch: e.Batch})
	}
	if !j.needsSnapshot() {
		return j.write(ctx, eventsExt, entry{position: j.position, Stamp: stamp, Events: events})
	}
	if err := j.fold(); err != nil {
		return err
	}
	if j.jobs, err = j.jobs.Pruned(j.params, j.Written, j.Floor); err != nil {
		return err
	}
	snapshot := entry{position: j.position, Jobs: j.jobs}
	for bucket, batch := range j.seen.All() {
		snapshot.Events = append(snapshot.Events, bucketed{bucket, batch})
	}
	replaced := j.files
	j.files = nil
	if err := j.write(ctx, snapshotExt, snapshot); err != nil {
		return err
	}
	for _, file := range replaced {
		err = cmp.Or(err, store.Remove(ctx, file))
	}
	return err
}

func (j *journal) write(ctx context.Context, ext string, e entry) error {
	if j.last == 0 && !store.IsRemote(j.dir) {
		if err := os.Mkdir(j.dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	file := store.Join(j.dir, fmt.Sprintf("%012d%s", j.last+1, ext))
	if err := store.Write(ctx, store.Output{Path: file, WriteTo: e.writeTo}); err != nil {
		return err
	}
	j.files, j.last = append(j.files, file), j.last+1
	size := len(e.Restriction) + len(e.Jobs)
	for _, events := range e.Events {
		size += events.Batch.Size()
	}
	j.count(file, size)
	return nil
}

// count takes note of the latest file. Of a poll's, all but the events is waste as soon as another follows.
func (j *journal) count(file string, size int) {
	if path.Ext(file) == snapshotExt {
		j.size, j.waste = size, 0
		return
	}
	j.size += size + fileCost
	j.waste += len(j.Restriction) + fileCost
}

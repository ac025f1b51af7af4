package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/transforms/dedup"
)

// Source is one call of a source whose restriction is R.
type Source[R any] struct {
	// Poll has all but its State and its Feeds.
	Poll source.Poll
	// State finds that in a restriction.
	State func(*R) *source.State
	// Work runs the poll, and brings the restriction up to date.
	Work func(source.Poll, *R) (source.Next, error)
}

// Run makes the call. If the runner saves no state, the source emits each event once, and none before it is stored.
func (s Source[R]) Run(ctx context.Context, tracker *source.Tracker[R]) (sdf.ProcessContinuation, error) {
	return tracker.Run(func(restriction *R) (source.Next, error) {
		params := s.Poll.Params
		s.Poll.State = s.State(restriction)
		if !params.InMemory {
			return s.Work(s.Poll, restriction)
		}
		next, err := s.runStored(ctx, restriction)
		return next, outbox.Folder(params.Spec.Output).Fail(ctx, params.Link, err)
	})
}

// run is what all calls of one run share. A runner may give each to another copy of the DoFn.
type run struct {
	*journal
	lists *outbox.Lists
	// arrived is that of the state that was saved last.
	arrived [2]time.Time
}

func (s Source[R]) runStored(ctx context.Context, restriction *R) (next source.Next, err error) {
	params, state := s.Poll.Params, s.Poll.State
	j := launcher.Local[run](params.Link)
	starting := j.journal == nil
	if starting {
		if j.journal, err = s.resume(ctx, restriction); err != nil {
			return source.Stop, err
		}
		j.lists = outbox.NewLists(params.Spec)
	}
	stamp, updateStamp := j.Watermark, j.Watermark
	if starting {
		// The writer learns that the tracker has caught up from a timer, which must lie ahead of its element.
		updateStamp = j.Written
	}

	var fresh []bucketed
	var update *source.Update
	poll := s.Poll
	poll.Floor, poll.Fresh = j.Floor, j.filter
	poll.Emit = func(_ beam.EventTime, bucket string, batch dedup.Batch) {
		fresh = append(fresh, bucketed{bucket, batch})
	}
	poll.Update = func(_ beam.EventTime, u source.Update) { update = &u }
	if next, err = s.Work(poll, restriction); err != nil {
		return source.Stop, err
	}

	j.Watermark = state.Progress.Watermark()
	if written := source.WrittenSoFar(params.Link); written > 0 { // Until then the last run's rows may be on their way.
		j.noteWritten(written)
		j.raiseFloor(datatypes.MicrosOf(params.Spec.Range(state.Progress.BatchLog)))
	}
	var badRows []source.BadRows
	if update != nil {
		badRows, update.BadRows = update.BadRows, nil
	}
	if state.Arrived != j.arrived || len(fresh)+len(badRows) > 0 || j.needsSnapshot() {
		if err := s.prepare(ctx, j, restriction, badRows); err != nil {
			return source.Stop, err
		}
		if err := j.save(ctx, stamp, fresh); err != nil {
			return source.Stop, err
		}
	}

	for _, events := range fresh {
		s.Poll.Emit(source.Timestamp(stamp), events.Bucket, events.Batch)
	}
	if update != nil {
		update.Seen = &source.Seen{Repeats: j.Repeats}
		if next != source.Stop { // The final flush frees all.
			buckets, size := j.seen.Size()
			update.Seen.Buckets, update.Seen.Bytes = buckets, int64(size)
		}
		s.Poll.Update(source.Timestamp(updateStamp), *update)
	}
	return next, nil
}

// prepare brings the journal's position up to date. No start reads a row from before that again, so it first
// lists those that were left out.
func (s Source[R]) prepare(ctx context.Context, j *run, restriction *R, badRows []source.BadRows) error {
	params := s.Poll.Params
	if err := (outbox.Params{Spec: params.Spec, Link: params.Link}).CheckOwner(ctx); err != nil {
		return err
	}
	if err := j.lists.Add(ctx, badRows); err != nil {
		return err
	}
	var encoded bytes.Buffer
	err := beam.NewElementEncoder(reflect.TypeFor[R]()).Encode(*restriction, &encoded)
	j.Run, j.Restriction, j.Topics, j.arrived = params.Link.Run, encoded.Bytes(), params.Spec.ReadsTopics(), s.Poll.State.Arrived
	return err
}

// resume loads the journal, puts the restriction as it was stored last, and emits the jobs' states.
func (s Source[R]) resume(ctx context.Context, restriction *R) (*journal, error) {
	params := s.Poll.Params
	folder := outbox.Folder(params.Spec.Output)
	j := &journal{dir: folder.StoreDir(), params: params.Tracker()}
	if err := j.load(ctx); err != nil || j.last == 0 {
		return j, err
	}
	if j.Topics != params.Spec.ReadsTopics() {
		return nil, j.unusable(errors.New("follow cannot go on from files to topics, or from topics to files"))
	}
	stored, err := beam.NewElementDecoder(reflect.TypeFor[R]()).Decode(bytes.NewReader(j.Restriction))
	if err != nil {
		return nil, j.unusable(fmt.Errorf("%s: %w", j.files[len(j.files)-1], err))
	}
	*restriction = stored.(R)
	// The writer went on after the last file was added. Without its word, more rows come again for it to drop.
	if status, err := folder.Status(ctx); err == nil && status.Run == j.Run {
		j.noteWritten(status.Written)
	}
	return j, j.jobs.Emit(j.params, j.Written, func(bucket string, batch dedup.Batch) { s.Poll.Emit(source.Timestamp(j.Written), bucket, batch) })
}

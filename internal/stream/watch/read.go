package watch

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/dedup"
)

// buckets is part of the stored format. A bucket for each job and hour would make a thousand elements
// of an hour of the 2011 trace; these make 16, which is still enough to spread over subtasks.
var buckets = dedup.ByShard(16, time.Hour)

// Event returns a row's identity: its time, job, type and task index.
// The ID is built in buf. It is part of the stored format.
func Event(buf []byte, row input.Row) dedup.Event {
	id := binary.AppendVarint(append(buf[:0], byte(row.Type)), row.Task)
	return dedup.Event{Micros: int64(row.Time), Key: int64(row.Job), ID: id}
}

// harvest is what one file gave. Nothing of it is emitted until the whole file has proved sound.
type harvest struct {
	report input.Report
	packer *dedup.Packer
	late   int64
}

// read takes one file, or notes why it must wait. Its error ends the run.
func (w *watcher) read(ctx context.Context, key string) error {
	e := w.Files[key]
	f := e.file(key)
	h, err := w.scan(ctx, e.Table, f)
	modified, statErr := store.Modified(ctx, f.Path)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && statErr != nil && unlessAbsent(statErr) == nil:
		w.warnf("%s was removed before it could be read", f.Name)
		delete(w.Files, key)
		return nil
	case statErr == nil && modified.UnixNano() != e.Modified:
		// It changed under our hands. The next listing finds it, and lets it settle again.
		delete(w.Files, key)
		w.Arrived[e.Table], w.NextList = w.now(), w.now()
		return nil
	case err == nil:
		if err := w.accept(h); err != nil {
			return err
		}
		e.State, e.Name, e.Since, w.Arrived[e.Table] = done, "", time.Time{}, w.now()
	case errors.Is(err, input.ErrCutShort) || input.CutInLastRow(ctx, f, err):
		w.warnf("%v; waiting for the rest, and counting none of it yet", err)
		e.State = cutShort
	case input.Passing(ctx, f, err):
		if e.State != unreadable {
			w.warnf("%v; trying again", err)
		}
		e.State, e.Since = unreadable, w.now()
	default:
		return err
	}
	w.Files[key] = e
	return nil
}

func (w *watcher) scan(ctx context.Context, table input.Table, f store.File) (harvest, error) {
	h := harvest{packer: dedup.NewPacker(buckets)}
	oldest := w.Progress.Watermark() - datatypes.MicrosOf(w.Params.Range)
	options := input.Options{Table: table, Year: w.Params.Year, KeepGoing: w.Params.Rejects != ""}
	if table == input.Tasks {
		options.Only, options.NeedTask = input.TypesOf(datatypes.Submit), true
	}
	var id [1 + binary.MaxVarintLen64]byte
	reports, err := input.Read(ctx, []store.File{f}, options, func(rows []input.Row) {
		for _, row := range rows {
			switch {
			case table == input.Jobs && !w.Params.EndedBy.Has(row.Type):
			case row.Time < oldest && row.Time != datatypes.BeforeTrace:
				h.late++
			default:
				h.packer.Add(Event(id[:], row))
			}
		}
	})
	if err == nil {
		h.report = reports[0]
	}
	return h, err
}

// accept emits a file's events, and only then moves the watermark.
func (w *watcher) accept(h harvest) error {
	r := h.report
	if err := input.MixedYears([]input.Report{{Name: w.YearFile, Year: w.Year}, r}); err != nil {
		return err
	}
	if w.Year == 0 {
		w.Year, w.YearFile = r.Year, r.Name
	}
	stamp := w.stamp()
	h.packer.Flush(func(bucket string, batch dedup.Batch) { w.emit(stamp, bucket, batch) })

	if h.late > 0 {
		w.Progress.Late += h.late
		w.warnf("%s: %d of its rows came too late and were left out; they lie more than --dedup_range %v behind the watermark, %s",
			r.Name, h.late, w.Params.Range, Clock(w.Progress.Watermark()))
	}
	if len(r.Rejects) > 0 {
		w.Progress.Rejects += int64(len(r.Rejects))
		w.news.BadRows = append(w.news.BadRows, BadRows{File: r.Name, Rows: r.Rejects})
		w.warnf("%s: %d of its rows are bad, and are listed in %s", r.Name, len(r.Rejects), w.Params.Rejects)
	}
	table := w.Progress.of(r.Table)
	table.Files++
	table.Rows += r.Rows
	table.Latest = max(table.Latest, r.Last)
	w.changed = true
	return nil
}

package source

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/stream/clock"
	"example.com/jobstages/transforms/dedup"
)

// mostWarned bounds State.Warned.
const mostWarned = 20

// buckets is part of the stored format. A bucket for each job and hour would make a thousand elements
// of an hour of the 2011 trace; these make 16, which is still enough to spread over subtasks.
var buckets = dedup.ByShard(16, time.Hour)

// Event returns a row's identity: its time, job, type and task index.
// The ID is built in buf. It is part of the stored format.
func Event(buf []byte, row input.Row) dedup.Event {
	id := binary.AppendVarint(append(buf[:0], byte(row.Type)), row.Task)
	return dedup.Event{Micros: int64(row.Time), Key: int64(row.Job), ID: id}
}

// Options says how to decode a table. Rows of every type are wanted, since each one's time counts.
func (p Params) Options(table input.Table) input.Options {
	return input.Options{Table: table, Year: p.Year, Layout: p.Layout, NeedTask: table == input.Tasks, KeepGoing: p.Rejects != ""}
}

// Oldest returns the earliest time in the trace that is not too late.
func (t *Turn) Oldest() datatypes.Micros {
	return max(t.State.Progress.Watermark()-datatypes.MicrosOf(t.Params.Range), 1)
}

// Delivery holds rows that came together: a file, or what a partition gave in one poll. Nothing of it
// counts until it is accepted, within the same call of Feed.Read.
type Delivery struct {
	table   input.Table
	endedBy datatypes.Endings
	oldest  datatypes.Micros

	packer   *dedup.Packer
	times    *clock.Times
	earliest datatypes.Micros
	late     int64
	id       [1 + binary.MaxVarintLen64]byte
}

// NewDelivery returns a delivery with no rows.
func (t *Turn) NewDelivery(table input.Table) *Delivery {
	// A step of the range at most makes no row late that comes in order, and one of the gap is no pause.
	leap := datatypes.MicrosOf(max(t.Params.Range, t.Params.Gap, time.Microsecond))
	return &Delivery{
		table: table, endedBy: t.Params.EndedBy, oldest: t.Oldest(),
		packer: dedup.NewPacker(buckets), times: clock.NewTimes(leap), earliest: NoHold,
	}
}

// Add is the [input.Sink] of the delivery. It must not be called twice at once.
func (d *Delivery) Add(rows []input.Row) {
	for _, row := range rows {
		d.times.Add(row.Time)
		if row.Time >= d.oldest {
			d.earliest = min(d.earliest, row.Time)
		}
		switch {
		case d.table == input.Tasks && row.Type != datatypes.Submit, d.table == input.Jobs && !d.endedBy.Has(row.Type):
		case row.Time < d.oldest && row.Time != datatypes.BeforeTrace:
			d.late++
		default:
			d.packer.Add(Event(d.id[:], row))
		}
	}
}

// Accept takes a delivery's events, and tells its table's clock. The report's Name stands in warnings.
// It returns the Backlog.From for input that comes after the delivery in time order.
func (t *Turn) Accept(d *Delivery, r input.Report) (from datatypes.Micros, err error) {
	s := t.State
	if err := CheckTraits(r); err != nil {
		return 0, err
	}
	if err := input.MixedYears([]input.Report{{Name: s.YearFile, Year: s.Year}, r}); err != nil {
		return 0, err
	}
	if s.Year == 0 {
		s.Year, s.YearFile = r.Year, r.Name
	}
	t.gather(d.packer)
	s.Progress.Of(d.table).Rows += r.Rows
	t.Arrived(d.table)

	if d.late > 0 {
		s.Progress.Late += d.late
		t.Warnf("%s: %d of its rows came too late and were left out; they lie more than `DedupRange` %v behind the watermark, %s",
			r.Name, d.late, t.Params.Range, When(s.Progress.Watermark(), s.Progress.Dated))
	}
	if len(r.Rejects) > 0 {
		t.Reject(r.Name, r.Rejects)
		t.Warnf("%s: %d of its rows are bad, and are listed in %s", r.Name, len(r.Rejects), t.Params.Rejects)
	}
	for _, text := range r.Warnings {
		if len(s.Warned) < mostWarned && !slices.Contains(s.Warned, text) {
			s.Warned = append(slices.Clip(s.Warned), text)
			t.Warnf("%s: %s", r.Name, text)
		}
	}

	before := s.Clocks[d.table]
	s.Clocks.Observe(d.table, d.times)
	now := s.Clocks[d.table]
	s.Progress.Dated = s.Progress.Dated || r.Dated && now.Now != before.Now
	// A table whose clock has yet to start is in doubt as a matter of course.
	if doubted := now.Doubted(); doubted != 0 && now.Now != 0 && (before.Doubted() == 0 || before.Now != now.Now) {
		t.Warnf("%s: the time %d µs lies far beyond the other %v, which have reached %s; its row counts, but the watermark follows only if more such times come",
			r.Name, doubted, d.table, When(now.Now, s.Progress.Dated))
	}
	return min(d.earliest, now.Now), nil
}

// gather adds events to those that the turn will emit. Many small deliveries then cost few elements.
func (t *Turn) gather(events *dedup.Packer) {
	if t.events == nil {
		t.events = events
		return
	}
	events.Flush(func(_ string, batch dedup.Batch) {
		for e := range batch.All() {
			t.events.Add(e)
		}
	})
}

// Reject counts and lists bad rows under a name, without a warning. [Turn.Accept] does so for those in its report.
func (t *Turn) Reject(name string, rows []input.Reject) {
	t.State.Progress.Rejects += int64(len(rows))
	t.news.BadRows = append(t.news.BadRows, BadRows{File: name, Rows: rows})
}

// CheckTraits refuses input that a stream cannot take.
func CheckTraits(r input.Report) error {
	switch {
	case r.Named:
		return fmt.Errorf("cannot follow %s: its jobs have names, and a stream keeps and writes jobs by number; number them, or use a batch command", r.Name)
	case r.BatchLog:
		return fmt.Errorf("cannot follow %s: in a batch system's log a job is a user, who never ends, and so has no result yet; use a batch command", r.Name)
	}
	return nil
}

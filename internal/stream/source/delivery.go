package source

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/stream/clock"
	"example.com/jobstages/transforms/dedup"
)

// maxWarned bounds State.Warned.
const maxWarned = 20

// buckets is part of the stored format. A bucket for each job and hour would make a thousand elements
// of an hour of the 2011 trace; these make 16, which is still enough to spread over subtasks.
var buckets = dedup.ByShard(16, time.Hour)

// Event returns a row's identity: its time, job, type and task index.
// The ID is built in buf. It is part of the stored format.
func Event(buf []byte, row input.Row) dedup.Event {
	id := job.EventID(buf[:0], row.Type, row.Task)
	return dedup.Event{Micros: int64(row.Time), Key: int64(row.Job), ID: id}
}

// Options says how to decode a table. Rows of every type are wanted, since each one's time counts.
func (p Params) Options(table input.Table) input.Options {
	return input.Options{Table: table, Year: p.Year, Layout: p.Layout, NeedTask: table == input.Tasks, KeepGoing: p.Rejects != ""}
}

// Oldest returns the earliest time in the trace that is not too late.
func (p *Poll) Oldest() datatypes.Micros {
	return max(p.State.Progress.Watermark()-datatypes.MicrosOf(p.Params.Range), 1)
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
func (p *Poll) NewDelivery(table input.Table) *Delivery {
	// A step of the range at most makes no row late that comes in order, and one of the gap is no pause.
	maxJump := datatypes.MicrosOf(max(p.Params.Range, p.Params.Gap, time.Microsecond))
	return &Delivery{
		table: table, endedBy: p.Params.EndedBy, oldest: p.Oldest(),
		packer: dedup.NewPacker(buckets), times: clock.NewTimes(maxJump), earliest: NoHold,
	}
}

// Add is a sink for [input.Read]. It must not be called twice at once.
func (d *Delivery) Add(b input.Batch) {
	for _, row := range b.Rows {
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

// Accept takes a delivery's events, and moves its table's clock. The report's Name stands in warnings.
// It returns the Backlog.From for input that comes after the delivery in time order.
func (p *Poll) Accept(d *Delivery, r input.Report) (from datatypes.Micros, err error) {
	s := p.State
	if err := CheckTraits(r); err != nil {
		return 0, err
	}
	if err := input.MixedYears([]input.Report{{Name: s.YearFile, Year: s.Year}, r}); err != nil {
		return 0, err
	}
	if s.Year == 0 {
		s.Year, s.YearFile = r.Year, r.Name
	}
	p.gather(d.packer)
	s.Progress.Of(d.table).Rows += r.Rows
	p.Arrived(d.table)

	if d.late > 0 {
		s.Progress.Late += d.late
		p.Warnf("%s: %d of its rows came too late and were left out; they lie more than {dedup_range} %v behind the watermark, %s",
			r.Name, d.late, p.Params.Range, When(s.Progress.Watermark(), s.Progress.Dated))
	}
	for rejects, err := range r.AllRejects() {
		if err != nil {
			return 0, err
		}
		p.Reject(r.Name, rejects)
	}
	if n := r.RejectCount(); n > 0 {
		p.Warnf("%s: %d of its rows are bad, and are listed in %s", r.Name, n, p.Params.Rejects)
	}
	for _, warning := range r.Warnings {
		text := warning.AsFlags()
		if len(s.Warned) < maxWarned && !slices.Contains(s.Warned, text) {
			s.Warned = append(slices.Clip(s.Warned), text)
			p.Warnf("%s: %s", r.Name, text)
		}
	}

	before := s.Clocks[d.table]
	s.Clocks.Observe(d.table, d.times)
	now := s.Clocks[d.table]
	s.Progress.Dated = s.Progress.Dated || r.Dated && now.Now != before.Now
	// Until a table's clock has started, all its times are unconfirmed.
	if outlier := now.FirstUnconfirmed(); outlier != 0 && now.Now != 0 && (before.FirstUnconfirmed() == 0 || before.Now != now.Now) {
		p.Warnf("%s: the time %d µs lies far beyond the other %v, which have reached %s; its row counts, but the watermark follows only if more such times come",
			r.Name, outlier, d.table, When(now.Now, s.Progress.Dated))
	}
	return min(d.earliest, now.Now), nil
}

// gather adds events to those that the poll will emit. Many small deliveries then cost few elements.
func (p *Poll) gather(events *dedup.Packer) {
	if p.events == nil {
		p.events = events
		return
	}
	events.Flush(func(_ string, batch dedup.Batch) {
		for e := range batch.All() {
			p.events.Add(e)
		}
	})
}

// Reject counts and lists bad rows under a name, without a warning. [Poll.Accept] does so for those in its report.
func (p *Poll) Reject(name string, rows []input.Reject) {
	p.State.Progress.Rejects += int64(len(rows))
	p.update.BadRows = append(p.update.BadRows, BadRows{File: name, Rows: rows})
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

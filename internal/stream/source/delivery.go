package source

import (
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/clock"
)

// maxWarned bounds State.Warned.
const maxWarned = 20

// Delivery holds rows that came together: a file, a part of one, or what a partition gave in one poll.
// Nothing of it counts until it is accepted, within the same call of Feed.Read.
type Delivery struct {
	// lateOrOld counts the late rows of a rewritten file that lie among its earlier times.
	lateOrOld int64
	// Old describes rows that an earlier reading of the same file had. They are never counted as late.
	Old OldRows

	poll  *Poll
	table spec.Table
	// log, events, times and oldest are set with the first rows.
	log    spec.Log
	events *events
	times  *clock.Times
	oldest datatypes.Micros

	earliest   datatypes.Micros
	rows, late int64
}

// OldRows is the first Count rows of a file, and those with times from First to Last.
type OldRows struct {
	Count       int64
	First, Last datatypes.Micros
}

// NewDelivery returns a delivery with no rows.
func (p *Poll) NewDelivery(table spec.Table) *Delivery {
	return &Delivery{poll: p, table: table, earliest: NoHold}
}

func (d *Delivery) start(log spec.Log) {
	p, batchLog := d.poll, d.poll.State.Progress.BatchLog
	if !p.State.Progress.hasRows() {
		batchLog = log.BatchLog
	}
	d.log, d.events, d.oldest = log, newEvents(batchLog), p.Oldest()
	// A step of the range at most makes no row late that comes in order, and one of the gap is no pause.
	d.times = clock.NewTimes(datatypes.MicrosOf(max(p.Params.Spec.Range(batchLog), p.Params.Spec.Gap, time.Microsecond)))
}

// Accept takes a delivery's events, and moves its table's clock. The report's Name stands in warnings.
// It returns the Backlog.From for input that comes after the delivery in time order.
func (p *Poll) Accept(d *Delivery, r input.Report) (from datatypes.Micros, err error) {
	s := p.State
	if err := p.checkKind(d, r); err != nil {
		return 0, err
	}
	s.Progress.Of(d.table).Rows += r.Rows
	p.Arrived(d.table)
	if err := p.passOn(d, r); err != nil {
		return 0, err
	}
	if d.events != nil {
		p.events = p.events.join(d.events)
		p.moveClock(d, r)
	}
	return min(d.earliest, s.Clocks[d.table].Now), nil
}

// CheckYear notes the trace that the stream is of, and refuses input of the other. A year of 0 fits both.
func (p *Poll) CheckYear(name string, year datatypes.Year) error {
	s := p.State
	if s.Year == 0 {
		s.Year, s.YearFile = year, name
	}
	if year == 0 || year == s.Year {
		return nil
	}
	return input.MixedYears([]input.Report{{Name: s.YearFile, Year: s.Year}, {Name: name, Year: year}})
}

// checkKind notes what kind of log the stream is, and refuses a delivery of another.
func (p *Poll) checkKind(d *Delivery, r input.Report) error {
	progress := &p.State.Progress
	if err := p.CheckYear(r.Name, r.Year); err != nil {
		return err
	}
	if d.events == nil {
		return nil
	}
	if !progress.hasRows() {
		progress.Named, progress.BatchLog = d.log.Named, d.log.BatchLog
	}
	switch {
	case d.log.Named != progress.Named && !p.Params.byInput():
		kind := map[bool]string{true: "names", false: "numbers"}
		return fault.Located(r.Name, 0, fault.Errorf("the jobs of %s have %s, but those read before have %s; one run cannot mix the two",
			r.Name, kind[d.log.Named], kind[progress.Named]))
	case p.Params.Spec.Stream.MaxDelay > 0 && r.Timed && !r.Dated && !progress.Dated:
		return fault.Configf("{max_delay} compares the log's times with the clock, but %s has no dates", r.Name)
	}
	progress.Named = progress.Named || d.log.Named
	return nil
}

// passOn reports a delivery's late rows, its bad rows and the reader's warnings.
func (p *Poll) passOn(d *Delivery, r input.Report) error {
	s := p.State
	if d.late > 0 {
		s.Progress.Late += d.late
		p.Warnf("%s: %d of its rows came too late and were left out; they lie more than {dedup_range} %v behind the watermark, %s",
			r.Name, d.late, p.Params.Spec.Range(s.Progress.BatchLog), When(s.Progress.Watermark(), s.Progress.Dated))
	}
	if d.lateOrOld > 0 {
		p.Warnf("%s was rewritten; %d of its rows are too old to tell from those read before, and were left out", r.Name, d.lateOrOld)
	}
	for rejects, err := range r.AllRejects() {
		if err != nil {
			return err
		}
		p.Reject(r.Name, rejects)
	}
	if n := r.RejectCount(); n > 0 {
		p.Warnf("%s: %d of its rows are bad, and are listed in %s", r.Name, n, p.Params.Spec.Rejects)
	}
	for _, warning := range r.Warnings {
		text := warning.AsFlags()
		if len(s.Warned) < maxWarned && !slices.Contains(s.Warned, text) {
			s.Warned = append(slices.Clip(s.Warned), text)
			p.Warnf("%s: %s", r.Name, text)
		}
	}
	return nil
}

func (p *Poll) moveClock(d *Delivery, r input.Report) {
	s := p.State
	before := s.Clocks[d.table]
	s.Clocks.Observe(d.table, d.times)
	now := s.Clocks[d.table]
	// One outlier must not make a trace look dated. With MaxDelay, the user has said that the log is.
	s.Progress.Dated = s.Progress.Dated || r.Dated && (now.Now != before.Now || p.Params.Spec.Stream.MaxDelay > 0)
	// Until a table's clock has started, all its times are unconfirmed.
	if outlier := now.FirstUnconfirmed(); outlier != 0 && now.Now != 0 && (before.FirstUnconfirmed() == 0 || before.Now != now.Now) {
		p.Warnf("%s: the time %d µs lies far beyond the other %v, which have reached %s; its row counts, but the watermark follows only if more such times come",
			r.Name, outlier, d.table, When(now.Now, s.Progress.Dated))
	}
}

// Reject counts and lists bad rows under a name, without a warning. [Poll.Accept] does so for those in its report.
func (p *Poll) Reject(name string, rows []rows.Reject) {
	p.State.Progress.Rejects += int64(len(rows))
	p.update.BadRows = append(p.update.BadRows, BadRows{File: name, Rows: rows})
}

package source

import (
	"cmp"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/clock"
)

const (
	// maxWarned bounds State.Warned.
	maxWarned = 20
	// maxListed bounds the late rows of one delivery that are listed each by itself.
	maxListed = 100_000
)

// Delivery holds rows that came together: a file, what was added to one, or what a partition gave in one poll.
// Nothing of it counts until it is accepted, which must begin within the same call of Feed.Read.
type Delivery struct {
	// Origin says where a row of the block that is being added stands in the input. It is asked about late rows.
	Origin func(row int) (name string, line int64, text []byte)
	// ReadBefore, if set, tells the rows that are too old, but not late, since an earlier reading had them.
	// They are numbered from 0 through all blocks.
	ReadBefore func(number int64, t datatypes.Micros) bool
	// InParts lets a large delivery wait on disk. It must then be accepted again while it has a [Delivery.Rest].
	InParts bool

	poll  *Poll
	table spec.Table
	// log, events, times and oldest are set with the first rows.
	log    spec.Log
	events *events
	times  *clock.Times
	oldest datatypes.Micros
	// sorter is nil while the delivery is small.
	sorter *sorter

	earliest   datatypes.Micros
	rows, late int64
	lateRows   []BadRows
	begun      bool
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

// Add is a sink for [input.Read]. It must not be called twice at once.
func (d *Delivery) Add(b *rows.Block) {
	if b.Len() == 0 {
		return
	}
	if d.events == nil {
		d.start(b.Log)
	}
	params, endings := &d.poll.Params, d.poll.Params.Spec.Endings()
	for row, t := range b.Times {
		if t >= d.oldest {
			d.times.Add(t)
			d.earliest = min(d.earliest, t)
		}
		switch what := b.Types[row]; {
		case d.table == spec.Tasks && what != datatypes.Submit, d.table == spec.Jobs && !endings.Has(what):
		case t >= d.oldest || t == datatypes.BeforeTrace:
			d.events.add(params, b, row)
		case b.Passes[row] && (d.ReadBefore == nil || !d.ReadBefore(d.rows+int64(row), t)):
			d.addLate(row, t)
		}
	}
	d.rows += int64(b.Len())
	if d.InParts && d.events.size() >= partBytes {
		if d.sorter == nil {
			d.sorter = &sorter{}
		}
		d.sorter.add(d.events.pack())
	}
}

// addLate leaves the watermark out of the reason, so that a row which is read again is not listed again.
func (d *Delivery) addLate(row int, t datatypes.Micros) {
	d.late++
	if d.late > maxListed+1 {
		return
	}
	p, progress := d.poll, &d.poll.State.Progress
	cause := fault.Errorf("the row came too late: its time, %s, lies more than {dedup_range} %v behind the watermark",
		When(t, progress.Dated), p.Params.Spec.Range(progress.BatchLog))
	if d.late > maxListed {
		cause = fault.Errorf("%w; later rows that did so too are counted, and not listed", cause)
	}
	name, line, text := d.Origin(row)
	if len(d.lateRows) == 0 || d.lateRows[len(d.lateRows)-1].File != name {
		d.lateRows = append(d.lateRows, BadRows{File: name})
	}
	last := &d.lateRows[len(d.lateRows)-1]
	last.Rows = append(last.Rows, rows.NewReject(line, text, cause))
}

// Rest returns the time before which all events have been accepted, or [NoHold] if there are no others.
func (d *Delivery) Rest() datatypes.Micros {
	if d.sorter == nil {
		return NoHold
	}
	return d.sorter.until
}

// Accept takes a delivery's events, or the next part of them, and moves its table's clock. The report's Name
// stands in warnings. It returns the Backlog.From for input that comes after the delivery in time order.
func (p *Poll) Accept(d *Delivery, r input.Report) (from datatypes.Micros, err error) {
	if err := p.checkKind(d, r); err != nil {
		return 0, err
	}
	p.Arrived(d.table)
	if d.events != nil && !d.begun {
		d.begun = true
		p.passOnLate(d, r.Name)
		p.moveClock(d, r)
		if d.sorter != nil {
			d.sorter.add(d.events.pack())
		}
		p.events = p.events.join(d.events)
	}
	if d.sorter != nil {
		part := newEvents(p.State.Progress.BatchLog)
		part.names = d.events.names
		if err := d.sorter.take(part.packer); err != nil {
			return 0, err
		}
		p.events = p.events.join(part)
	}
	if d.Rest() == NoHold { // A restart before that reads the input again.
		p.State.Progress.Of(d.table).Rows += r.Rows
		err = p.passOn(r)
	}
	return min(d.earliest, p.State.Clocks[d.table].Now), err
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

func (p *Poll) passOnLate(d *Delivery, name string) {
	if d.late == 0 {
		return
	}
	progress := &p.State.Progress
	progress.Late += d.late
	p.update.BadRows = append(p.update.BadRows, d.lateRows...)
	p.Warnf("%s: %d of its rows came too late, and are listed in %s; they lie more than {dedup_range} %v behind the watermark, %s",
		name, d.late, cmp.Or(p.Params.Spec.Rejects, LateFile(p.Params.Spec.Output)), p.Params.Spec.Range(progress.BatchLog), When(progress.Watermark(), progress.Dated))
}

// LateFile returns the file of an output folder that lists the late rows of a job with no rejects file.
func LateFile(output string) string { return store.Join(output, "_late.csv") }

// passOn reports a delivery's bad rows and the reader's warnings.
func (p *Poll) passOn(r input.Report) error {
	s := p.State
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

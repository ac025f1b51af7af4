package distinct

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job/batchjob"
)

// Fold makes rows of records. It is for one goroutine, and keeps its buffers.
type Fold struct {
	*Schema
	// WithRecords fills in the Records of the blocks of batch jobs.
	WithRecords bool

	records []byte
	take    func(*rows.Block)
	repeats int64
	// slots is a hash table of the records' offsets plus one. earlier gives, by the number of headers that fit
	// before a batch job's record, the same for the last record before it with that ID.
	slots, earlier []int
	// ofArrays holds the notes about whole arrays, by their call.
	ofArrays map[int64][]batchjob.Entry

	block   rows.Block
	texts   []byte
	entries []batchjob.Entry
	row     []value
	job     batchjob.Record
}

// NewFold returns one for the records of a schema.
func NewFold(s *Schema) *Fold {
	return &Fold{Schema: s, block: rows.Block{Values: make([]rows.Values, len(s.Columns))}, row: make([]value, len(s.Columns))}
}

// Run takes all records of a partition or a pass, and changes them. It gives take a row for each event and batch
// job, and returns how many records of SUBMITs were repeats.
func (f *Fold) Run(records []byte, take func(*rows.Block)) (repeats int64) {
	f.records, f.take, f.repeats = records, take, 0
	f.markRepeats()
	for offset := 0; offset < len(records); offset += f.at(offset).size() {
		switch r := f.at(offset); {
		case r.word()&repeatFlag != 0:
		case r.isOfBatchJob() && (f.earlier[offset/headerBytes] != 0 || r.kind().Has(batchjob.Note|batchjob.Dropped) || len(f.ofArrays) > 0):
			f.foldJobs(offset)
		default:
			if r.isOfBatchJob() {
				r.readDetails(&f.job, f.WithRecords || f.hasCalls)
			}
			f.readValues(r)
			f.addRow(r, r.time(), &f.job)
		}
	}
	f.flush()
	return f.repeats
}

func (f *Fold) at(offset int) record { return f.records[offset:] }

// markRepeats leaves one record of each event unmarked, and the last of those with a batch job's ID.
func (f *Fold) markRepeats() {
	most := len(f.records) / headerBytes
	width := bits.Len(uint(most * 3 / 2))
	f.slots = append(f.slots[:0], make([]int, 1<<width)...)
	f.earlier = slices.Grow(f.earlier[:0], most)[:most]
	f.ofArrays = map[int64][]batchjob.Entry{}
	for offset := 0; offset < len(f.records); offset += f.at(offset).size() {
		r := f.at(offset)
		if r.kind().Has(batchjob.OfArray) {
			note := f.entryAt(offset)
			f.ofArrays[note.Call] = append(f.ofArrays[note.Call], note)
			r.setWord(r.word() | repeatFlag)
			continue
		}
		if r.isOfBatchJob() && r.task() == rows.NoTask { // With no ID, each row is a job.
			f.earlier[offset/headerBytes] = 0
			continue
		}
		i := int(r.hash() >> (64 - width))
		for f.slots[i] != 0 && !f.meets(r, f.at(f.slots[i]-1)) {
			i = (i + 1) & (len(f.slots) - 1)
		}
		if r.isOfBatchJob() {
			f.earlier[offset/headerBytes] = f.slots[i]
		}
		if f.slots[i] == 0 {
			f.slots[i] = offset + 1
			continue
		}
		repeat := r
		if old := f.at(f.slots[i] - 1); r.isOfBatchJob() || r.supersedes(old) {
			f.slots[i], repeat = offset+1, old
		}
		repeat.setWord(repeat.word() | repeatFlag)
		if r.word()&typeMask == uint32(datatypes.Submit) {
			f.repeats++
		}
	}
}

// meets reports whether two records are of one event, or have one batch job's ID.
func (f *Fold) meets(r, o record) bool {
	switch {
	case (r.word()^o.word())&typeMask != 0:
		return false
	case r.isOfBatchJob():
		return r.task() == o.task()
	}
	return [3 * 8]byte(r) == [3 * 8]byte(o) && (f.input < 0 || bytes.Equal(f.inputOf(r), f.inputOf(o)))
}

// supersedes chooses between two rows of one event by what they hold, as an event has no later or earlier row.
func (r record) supersedes(old record) bool {
	return cmp.Or(cmp.Compare(r.word()&passesFlag, old.word()&passesFlag), bytes.Compare(r.values(), old.values())) > 0
}

// inputOf returns nil unless each input is a log of its own.
func (f *Fold) inputOf(r record) []byte {
	var v value
	for i, values := 0, r.values(); i <= f.input; i++ {
		values = v.cut(values)
	}
	return v.text
}

func (f *Fold) entryAt(offset int) batchjob.Entry {
	r := f.at(offset)
	e := batchjob.Entry{User: r.job(), Input: crc32.ChecksumIEEE(f.inputOf(r)), Handle: offset}
	r.readDetails(&e.Record, true)
	return e
}

// foldJobs adds the jobs with the ID of the record at last.
func (f *Fold) foldJobs(last int) {
	f.entries = f.entries[:0]
	for next := last + 1; next != 0; next = f.earlier[(next-1)/headerBytes] {
		e := f.entryAt(next - 1)
		f.entries = append(f.entries, e)
		if !e.Kind.Has(batchjob.Note) {
			f.repeats++
		}
	}
	f.entries = append(f.entries, f.ofArrays[f.entries[0].Call]...)
	batchjob.Fold(f.entries, func(job *batchjob.Record, records []batchjob.Entry) {
		f.repeats--
		latest := f.at(records[0].Handle)
		f.readValues(latest)
		for _, e := range records[1:] {
			f.fillGaps(f.at(e.Handle), latest.time() != job.Submit && f.at(e.Handle).time() == job.Submit)
		}
		f.addRow(latest, job.Submit, job)
		f.test()
	})
}

func (f *Fold) readValues(r record) {
	values := r.values()
	for i := range f.row {
		values = f.row[i].cut(values)
	}
}

// fillGaps takes the values that the row lacks from an earlier record. If only that has the job's submit time, as
// before a resize, it gives the dates too.
func (f *Fold) fillGaps(earlier record, hasSubmit bool) {
	var v value
	values := earlier.values()
	for i := range f.row {
		if values = v.cut(values); f.row[i].isAbsent() || (hasSubmit && columns.DateColumns[f.Columns[i].Name] != "") {
			f.row[i] = v
		}
	}
}

// addRow appends the values that were read to the block. Their texts stay in the records' memory.
func (f *Fold) addRow(r record, time datatypes.Micros, job *batchjob.Record) {
	b := &f.block
	if isTrace := r.word()&traceFlag != 0; isTrace != b.Trace || r.isOfBatchJob() != b.BatchLog || b.Len() == rows.MaxRows {
		f.flush()
		b.Trace, b.BatchLog = isTrace, r.isOfBatchJob()
	}
	b.Jobs = append(b.Jobs, r.job())
	b.Times = append(b.Times, time)
	task := r.task()
	if r.isOfBatchJob() && job.Member > 0 { // Checkpoints hold this.
		task = int64((uint64(task)+uint64(job.Member)<<40)*0x9e3779b97f4a7c15>>2) | 1<<62
	}
	b.Tasks = append(b.Tasks, task)
	b.Types = append(b.Types, r.eventType())
	b.Passes = append(b.Passes, r.word()&passesFlag != 0)
	if f.WithRecords && b.BatchLog {
		b.Records = append(b.Records, *job)
	}
	for i := range f.row {
		switch v, into := &f.row[i], &b.Values[i]; {
		case f.Columns[i].Kind != columns.Text && v.derived != 0:
			into.Numbers = append(into.Numbers, job.Number(v.derived))
		case f.Columns[i].Kind != columns.Text:
			into.Numbers = append(into.Numbers, v.number)
		case v.derived != 0:
			start := len(f.texts)
			f.texts = job.AppendText(f.texts, v.derived)
			into.Texts = append(into.Texts, slices.Clip(f.texts[start:]))
		default:
			into.Texts = append(into.Texts, v.text)
		}
	}
}

// test judges the last row again, now that it has the values of all its job's records.
func (f *Fold) test() {
	b, passes := &f.block, true
	row := b.Len() - 1
	for i := range f.tests {
		passes = passes && b.Values[len(f.Columns)-len(f.tests)+i].Passes(&f.tests[i], row)
	}
	b.Passes[row] = passes
}

func (f *Fold) flush() {
	if f.block.Len() > 0 {
		f.take(&f.block)
	}
	f.block.Truncate(0)
	f.texts = f.texts[:0]
}

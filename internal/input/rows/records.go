package rows

import (
	"cmp"
	"hash/crc32"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// recordReader reads what the rows of a batch log tell of their jobs.
type recordReader struct {
	needs batchjob.ColumnSet
	// starts and ends read those times, and states remembers what the states came to.
	starts, ends timeReader
	states       memo
	// read holds the records of the rows whose values are being read, and flaws what is wrong with them.
	read  []batchjob.Record
	flaws []flaw

	// These are room for a column.
	room    [MaxRows]batchjob.Record
	texts   [MaxRows][]byte
	numbers [MaxRows]int64
	values  Values
}

// flaw makes a row bad if one of the columns that it spoils is needed.
type flaw struct {
	row    int
	spoils batchjob.ColumnSet
	cause  error
}

func (r *recordReader) use(l *columns.Layout) {
	r.needs, r.starts, r.ends = l.Needs(), newTimeReader(l), newTimeReader(l)
}

func (r *recordReader) flawOf(row int, c batchjob.Column) error {
	for _, f := range r.flaws {
		if f.row == row && f.spoils.Has(c) {
			return f.cause
		}
	}
	return nil
}

// readRecords fills in one for each row, as far as it is needed.
func (b *Builder) readRecords(cells Cells, rows []uint16, submits []datatypes.Micros, tasks []int64) {
	r, sources, told := &b.records, &b.Layout.Record, &b.told
	records := r.room[:len(rows)]
	if block := &b.Block; b.flags.Folds {
		extend(&block.Records, block.Len()-len(block.Records))
		records = block.Records[block.Len()-len(rows):]
	}
	r.read, r.flaws = records, r.flaws[:0]
	for i := range records {
		records[i] = batchjob.Blank(submits[i])
		b.Place.Row++
		records[i].Place, records[i].Kind = b.Place, sources.Kind|told.Kind
	}
	if b.flags.Folds || r.needs.Has(batchjob.CallNumber) {
		b.readCalls(cells, rows, tasks)
		b.readClusters(cells, rows)
	}
	if r.needs&batchjob.OfLife != 0 || told.Kind != 0 {
		b.readLives(cells, rows)
	}
	if r.needs&batchjob.OfCores != 0 {
		b.readCounts(&sources.Cores, batchjob.OfCores, cells, rows, func(at int, n int64) { records[at].Cores = n })
	}
	if r.needs&batchjob.OfGPUs != 0 {
		b.readCounts(&sources.GPUs, batchjob.OfGPUs, cells, rows, func(at int, n int64) { records[at].GPUs = n })
	}
}

func (b *Builder) readCalls(cells Cells, rows []uint16, tasks []int64) {
	r := &b.records
	var ids [][]byte
	for i, task := range tasks {
		r.read[i].Call = task
		if task < hashedTask { // The ID is a bare number.
			continue
		}
		if ids == nil {
			ids = textsOf(&b.Layout.Roles[spec.Task], cells, rows, &r.texts)
		}
		r.read[i].Call = batchTaskNamed(batchjob.CallOf(b.taskOr(ids[i])))
	}
}

func (b *Builder) readClusters(cells Cells, rows []uint16) {
	r, source := &b.records, &b.Layout.Record.Cluster
	if source.IsAbsent() {
		return
	}
	r.values.Texts = r.values.Texts[:0]
	b.readColumn(&valueColumn{Column: &columns.Column{}, Source: source}, cells, rows, nil, &r.values, nil)
	for i, name := range r.values.Texts {
		r.read[i].Cluster = crc32.ChecksumIEEE(name)
	}
}

func (b *Builder) readCounts(source *columns.Source, spoils batchjob.ColumnSet, cells Cells, rows []uint16, set func(at int, n int64)) {
	r := &b.records
	r.values.Numbers = r.values.Numbers[:0]
	b.readColumn(&valueColumn{Column: &columns.Column{Kind: columns.Integer}, Source: source}, cells, rows, nil, &r.values, func(at int, cause error) bool {
		r.flaws = append(r.flaws, flaw{at, spoils, cause})
		return true
	})
	for at, n := range r.values.Numbers {
		if n.Present {
			set(at, n.Digits)
		}
	}
}

// readLives reads how far each job has come, and when.
func (b *Builder) readLives(cells Cells, rows []uint16) {
	r, sources, told := &b.records, &b.Layout.Record, &b.told
	for i, t := range b.readTimes(&r.starts, &sources.Start, batchjob.OfStart, cells, rows) {
		r.read[i].Start = datatypes.Micros(t)
	}
	for i, t := range b.readTimes(&r.ends, &sources.End, batchjob.OfEnd, cells, rows) {
		r.read[i].End = datatypes.Micros(t)
	}
	statuses := r.numbers[:len(rows)]
	if sources.State.IsAbsent() || told.Status != (batchjob.Status{}) {
		for i := range statuses {
			statuses[i] = packStatus(told.Status)
		}
	} else {
		r.states.getAll(textsOf(&sources.State, cells, rows, &r.texts), statuses, r.learnState)
	}
	for i, status := range statuses {
		record := &r.read[i]
		record.Status = batchjob.Status{Phase: batchjob.Phase(status >> 8), Ending: batchjob.Ending(status)}
		record.Logged = cmp.Or(told.Logged, batchjob.Never)
		if told.Lengths {
			setLengths(record, told.Wait, told.Run)
		}
		if record.Ending == batchjob.Kill && record.Start == record.End && hasNodes(textsOf(&sources.Nodes, cells, rows[i:i+1], &r.texts)[0]) {
			record.Kind |= batchjob.Ran
		}
		if len(r.flaws) > 0 && !record.Kind.Has(batchjob.Resized) {
			r.excuseForecasts(i, record.Phase)
		}
		record.Settle()
		if (record.Start != batchjob.Never && record.Start < record.Submit) || (record.End != batchjob.Never && record.End < max(record.Start, record.Submit)) {
			b.putInOrder(i)
		}
	}
}

// excuseForecasts is for the times of steps that have not come, which count for nothing however they are written.
func (r *recordReader) excuseForecasts(row int, phase batchjob.Phase) {
	r.flaws = slices.DeleteFunc(r.flaws, func(f flaw) bool {
		return f.row == row && (phase == batchjob.Queued || (phase == batchjob.Started && f.spoils == batchjob.OfEnd))
	})
}

func packStatus(s batchjob.Status) int64 { return int64(s.Phase)<<8 | int64(s.Ending) }

func (r *recordReader) learnState(text []byte) int64 {
	const longestRemembered = 100
	status := packStatus(batchjob.SlurmStatus(text))
	if len(text) > 0 && len(text) <= longestRemembered {
		r.states.put(string(text), status)
	}
	return status
}

func hasNodes(list []byte) bool {
	return !cell.Absent(list) && string(list) != "None assigned" && string(list) != "(null)"
}

func setLengths(r *batchjob.Record, wait, run datatypes.Micros) {
	switch {
	case wait != batchjob.Never:
		r.Start = r.Submit + wait
	case run != batchjob.Never:
		r.Start, r.Kind = r.Submit, r.Kind|batchjob.NoWait
	}
	if run != batchjob.Never {
		r.End = r.Start + run
	}
}

// readTimes returns those of a step in the jobs' lives, with [batchjob.Never] where one has not come that far.
func (b *Builder) readTimes(reader *timeReader, source *columns.Source, spoils batchjob.ColumnSet, cells Cells, rows []uint16) []int64 {
	r := &b.records
	times := r.numbers[:len(rows)]
	for i, text := range textsOf(source, cells, rows, &r.texts) {
		t, ok := reader.readQuickly(text)
		switch {
		case ok && len(text) >= cell.DateTimeBytes: // Some numbers stand for a time that has not come.
		case columns.IsNoTime(cell.Trim(text)):
			t = batchjob.Never
		default:
			var err error
			if t, _, err = reader.read(text); err != nil {
				t = batchjob.Never
				r.flaws = append(r.flaws, flaw{i, spoils, &cellError{b.Layout.TitleAt(source.Place), slices.Clone(cell.Trim(text)), err}})
			}
		}
		times[i] = int64(t)
	}
	return times
}

var (
	errStartsEarly = errOutOfOrder("starts before it was submitted")
	errEndsEarly   = errOutOfOrder("ends before it started")
)

func errOutOfOrder(what string) error {
	return fault.Errorf("the job %s, by over a minute; if the log has local times and the clocks went back, give their {time_zone}", what)
}

// putInOrder is for a record with a time that lies before the one that it follows. In an hour that comes twice,
// that shows it to be of the second.
func (b *Builder) putInOrder(row int) {
	r, clock := &b.records, &b.Layout.Clock
	record := &r.read[row]
	after := func(first, t datatypes.Micros) datatypes.Micros {
		if t != batchjob.Never && t < first-batchjob.MaxSkew && b.Layout.Dated {
			if later := datatypes.Micros(clock.Later(int64(t))); later >= first {
				return later
			}
		}
		return t
	}
	record.Start = after(record.Submit, record.Start)
	record.End = after(max(record.Start, record.Submit), record.End)
	if record.Start != batchjob.Never && record.Start < record.Submit-batchjob.MaxSkew {
		r.flaws = append(r.flaws, flaw{row, batchjob.SetOf(batchjob.Wait), errStartsEarly})
	}
	if record.Start != batchjob.Never && record.End != batchjob.Never && record.End < record.Start-batchjob.MaxSkew {
		r.flaws = append(r.flaws, flaw{row, batchjob.OfRun, errEndsEarly})
	}
}

// derive returns a standard column's value in one row. A step that folds gets none, but the row may be bad.
func (b *Builder) derive(c *valueColumn, row int) (text []byte, n cell.Number, err error) {
	r := &b.records
	if len(r.flaws) > 0 {
		err = r.flawOf(row, c.Source.OfRecord)
	}
	switch isText := c.Kind == columns.Text; {
	case err != nil:
	case !isText && c.Source.OfRecord == batchjob.HowEnded: // It makes the error that any text does.
		text = r.read[row].Ending.Text()
	case c.folded:
	case isText:
		text = r.read[row].AppendText(nil, c.Source.OfRecord)
	default:
		n = r.read[row].Number(c.Source.OfRecord)
	}
	return text, n, err
}

package rows

import (
	"unicode/utf8"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
)

// GridScanner is the fast path of text with names, date-times or words for types. It reads the cells of many
// rows, one column after the other, as the [Numbers] that the [Rules] take. Every other row, and every error,
// is left to [Builder.Add].
type GridScanner struct {
	into *Builder
	cut  GridCutter
	// rules is nil if each row must go through Add.
	rules *Rules
	// readers are for the cells that are not in the usual spelling.
	readers [End]func(text []byte) int64
	// pace is as in a [Scanner].
	pace  int
	found [MaxCut]Numbers
	// grid is that of the last cut. newJobs means that some of its jobs' names are not in the builder's memo.
	// The number of such a job is its row's index.
	grid    *Grid
	newJobs bool
}

// NewGridScanner returns the fast path for the builder's layout.
func (b *Builder) NewGridScanner(cut GridCutter) *GridScanner {
	s := &GridScanner{into: b, cut: cut, pace: 1}
	if l := b.Layout; (l.Rule == nil || l.Exempt.Test != nil) && !l.Has(spec.TypeName) {
		s.rules = b.rulesOfReaders()
		for r := range End {
			s.readers[r] = b.reader(r)
		}
	}
	return s
}

// Scan takes some good rows at the start of data, which ends in "\n", and says how far they reach. It leaves
// a bad row to be looked at again.
func (s *GridScanner) Scan(data []byte) (length, lines int) {
	s.grid, lines = s.cut(data, s.found[:s.pace])
	found := s.found[:lines]
	if s.rules != nil && len(found) > 0 {
		s.read(found)
	}
	s.pace = min(2*lines+1, MaxCut)
	trims := s.into.names.trims
	for lines = s.takePlain(found, 0); lines < len(found); lines = s.takePlain(found, lines+1) {
		if s.into.Add(s.grid.Cells(lines)) != nil {
			s.pace = 1
			break
		}
		if s.into.names.trims != trims { // The row stood for so many that they were flushed.
			lines++
			break
		}
	}
	if lines > 0 {
		length = int(found[lines-1][End])
	}
	return length, lines
}

// takePlain takes the rows from first on, and returns the first that is not plain.
func (s *GridScanner) takePlain(found []Numbers, first int) int {
	if s.rules == nil || first == len(found) || found[first][spec.Time] == NotPlain {
		return first
	}
	b, before := s.into, len(s.into.rows)
	taken := s.rules.Take(found[first:], func(row int) [][]byte { return s.grid.Cells(first + row) })
	for i := before; s.newJobs && i < len(b.rows); i++ {
		if r := &b.rows[i]; r.Job < MaxCut { // It is no ID yet: see newJobs.
			r.Job = b.jobNamed(s.cell(spec.Job, int(r.Job)))
		}
	}
	return first + taken
}

func (s *GridScanner) cell(r spec.Role, row int) []byte {
	return s.into.Layout.Roles[r].Of(s.grid.Cells(row))
}

// read sets the numbers of the grid's rows.
func (s *GridScanner) read(found []Numbers) {
	b, l := s.into, s.into.Layout
	b.remember()
	s.newJobs = false
	for _, r := range [...]spec.Role{spec.Time, spec.Type, spec.Job, spec.Task, spec.CollectionType} {
		switch {
		case l.Roles[r].Place < 0:
			s.readFixed(r, found)
		case r == spec.Time:
			s.readTimes(found)
		case r == spec.Type:
			s.lookUp(r, b.recent.types, found)
		case r == spec.Job && l.Named:
			s.lookUp(r, b.names.memo(), found)
		case r == spec.Task && l.NamedTasks:
			s.readTaskNames(found)
		default:
			s.readDigits(r, found)
		}
	}
	if l.Rule != nil {
		s.leaveToRule(found)
	}
	for _, row := range s.grid.Escaped {
		if row < len(found) {
			found[row][spec.Time] = NotPlain
		}
	}
}

// readOne returns the number of any cell.
func (s *GridScanner) readOne(r spec.Role, row int, text []byte) int64 {
	n := s.readers[r](text)
	if r == spec.Job && s.into.Layout.Named && n != NotPlain {
		s.newJobs = true
		return int64(row)
	}
	return n
}

func (s *GridScanner) readFixed(r spec.Role, found []Numbers) {
	n := s.readOne(r, 0, s.into.Layout.Roles[r].Fixed)
	for i := range found {
		found[i][r] = n
	}
}

func (s *GridScanner) column(r spec.Role) column {
	return s.grid.column(s.into.Layout.Roles[r].Place)
}

func (s *GridScanner) readTimes(found []Numbers) {
	c, recent, line := s.column(spec.Time), &s.into.recent, int64(0)
	for i := range found {
		start, end := c.at(i, line)
		t, ok := recent.quickTime(c.data[start:end])
		if !ok {
			t = datatypes.Micros(s.readers[spec.Time](c.data[start:end]))
		}
		found[i][spec.Time], line = int64(t), found[i][End]
	}
}

// lookUp reads a column of few distinct texts.
func (s *GridScanner) lookUp(r spec.Role, known memo, found []Numbers) {
	c, line := s.column(r), int64(0)
	for i := range found {
		start, end := c.at(i, line)
		line = found[i][End]
		if length := end - start; length-1 < shortBytes {
			key := shortKey((*[shortBytes]byte)(c.data[start:]), length)
			if e := &known[known.place(key)]; e.key == key && len(e.text) == int(length) {
				found[i][r] = e.number
				continue
			}
		}
		n, isKnown := known.get(c.data[start:end])
		if !isKnown || start == end {
			n = s.readOne(r, i, s.cell(r, i))
		}
		found[i][r] = n
	}
}

func (s *GridScanner) readTaskNames(found []Numbers) {
	b, c, line := s.into, s.column(spec.Task), int64(0)
	isUTF8, hashes := utf8.Valid(c.data[:found[len(found)-1][End]]), b.hashesTasks()
	for i := range found {
		start, end := c.at(i, line)
		n := &found[i]
		switch line = n[End]; {
		case !isUTF8 || start == end || !isVisible(c.data[start]) || !isVisible(c.data[end-1]):
			n[spec.Task] = s.readOne(spec.Task, i, s.cell(spec.Task, i))
		case hashes:
			n[spec.Task] = b.taskNamed(c.data[start:end], datatypes.EventType(n[spec.Type]))
		default:
			n[spec.Task] = NoTask
		}
	}
}

func (s *GridScanner) readDigits(r spec.Role, found []Numbers) {
	c, line := s.column(r), int64(0)
	for i := range found {
		start, end := c.at(i, line)
		n, ok := cell.ReadDigits((*[cell.MaxDigits]byte)(c.data[start:]), end-start)
		if !ok {
			n = s.readOne(r, i, s.cell(r, i))
		}
		found[i][r], line = n, found[i][End]
	}
}

// leaveToRule marks the rows that are not exempt from the layout's Rule.
func (s *GridScanner) leaveToRule(found []Numbers) {
	exempt := &s.into.Layout.Exempt
	c, line := s.grid.column(exempt.Place), int64(0)
	for i := range found {
		start, end := c.at(i, line)
		if !exempt.Test(c.data[start:end]) {
			found[i][spec.Time] = NotPlain
		}
		line = found[i][End]
	}
}

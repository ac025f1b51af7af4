package rows

import (
	"slices"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/spec"
)

// Lines is where a [Cutter] leaves what it has found.
type Lines struct {
	// Starts has the offset of each line, and then that of the last one's end.
	Starts [MaxRows + 1]uint32
	// Numbers has a column for each role. An empty cell is [NoNumber].
	Numbers [NumVectors][MaxRows]int64
}

// Cutter is a text format's part of a [Scanner].
type Cutter interface {
	// Cut takes the first lines of data, which ends in "\n". It stops after most, or at a line that it cannot
	// vouch for, and returns how many it has taken.
	Cut(data []byte, most int) int
	// Cells gives the cells of the last Cut.
	Cells
}

// Scanner takes the good rows of text that have one line each, many at a time.
type Scanner struct {
	// byDigits is nil unless a role of bare digits is just that number.
	byDigits, byTexts *scan
}

// NewScanner returns the one for the builder's layout, or nil if each row must go through [Builder.Add].
//
// newCutter returns a cutter that leaves its findings in lines. With digits set, that reads the roles' cells
// itself and stops at one that is not bare digits, and only the cells of the values are asked of it.
func (b *Builder) NewScanner(newCutter func(lines *Lines, digits bool) Cutter) *Scanner {
	newScan := func(digits bool) *scan {
		s := &scan{into: b, digits: digits, pace: 1}
		if s.vectors = b.NewVectors(nil); s.vectors == nil {
			return nil
		}
		s.cutter = newCutter(&s.lines, digits)
		s.vectors.Cells = s.cutter
		for code := range s.typeOfCode {
			s.typeOfCode[code] = Odd
		}
		return s
	}
	s := &Scanner{byTexts: newScan(false)}
	if s.byTexts == nil {
		return nil
	}
	if b.Layout.DigitsAreNumbers() {
		s.byDigits = newScan(true)
	}
	return s
}

// Scan takes rows from the start of data, which ends in "\n", and says how far they reach. It leaves a bad row
// to be looked at again.
func (s *Scanner) Scan(data []byte) (length, lines int) {
	for more := true; more && length < len(data); {
		var n, l int
		if s.byDigits != nil {
			n, l, _ = s.byDigits.next(data[length:])
		}
		if l > 0 {
			s.byTexts.pace = 1
		} else {
			n, l, more = s.byTexts.next(data[length:])
		}
		length, lines = length+n, lines+l
	}
	return length, lines
}

// scan turns the lines of one cutter into vectors.
type scan struct {
	into    *Builder
	cutter  Cutter
	digits  bool
	lines   Lines
	vectors *Vectors
	// pace is how many lines are cut at once. It grows with those that were taken, so that few are cut in vain.
	pace       int
	typeOfCode [256]int64
	// texts is room for a column, and cells for a row, of which those at the places needed are looked at.
	texts  [MaxRows][]byte
	cells  [][]byte
	needed []int
}

// next takes the lines of one cut, and reports whether the line after them is worth another.
func (s *scan) next(data []byte) (length, lines int, more bool) {
	b, v := s.into, s.vectors
	v.Len = s.cutter.Cut(data, s.pace)
	if v.Len > 0 {
		s.readRoles()
		lines = b.Take(v, 0)
	}
	for lines < v.Len && !s.digits && b.Add(s.cellsOf(lines)) == nil {
		lines = b.Take(v, lines+1)
	}
	more = lines == s.pace
	s.pace = min(2*lines+1, MaxRows)
	return int(s.lines.Starts[lines]), lines, more
}

func (s *scan) cellsOf(row int) [][]byte {
	if l := s.into.Layout; s.cells == nil {
		s.needed = l.Places()
		s.cells = make([][]byte, slices.Max(append(s.needed, 0))+1)
	}
	for _, place := range s.needed {
		s.cutter.Texts(place, everyRow[row:row+1], s.cells[place:place+1])
	}
	return s.cells
}

func (s *scan) readRoles() {
	l, v := s.into.Layout, s.vectors
	for r := range NumVectors {
		place, numbers := l.Roles[r].Place, s.lines.Numbers[r][:v.Len]
		switch {
		case place < 0:
			continue
		case s.digits:
			s.convertDigits(r, numbers)
		default:
			s.readTexts(r, s.column(place), numbers)
		}
		v.Roles[r] = bounded(numbers)
	}
	for _, exemption := range l.Exempt {
		s.leaveToRule(s.column(exemption.Place), exemption.Test)
	}
}

func (s *scan) column(place int) [][]byte {
	texts := s.texts[:s.vectors.Len]
	s.cutter.Texts(place, everyRow[:len(texts)], texts)
	return texts
}

// bounded returns numbers as a vector. Four at a time, the comparisons need not wait for each other.
func bounded(numbers []int64) Vector {
	low, high, rest := numbers[0], numbers[0], numbers
	for ; len(rest) >= 4; rest = rest[4:] {
		low = min(low, min(min(rest[0], rest[1]), min(rest[2], rest[3])))
		high = max(high, max(max(rest[0], rest[1]), max(rest[2], rest[3])))
	}
	for _, n := range rest {
		low, high = min(low, n), max(high, n)
	}
	return Vector{Values: numbers, Low: low, High: high}
}

// convertDigits turns times into microseconds, and codes into types.
func (s *scan) convertDigits(r spec.Role, numbers []int64) {
	switch times := &s.into.times; {
	case r == spec.Time && times.unit != 1:
		for i, n := range numbers {
			numbers[i] = n * times.unit
			if n > times.longest {
				numbers[i] = Odd
			}
		}
	case r == spec.Type:
		for i, code := range numbers {
			t := s.typeOfCode[uint8(code)]
			if t == Odd || code != int64(uint8(code)) {
				t = s.learnCode(code)
			}
			numbers[i] = t
		}
	}
}

func (s *scan) learnCode(code int64) int64 {
	if code == NoNumber {
		return Odd
	}
	var room [cell.MaxDigits]byte
	t := s.into.Number(spec.Type, strconv.AppendInt(room[:0], code, 10))
	if code < int64(len(s.typeOfCode)) {
		s.typeOfCode[code] = t
	}
	return t
}

// readTexts has a quick way for each role's usual spelling, and leaves the others to [Builder.Number].
func (s *scan) readTexts(r spec.Role, texts [][]byte, numbers []int64) {
	b, l := s.into, s.into.Layout
	slowly := func(text []byte) int64 { return b.Number(r, text) }
	switch {
	case r == spec.Time:
		for i, text := range texts {
			t, ok := b.times.readQuickly(text)
			numbers[i] = int64(t)
			if !ok {
				numbers[i] = slowly(text)
			}
		}
	case r == spec.Type:
		b.types.getAll(texts, numbers, slowly)
	case r == spec.Job && l.Named:
		b.jobs.getAll(texts, numbers, slowly)
	case r == spec.Task && l.NamedTasks:
		types, hashes := &s.vectors.Roles[spec.Type], b.hashesTasks()
		for i, text := range texts {
			switch {
			case !isPlainName(text):
				numbers[i] = slowly(text)
			case hashes:
				numbers[i] = b.taskNamed(text, datatypes.EventType(types.At(uint16(i))))
			default:
				numbers[i] = NoTask
			}
		}
	default:
		for i, text := range texts {
			n, ok := quickDigits(text)
			if !ok {
				n = slowly(text)
			}
			numbers[i] = n
		}
	}
}

// leaveToRule marks the rows that are not exempt from the layout's Rule as odd.
func (s *scan) leaveToRule(texts [][]byte, isExempt func([]byte) bool) {
	times := &s.vectors.Roles[spec.Time]
	for i, text := range texts {
		if !isExempt(text) {
			times.Values[i], times.Low = Odd, Odd
		}
	}
}

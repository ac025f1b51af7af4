package rows

// Cutter is a text format's part of the fast path.
type Cutter interface {
	// Cut reads the numbers of the first lines of data, which ends in "\n". It stops at a line that it cannot
	// vouch for, or when found is full, and returns how many it has read.
	Cut(data []byte, found []Numbers) int
	// Cells returns those of a line of the last Cut. Only the cells of the layout's Values need be set.
	Cells(line int) [][]byte
}

// MaxCut is the most lines that are cut at once. It keeps their numbers in the first-level cache.
const MaxCut = 128

// Scanner joins a format's cutter to the rules.
type Scanner struct {
	rules  *Rules
	cutter Cutter
	found  [MaxCut]Numbers
	// pace is how many rows are cut at once. It starts again from 1 when the rules refuse a row, so that
	// no more rows are cut in vain than were taken.
	pace int
}

// NewScanner returns the fast path for the builder's layout, or nil if it cannot read that exactly.
func (b *Builder) NewScanner(cutter Cutter) *Scanner {
	rules := b.Rules()
	if rules == nil {
		return nil
	}
	s := &Scanner{rules: rules, cutter: cutter, pace: 1}
	for i := range s.found {
		s.found[i] = Blank
	}
	return s
}

// Scan takes the plain rows at the start of data, which ends in "\n", and says how far they reach.
func (s *Scanner) Scan(data []byte) (length, lines int) {
	for length < len(data) {
		pace := s.pace
		cut := s.cutter.Cut(data[length:], s.found[:pace])
		if cut == 0 {
			break
		}
		taken := s.rules.Take(s.found[:cut], s.cutter.Cells)
		if taken > 0 {
			length, lines = length+int(s.found[taken-1][End]), lines+taken
		}
		s.pace = min(2*pace, MaxCut)
		if taken < cut {
			s.pace = 1
		}
		if taken < pace {
			break
		}
	}
	return length, lines
}

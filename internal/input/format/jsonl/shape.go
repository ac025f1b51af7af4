package jsonl

import (
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// The limits keep input of ever new shapes cheap.
const (
	maxSteps      = 4096
	maxChoices    = 16
	maxShapeBytes = 8 << 10
	// After freeMisses, only one line in learnInterval that fits no shape is learnt.
	freeMisses, learnInterval = 200, 100
)

// shapes is the rows.Cutter of JSON Lines. An exporter writes few shapes of line, which differ from
// row to row only in their strings and numbers. Once [scanner] has checked a line, another with the
// same text around valid strings and numbers is valid too, and has its values in the same places.
//
// The shapes form a tree, so that an optional field costs one more comparison and not a fresh start.
type shapes struct {
	file          *file
	readsNumbers  bool
	root          *shapeStep
	steps, misses int
	// kept lists the places whose cells are kept, and grid says where they are in each line that was cut.
	kept  []int
	grid  rows.Grid
	cells [][]byte
	// lines has the numbers of the last cut, and so says where each line ends.
	lines []rows.Numbers
}

// pieceBytes is the most text in a piece.
const pieceBytes = 32

// shapePiece is text between values, and what follows it. The quotes around a string belong to the text.
type shapePiece struct {
	// text is filled up with zeros, and mask covers the rest of it.
	text, mask [pieceBytes / 8]uint64
	length     uint8
	then       sequel
	// slot is the role of a wanted value, or where the bounds of a kept one go.
	slot int32
}

// sequel is what follows a piece. Each kind of number comes right after that kind of string.
type sequel uint8

const (
	anyString sequel = iota
	anyNumber
	wantedString
	wantedNumber
	keptString
	keptNumber
	moreText
	nextLine
)

// shapeStep is a piece in the tree. If it fits, the line goes on with next, and if not, other is tried.
type shapeStep struct {
	shapePiece
	next, other *shapeStep
}

// newShapes returns those that read the roles as numbers, or else keep every cell that is needed.
func newShapes(f *file, readsNumbers bool) *shapes {
	s := &shapes{file: f, readsNumbers: readsNumbers, cells: make([][]byte, len(f.titles))}
	for place := range s.cells {
		isValue := slices.ContainsFunc(f.Values, func(v columns.Source) bool { return v.Place == place })
		if isValue || (!readsNumbers && f.Needs(place)) {
			s.kept = append(s.kept, place)
		}
	}
	s.grid = rows.Grid{Slots: make([]int, len(s.cells)), Stride: 2 * len(s.kept), Cells: s.Cells}
	s.grid.Bounds = make([]uint32, rows.MaxCut*s.grid.Stride)
	for i, place := range s.kept {
		s.grid.Slots[place] = 2 * i
	}
	return s
}

// Cut looks at bytes between the length and the capacity of data.
func (s *shapes) Cut(data []byte, found []rows.Numbers) int {
	g, at := &s.grid, 0
	g.Data, g.Escaped, s.lines = data, g.Escaped[:0], found
	for i := range found {
		if at == len(data) {
			return i
		}
		bounds := g.Bounds[i*g.Stride:][:g.Stride]
		for slot := 0; slot < len(bounds)-1; slot += 2 {
			bounds[slot], bounds[slot+1] = 0, 1 // No value starts a line, so this stands for none.
		}
		found[i] = rows.Blank
		length, escaped := s.root.match(data[at:cap(data)], &found[i], bounds)
		if length < 0 {
			return i
		}
		if escaped {
			g.Escaped = append(g.Escaped, i)
		}
		at += length
		found[i][rows.End] = int64(at)
	}
	return len(found)
}

// cutGrid is a rows.GridCutter.
func (s *shapes) cutGrid(data []byte, found []rows.Numbers) (*rows.Grid, int) {
	return &s.grid, s.Cut(data, found)
}

func (s *shapes) Cells(line int) [][]byte {
	g := &s.grid
	data, bounds := g.Data, g.Bounds[line*g.Stride:]
	if line > 0 {
		data = data[s.lines[line-1][rows.End]:]
	}
	for i, place := range s.kept {
		s.cells[place] = nil
		if start := bounds[2*i]; start > 0 {
			s.cells[place] = valueText(data[start : bounds[2*i+1]-1])
		}
	}
	return s.cells
}

// match returns the length of the line that starts data, or [malformed] if it has none of the tree's shapes.
// It cannot run past the line's end, which no value holds, and no text but a shape's last. It sets the bounds
// of the kept values, and reports whether one has an escape.
func (step *shapeStep) match(data []byte, n *rows.Numbers, bounds []uint32) (length int, escaped bool) {
	for at := 0; step != nil && len(data)-at >= text.Lookahead; {
		ahead := (*[text.Lookahead]byte)(data[at:])
		if (cell.Word(ahead[0:])^step.text[0])&step.mask[0]|(cell.Word(ahead[8:])^step.text[1])&step.mask[1]|
			(cell.Word(ahead[16:])^step.text[2])&step.mask[2]|(cell.Word(ahead[24:])^step.text[3])&step.mask[3] != 0 {
			step = step.other
			continue
		}
		length := min(int(step.length), pieceBytes)
		value, end := (*[cell.MaxDigits]byte)(ahead[length:]), at+length
		switch step.then {
		case nextLine:
			return end, escaped
		case anyString, keptString:
			quote := end - 1
			for stop := 8; stop == 8 && end+8 <= len(data); end += stop {
				stop = plainBytes(cell.Word(data[end:]))
			}
			if byteAt(data, end) != '"' {
				end, escaped = skipString(data, quote)-1, escaped || step.then == keptString
			}
			if step.then == keptString && end >= 0 {
				bounds[step.slot], bounds[step.slot+1] = uint32(quote), uint32(end+2)
			}
		case anyNumber, keptNumber:
			start := end
			end = skipNumber(data, start)
			if step.then == keptNumber && end >= 0 {
				bounds[step.slot], bounds[step.slot+1] = uint32(start), uint32(end+1)
			}
		case wantedString, wantedNumber:
			digits := cell.CountDigits(value)
			if digits == 0 || (step.then == wantedNumber && digits > 1 && value[0] == '0') {
				end = malformed
			} else {
				n[step.slot], _ = cell.ReadDigits(value, uint32(digits))
				end += digits
			}
		}
		if end < 0 {
			step = step.other
		} else {
			step, at = step.next, end
		}
	}
	return malformed, false
}

// learn notes the shape of a good row, whose cells lie in line. That ends in "\n".
func (s *shapes) learn(line []byte, cells [][]byte) {
	s.misses++
	if line[0] != '{' || len(line) > maxShapeBytes || (s.misses > freeMisses && s.misses%learnInterval != 0) {
		return
	}
	if s.steps >= maxSteps {
		s.root, s.steps = nil, 0
	}
	link := &s.root
	for _, piece := range s.shapeOf(line, cells) {
		for choices := 1; *link != nil && (*link).shapePiece != piece; choices++ {
			if choices == maxChoices {
				return
			}
			link = &(*link).other
		}
		if *link == nil {
			*link = &shapeStep{shapePiece: piece}
			s.steps++
		}
		link = &(*link).next
	}
}

// shapeOf cuts a line at its values. It returns nil if a cell that is read as a number is not bare digits.
func (s *shapes) shapeOf(line []byte, cells [][]byte) []shapePiece {
	// wanted points at the cell of each role, and then at each that is kept.
	wanted := make([]*byte, int(rows.End)+len(s.kept))
	for i := range wanted {
		source := columns.Source{Place: -1}
		if i >= int(rows.End) {
			source.Place = s.kept[i-int(rows.End)]
		} else if s.readsNumbers {
			source.Place = s.file.Roles[i].Place
		}
		value := source.Of(cells)
		switch {
		case value == nil:
		case i < int(rows.End) && skipDigits(value, 0) != len(value):
			return nil
		default:
			wanted[i] = &value[:1][0] // An empty string lies at its closing quote.
		}
	}
	var shape []shapePiece
	done := 0
	for i := 0; i < len(line); {
		then, start, end := anyNumber, i, skipNumber(line, i)
		if line[i] == '"' {
			then, end = anyString, skipString(line, i)
		}
		if end < 0 {
			i++
			continue
		}
		i = end
		if byteAt(line, skipSpace(line, end)) == ':' {
			continue // A key stays in the text.
		}
		if then == anyString {
			start, end = start+1, end-1
		}
		slot := slices.Index(wanted, &line[start])
		if slot >= int(rows.End) {
			wanted[slot] = nil
			then, slot = then+keptString, 2*(slot-int(rows.End))
		} else if slot >= 0 {
			wanted[slot] = nil
			then += wantedString
		}
		shape, done = appendPieces(shape, line[done:start], then, max(slot, 0)), end
	}
	if slices.ContainsFunc(wanted, func(p *byte) bool { return p != nil }) {
		return nil // A cell is a copy, as of a value with escapes, or is wanted twice.
	}
	return appendPieces(shape, line[done:], nextLine, 0)
}

func appendPieces(shape []shapePiece, text []byte, then sequel, slot int) []shapePiece {
	for part := range slices.Chunk(text, pieceBytes) {
		piece := shapePiece{length: uint8(len(part)), then: moreText}
		for i, c := range part {
			piece.text[i/8] |= uint64(c) << (i % 8 * 8)
			piece.mask[i/8] |= 0xff << (i % 8 * 8)
		}
		shape = append(shape, piece)
	}
	last := &shape[len(shape)-1]
	last.then, last.slot = then, int32(slot)
	return shape
}

// newDecoder puts the shapes before the scanner, unless the lines are a broker's records.
func (f *file) newDecoder(b *rows.Builder, ofRecords bool) format.Decoder {
	d := &decoder{into: b, scanner: newScanner(f)}
	decoder := format.Decoder{Row: d.row}
	if ofRecords || f.Rule != nil { // A rule may have added rows before it fails, so it gets each line once.
		return decoder
	}
	numbers, cells := newShapes(f, true), newShapes(f, false)
	decoder.Grid = b.NewGridScanner(cells.cutGrid)
	decoder.Scanner = b.NewScanner(numbers)
	d.shapes = []*shapes{cells, numbers}
	if decoder.Scanner == nil {
		d.shapes = d.shapes[:1]
	}
	return decoder
}

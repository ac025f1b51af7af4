package jsonl

import (
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/spec"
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
	root          *shapeStep
	steps, misses int
	// digits lists the roles that are read as numbers, and kept the places whose cells are kept.
	digits []spec.Role
	kept   []int

	// These are of the last cut. bounds has two offsets for each kept value of each line: where it starts in the
	// line, and where it ends. Both are 0 if the line lacks it.
	data   []byte
	lines  *rows.Lines
	bounds []uint32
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

// sequel is what follows a piece.
type sequel uint8

const (
	// The value is only checked.
	anyString sequel = iota
	anyNumber
	// The value is bare digits, which are read.
	wantedString
	wantedNumber
	// The value's bounds are noted.
	keptString
	keptNumber
	moreText
	nextLine
)

var (
	asWanted = map[sequel]sequel{anyString: wantedString, anyNumber: wantedNumber}
	asKept   = map[sequel]sequel{anyString: keptString, anyNumber: keptNumber}
)

// shapeStep is a piece in the tree. If it fits, the line goes on with next, and if not, other is tried.
type shapeStep struct {
	shapePiece
	next, other *shapeStep
}

func newShapes(f *file, lines *rows.Lines, digits bool) *shapes {
	s := &shapes{file: f, lines: lines, kept: f.Places()}
	if digits {
		s.kept = f.ValuePlaces()
		for r := range rows.NumVectors {
			if f.Roles[r].Place >= 0 {
				s.digits = append(s.digits, r)
			}
		}
	}
	s.bounds = make([]uint32, rows.MaxRows*2*len(s.kept))
	return s
}

// Cut looks at bytes between the length and the capacity of data.
func (s *shapes) Cut(data []byte, most int) int {
	s.data = data
	stride, at := 2*len(s.kept), 0
	clear(s.bounds[:most*stride])
	for _, r := range s.digits {
		copy(s.lines.Numbers[r][:most], noNumbers)
	}
	for i := range most {
		if at == len(data) {
			return i
		}
		length := s.root.match(data[at:cap(data)], s.lines, i, s.bounds[i*stride:])
		if length < 0 {
			return i
		}
		at += length
		s.lines.Starts[i+1] = uint32(at)
	}
	return most
}

var noNumbers = slices.Repeat([]int64{rows.NoNumber}, rows.MaxRows)

func (s *shapes) Texts(place int, selected []uint16, into [][]byte) {
	stride, bounds := 2*len(s.kept), s.bounds[2*slices.Index(s.kept, place):]
	for i, row := range selected {
		line, start, end := s.lines.Starts[row], bounds[int(row)*stride], bounds[int(row)*stride+1]
		switch {
		case end == 0:
			into[i] = nil
		case end&escaped != 0:
			into[i] = valueText(s.data[line+start-1 : line+end&^escaped+1])
		default:
			into[i] = s.data[line+start : line+end]
		}
	}
}

// escaped marks the end of a string that is more than its bytes.
const escaped = 1 << 31

// match returns the length of the line that starts data, or [malformed] if it has none of the tree's shapes.
// It cannot run past the line's end, which no value holds, and no text but a shape's last. It sets the numbers
// of that row of lines, and the bounds of the kept values.
func (step *shapeStep) match(data []byte, lines *rows.Lines, row int, bounds []uint32) int {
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
			return end
		case anyString, keptString:
			start, mark := end, uint32(0)
			for stop := 8; stop == 8 && end+8 <= len(data); end += stop {
				stop = plainBytes(cell.Word(data[end:]))
			}
			if byteAt(data, end) != '"' {
				end, mark = skipString(data, start-1)-1, escaped
			}
			if step.then == keptString && end >= 0 {
				bounds[step.slot], bounds[step.slot+1] = uint32(start), uint32(end)|mark
			}
		case anyNumber, keptNumber:
			start := end
			end = skipNumber(data, start)
			if step.then == keptNumber && end >= 0 {
				bounds[step.slot], bounds[step.slot+1] = uint32(start), uint32(end)
			}
		case wantedString, wantedNumber:
			digits := cell.CountDigits(value)
			if digits == 0 || (step.then == wantedNumber && digits > 1 && value[0] == '0') {
				end = malformed
			} else {
				lines.Numbers[step.slot][row], _ = cell.ReadDigits(value, uint32(digits))
				end += digits
			}
		}
		if end < 0 {
			step = step.other
		} else {
			step, at = step.next, end
		}
	}
	return malformed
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
	wanted := make([]*byte, int(rows.NumVectors)+len(s.kept))
	for i := range wanted {
		source := columns.Source{Place: -1}
		if i >= int(rows.NumVectors) {
			source.Place = s.kept[i-int(rows.NumVectors)]
		} else if s.digits != nil {
			source.Place = s.file.Roles[i].Place
		}
		value := source.Of(cells)
		switch {
		case value == nil:
		case i < int(rows.NumVectors) && skipDigits(value, 0) != len(value):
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
		if slot >= int(rows.NumVectors) {
			wanted[slot] = nil
			then, slot = asKept[then], 2*(slot-int(rows.NumVectors))
		} else if slot >= 0 {
			wanted[slot] = nil
			then = asWanted[then]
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
	decoder.Scanner = b.NewScanner(func(lines *rows.Lines, digits bool) rows.Cutter {
		s := newShapes(f, lines, digits)
		d.shapes = append(d.shapes, s)
		return s
	})
	return decoder
}

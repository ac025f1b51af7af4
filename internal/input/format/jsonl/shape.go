package jsonl

import (
	"slices"

	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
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
	// kept lists the places whose cells are kept, and values holds those of each line that was cut.
	kept          []int
	values, cells [][]byte
}

// pieceBytes is the most text in a piece.
const pieceBytes = 32

// shapePiece is text between values, and what follows it. The quotes around a string belong to the text.
type shapePiece struct {
	// text is filled up with zeros, and mask covers the rest of it.
	text, mask [pieceBytes / 8]uint64
	length     uint8
	then       sequel
	// slot is the role of a wanted value, or the index of a kept one.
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
	s.values = make([][]byte, rows.MaxCut*len(s.kept))
	return s
}

// addRows gives b the first lines of data, as long as they have known shapes and are good.
func (s *shapes) addRows(b *rows.Builder, data []byte) (length, lines int) {
	values := s.values[:len(s.kept)]
	for ; length < len(data); lines++ {
		end := s.root.match(data[:cap(data)], length, nil, values)
		for i, place := range s.kept {
			s.cells[place], values[i] = values[i], nil
		}
		if end < 0 || b.Add(s.cells) != nil {
			break
		}
		length = end
	}
	return length, lines
}

// Cut looks at bytes between the length and the capacity of data.
func (s *shapes) Cut(data []byte, found []rows.Numbers) int {
	at := 0
	for i := range found {
		if at == len(data) {
			return i
		}
		values := s.values[i*len(s.kept):][:len(s.kept)]
		clear(values)
		found[i] = rows.Blank
		at = s.root.match(data[:cap(data)], at, &found[i], values)
		if at < 0 {
			return i
		}
		found[i][rows.End] = int64(at)
	}
	return len(found)
}

func (s *shapes) Cells(line int) [][]byte {
	for i, place := range s.kept {
		s.cells[place] = s.values[line*len(s.kept)+i]
	}
	return s.cells
}

// match returns the index after the line at data[at], or [malformed] if it has none of the tree's shapes.
// It cannot run past the line's end, which no value holds, and no text but a shape's last.
func (step *shapeStep) match(data []byte, at int, n *rows.Numbers, kept [][]byte) int {
	for step != nil && len(data)-at >= text.Lookahead {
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
			start := end
			for stop := 8; stop == 8 && end+8 <= len(data); end += stop {
				stop = plainBytes(cell.Word(data[end:]))
			}
			isPlain := byteAt(data, end) == '"'
			if !isPlain {
				end = skipString(data, start-1) - 1
			}
			if step.then == keptString && isPlain {
				kept[step.slot] = data[start:end]
			} else if step.then == keptString && end >= 0 {
				kept[step.slot] = valueText(data[start-1 : end+1])
			}
		case anyNumber:
			end = skipNumber(data, end)
		case keptNumber:
			start := end
			end = skipNumber(data, start)
			kept[step.slot] = data[start:max(start, end)]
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
			if step.then >= keptString {
				kept[step.slot] = nil
			}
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
			then, slot = then+keptString, slot-int(rows.End)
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

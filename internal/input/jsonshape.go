package input

import (
	"math/bits"
	"slices"
)

// The limits keep input of ever new shapes cheap.
const (
	mostSteps    = 4096
	mostChoices  = 16
	longestShape = 8 << 10
	// After freeLessons, only one line in lessonInterval that fits no shape is learnt.
	freeLessons, lessonInterval = 200, 100
)

// jsonShapes is the plain scanner of JSON Lines. An exporter writes few shapes of line, which differ from
// row to row only in their strings and numbers. Once [jsonScanner] has checked a line, another with the
// same text around valid strings and numbers is valid too, and has its values in the same places.
//
// The shapes form a tree, so that an optional field costs one more comparison and not a fresh start.
type jsonShapes struct {
	*plainScanner
	root          *shapeStep
	steps, misses int
}

// pieceBytes is the most text in a piece.
const pieceBytes = 32

// shapePiece is text between values, and what follows it. The quotes around a string belong to the text.
type shapePiece struct {
	// text is filled up with zeros, and mask covers the rest of it.
	text, mask [pieceBytes / 8]uint64
	length     uint8
	then       sequel
	// slot is where a [wantedString] or a [wantedNumber] goes.
	slot slot
}

type sequel uint8

const (
	anyString sequel = iota
	anyNumber
	wantedString
	wantedNumber
	moreText
	nextLine
)

// shapeStep is a piece in the tree. If it fits, the line goes on with next, and if not, other is tried.
type shapeStep struct {
	shapePiece
	next, other *shapeStep
}

func newJSONShapes(rules plainRules) *jsonShapes {
	s := &jsonShapes{}
	s.plainScanner = newScanner(rules, s.cutLines)
	return s
}

// cutLines is a [cutter]. It looks at bytes between the length and the capacity of data.
func (s *jsonShapes) cutLines(data []byte, found []numbers) int {
	at := 0
	for i := range found {
		if at == len(data) {
			return i
		}
		found[i] = s.rules.blank
		if at = s.root.match(data[:cap(data)], at, &found[i]); at < 0 {
			return i
		}
		found[i][slotEnd] = int64(at)
	}
	return len(found)
}

// match returns the index after the line at data[at], or [malformed] if it has none of the tree's shapes.
// It cannot run past the line's end, which no value holds, and no text but a shape's last.
func (step *shapeStep) match(data []byte, at int, n *numbers) int {
	for step != nil && len(data)-at >= lookahead {
		ahead := (*[lookahead]byte)(data[at:])
		if (word(ahead[0:])^step.text[0])&step.mask[0]|(word(ahead[8:])^step.text[1])&step.mask[1]|
			(word(ahead[16:])^step.text[2])&step.mask[2]|(word(ahead[24:])^step.text[3])&step.mask[3] != 0 {
			step = step.other
			continue
		}
		length := min(int(step.length), pieceBytes)
		value, end := (*[mostDigits]byte)(ahead[length:]), at+length
		switch step.then {
		case nextLine:
			return end
		case anyString:
			// Most strings are short numbers.
			if digits := countDigits(value); digits < mostDigits && value[digits] == '"' {
				end += digits
			} else {
				end = skipString(data, end-1) - 1
			}
		case anyNumber:
			end = skipNumber(data, end)
		case wantedString, wantedNumber:
			digits := countDigits(value)
			if digits == 0 || (step.then == wantedNumber && digits > 1 && value[0] == '0') {
				end = malformed
			} else {
				n[step.slot], _ = readDigits(value, uint32(digits))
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

// countDigits returns how many digits text starts with.
func countDigits(text *[mostDigits]byte) int {
	if others := nonDigits(word(text[:]) ^ zeros); others != 0 {
		return bits.TrailingZeros64(others) >> 3
	}
	return 8 + bits.TrailingZeros64(nonDigits(word(text[8:])^zeros))>>3
}

// learn notes the shape of a good row, whose values are v. line ends in "\n".
func (s *jsonShapes) learn(line []byte, v *values) {
	if s.misses++; len(line) > longestShape || (s.misses > freeLessons && s.misses%lessonInterval != 0) {
		return
	}
	if s.steps >= mostSteps {
		s.root, s.steps = nil, 0
	}
	link := &s.root
	for _, piece := range shapeOf(line, v, s.rules.slots()) {
		for choices := 1; *link != nil && (*link).shapePiece != piece; choices++ {
			if choices == mostChoices {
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

// shapeOf cuts a line at its values. It returns nil if one that we need is not bare digits.
func shapeOf(line []byte, v *values, slots slot) []shapePiece {
	var wanted [slotEnd]*byte
	for s := range slots {
		if text := v[slotColumns[s]]; text != nil {
			if skipDigits(text, 0) != len(text) {
				return nil
			}
			wanted[s] = &text[0]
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
		if i = end; byteAt(line, skipSpace(line, end)) == ':' {
			continue // A key stays in the text.
		}
		if then == anyString {
			start, end = start+1, end-1
		}
		s := slices.Index(wanted[:], &line[start])
		if s >= 0 {
			wanted[s], then = nil, [...]sequel{anyString: wantedString, anyNumber: wantedNumber}[then]
		}
		shape, done = appendPieces(shape, line[done:start], then, slot(max(s, 0))), end
	}
	if wanted != [slotEnd]*byte{} {
		return nil // A value was written with escapes, so v holds a copy.
	}
	return appendPieces(shape, line[done:], nextLine, 0)
}

func appendPieces(shape []shapePiece, text []byte, then sequel, s slot) []shapePiece {
	for part := range slices.Chunk(text, pieceBytes) {
		piece := shapePiece{length: uint8(len(part)), then: moreText}
		for i, c := range part {
			piece.text[i/8] |= uint64(c) << (i % 8 * 8)
			piece.mask[i/8] |= 0xff << (i % 8 * 8)
		}
		shape = append(shape, piece)
	}
	last := &shape[len(shape)-1]
	last.then, last.slot = then, s
	return shape
}

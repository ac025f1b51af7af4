package input

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// The limits keep input of ever new shapes cheap.
const (
	mostSteps   = 4096
	mostChoices = 16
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

// shapePiece is the text since the previous value, and what follows it.
type shapePiece struct {
	text string
	then valueKind
	// slot is where a [wantedDigits] or a [wantedNumber] goes.
	slot slot
}

type valueKind uint8

const (
	anyString valueKind = iota
	anyNumber
	wantedDigits // between quotes, which are part of the text around them
	wantedNumber
	lineEnd // which the text has held already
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
		found[i] = s.rules.blank
		if at = s.root.match(data, at, &found[i]); at < 0 {
			return i
		}
		found[i][slotEnd] = int64(at)
	}
	return len(found)
}

// match returns the index after the line at data[at], or [malformed] if it has none of the tree's shapes.
func (step *shapeStep) match(data []byte, at int, n *numbers) int {
	for step != nil {
		start, end := at+len(step.text), malformed
		if start <= len(data) && string(data[at:start]) == step.text {
			switch step.then {
			case lineEnd:
				return start
			case anyString:
				end = skipString(data, start)
			case anyNumber:
				end = skipNumber(data, start)
			default:
				value, length := leadingNumber(data[start:])
				if length == 1 || (length > 1 && (step.then == wantedDigits || data[start] != '0')) {
					n[step.slot], end = value, start+length
				}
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

// leadingNumber reads the digits, up to [mostDigits], that text starts with. A line end must follow them.
func leadingNumber(text []byte) (n int64, length int) {
	if cap(text) < mostDigits || len(text) == 0 {
		return 0, 0
	}
	head := (*[mostDigits]byte)(text[:mostDigits])
	high := binary.LittleEndian.Uint64(head[:]) ^ zeros
	if length = bits.TrailingZeros64(nonDigits(high)) / 8; length < 8 {
		return eightDigits(high << ((64 - 8*length) & 63)), length
	}
	length += bits.TrailingZeros64(nonDigits(binary.LittleEndian.Uint64(head[8:])^zeros)) / 8
	n, _ = readDigits(head, uint32(length))
	return n, length
}

// learn notes the shape of a good row, whose values are v. line ends in "\n".
func (s *jsonShapes) learn(line []byte, v *values) {
	if s.misses++; s.misses > freeLessons && s.misses%lessonInterval != 0 {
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
	for i := 0; i < len(line) && len(shape) < mostSteps; {
		piece, start, end := shapePiece{then: anyNumber}, i, skipNumber(line, i)
		if line[i] == '"' {
			piece.then, end = anyString, skipString(line, i)
		}
		if end < 0 {
			i++
			continue
		}
		if i = end; byteAt(line, skipSpace(line, end)) == ':' {
			continue // A key stays in the text.
		}
		if inner := bytes.Trim(line[start:end], `"`); len(inner) > 0 && slices.Contains(wanted[:], &inner[0]) {
			piece.slot = slot(slices.Index(wanted[:], &inner[0]))
			wanted[piece.slot] = nil
			if piece.then == anyNumber {
				piece.then = wantedNumber
			} else {
				piece.then, start, end = wantedDigits, start+1, end-1
			}
		}
		piece.text, done = string(line[done:start]), end
		shape = append(shape, piece)
	}
	if wanted != [slotEnd]*byte{} {
		return nil // A value was written with escapes, so v holds a copy.
	}
	return append(shape, shapePiece{text: string(line[done:]), then: lineEnd})
}

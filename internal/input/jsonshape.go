package input

import (
	"bytes"
	"slices"

	"example.com/jobstages/datatypes"
)

// jsonShapes is the fast path for JSON Lines. An exporter writes few shapes of line, which differ from
// row to row only in their strings and numbers. Once [jsonScanner] has checked a line, another with the
// same text around valid strings and numbers is valid too, and has its values in the same places.
type jsonShapes struct {
	// known has the most recently useful first.
	known  []jsonShape
	misses int
}

// jsonShape is a line cut at its values. Its last piece has no value.
type jsonShape []shapePiece

type shapePiece struct {
	// before is the text since the previous value.
	before string
	// column is colOther for a value that is only checked.
	column column
	quoted bool
}

// scan reads a line of a known shape, if the values that we need are bare digits and the row is a job's.
func (s *jsonShapes) scan(line []byte, year datatypes.Year) (Row, bool) {
	var numbers [colMissing]int64
	for i, shape := range s.known {
		if numbers[colTask], numbers[colCollectionType] = NoTask, 0; shape.match(line, &numbers) {
			if i > 0 {
				s.known[i-1], s.known[i] = shape, s.known[i-1]
			}
			t, ok := year.EventType(numbers[colType])
			r := Row{Time: datatypes.Micros(numbers[colTime]), Job: datatypes.JobID(numbers[colJob]), Task: numbers[colTask], Type: t}
			return r, ok && numbers[colCollectionType] == 0
		}
	}
	return Row{}, false
}

func (shape jsonShape) match(line []byte, numbers *[colMissing]int64) bool {
	const mostDigits = 18
	i := 0
	for n := range shape[:len(shape)-1] {
		piece := &shape[n]
		start := i + len(piece.before)
		if start > len(line) || string(line[i:start]) != piece.before {
			return false
		}
		switch {
		case piece.column != colOther:
			var value int64
			for i = start; i < len(line) && line[i]-'0' <= 9; i++ {
				value = value*10 + int64(line[i]-'0')
			}
			if digits := i - start; digits == 0 || digits > mostDigits || (!piece.quoted && digits > 1 && line[start] == '0') {
				return false
			}
			numbers[piece.column] = value
		case piece.quoted:
			i = skipString(line, start)
		default:
			i = skipNumber(line, start)
		}
		if i < 0 {
			return false
		}
	}
	return string(line[i:]) == shape[len(shape)-1].before
}

// learn notes the shape of a good row of a job, whose values are v. Once it knows several, it seldom
// learns another, so that input of ever new shapes stays cheap.
func (s *jsonShapes) learn(line []byte, v *values) {
	const mostShapes, patience = 6, 1000
	if s.misses++; len(s.known) == mostShapes && s.misses%patience != 0 {
		return
	}
	if shape := shapeOf(line, v); shape != nil {
		s.known = append(s.known[:min(len(s.known), mostShapes-1)], shape)
	}
}

// shapeOf returns nil if a value that we need is not bare digits.
func shapeOf(line []byte, v *values) jsonShape {
	var needed [colMissing]*byte
	for c := colTime; c.inRow(); c++ {
		if v[c] != nil {
			if len(v[c]) == 0 || skipDigits(v[c], 0) != len(v[c]) {
				return nil
			}
			needed[c] = &v[c][0]
		}
	}
	var shape jsonShape
	done := 0
	for i := 0; i < len(line); {
		piece, start, end := shapePiece{quoted: line[i] == '"'}, i, skipNumber(line, i)
		if piece.quoted {
			end = skipString(line, i)
		}
		if end < 0 {
			i++
			continue
		}
		if i = end; byteAt(line, skipSpace(line, end)) == ':' {
			continue // A key stays in the text.
		}
		inner := bytes.Trim(line[start:end], `"`)
		if len(inner) > 0 && slices.Contains(needed[:], &inner[0]) {
			piece.column = column(slices.Index(needed[:], &inner[0]))
			needed[piece.column] = nil
			if piece.quoted {
				start, end = start+1, end-1
			}
		}
		piece.before, done = string(line[done:start]), end
		shape = append(shape, piece)
	}
	if needed != [colMissing]*byte{} {
		return nil // A value was written with escapes, so v holds a copy.
	}
	return append(shape, shapePiece{before: string(line[done:])})
}

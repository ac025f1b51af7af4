package input

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// lookahead is how much must follow a row in its buffer, so that a cutter can load whole blocks.
	lookahead = 64
	// mostDigits is the longest number that a cutter reads.
	mostDigits = 16
)

// cutPlan says how to cut rows of delimited text. It takes those with no quote and the right number of
// cells, in which each wanted cell is empty or bare digits. The assembly reads these fields.
type cutPlan struct {
	delimiter byte
	// width counts the columns, and leading those up to the last that is wanted.
	width, leading int
	wanted         []wantedCell
	// starts is room for the offsets at which a row's cells start, and for those of one block more.
	starts []uint32
}

type wantedCell struct{ place, slot uint32 }

// newPlainScanner returns the scanner for delimited text with the given columns.
func newPlainScanner(delimiter byte, columns []column, rules plainRules) *plainScanner {
	return newScanner(rules, newCutPlan(delimiter, columns, rules.slots()).cut)
}

func newCutPlan(delimiter byte, columns []column, slots slot) *cutPlan {
	p := &cutPlan{delimiter: delimiter, width: len(columns)}
	for s := range slots {
		if place := slices.Index(columns, slotColumns[s]); place >= 0 {
			p.wanted = append(p.wanted, wantedCell{uint32(place), uint32(s)})
			p.leading = max(p.leading, place+1)
		}
	}
	p.starts = make([]uint32, 1+p.leading+lookahead)
	return p
}

// cut is a [cutter]. It looks at bytes between the length and the capacity of data.
func (p *cutPlan) cut(data []byte, found []numbers) int {
	data = data[:max(0, min(len(data), cap(data)-lookahead))]
	if !bytes.HasSuffix(data, []byte{'\n'}) {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	if p.width < 2 || len(p.wanted) == 0 {
		return 0
	}
	return p.cutFastest(data, found)
}

// cutByWords is the portable cutter. data ends in "\n", and [lookahead] bytes follow it.
func (p *cutPlan) cutByWords(data []byte, found []numbers) int {
	delimiter, done := [1]byte{p.delimiter}, 0
	for i := range found {
		length := bytes.IndexByte(data[done:], '\n')
		if length < 0 {
			return i
		}
		row := data[done : done+length]
		if bytes.Count(row, delimiter[:]) != p.width-1 || bytes.IndexByte(row, '"') >= 0 {
			return i
		}
		p.findStarts(row)
		for _, cell := range p.wanted {
			start := p.starts[cell.place]
			n, ok := readDigits((*[mostDigits]byte)(row[start:start+mostDigits]), p.starts[cell.place+1]-start-1)
			if !ok {
				return i
			}
			found[i][cell.slot] = n
		}
		done += length + 1
		found[i][slotEnd] = int64(done)
	}
	return len(found)
}

// findStarts fills p.starts for a row of the right width, from a mask of the delimiters in each 32 bytes.
func (p *cutPlan) findStarts(row []byte) {
	starts, needed := p.starts, min(p.leading, p.width-1)
	pattern := eachByte * uint64(p.delimiter)
	for at, n := 0, 0; n < needed; at += 32 {
		block := (*[32]byte)(row[at : at+32])
		mask := equalBytes(block[0:], pattern) | equalBytes(block[8:], pattern)<<8 |
			equalBytes(block[16:], pattern)<<16 | equalBytes(block[24:], pattern)<<24
		for ; mask != 0; mask &= mask - 1 {
			n++
			starts[n] = uint32(at + bits.TrailingZeros64(mask) + 1)
		}
	}
	if p.leading == p.width {
		starts[p.width] = uint32(len(bytes.TrimSuffix(row, []byte{'\r'})) + 1)
	}
}

const (
	eachByte = 0x0101010101010101
	topBits  = eachByte * 0x80
	zeros    = eachByte * '0'
)

func word(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }

// equalBytes returns a bit for each of the first eight bytes of data that equals the bytes of pattern.
func equalBytes(data []byte, pattern uint64) uint64 {
	w := word(data) ^ pattern
	// Adding 0x7f to a byte's low bits sets its top bit unless they are 0. The product gathers the top bits.
	return (^((w&^topBits + eachByte*0x7f) | w) & topBits) * 0x0002040810204081 >> 56
}

// readDigits reads the first length bytes of text, if they are all digits.
func readDigits(text *[mostDigits]byte, length uint32) (n int64, ok bool) {
	w := word(text[:]) ^ zeros
	switch {
	case length == 0:
		return noNumber, true
	case length <= 8:
		w <<= (64 - 8*length) & 63
		return eightDigits(w), nonDigits(w) == 0
	case length <= mostDigits:
		w <<= (128 - 8*length) & 63
		low := word(text[length-8:]) ^ zeros
		return eightDigits(w)*1e8 + eightDigits(low), nonDigits(w)|nonDigits(low) == 0
	}
	return 0, false
}

// nonDigits sets the top bit of the first byte of w that is above 9, and of none before it.
func nonDigits(w uint64) uint64 { return (w | (w + eachByte*0x76)) & topBits }

// eightDigits reads the values from 0 to 9 in the bytes of w as a number, the lowest byte first.
func eightDigits(w uint64) int64 {
	w = w * (10<<8 + 1) >> 8
	w = (w & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return int64((w & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32)
}

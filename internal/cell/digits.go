package cell

import (
	"encoding/binary"
	"math/bits"
)

// The functions of this file read eight bytes at a time, for the fast paths.

// MaxDigits is the longest number that they read.
const MaxDigits = 16

const (
	eachByte = 0x0101010101010101
	topBits  = eachByte * 0x80
	zeros    = eachByte * '0'
)

// Word returns the first eight bytes of data, the first as the lowest.
func Word(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }

// EqualBytes returns a bit for each of the first eight bytes of data that equals c.
func EqualBytes(data []byte, c byte) uint64 {
	w := Word(data) ^ (eachByte * uint64(c))
	// Adding 0x7f to a byte's low bits sets its top bit unless they are 0. The product gathers the top bits.
	return (^((w&^topBits + eachByte*0x7f) | w) & topBits) * 0x0002040810204081 >> 56
}

// ReadDigits reads the first length bytes of text, if they are all digits. No bytes are -1.
func ReadDigits(text *[MaxDigits]byte, length uint32) (n int64, ok bool) {
	w := Word(text[:]) ^ zeros
	switch {
	case length == 0:
		return -1, true
	case length <= 8:
		w <<= (64 - 8*length) & 63
		return eightDigits(w), nonDigits(w) == 0
	case length <= MaxDigits:
		w <<= (128 - 8*length) & 63
		low := Word(text[length-8:]) ^ zeros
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

// CountDigits returns how many digits text starts with.
func CountDigits(text *[MaxDigits]byte) int {
	if others := nonDigits(Word(text[:]) ^ zeros); others != 0 {
		return bits.TrailingZeros64(others) >> 3
	}
	return 8 + bits.TrailingZeros64(nonDigits(Word(text[8:])^zeros))>>3
}

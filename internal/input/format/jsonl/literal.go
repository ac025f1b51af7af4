package jsonl

import (
	"encoding/binary"
	"math/bits"
)

// This file passes over the strings and numbers that lie between the fixed texts of a shape.

// malformed is what its functions return in place of the index after the value that starts at data[i].
const malformed = -1

func skipString(data []byte, i int) int {
	if byteAt(data, i) != '"' {
		return malformed
	}
	for i++; i < len(data); i++ {
		for plain := 8; plain == 8 && i+8 < len(data); i += plain {
			plain = plainBytes(binary.LittleEndian.Uint64(data[i:]))
		}
		switch c := data[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return malformed
		case c == '\\':
			if i = skipEscape(data, i); i < 0 {
				return i
			}
			i--
		}
	}
	return malformed
}

// plainBytes counts those of a word that come before a quote, a backslash or a control character.
func plainBytes(word uint64) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	quotes, slashes := word^(ones*'"'), word^(ones*'\\')
	return bits.TrailingZeros64(((quotes-ones)|(slashes-ones)|(word-ones*' '))&^word&tops) >> 3
}

func skipEscape(data []byte, i int) int {
	switch byteAt(data, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for n := 2; n < 6; n++ {
			if c := byteAt(data, i+n); c-'0' > 9 && (c|0x20)-'a' > 5 {
				return malformed
			}
		}
		return i + 6
	}
	return malformed
}

func skipNumber(data []byte, i int) int {
	if byteAt(data, i) == '-' {
		i++
	}
	if byteAt(data, i) == '0' {
		i++
	} else if i = skipDigits(data, i); i < 0 {
		return i
	}
	if byteAt(data, i) == '.' {
		if i = skipDigits(data, i+1); i < 0 {
			return i
		}
	}
	if byteAt(data, i)|0x20 == 'e' {
		if sign := byteAt(data, i+1); sign == '+' || sign == '-' {
			i++
		}
		return skipDigits(data, i+1)
	}
	return i
}

func skipDigits(data []byte, i int) int {
	start := i
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return malformed
	}
	return i
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\r' || data[i] == '\t') {
		i++
	}
	return i
}

// byteAt returns 0, which JSON allows nowhere, past the end of data.
func byteAt(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

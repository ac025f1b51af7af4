package jsonl

import (
	"encoding/binary"
	"math/bits"
)

// The functions of this file return the index after the JSON that starts at data[i], or one of these.
const (
	malformed = -1
	tooDeep   = -2
)

// skipValue passes over a value that stands within depth objects or arrays.
func skipValue(data []byte, i, depth int) int {
	switch byteAt(data, i) {
	case '"':
		return skipString(data, i)
	case '{':
		return skipMembers(data, i, depth+1, '}')
	case '[':
		return skipMembers(data, i, depth+1, ']')
	case 't':
		return skipWord(data, i, "true")
	case 'f':
		return skipWord(data, i, "false")
	case 'n':
		return skipWord(data, i, "null")
	}
	return skipNumber(data, i)
}

func skipMembers(data []byte, i, depth int, closer byte) int {
	if depth > maxDepth {
		return tooDeep
	}
	i = skipSpace(data, i+1)
	if byteAt(data, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if i = skipString(data, i); i < 0 {
				return i
			}
			if i = skipSpace(data, i); byteAt(data, i) != ':' {
				return malformed
			}
			i = skipSpace(data, i+1)
		}
		if i = skipValue(data, i, depth); i < 0 {
			return i
		}
		switch i = skipSpace(data, i); byteAt(data, i) {
		case closer:
			return i + 1
		case ',':
			i = skipSpace(data, i+1)
		default:
			return malformed
		}
	}
}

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

func skipWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return malformed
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

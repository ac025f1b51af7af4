package rows

import (
	"github.com/cespare/xxhash/v2"

	"example.com/jobstages/internal/cell"
)

// memo is a cache of the numbers that some texts came to. Its length is a power of two. A short text is
// hashed and compared as two words, which is several times faster than a map: see BenchmarkMemo.
type memo []memoEntry

type memoEntry struct {
	key    memoKey
	text   string
	number int64
}

// shortBytes is the longest text that a [memoKey] stands for.
const shortBytes = 16

// memoKey is a short text, filled up with zeros. For a longer one it is a hash.
type memoKey struct{ head, tail uint64 }

// keyMasks has, for each length, the bits of a key that hold text.
var keyMasks = func() (masks [shortBytes + 1]memoKey) {
	for n := range masks {
		masks[n] = memoKey{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// shortKey returns that of the first length bytes of text.
func shortKey(text *[shortBytes]byte, length uint32) memoKey {
	mask := &keyMasks[length]
	return memoKey{cell.Word(text[:]) & mask.head, cell.Word(text[8:]) & mask.tail}
}

func keyOf(text []byte) memoKey {
	if len(text) > shortBytes {
		return memoKey{head: xxhash.Sum64(text)}
	}
	var short [shortBytes]byte
	return shortKey(&short, uint32(copy(short[:], text)))
}

// place returns the index of a key's entry. It may also be in the neighbouring one, so that two busy texts
// seldom push each other out.
func (m memo) place(k memoKey) int {
	return int((k.head*0x9e3779b97f4a7c15^k.tail)*0xd6e8feb86659fd93>>48) & (len(m) - 1)
}

// get takes a text that is not empty.
func (m memo) get(text []byte) (number int64, known bool) {
	i := m.place(keyOf(text))
	if m[i].text != string(text) {
		i ^= 1
	}
	return m[i].number, m[i].text == string(text)
}

func (m memo) put(text string, number int64) {
	key := keyOf([]byte(text))
	i := m.place(key)
	if m[i].text != "" {
		m[i^1] = m[i]
	}
	m[i] = memoEntry{key, text, number}
}

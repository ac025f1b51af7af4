package rows

import (
	"github.com/cespare/xxhash/v2"

	"example.com/jobstages/internal/cell"
)

// memo is a cache of the numbers that some texts came to. Its zero value is empty. A short text is hashed and
// compared as two words, which is several times faster than a map: see BenchmarkMemo.
type memo struct {
	// entries has a power of two for its length, and grows with puts.
	entries []memoEntry
	puts    int
}

type memoEntry struct {
	key    memoKey
	text   string
	number int64
}

const (
	// shortBytes is the longest text that a [memoKey] stands for.
	shortBytes     = 16
	maxMemoEntries = 1 << 16
)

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
func shortKey(text *[shortBytes]byte, length int) memoKey {
	mask := &keyMasks[length]
	return memoKey{cell.Word(text[:]) & mask.head, cell.Word(text[8:]) & mask.tail}
}

func keyOf(text []byte) memoKey {
	if len(text) > shortBytes {
		return memoKey{head: xxhash.Sum64(text)}
	}
	var short [shortBytes]byte
	return shortKey(&short, copy(short[:], text))
}

// place returns the index of a key's entry. It may also be in the neighbouring one, so that two busy texts
// seldom push each other out.
func (m *memo) place(k memoKey) int {
	return int((k.head*0x9e3779b97f4a7c15^k.tail)*0xd6e8feb86659fd93>>48) & (len(m.entries) - 1)
}

// get never knows the empty text.
func (m *memo) get(text []byte) (number int64, known bool) {
	if len(text) == 0 || m.entries == nil {
		return 0, false
	}
	i := m.place(keyOf(text))
	if m.entries[i].text != string(text) {
		i ^= 1
	}
	return m.entries[i].number, m.entries[i].text == string(text)
}

// getAll sets the number of each text, or else what miss returns for it. It may look at the bytes between the
// length and the capacity of a text.
func (m *memo) getAll(texts [][]byte, numbers []int64, miss func(text []byte) int64) {
	for i, text := range texts {
		if uint(len(text)-1) < shortBytes && cap(text) >= shortBytes && m.entries != nil {
			key := shortKey((*[shortBytes]byte)(text[:shortBytes]), len(text))
			if e := &m.entries[m.place(key)]; e.key == key && len(e.text) == len(text) {
				numbers[i] = e.number
				continue
			}
		}
		n, known := m.get(text)
		if !known {
			n = miss(text)
		}
		numbers[i] = n
	}
}

func (m *memo) put(text string, number int64) {
	m.puts++
	if len(m.entries) < min(4*m.puts, maxMemoEntries) {
		m.entries = make([]memoEntry, max(64, 4*len(m.entries)))
	}
	key := keyOf([]byte(text))
	i := m.place(key)
	if m.entries[i].text != "" {
		m.entries[i^1] = m.entries[i]
	}
	m.entries[i] = memoEntry{key, text, number}
}

package input

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
)

const (
	// windowBytes is how far into a row the cells that we need may reach.
	windowBytes = 56
	// lookahead is how much must follow a row's start, in its chunk's buffer, for loads of whole words.
	lookahead = 80
)

// plainScanner is the fast path: a row with no quotes, which has only bare digits up to the last cell that
// we need. It allocates nothing, and leaves every other row, and every error, to [decoder.decodeRow].
type plainScanner struct {
	delimiter [1]byte
	// leading counts the columns up to the last that we need, and trailing those after it.
	leading, trailing int
	// These are the columns' places. The last two are -1 if there is no such column.
	time, job, code, task, collectionType int
	// types is indexed by code. It is empty if no row can be plain.
	types []datatypes.EventType
	// only holds the types for which the job and the task are worked out. All are checked.
	only Types
}

func newPlainScanner(l *layout, only Types) plainScanner {
	place := func(c column) int { return slices.Index(l.columns, c) }
	s := plainScanner{
		delimiter: [1]byte{l.delimiter}, only: only,
		time: place(colTime), job: place(colJob), code: place(colType), task: place(colTask), collectionType: place(colCollectionType),
	}
	s.leading = 1 + max(s.time, s.job, s.code, s.task, s.collectionType)
	s.trailing = len(l.columns) - s.leading
	for code := int64(0); s.leading < len(cellStarts{}); code++ {
		t, ok := l.year.EventType(code)
		if !ok {
			break
		}
		s.types = append(s.types, t)
	}
	return s
}

// cellStarts holds the offset of each leading cell, and of the one after them.
type cellStarts [16]uint8

func (c *cellStarts) cell(place int) (start, digits uint8) {
	start = c[place&15]
	return start, c[(place+1)&15] - start - 1
}

// scan reads row, which ends in "\n", into r. It looks at bytes between the row's length and its capacity.
func (s *plainScanner) scan(row []byte, r *Row) bool {
	if cap(row) < lookahead || len(s.types) == 0 {
		return false
	}
	head := (*[lookahead]byte)(row[:lookahead])
	// Each bit of stops marks a byte that is no digit. The first few must be the delimiters. Finding
	// them all at once spares the processor a mispredicted branch for each cell.
	stops := nonDigits(head[0:]) | nonDigits(head[8:])<<8 | nonDigits(head[16:])<<16 | nonDigits(head[24:])<<24 |
		nonDigits(head[32:])<<32 | nonDigits(head[40:])<<40 | nonDigits(head[48:])<<48 | 1<<63
	var starts cellStarts
	var stop int
	var last, wrong byte = s.delimiter[0], 0
	for n := 1; n <= s.leading; n++ {
		wrong |= last ^ s.delimiter[0]
		stop = bits.TrailingZeros64(stops) & 63
		stops = stops&(stops-1) | 1<<63
		starts[n&15], last = uint8(stop+1), head[stop]
	}
	if wrong != 0 || stop >= windowBytes {
		return false
	}
	if s.trailing == 0 {
		if last != '\n' && last != '\r' {
			return false
		}
	} else if last != s.delimiter[0] || bytes.Count(row[stop:], s.delimiter[:]) != s.trailing {
		return false
	}

	timeAt, timeDigits := starts.cell(s.time)
	jobAt, jobDigits := starts.cell(s.job)
	codeAt, codeDigits := starts.cell(s.code)
	taskAt, taskDigits := uint8(0), uint8(1)
	if s.task >= 0 {
		taskAt, taskDigits = starts.cell(s.task)
	}
	code := int(head[codeAt&63] - '0')
	if (timeDigits-1)|(jobDigits-1)|(taskDigits-1) >= 16 || codeDigits != 1 || code >= len(s.types) {
		return false
	}
	if s.collectionType >= 0 {
		if at, digits := starts.cell(s.collectionType); digits != 1 || head[at&63] != '0' {
			return false
		}
	}
	r.Time, r.Type, r.Task = datatypes.Micros(number(head, timeAt, timeDigits)), s.types[code], NoTask
	if s.only.has(r.Type) {
		r.Job = datatypes.JobID(number(head, jobAt, jobDigits))
		if s.task >= 0 {
			r.Task = number(head, taskAt, taskDigits)
		}
	}
	return true
}

// nonDigits returns a bit for each of the first eight bytes of data that is not a digit.
func nonDigits(data []byte) uint64 {
	word := binary.LittleEndian.Uint64(data) ^ 0x3030303030303030
	// Adding 0x76 sets a byte's top bit from 10 on. Only a byte beyond ASCII carries, and that spoils just
	// the bits after its own, where the row has been given up anyway. The product gathers the top bits.
	return ((word | (word + 0x7676767676767676)) & 0x8080808080808080) * 0x0002040810204081 >> 56
}

// number reads 1 to 16 digits at head[at].
func number(head *[lookahead]byte, at, digits uint8) int64 {
	word := binary.LittleEndian.Uint64(head[at&63:])
	if digits <= 8 {
		return eightDigits(word << ((64 - 8*digits) & 63))
	}
	return eightDigits(word<<((128-8*digits)&63))*1e8 + eightDigits(binary.LittleEndian.Uint64(head[(at+digits-8)&63:]))
}

// eightDigits reads the digits in the bytes of word, the lowest byte first. A zero byte counts as "0".
func eightDigits(word uint64) int64 {
	word = (word & 0x0f0f0f0f0f0f0f0f) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return int64((word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32)
}

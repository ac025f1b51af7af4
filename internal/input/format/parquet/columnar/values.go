package columnar

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

var errShort = errors.New("a page holds fewer values than it should")

func errEncoding(e format.Encoding) error {
	return Unsupported(fmt.Sprintf("has pages in the Parquet encoding %v, which is not read; write it again with another tool", e))
}

// vector is the decoded values of a page or a dictionary, without the nulls.
type vector struct {
	count int
	// data holds them back to back. If they have no fixed width, offsets holds where each starts, and the end.
	data    []byte
	offsets []uint32
	// own is the vector's memory, where data may be the page itself.
	own []byte
}

func (v *vector) value(i, width int) []byte {
	if width == 0 {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*width : (i+1)*width]
}

func (v *vector) decode(c *Column, e format.Encoding, page []byte, count int) (err error) {
	switch {
	case count <= 0:
		v.data = nil
	case c.physical == format.Boolean:
		err = v.decodeBooleans(e, page, count)
	case e == format.Plain && c.width > 0:
		v.data = page
	default:
		err = v.decodeByLibrary(c, e, page, count)
	}
	// There may be more, as some writers pad a page.
	if err == nil && (count < 0 || len(v.data) < count*c.width || c.width == 0 && count > 0 && len(v.offsets) <= count) {
		err = errShort
	}
	v.count = count
	return err
}

func (v *vector) decodeByLibrary(c *Column, e format.Encoding, page []byte, count int) error {
	var stored parquet.Type
	switch c.physical {
	case format.Int32:
		stored = parquet.Int32Type
	case format.Int64:
		stored = parquet.Int64Type
	case format.Float:
		stored = parquet.FloatType
	case format.Double:
		stored = parquet.DoubleType
	case format.ByteArray:
		stored = parquet.ByteArrayType
	default:
		stored = parquet.FixedLenByteArrayType(c.width)
	}
	switch e {
	case format.Plain, format.ByteStreamSplit:
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		if _, claimed, _ := deltaHeader(page); claimed != uint64(count) {
			return errShort
		}
	case format.DeltaByteArray:
		if err := checkSharedPrefixes(page, count); err != nil {
			return err
		}
	default:
		return errEncoding(e)
	}
	values, err := stored.Decode(stored.NewValues(v.own[:0], v.offsets[:0]), page, parquet.LookupEncoding(e))
	if errors.Is(err, encoding.ErrNotSupported) {
		return errEncoding(e)
	} else if err != nil {
		return errShort
	}
	v.data, v.offsets = values.Data()
	v.own = v.data
	for i, end := range v.offsets {
		if int(end) > len(v.data) || i > 0 && end < v.offsets[i-1] {
			return errShort
		}
	}
	return nil
}

func (v *vector) decodeBooleans(e format.Encoding, page []byte, count int) error {
	flags := make([]int32, count)
	switch e {
	case format.Plain:
		bitpack.Unpack(flags, page[:cap(page)], 1)
	case format.RLE:
		runs, _ := cutPrefixed(page)
		if err := decodeRuns(flags, runs, 1, noDictionary); err != nil {
			return err
		}
	default:
		return errEncoding(e)
	}
	v.own = resize(v.own, count)
	for i, flag := range flags {
		v.own[i] = byte(flag & 1)
	}
	v.data = v.own
	return nil
}

// cutPrefixed takes off the bytes that follow their own length.
func cutPrefixed(data []byte) (prefixed, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

// countPresent counts the rows that are not null. Unless that is all of them, it fills in their levels.
func countPresent(levels []int32, runs []byte, rows int, present int32) (int, []int32, error) {
	if header, length := binary.Uvarint(runs); header == uint64(rows)<<1 && length < len(runs) && int32(runs[length]) == present {
		return rows, levels, nil
	}
	levels = resize(levels, rows)
	err := decodeRuns(levels, runs, uint(bits.Len32(uint32(present))), noDictionary)
	count := 0
	for _, level := range levels {
		if level == present {
			count++
		}
	}
	return count, levels, err
}

// decodeIndex reads positions in a dictionary of the given size.
func decodeIndex(index []int32, page []byte, size int) error {
	if len(index) == 0 {
		return nil
	}
	return decodeRuns(index, page[1:], uint(page[0]), size)
}

// noDictionary is the size to give [decodeRuns] for numbers that are no positions in one.
const noDictionary = math.MaxInt32

var errPastDictionary = errors.New("a page refers to a value that its dictionary lacks")

// allBelow reports whether each number is from 0 up to below limit. No branch is taken for each.
func allBelow(numbers []int32, limit int) bool {
	last, signs := int32(limit-1), int32(0)
	for ; len(numbers) >= 4; numbers = numbers[4:] {
		a, b, c, d := numbers[0], numbers[1], numbers[2], numbers[3]
		signs |= (last - a) | (last - b) | (last - c) | (last - d) | a | b | c | d
	}
	for _, n := range numbers {
		signs |= (last - n) | n
	}
	return signs >= 0
}

func fill(run []int32, value int32) {
	filled := min(len(run), 16)
	for i := range filled {
		run[i] = value
	}
	for filled < len(run) {
		filled += copy(run[filled:], run[:filled])
	}
}

// decodeRuns fills into from Parquet's mix of repeated and bit-packed runs, and never decodes more than
// that. runs lies in a buffer from [padded].
func decodeRuns(into []int32, runs []byte, width uint, dictionarySize int) error {
	for len(into) > 0 {
		header, length := binary.Uvarint(runs)
		if length <= 0 || width > 32 || header > 1<<32 {
			return errShort
		}
		runs = runs[length:]
		count, isPacked := int(header>>1), header&1 == 1
		stored := bitpack.ByteCount(width)
		if isPacked {
			count, stored = 8*count, count*int(width)
		}
		count = min(count, len(into))
		switch {
		case isPacked && len(runs) < bitpack.ByteCount(uint(count)*width), !isPacked && len(runs) < stored:
			return errShort
		case width == 0:
			clear(into[:count])
		case isPacked:
			bitpack.Unpack(into[:count], runs[:cap(runs)], width)
		default:
			var word [4]byte
			copy(word[:], runs[:stored])
			value := int32(binary.LittleEndian.Uint32(word[:]))
			if bits.Len32(uint32(value)) > int(width) {
				return errShort
			}
			fill(into[:count], value)
		}
		checked := count
		if !isPacked {
			checked = min(count, 1)
		}
		if dictionarySize>>width == 0 && !allBelow(into[:checked], dictionarySize) {
			return errPastDictionary
		}
		into, runs = into[count:], runs[min(stored, len(runs)):]
	}
	return nil
}

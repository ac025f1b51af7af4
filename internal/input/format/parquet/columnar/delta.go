package columnar

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go"
)

// The library's decoders for the delta encodings allocate by what a page says of itself, so that is
// checked first. A number that is cut short makes these panic, which the caller catches.

// blockShape says how many deltas a block holds, in how many parts of one bit width each.
type blockShape struct{ deltas, parts uint64 }

func cutNumber(data []byte) (uint64, []byte) {
	n, length := binary.Uvarint(data)
	if length == 0 {
		length = -1
	}
	return n, data[length:]
}

// deltaHeader reads the start of a sequence of integers.
func deltaHeader(data []byte) (shape blockShape, count uint64, blocks []byte) {
	shape.deltas, data = cutNumber(data)
	shape.parts, data = cutNumber(data)
	count, data = cutNumber(data)
	_, data = cutNumber(data) // the first value
	return shape, count, data
}

// checkSharedPrefixes looks at a page of strings that has one sequence for how much each shares with the
// one before, and another for the lengths of the rest.
func checkSharedPrefixes(page []byte, count int) error {
	shape, claimed, rest := deltaHeader(page)
	if claimed != uint64(count) {
		return errShort
	}
	prefixes, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, page)
	if err != nil {
		return errShort
	}
	for left, perPart := count-1, int(shape.deltas/shape.parts); left > 0; {
		_, rest = cutNumber(rest) // the least delta
		widths := rest[:shape.parts]
		rest = rest[shape.parts:]
		for i := 0; i < len(widths) && left > 0; i++ {
			rest, left = rest[perPart*int(widths[i])/8:], left-perPart
		}
	}
	if _, claimed, _ := deltaHeader(rest); claimed != uint64(count) {
		return errShort
	}
	var shared int64
	for _, length := range prefixes {
		if shared += int64(length); length < 0 || int(length) > len(page) {
			return errShort
		}
	}
	if shared > maxPageBytes {
		return errPastLimit("page", maxPageBytes)
	}
	return nil
}

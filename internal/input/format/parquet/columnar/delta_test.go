package columnar

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/jobstages/internal/testenv"
)

func TestBothCountsOfSharedPrefixesAreChecked(t *testing.T) {
	for _, count := range []int{1, 2, 33, 129, 130, 1000} {
		text, offsets := []byte(nil), []uint32{0}
		for i := range count {
			text = fmt.Appendf(text, "job-%d", i*i)
			offsets = append(offsets, uint32(len(text)))
		}
		page, err := parquet.DeltaByteArray.EncodeByteArray(nil, text, offsets)
		testenv.Must(t, errors.Join(err, checkSharedPrefixes(page, count)))
		// Both sequences start with the shape of their blocks, and then their count.
		second := bytes.LastIndex(page, page[:3]) + 3
		copy(page[second:], "\xff\xff\xff\xff\x07\x00")
		if err := checkSharedPrefixes(page, count); !errors.Is(err, errShort) {
			t.Errorf("%d strings that claim to be 2^31: got %v", count, err)
		}
	}
}

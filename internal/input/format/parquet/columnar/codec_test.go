package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"example.com/jobstages/internal/testenv"
)

var page = bytes.Repeat([]byte("0123456789"), 100)

func TestAPageMustHaveTheSizeThatItsHeaderGives(t *testing.T) {
	for _, codec := range []format.CompressionCodec{format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw} {
		packed, err := parquet.LookupCompressionCodec(codec).Encode(nil, page)
		testenv.Must(t, err)
		for size, want := range map[int]error{len(page) - 1: errPacked, len(page): nil, len(page) + 1: errPacked} {
			got := padded(nil, size)
			if err := decompress(codec, got, packed); !errors.Is(err, want) || err == nil && !bytes.Equal(got, page) {
				t.Errorf("%v into %d bytes: got %v, want %v", codec, size, err, want)
			}
		}
	}
}

func TestLZ4InHadoopsFrames(t *testing.T) {
	var packed []byte
	for _, part := range [][]byte{page[:600], page[600:]} {
		block, err := parquet.Lz4Raw.Encode(nil, part)
		testenv.Must(t, err)
		packed = binary.BigEndian.AppendUint32(packed, uint32(len(part)))
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(block))), block...)
	}
	got := make([]byte, len(page))
	if err := decompress(format.Lz4, got, packed); err != nil || !bytes.Equal(got, page) {
		t.Errorf("got %q and %v", got, err)
	}
}

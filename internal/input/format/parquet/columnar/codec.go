package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var errPacked = errors.New("a page's compressed data is wrong")

// decompress fills page exactly, and takes no more memory whatever the data says.
func decompress(codec format.CompressionCodec, page, packed []byte) (err error) {
	var length int
	switch codec {
	case format.Snappy:
		if length, err = snappy.DecodedLen(packed); err == nil && length == len(page) {
			_, err = snappy.Decode(page, packed)
		}
	case format.Zstd:
		var d *zstd.Decoder
		if d, err = zstdDecoder(); err == nil {
			var unpacked []byte
			unpacked, err = d.DecodeAll(packed, page[:0])
			length = copy(page, unpacked) + max(0, len(unpacked)-len(page))
		}
	case format.Gzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			length, err = readToEnd(r, page)
		}
	case format.Brotli:
		length, err = readToEnd(brotli.NewReader(bytes.NewReader(packed)), page)
	case format.Lz4, format.Lz4Raw:
		// Under the older code, Spark writes Hadoop's frames and others a bare block.
		if length = unframeLZ4(page, packed); codec == format.Lz4Raw || length != len(page) {
			length, err = lz4.UncompressBlock(packed, page)
		}
	default:
		return Unsupported(fmt.Sprintf("is compressed with the Parquet codec %v, which is not read; write it again with Snappy or zstd", codec))
	}
	if err != nil || length != len(page) {
		return errPacked
	}
	return nil
}

// readToEnd reads on past a full page, to where the checksum is verified.
func readToEnd(r io.Reader, page []byte) (int, error) {
	length, err := io.ReadFull(r, page)
	if err != nil {
		return length, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return length + int(extra), err
}

// unframeLZ4 returns how much of page it could fill from blocks that each follow their two lengths.
func unframeLZ4(page, packed []byte) (filled int) {
	for len(packed) >= 8 {
		end := 8 + int(binary.BigEndian.Uint32(packed[4:]))
		if end > len(packed) {
			break
		}
		length, err := lz4.UncompressBlock(packed[8:end], page[filled:])
		if err != nil || length != int(binary.BigEndian.Uint32(packed)) {
			break
		}
		filled, packed = filled+length, packed[end:]
	}
	return filled
}

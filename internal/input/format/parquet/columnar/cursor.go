package columnar

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"example.com/jobstages/internal/input/rows"
)

const (
	leastReadAhead = 2 * maxHeaderBytes
	maxHeaderBytes = 64 * humanize.KiByte
)

// Cursor reads one column of one row group, from its first row to its last.
type Cursor struct {
	// Number, if set, gives what [Cursor.Take] returns for the text of a value. It is called once for each
	// entry of a dictionary.
	Number func(text []byte) int64

	column *Column
	chunk  *chunkMetaData
	// unread counts the rows in later pages.
	unread int64
	// lowest and highest bound the whole numbers, by the footer.
	lowest, highest int64
	// small holds the Number of each small integer, such as a type's code.
	small [256]struct {
		number int64
		known  bool
	}

	// The page has so many rows, of which the last batch were those from first to next.
	rows, first, next int
	// source holds the page's values. If indexed, index holds each row's position there, or -1 for a null.
	source            *vector
	indexed, hasNulls bool
	buffers
}

// buffers serve one cursor after another.
type buffers struct {
	stored                  *bufio.Reader
	packed, unpacked, spare []byte
	levels, index           []int32
	values, dictionary      vector
	batch                   [rows.MaxRows]int64
	text                    []byte
	// words is the dictionary as whole numbers.
	words rows.Vector
}

var cursors = sync.Pool{New: func() any { return new(Cursor) }}

// Cursor starts on a column that is [Column.Readable]. The caller must close it.
func (f *File) Cursor(group, column int) (*Cursor, error) {
	chunk, count := &f.groups[group].Columns[column], f.groups[group].NumRows
	meta := &chunk.MetaData
	start := meta.DataPageOffset
	if offset := meta.DictionaryPageOffset; offset > 0 && offset < start {
		start = offset
	}
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return nil, errEncrypted
	case chunk.FilePath != "":
		return nil, Unsupported("only sums up other Parquet files; name those, or their folder")
	case meta.NumValues != count || meta.Type != f.Columns[column].physical:
		return nil, errCounts
	case start < 0 || meta.TotalCompressedSize < 0 || meta.TotalCompressedSize > f.size-start:
		return nil, errors.New("a column lies outside the file")
	}
	c := cursors.Get().(*Cursor)
	*c = Cursor{column: &f.Columns[column], chunk: meta, unread: count, highest: math.MaxInt64, buffers: c.buffers}
	c.dictionary.count = 0
	if size := max(f.ReadAhead, leastReadAhead); c.stored == nil || c.stored.Size() != size {
		c.stored = bufio.NewReaderSize(nil, size)
	}
	c.stored.Reset(io.NewSectionReader(f.reader, start, meta.TotalCompressedSize))
	if low, high, ok := c.column.bounds(meta); ok {
		c.lowest, c.highest = low, high
	}
	return c, nil
}

// Close hands the cursor's memory to the next.
func (c *Cursor) Close() {
	c.stored.Reset(nil)
	c.column, c.chunk, c.Number = nil, nil, nil
	cursors.Put(c)
}

// Ready returns the most rows that [Cursor.Take] can give now, which is at least 1. There must be a row left.
func (c *Cursor) Ready() (rows int, err error) {
	defer catch(&err)
	for c.next == c.rows {
		if err := c.readPage(); err != nil {
			return 0, err
		}
	}
	return c.rows - c.next, nil
}

// AppendText spells the value of a row of the last batch, as a CSV would hold it. A null adds nothing.
// exact is false for a float so large that it may have been rounded.
func (c *Cursor) AppendText(text []byte, row int) (_ []byte, exact bool) {
	at := c.first + row
	if c.indexed {
		if at = int(c.index[at]); at < 0 {
			return text, true
		}
	}
	return c.column.appendText(text, c.source.value(at, c.column.width))
}

func (c *Cursor) readPage() error {
	var h format.PageHeader
	ahead, err := c.stored.Peek(maxHeaderBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length, err := decodeThrift(ahead, &h)
	packed, unpacked := int(h.CompressedPageSize), int(h.UncompressedPageSize)
	switch {
	case err != nil || packed < 0 || unpacked < 0 ||
		int64(packed) > c.chunk.TotalCompressedSize || int64(unpacked) > max(c.chunk.TotalUncompressedSize, 256*humanize.KiByte):
		return errHeader
	case max(packed, unpacked) > maxPageBytes:
		return errPastLimit("page", maxPageBytes)
	}
	_, _ = c.stored.Discard(length) // Peek has buffered them.
	c.packed = padded(c.packed, packed)
	if _, err := io.ReadFull(c.stored, c.packed); err == io.EOF || err == io.ErrUnexpectedEOF {
		return errShort
	} else if err != nil {
		return err
	}
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(c.packed) {
		return errors.New("a page's checksum is wrong")
	}
	switch v1, v2 := &h.DataPageHeader, &h.DataPageHeaderV2; {
	case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid && c.dictionary.count == 0:
		return c.readDictionary(int(h.DictionaryPageHeader.V.NumValues), unpacked)
	case h.Type == format.DataPage && v1.Valid:
		return c.readDataV1(&v1.V, unpacked)
	case h.Type == format.DataPageV2 && v2.Valid:
		return c.readDataV2(&v2.V, unpacked)
	}
	return errHeader
}

var errHeader = errors.New("a page's header makes no sense")

func (c *Cursor) unpack(packed []byte, size int) ([]byte, error) {
	if c.chunk.Codec == format.Uncompressed {
		return packed, nil
	}
	c.unpacked = padded(c.unpacked, size)
	return c.unpacked, decompress(c.chunk.Codec, c.unpacked, packed)
}

func (c *Cursor) readDictionary(count, size int) error {
	data, err := c.unpack(c.packed, size)
	if err != nil {
		return err
	}
	if count > 8*len(data) {
		return errShort
	}
	c.spare = append(c.spare[:0], data...) // The next page takes the other buffers.
	if err := c.dictionary.decode(c.column, format.Plain, c.spare, count); err != nil {
		return err
	}
	w := &c.words
	w.Values = resize(w.Values, count)
	w.Low, w.High = c.convert(w.Values, &c.dictionary, 0)
	return nil
}

func (c *Cursor) readDataV1(h *format.DataPageHeader, size int) error {
	data, err := c.unpack(c.packed, size)
	if err != nil {
		return err
	}
	var levels []byte
	if c.column.present > 0 {
		if h.DefinitionLevelEncoding != format.RLE {
			return errEncoding(h.DefinitionLevelEncoding)
		}
		levels, data = cutPrefixed(data)
	}
	return c.readData(int(h.NumValues), levels, h.Encoding, data)
}

func (c *Cursor) readDataV2(h *format.DataPageHeaderV2, size int) (err error) {
	end := int(h.RepetitionLevelsByteLength) + int(h.DefinitionLevelsByteLength)
	levels, data := c.packed[h.RepetitionLevelsByteLength:end], c.packed[end:]
	if (!h.IsCompressed.Valid || h.IsCompressed.V) && len(data) > 0 {
		if data, err = c.unpack(data, size-end); err != nil {
			return err
		}
	}
	return c.readData(int(h.NumValues), levels, h.Encoding, data)
}

func (c *Cursor) readData(rows int, levels []byte, encoding format.Encoding, data []byte) (err error) {
	if rows < 0 || int64(rows) > c.unread {
		return errCounts
	} else if rows > maxPageValues {
		return errPastLimit("page", maxPageBytes)
	}
	c.rows, c.next, c.unread = rows, 0, c.unread-int64(rows)
	count := rows
	if c.column.present > 0 {
		if count, c.levels, err = countPresent(c.levels, levels, rows, c.column.present); err != nil {
			return err
		}
	}
	inDictionary := encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // Writers still use it.
	c.indexed, c.source = inDictionary || count < rows, &c.values
	if c.indexed {
		c.index = resize(c.index, rows)
	}
	if inDictionary {
		c.source, err = &c.dictionary, decodeIndex(c.index[:count], data, c.dictionary.count)
	} else {
		err = c.values.decode(c.column, encoding, data, count)
	}
	if err != nil {
		return err
	}
	c.hasNulls = count < rows
	if c.hasNulls {
		c.makeRoomForNulls(count, inDictionary)
	}
	return nil
}

// makeRoomForNulls spreads count values over the rows, from the end so that none is overwritten too soon.
func (c *Cursor) makeRoomForNulls(count int, inDictionary bool) {
	for row := len(c.index) - 1; row >= 0; row-- {
		at := int32(-1)
		if c.levels[row] == c.column.present {
			count--
			if inDictionary {
				at = c.index[count]
			} else {
				at = int32(count)
			}
		}
		c.index[row] = at
	}
}

// resize does not keep what s holds. It leaves room for a slightly larger page.
func resize[T any](s []T, length int) []T {
	if cap(s) < length {
		return make([]T, length, length+length/8)
	}
	return s[:length]
}

// padded leaves room after the end, since bits are unpacked a word at a time.
func padded(b []byte, length int) []byte { return resize(b, length+bitpack.PaddingInt64)[:length] }

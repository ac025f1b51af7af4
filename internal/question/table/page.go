package table

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// page is one column of a row group, as a data page of Parquet.
type page struct {
	// levels has a 1 for each value, and a 0 for each null.
	levels []byte
	values []byte
	// least and greatest let a reader skip the row group. They are nil if it has no value.
	least, greatest []byte
	// body and compressed are buffers.
	body, compressed []byte
}

var pages = sync.Pool{New: func() any { return &page{} }}

func (p *page) fill(g *rowGroup, columns []Column, column int) {
	p.levels, p.values, p.least, p.greatest = p.levels[:0], p.values[:0], nil, nil
	cells := g.cells[column:]
	switch columns[column].Kind {
	case Text:
		p.fillTexts(g, cells, len(columns))
	case Bool:
		p.fillBools(cells, len(columns))
	case Number:
		p.fillNumbers(cells, len(columns))
	default:
		p.fillInts(cells, len(columns))
	}
}

// defines adds a cell's level, and reports whether a value must follow.
func (p *page) defines(c cell) bool {
	p.levels = append(p.levels, byte(min(c.kind, 1)))
	return c.kind != null
}

func (p *page) fillInts(cells []cell, step int) {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for i := 0; i < len(cells); i += step {
		if c := cells[i]; p.defines(c) {
			p.values = binary.LittleEndian.AppendUint64(p.values, uint64(c.value))
			least, greatest = min(least, c.value), max(greatest, c.value)
		}
	}
	p.setBounds(uint64(least), uint64(greatest))
}

func (p *page) fillNumbers(cells []cell, step int) {
	least, greatest := math.Inf(1), math.Inf(-1)
	for i := 0; i < len(cells); i += step {
		if c := cells[i]; p.defines(c) {
			number := float64(c.value)
			if c.kind == Number {
				number = math.Float64frombits(uint64(c.value))
			}
			p.values = binary.LittleEndian.AppendUint64(p.values, math.Float64bits(number))
			least, greatest = min(least, number), max(greatest, number)
		}
	}
	p.setBounds(math.Float64bits(least), math.Float64bits(greatest))
}

func (p *page) setBounds(least, greatest uint64) {
	if len(p.values) > 0 {
		p.least = binary.LittleEndian.AppendUint64(nil, least)
		p.greatest = binary.LittleEndian.AppendUint64(nil, greatest)
	}
}

// fillBools packs eight values in a byte, and gives no bounds.
func (p *page) fillBools(cells []cell, step int) {
	for i, count := 0, 0; i < len(cells); i += step {
		if c := cells[i]; p.defines(c) {
			if count%8 == 0 {
				p.values = append(p.values, 0)
			}
			p.values[count/8] |= byte(c.value) << (count % 8)
			count++
		}
	}
}

func (p *page) fillTexts(g *rowGroup, cells []cell, step int) {
	var least, greatest []byte
	for i := 0; i < len(cells); i += step {
		if c := cells[i]; p.defines(c) {
			text := g.text(c)
			p.values = append(binary.LittleEndian.AppendUint32(p.values, uint32(len(text))), text...)
			if bytes.Compare(text, greatest) > 0 {
				greatest = text
			}
			if least == nil || bytes.Compare(text, least) < 0 {
				least = text
			}
		}
	}
	const mostBoundBytes = 256 // Every reader loads the bounds of all row groups.
	if max(len(least), len(greatest)) <= mostBoundBytes {
		p.least, p.greatest = slices.Clone(least), slices.Clone(greatest)
	}
}

// appendTo appends the page with its header to those of its row group. The offset that it returns counts from the group's start.
func (p *page) appendTo(group *[]byte, c Column) (format.ColumnMetaData, error) {
	levels, err := (&rle.Encoding{BitWidth: 1}).EncodeLevels(nil, p.levels)
	if err != nil {
		return format.ColumnMetaData{}, err
	}
	p.body = binary.LittleEndian.AppendUint32(p.body[:0], uint32(len(levels)))
	p.body = append(append(p.body, levels...), p.values...)
	compress := s2.EncodeSnappy
	if c.Kind == Text {
		compress = s2.EncodeSnappyBetter // It saves a third of a text, but little of a number, at twice the time.
	}
	p.compressed = compress(p.compressed[:cap(p.compressed)], p.body)
	// The statistics cannot be left out: parquet-go then writes a null count of 0, which DuckDB's count() believes.
	statistics := format.Statistics{NullCount: int64(bytes.Count(p.levels, []byte{0})), MinValue: p.least, MaxValue: p.greatest}
	header, err := thrift.Marshal(&thrift.CompactProtocol{}, &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(len(p.body)), CompressedPageSize: int32(len(p.compressed)),
		CRC: int32(crc32.ChecksumIEEE(p.compressed)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(len(p.levels)), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: statistics,
		}),
	})
	offset := len(*group)
	*group = append(append(*group, header...), p.compressed...)
	return format.ColumnMetaData{
		Type: *parquetTypes[c.Kind].PhysicalType(), PathInSchema: []string{c.Name}, Encoding: []format.Encoding{format.Plain, format.RLE},
		Codec: format.Snappy, NumValues: int64(len(p.levels)), DataPageOffset: int64(offset), Statistics: statistics,
		TotalUncompressedSize: int64(len(header) + len(p.body)), TotalCompressedSize: int64(len(header) + len(p.compressed)),
	}, err
}

package table

import (
	"encoding/binary"
	"hash/crc32"
	"math"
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
	// body and compressed are buffers.
	body, compressed []byte
}

var pages = sync.Pool{New: func() any { return &page{} }}

func (p *page) fill(g *rowGroup, columns []Column, column int) {
	levels, values := p.levels[:0], p.values[:0]
	kind, bools := columns[column].Kind, 0
	for i := column; i < len(g.cells); i += len(columns) {
		c := g.cells[i]
		levels = append(levels, byte(min(c.kind, 1)))
		switch {
		case c.kind == null:
		case kind == Text:
			text := g.text(c)
			values = append(binary.LittleEndian.AppendUint32(values, uint32(len(text))), text...)
		case kind == Bool: // Eight share a byte.
			if bools%8 == 0 {
				values = append(values, 0)
			}
			values[bools/8] |= byte(c.value) << (bools % 8)
			bools++
		case kind == Number && c.kind == Int:
			values = binary.LittleEndian.AppendUint64(values, math.Float64bits(float64(c.value)))
		default:
			values = binary.LittleEndian.AppendUint64(values, uint64(c.value))
		}
	}
	p.levels, p.values = levels, values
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
	header, err := thrift.Marshal(&thrift.CompactProtocol{}, &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(len(p.body)), CompressedPageSize: int32(len(p.compressed)),
		CRC: int32(crc32.ChecksumIEEE(p.compressed)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(len(p.levels)), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	})
	offset := len(*group)
	*group = append(append(*group, header...), p.compressed...)
	return format.ColumnMetaData{
		Type: *parquetTypes[c.Kind].PhysicalType(), PathInSchema: []string{c.Name}, Encoding: []format.Encoding{format.Plain, format.RLE},
		Codec: format.Snappy, NumValues: int64(len(p.levels)), DataPageOffset: int64(offset),
		TotalUncompressedSize: int64(len(header) + len(p.body)), TotalCompressedSize: int64(len(header) + len(p.compressed)),
	}, err
}

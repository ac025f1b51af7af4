package table

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquetBytes is the size of a row group before it is encoded: about 120,000 rows of six columns.
const parquetBytes = 12 << 20

const parquetMagic = "PAR1"

// parquetFile encodes Parquet with what the oldest readers know: pages of version 1, Snappy and plain values.
// The metadata is encoded by parquet-go, and the pages here. Its own writer takes several times as long,
// since it wraps each value: see BenchmarkParquet.
type parquetFile struct {
	to      *bufio.Writer
	columns []Column
	// offset counts the bytes written.
	offset int64
	footer format.FileMetaData
}

var parquetTypes = map[Kind]parquet.Type{
	Int:    parquet.Int(64).Type(),
	Number: parquet.DoubleType,
	Time:   parquet.Timestamp(parquet.Microsecond).Type(),
	Bool:   parquet.BooleanType,
	Text:   parquet.String().Type(),
}

func newParquetFile(to io.Writer, columns []Column) *parquetFile {
	f := &parquetFile{to: bufio.NewWriter(to), columns: columns, footer: format.FileMetaData{
		Version: 1, CreatedBy: "jobstages", RowGroups: []format.RowGroup{},
		Schema: []format.SchemaElement{{Name: "jobstages", NumChildren: thrift.New(int32(len(columns)))}},
	}}
	for _, c := range columns {
		t := parquetTypes[c.Kind]
		element := format.SchemaElement{Name: c.Name, Type: thrift.New(*t.PhysicalType()), RepetitionType: thrift.New(format.Optional)}
		if t.LogicalType() != nil {
			element.LogicalType, element.ConvertedType = *t.LogicalType(), thrift.New(*t.ConvertedType())
		}
		f.footer.Schema = append(f.footer.Schema, element)
		f.footer.ColumnOrders = append(f.footer.ColumnOrders, *t.ColumnOrder())
	}
	_ = f.write([]byte(parquetMagic)) // A bufio.Writer keeps its error for the next call.
	return f
}

func (f *parquetFile) write(data []byte) error {
	f.offset += int64(len(data))
	_, err := f.to.Write(data)
	return err
}

// encode gives each column one page.
func (f *parquetFile) encode(g *rowGroup) func() error {
	meta := format.RowGroup{NumRows: int64(len(g.cells) / len(f.columns))}
	g.encoded = g.encoded[:0]
	p := pages.Get().(*page)
	defer pages.Put(p)
	for i := range f.columns {
		p.fill(g, f.columns, i)
		chunk, err := p.appendTo(&g.encoded, f.columns[i])
		if err != nil {
			return func() error { return err }
		}
		meta.Columns = append(meta.Columns, format.ColumnChunk{MetaData: chunk})
		meta.TotalByteSize += chunk.TotalUncompressedSize
	}
	return func() error {
		for i := range meta.Columns {
			meta.Columns[i].MetaData.DataPageOffset += f.offset
		}
		meta.Ordinal, meta.FileOffset, meta.TotalCompressedSize = int16(len(f.footer.RowGroups)), f.offset, int64(len(g.encoded))
		f.footer.RowGroups = append(f.footer.RowGroups, meta)
		f.footer.NumRows += meta.NumRows
		return f.write(g.encoded)
	}
}

func (f *parquetFile) close() error {
	footer, err := thrift.Marshal(&thrift.CompactProtocol{}, &f.footer)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return cmp.Or(f.write(append(footer, parquetMagic...)), f.to.Flush())
}

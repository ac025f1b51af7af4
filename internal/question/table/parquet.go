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

// rowGroupBytes is the size of a batch that becomes a row group: about 120,000 rows of six columns.
const rowGroupBytes = 12 << 20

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

// encode makes a row group, with one page in each column.
func (f *parquetFile) encode(b *batch) func() error {
	group := format.RowGroup{NumRows: int64(len(b.cells) / len(f.columns))}
	b.encoded = b.encoded[:0]
	p := pages.Get().(*page)
	defer pages.Put(p)
	for i := range f.columns {
		p.fill(b, f.columns, i)
		chunk, err := p.appendTo(&b.encoded, f.columns[i])
		if err != nil {
			return func() error { return err }
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: chunk})
		group.TotalByteSize += chunk.TotalUncompressedSize
	}
	return func() error {
		for i := range group.Columns {
			group.Columns[i].MetaData.DataPageOffset += f.offset
		}
		group.Ordinal, group.FileOffset, group.TotalCompressedSize = int16(len(f.footer.RowGroups)), f.offset, int64(len(b.encoded))
		f.footer.RowGroups = append(f.footer.RowGroups, group)
		f.footer.NumRows += group.NumRows
		return f.write(b.encoded)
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

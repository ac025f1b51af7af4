package table

import (
	"io"

	"github.com/parquet-go/parquet-go"
)

// rowsPerGroup bounds what the library holds uncompressed, and lets readers share a large table among their cores.
const rowsPerGroup = 1 << 17

// parquetFile encodes Parquet with what the oldest readers know: pages of version 1, Snappy, and plain or dictionary values.
type parquetFile struct {
	columns []Column
	writer  *parquet.GenericWriter[any] // any is how the library takes a schema that is no Go type
	row     [1]parquet.Row
}

var parquetNodes = map[Kind]parquet.Node{
	Int:    parquet.Int(64),
	Number: parquet.Leaf(parquet.DoubleType),
	Time:   parquet.Timestamp(parquet.Microsecond),
	Bool:   parquet.Leaf(parquet.BooleanType),
	Text:   parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
}

func newParquetFile(to io.Writer, columns []Column) *parquetFile {
	var schema orderedGroup
	for _, c := range columns {
		schema.fields = append(schema.fields, parquet.Group{c.Name: parquet.Optional(parquetNodes[c.Kind])}.Fields()...)
	}
	f := &parquetFile{columns: columns, row: [1]parquet.Row{make(parquet.Row, len(columns))}}
	f.writer = parquet.NewGenericWriter[any](to, parquet.NewSchema("jobstages", schema),
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.MaxRowsPerRowGroup(rowsPerGroup),
		&parquet.WriterConfig{CreatedBy: "jobstages"}) // the default differs between builds
	return f
}

// orderedGroup keeps its fields in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (f *parquetFile) set(column int, v parquet.Value) { f.row[0][column] = v.Level(0, 1, column) }

func (f *parquetFile) int(column int, v int64) {
	if f.columns[column].Kind == Number {
		f.float(column, float64(v))
	} else {
		f.set(column, parquet.Int64Value(v))
	}
}

func (f *parquetFile) float(column int, v float64) { f.set(column, parquet.DoubleValue(v)) }

func (f *parquetFile) bool(column int, v bool) { f.set(column, parquet.BooleanValue(v)) }

func (f *parquetFile) text(column int, v string) { f.set(column, parquet.ByteArrayValue([]byte(v))) }

func (f *parquetFile) null(column int) { f.row[0][column] = parquet.NullValue().Level(0, 0, column) }

func (f *parquetFile) endRow() error {
	_, err := f.writer.WriteRows(f.row[:])
	return err
}

func (f *parquetFile) close() error { return f.writer.Close() }

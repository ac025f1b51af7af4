package table

import (
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes is the size of a batch that becomes a row group: about 120,000 rows of six columns.
const rowGroupBytes = 12 << 20

// parquetFile encodes Parquet with what the oldest readers know: pages of version 1, Snappy and plain values.
// A dictionary would cost a hash of every text, and Snappy removes most of what repeats.
type parquetFile struct {
	columns []Column
	writer  *parquet.Writer
}

var parquetNodes = map[Kind]parquet.Node{
	Int:    parquet.Int(64),
	Number: parquet.Leaf(parquet.DoubleType),
	Time:   parquet.Timestamp(parquet.Microsecond),
	Bool:   parquet.Leaf(parquet.BooleanType),
	Text:   parquet.Encoded(parquet.String(), &parquet.Plain),
}

func newParquetFile(to io.Writer, columns []Column) *parquetFile {
	var schema orderedGroup
	for _, c := range columns {
		schema.fields = append(schema.fields, parquet.Group{c.Name: parquet.Optional(parquetNodes[c.Kind])}.Fields()...)
	}
	return &parquetFile{columns, parquet.NewWriter(to, parquet.NewSchema("jobstages", schema),
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		&parquet.WriterConfig{CreatedBy: "jobstages"})} // The default differs between builds.
}

// orderedGroup keeps its fields in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (f *parquetFile) encode(b *batch) func() error {
	group := f.writer.BeginRowGroup()
	err := f.fill(group, b)
	return func() error {
		if err == nil {
			_, err = group.Commit()
		}
		return err
	}
}

// fill turns rows into columns, as many at a time as stay in the cache.
func (f *parquetFile) fill(group *parquet.ConcurrentRowGroupWriter, b *batch) error {
	var values [512]parquet.Value
	width := len(f.columns)
	for cells := range slices.Chunk(b.cells, len(values)*width) {
		values := values[:len(cells)/width]
		for i, column := range group.ColumnWriters() {
			for row := range values {
				values[row] = f.value(b, cells[row*width+i], i)
			}
			if _, err := column.WriteRowValues(values); err != nil {
				return err
			}
		}
	}
	return group.Flush()
}

func (f *parquetFile) value(b *batch, c cell, column int) parquet.Value {
	const defined = 1
	switch {
	case c.kind == Int && f.columns[column].Kind == Number:
		return parquet.DoubleValue(float64(c.value)).Level(0, defined, column)
	case c.kind == Int:
		return parquet.Int64Value(c.value).Level(0, defined, column)
	case c.kind == Number:
		return parquet.DoubleValue(math.Float64frombits(uint64(c.value))).Level(0, defined, column)
	case c.kind == Bool:
		return parquet.BooleanValue(c.value != 0).Level(0, defined, column)
	case c.kind == Text:
		return parquet.ByteArrayValue(b.text(c)).Level(0, defined, column)
	}
	return parquet.NullValue().Level(0, 0, column)
}

func (f *parquetFile) close() error { return f.writer.Close() }

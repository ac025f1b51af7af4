package columnar

import "github.com/parquet-go/parquet-go/format"

// These are the parts of parquet.thrift's FileMetaData that we use. The library's own types refuse a
// key with no value, which is valid.
type (
	footer struct {
		Schema  []format.SchemaElement `thrift:"2,required"`
		NumRows int64                  `thrift:"3,required"`
		Groups  []rowGroup             `thrift:"4,required"`
		Notes   []note                 `thrift:"5,optional"`
	}
	note struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	}
	rowGroup struct {
		Columns []columnChunk `thrift:"1,required"`
		NumRows int64         `thrift:"3,required"`
	}
	columnChunk struct {
		FilePath       string                      `thrift:"1,optional"`
		MetaData       chunkMetaData               `thrift:"3,optional"`
		CryptoMetadata format.ColumnCryptoMetaData `thrift:"8,optional"`
	}
	chunkMetaData struct {
		Type                  format.Type             `thrift:"1,required"`
		Codec                 format.CompressionCodec `thrift:"4,required"`
		NumValues             int64                   `thrift:"5,required"`
		TotalUncompressedSize int64                   `thrift:"6,required"`
		TotalCompressedSize   int64                   `thrift:"7,required"`
		DataPageOffset        int64                   `thrift:"9,required"`
		DictionaryPageOffset  int64                   `thrift:"11,optional"`
		Statistics            format.Statistics       `thrift:"12,optional"`
	}
)

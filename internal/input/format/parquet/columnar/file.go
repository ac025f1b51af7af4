// Package columnar reads single columns of a Parquet file, in batches.
//
// The metadata and the encodings are decoded by parquet-go. The walk through a column's pages is ours,
// because that library allocates whatever a damaged file claims, and retries a damaged LZ4 page with
// ever more memory: a crash that nothing can recover from.
package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The limits keep memory bounded. Writers aim at pages of 1 MiB, but some put a whole row group in one.
const (
	maxFooterBytes = 256 * humanize.MiByte
	maxPageBytes   = 512 * humanize.MiByte
	maxPageValues  = maxPageBytes / 8
	maxDepth       = 100
)

const plainMagic, encryptedMagic = "PAR1", "PARE"

// Is reports whether a file that starts with head is Parquet.
func Is(head []byte) bool {
	return bytes.HasPrefix(head, []byte(plainMagic)) || bytes.HasPrefix(head, []byte(encryptedMagic))
}

// ErrNoFooter is the error for a file that was cut, or is still being written.
var ErrNoFooter = errors.New("its Parquet footer is missing")

// Unsupported is the error for a file that may be sound, but that we do not read. It continues a sentence
// that starts with the file's name. Every other error of this package is damage, or comes from the reader.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

const errEncrypted = Unsupported("is encrypted Parquet; write it again without encryption")

func errPastLimit(what string, limit uint64) error {
	return Unsupported(fmt.Sprintf("has a Parquet %s of over %s, which is the limit; write it again in smaller pieces", what, humanize.IBytes(limit)))
}

// File is a Parquet file whose footer has been read. Several goroutines may read its columns at once.
type File struct {
	// Columns holds the leaves of the schema, in order.
	Columns []Column
	// ReadAhead is how many bytes of a column are asked of the reader at once, if more than 128 KiB.
	ReadAhead int

	reader io.ReaderAt
	size   int64
	groups []rowGroup
}

// Open reads a file's footer.
func Open(r io.ReaderAt, size int64) (f *File, err error) {
	defer catch(&err)
	data, err := readFooter(r, size)
	if err != nil {
		return nil, err
	}
	var meta footer
	if _, err := decodeThrift(data, &meta); err != nil || len(meta.Schema) == 0 {
		return nil, errors.New("its footer cannot be decoded")
	}
	f = &File{reader: r, size: size, groups: meta.Groups}
	if rest, err := f.addColumns(meta.Schema, Column{}, nil); err != nil {
		return nil, err
	} else if len(rest) > 0 {
		return nil, errSchema
	}
	f.markDurations(&meta)
	var rows int64
	for _, g := range f.groups {
		rows += g.NumRows
		if g.NumRows < 0 || rows < 0 || len(g.Columns) != len(f.Columns) {
			return nil, errCounts
		}
	}
	if rows != meta.NumRows && meta.NumRows != 0 { // An early writer in Rust left it at 0.
		return nil, errCounts
	}
	return f, nil
}

var (
	errSchema = errors.New("its schema makes no sense")
	errCounts = errors.New("its counts of rows and columns disagree")
)

func readFooter(r io.ReaderAt, size int64) ([]byte, error) {
	var tail [8]byte
	if size < int64(len(plainMagic)+len(tail)) {
		return nil, ErrNoFooter
	}
	if n, err := r.ReadAt(tail[:], size-8); n < len(tail) {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch magic := string(tail[4:]); {
	case magic == encryptedMagic:
		return nil, errEncrypted
	case magic != plainMagic:
		return nil, ErrNoFooter
	case length > size-12:
		return nil, errors.New("its footer is longer than the file")
	case length > maxFooterBytes:
		return nil, errPastLimit("footer", maxFooterBytes)
	}
	data := make([]byte, length)
	if n, err := r.ReadAt(data, size-8-length); n < len(data) {
		return nil, err
	}
	return data, nil
}

// addColumns takes a group and all below it off the schema, which is a tree written depth first.
func (f *File) addColumns(schema []format.SchemaElement, group Column, path []string) (rest []format.SchemaElement, err error) {
	if len(path) > maxDepth {
		return nil, Unsupported(fmt.Sprintf("has columns nested over %d deep, which is the limit", maxDepth))
	}
	rest = schema[1:]
	for range schema[0].NumChildren.V {
		if len(rest) == 0 {
			return nil, errSchema
		}
		c, element := group, rest[0]
		if repetition := element.RepetitionType.V; repetition != format.Required {
			c.present++
			c.repeated = c.repeated || repetition == format.Repeated
		}
		if path := append(path, element.Name); element.NumChildren.V > 0 || !element.Type.Valid {
			if rest, err = f.addColumns(rest, c, path); err != nil {
				return nil, err
			}
		} else {
			c.Path = strings.Join(path, ".")
			c.setType(element)
			f.Columns, rest = append(f.Columns, c), rest[1:]
		}
	}
	return rest, nil
}

// Groups returns the number of rows in each row group.
func (f *File) Groups() []int64 {
	rows := make([]int64, len(f.groups))
	for i, g := range f.groups {
		rows[i] = g.NumRows
	}
	return rows
}

// AllWhole reports whether the footer shows that a group's column holds only whole numbers from 0 up, and nulls.
func (f *File) AllWhole(group, column int) bool {
	low, _, known := f.Columns[column].bounds(&f.groups[group].Columns[column].MetaData)
	return known && low >= 0
}

// Sample returns some values as text, to show how a column that is [Column.Readable] spells them. Only for
// strings does it have to read any.
func (f *File) Sample(column int) (texts [][]byte, err error) {
	const most = 100
	group := slices.IndexFunc(f.Groups(), func(rows int64) bool { return rows > 0 })
	if c := &f.Columns[column]; c.IsDateTime() {
		return [][]byte{[]byte("1970-01-01T00:00:00")}, nil
	} else if !c.IsText() || group < 0 {
		return nil, nil
	}
	cursor, err := f.Cursor(group, column)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	rows, err := cursor.Ready()
	for row := 0; err == nil && row < rows && len(texts) < most; row++ {
		if text, _ := cursor.AppendText(nil, row); len(text) > 0 {
			texts = append(texts, text)
		}
	}
	return texts, err
}

// decodeThrift returns how many bytes it took.
func decodeThrift[T footer | format.PageHeader](data []byte, into *T) (int, error) {
	r := boundedThrift{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// boundedThrift refuses a list with more items than there are bytes, before the decoder allocates it.
type boundedThrift struct {
	thriftReader
	size int
}

// thriftReader has a method called Reader, so it cannot be embedded under its own name.
type thriftReader = thrift.Reader

// Discard is how the decoder passes over a string that no field takes. Without it, the decoder loses its place.
func (r boundedThrift) Discard(n int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(n)
}

func (r boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err == nil && int(list.Size) > min(r.size-r.BytesRead(), 1<<20) {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// catch turns a panic into an error. The decoders index by what the file says.
func catch(err *error) {
	if recover() != nil {
		*err = errors.New("its bytes cannot be decoded")
	}
}

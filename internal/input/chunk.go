package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// chunkBytes keeps a chunk in the core's cache between inflating and scanning.
const chunkBytes = 256 << 10

var errLongRow = fmt.Errorf("the row is longer than the limit of %d MiB, or the file has no line ends", maxRowBytes>>20)

// chunk is a run of whole rows. Each ends in "\n".
type chunk struct {
	data []byte
	// line is the number of the first line.
	line int64
}

var chunks = sync.Pool{New: func() any { return &chunk{data: make([]byte, 0, chunkBytes+lookahead)} }}

// chunker cuts text into chunks.
type chunker struct {
	text text
	// delimiter is set for delimited text, where a quoted cell may hold line ends.
	delimiter byte
	// carry was read but not yet handed out, and starts at line.
	carry []byte
	line  int64
	eof   bool
}

// next returns the next chunk, or io.EOF. The caller puts it back in [chunks].
func (k *chunker) next() (*chunk, error) {
	c := chunks.Get().(*chunk)
	data := append(c.data[:0], k.carry...)
	for size := chunkBytes; ; size = min(2*size, maxRowBytes+2) {
		var err error
		if data, err = k.fill(data, size); err != nil {
			return nil, err
		}
		c.data = data
		if len(data) == 0 {
			chunks.Put(c)
			return nil, io.EOF
		}
		if end := k.cut(data); end > 0 {
			k.carry = append(k.carry[:0], data[end:]...)
			c.data, c.line = data[:end], k.line
			k.line += int64(bytes.Count(c.data, []byte{'\n'}))
			return c, nil
		}
		if size > maxRowBytes {
			return nil, &lineError{k.line, errLongRow}
		}
	}
}

// unread takes back the end of the latest chunk, which starts at line.
func (k *chunker) unread(rest []byte, line int64) {
	k.carry, k.line = slices.Insert(k.carry, 0, rest...), line
}

// fill reads until data has size bytes, and makes every line end "\n" or "\r\n".
func (k *chunker) fill(data []byte, size int) ([]byte, error) {
	if cap(data) < size {
		data = append(make([]byte, 0, size+lookahead), data...)
	}
	for !k.eof && len(data) < size {
		n, err := k.text.Read(data[len(data):size])
		data = data[:len(data)+n]
		if k.eof = errors.Is(err, io.EOF); err != nil && !k.eof {
			return nil, k.text.explain(err)
		}
	}
	if k.eof && len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	// A "\r" in the last place stays in the carry until the byte after it is known.
	for rest := data; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 || i == len(rest)-1 {
			return data, nil
		}
		if rest[i+1] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}

// cut returns the length of the whole rows at the start of data.
func (k *chunker) cut(data []byte) int {
	end := bytes.LastIndexByte(data, '\n') + 1
	if k.delimiter == 0 || k.eof {
		return end
	}
	// A row that quotes carry over the end has one of them not far before it.
	if bytes.IndexByte(data[max(0, end-maxQuotedBytes):end], '"') < 0 {
		return end
	}
	for done := 0; ; {
		quote := bytes.IndexByte(data[done:end], '"')
		if quote < 0 {
			return end
		}
		done += bytes.LastIndexByte(data[done:done+quote], '\n') + 1
		length, certain := rowLength(data[done:end], k.delimiter)
		if !certain && len(data)-done <= maxQuotedBytes {
			return done
		}
		done += length
	}
}

// Package text cuts text into chunks, lines and cells, for the formats that are text.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"example.com/jobstages/internal/input/unpack"
)

const (
	// ChunkBytes keeps a chunk in the core's cache between inflating and scanning.
	ChunkBytes = 256 << 10
	// MaxRowBytes keeps memory bounded.
	MaxRowBytes = 1 << 20
	// Lookahead is the room that follows a chunk in its buffer, so that a scanner can load whole blocks.
	Lookahead = 64
)

// ErrLongRow is about the row at [Chunker.Line].
var ErrLongRow = fmt.Errorf("the row is longer than the limit of %d MiB, or the file has no line ends", MaxRowBytes>>20)

// Chunk is a run of whole rows. Each ends in "\n".
type Chunk struct {
	Data []byte
	// Line is the number of the first line.
	Line int64
	// Offset is the place of the first byte in the content.
	Offset int64
}

var chunks = sync.Pool{New: func() any { return &Chunk{Data: make([]byte, 0, ChunkBytes+Lookahead)} }}

// Release gives the chunk's buffer back for reuse.
func (c *Chunk) Release() { chunks.Put(c) }

// Cut is given bytes that start at a row, and returns the length of the whole rows among them: 0 to get more,
// and -1 for a row that is too long. At the end, the bytes end in "\n", and all count as whole.
type Cut func(data []byte, atEnd bool) int

// Chunker cuts text into chunks.
type Chunker struct {
	// Cut is nil if each line is a row.
	Cut Cut
	// Line and Offset are those of the next chunk.
	Line, Offset int64
	// Growing means that the content will go on, so that what is not yet a whole row at its end is left out.
	Growing bool
	// AtEnd means that all the content has been read, though perhaps not handed out.
	AtEnd bool

	content unpack.Content
	// carry was read but not yet handed out.
	carry []byte
}

// Reset starts on another file, and keeps the buffer.
func (k *Chunker) Reset(content unpack.Content) {
	*k = Chunker{Line: 1, content: content, carry: k.carry[:0]}
}

// Next returns the next chunk, or io.EOF. With [ErrLongRow] it returns the start of that row.
func (k *Chunker) Next() (*Chunk, error) {
	c := chunks.Get().(*Chunk)
	c.Data, c.Line = append(c.Data[:0], k.carry...), k.Line
	c.Offset = k.Offset
	for size := ChunkBytes; ; size = min(2*size, MaxRowBytes+2) {
		data, err := k.fill(c.Data, size)
		if err != nil {
			return nil, err
		}
		c.Data = data
		end := bytes.LastIndexByte(data, '\n') + 1
		last := k.AtEnd && !k.Growing
		if k.Cut != nil && len(data) > 0 {
			end = k.Cut(data, last)
		}
		if end >= 0 && last {
			end = len(data)
		}
		if end == 0 && k.AtEnd {
			c.Release()
			return nil, io.EOF
		}
		if end > 0 {
			c.Data, k.carry = data[:end], append(k.carry[:0], data[end:]...)
			k.Line += int64(bytes.Count(c.Data, []byte{'\n'}))
			k.Offset += int64(end)
			return c, nil
		}
		if size > MaxRowBytes || end < 0 {
			return c, ErrLongRow
		}
	}
}

// Peek returns up to 16 MiB of the text that follows the latest chunk.
func (k *Chunker) Peek() ([]byte, error) {
	if k.AtEnd {
		return k.carry, nil
	}
	ahead, err := k.fill(slices.Clone(k.carry), 16<<20)
	if err != nil {
		return nil, err
	}
	// It is read again in chunks, which hold its rows to the limit.
	again := []io.Reader{bytes.NewReader(ahead[len(k.carry):])}
	if !k.AtEnd {
		again = append(again, k.content.Reader)
	}
	k.content.Reader, k.AtEnd = io.MultiReader(again...), false
	return ahead, nil
}

// Unread takes back the latest chunk from one of its lines on, and releases it.
func (k *Chunker) Unread(c *Chunk, from Line) {
	k.carry, k.Line = slices.Insert(k.carry, 0, c.Data[from.Start:]...), from.Number
	k.Offset = c.Offset + int64(from.Start)
	c.Release()
}

// fill reads until data has size bytes, and makes every line end "\n" or "\r\n".
func (k *Chunker) fill(data []byte, size int) ([]byte, error) {
	if cap(data) < size {
		data = append(make([]byte, 0, size+Lookahead), data...)
	}
	for !k.AtEnd && len(data) < size {
		n, err := k.content.Read(data[len(data):size])
		data, k.AtEnd = data[:len(data)+n], errors.Is(err, io.EOF)
		if err != nil && !k.AtEnd {
			return nil, k.content.Explain(err)
		}
	}
	if k.AtEnd && !k.Growing && len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	fixLineEnds(data, k.AtEnd)
	return data, nil
}

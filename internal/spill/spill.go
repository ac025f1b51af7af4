// Package spill keeps bytes that may not fit in memory.
package spill

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// maxMemory is the size up to which a [Buffer] needs no file.
const maxMemory = 16 << 20

// Buffer is written at its end, and read anywhere. Once it is large, it moves to a temporary file that has
// no name, so that not even a kill leaves it behind. Its zero value is empty. Reads may run side by side.
type Buffer struct {
	memory []byte
	file   *os.File
	size   int64
}

// Size returns the number of bytes written.
func (b *Buffer) Size() int64 { return b.size }

// Write appends p.
func (b *Buffer) Write(p []byte) (int, error) {
	if b.file == nil && len(b.memory)+len(p) <= maxMemory {
		if len(b.memory)+len(p) > cap(b.memory) {
			b.memory = slices.Grow(b.memory, len(b.memory)+len(p)) // append alone would copy it five times over.
		}
		b.memory = append(b.memory, p...)
	} else if err := b.writeToFile(p); err != nil {
		return 0, fmt.Errorf("cannot write to a temporary file; set TMPDIR to a folder with more room: %w", err)
	}
	b.size += int64(len(p))
	return len(p), nil
}

func (b *Buffer) writeToFile(p []byte) (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "jobstages-"); err != nil {
			return err
		}
		_, err = b.file.Write(b.memory)
		b.memory = nil
		if err := errors.Join(err, os.Remove(b.file.Name())); err != nil {
			return err
		}
	}
	_, err = b.file.Write(p)
	return err
}

// ReadAt implements [io.ReaderAt].
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	if b.file != nil {
		return b.file.ReadAt(p, offset)
	}
	return bytes.NewReader(b.memory).ReadAt(p, offset)
}

// CopyTo writes all the bytes to w. It can be repeated.
func (b *Buffer) CopyTo(w io.Writer) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(b, 0, b.size), make([]byte, min(b.size+1, 1<<20)))
	return err
}

// Close frees the file. Nothing in it is wanted any more, so it cannot fail.
func (b *Buffer) Close() {
	if b.file != nil {
		_ = b.file.Close()
	}
}

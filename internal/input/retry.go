package input

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"

	"example.com/jobstages/internal/input/format/parquet/columnar"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// Passing reports whether an error from [Read] of f alone says nothing against the file's content,
// so that a reader who can wait should try again: the disk or the network failed.
func Passing(ctx context.Context, f store.File, err error) bool {
	if _, ok := errors.AsType[*unpack.SourceError](err); ok || errors.Is(err, fs.ErrNotExist) {
		return true
	}
	stored, err := store.Open(ctx, f.Path)
	return err != nil || stored.Close() != nil
}

// CutInLastRow reports whether an error from [Read] of f alone is about the last line of an
// uncompressed file with no final line end, as when its writer has paused.
func CutInLastRow(ctx context.Context, f store.File, err error) bool {
	if _, ok := errors.AsType[*formError](err); ok {
		return EndsInLine(ctx, f, 1) // Nothing shows the form of a file that is cut in its first line.
	}
	return EndsInLine(ctx, f, fault.Of(err).Line)
}

// EndsInLine reports whether f is uncompressed text whose last line has the given number, and no line end.
func EndsInLine(ctx context.Context, f store.File, number int64) bool {
	stored, err := store.Open(ctx, f.Path)
	if err != nil {
		return false
	}
	defer func() { _ = stored.Close() }()
	t, err := new(unpack.Unpacker).Open(f.Name, stored)
	if err != nil || t.Compression != "" || columnar.Is(t.Head) { // Parquet has no lines.
		return false
	}
	lines := bufio.NewReaderSize(t, text.MaxRowBytes)
	for line := int64(1); line <= number; line++ {
		if text, err := lines.ReadSlice('\n'); err != nil {
			return errors.Is(err, io.EOF) && line == number && len(text) > 0
		}
	}
	return false
}

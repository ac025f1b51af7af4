package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/jobstages/internal/paths"
)

// Open opens a file for reading. If there is none, the error matches [fs.ErrNotExist].
func Open(ctx context.Context, path string) (io.ReadCloser, error) {
	var r io.ReadCloser
	var err error
	switch {
	case IsRemote(path):
		r, err = openObject(ctx, path, latest, 0, toTheEnd)
	case IsEmbedded(path):
		r = io.NopCloser(bytes.NewReader(embedded[path]))
	case path == paths.StandardInputFile:
		r = openStandardInput()
	default:
		r, err = openLocal(ctx, path, os.O_RDONLY)
	}
	if err != nil {
		return nil, opError("read", path, err)
	}
	return r, nil
}

// ReadFile returns the content of a small file.
func ReadFile(ctx context.Context, path string) ([]byte, error) {
	r, err := Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = r.Close() })() // wakes a read that waits on a pipe
	data, err := io.ReadAll(r)
	err = errors.Join(err, r.Close())
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return data, opError("read", path, err)
}

// Ranges is a file of which several goroutines may read any parts. They all see one version of it, even
// if another takes its name meanwhile.
type Ranges struct {
	io.ReaderAt
	io.Closer
	Size int64
}

// ErrSequential matches the error of [OpenRanges] for what can only be read from its start: a pipe, or
// an object that Cloud Storage inflates on the way.
var ErrSequential = errors.New("it can only be read from its start")

// OpenRanges opens a file for reading in parts.
func OpenRanges(ctx context.Context, path string) (r Ranges, err error) {
	switch {
	case IsRemote(path):
		r, err = openObjectRanges(ctx, path)
	case IsEmbedded(path):
		r = Ranges{bytes.NewReader(embedded[path]), io.NopCloser(nil), int64(len(embedded[path]))}
	case IsStream(path):
		err = ErrSequential
	default:
		r, err = openLocalRanges(path)
	}
	return r, opError("read", path, err)
}

func openLocalRanges(path string) (Ranges, error) {
	f, err := os.Open(path)
	if err != nil {
		return Ranges{}, err
	}
	info, err := f.Stat()
	if err != nil {
		return Ranges{}, errors.Join(err, f.Close())
	}
	return Ranges{f, f, info.Size()}, nil
}

// ErrSpool matches the error of [Spool] when its own file, and not the reader, has failed.
var ErrSpool = errors.New("cannot be copied to the temporary folder")

// Spool copies r into a temporary file, to be read in parts. The file has no name, so even a kill leaves nothing behind.
func Spool(r io.Reader) (Ranges, error) {
	f, err := os.CreateTemp("", "jobstages-")
	if err != nil {
		return Ranges{}, spoolError(err)
	}
	var size int64
	err = os.Remove(f.Name())
	if err == nil {
		size, err = io.Copy(f, r)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok && pathErr.Path == f.Name() {
			err = spoolError(err)
		}
		_ = f.Close() // Its content is not wanted.
		return Ranges{}, err
	}
	return Ranges{f, f, size}, nil
}

func spoolError(err error) error {
	return fmt.Errorf("%w %s: %w", ErrSpool, os.TempDir(), errors.Unwrap(err))
}

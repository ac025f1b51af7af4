package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

// Create writes a new file that appears whole. If the path is taken, it leaves that file alone and
// returns an error that matches [fs.ErrExist]. In a bucket, and on a disk with hard links, that holds
// even between two writers in the same instant; elsewhere it looks first and then writes.
func Create(ctx context.Context, path string, data []byte) error {
	if IsRemote(path) {
		return opError("write", path, createObject(ctx, path, data))
	}
	if err := link(path, data); err == nil || errors.Is(err, fs.ErrExist) {
		return opError("write", path, err)
	}
	switch _, err := Modified(ctx, path); {
	case err == nil:
		return opError("write", path, fs.ErrExist)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return Write(ctx, Output{Path: path, Data: data})
}

func link(path string, data []byte) error {
	f, err := createTemp(path)
	if err != nil {
		return err
	}
	defer discard(f)
	if _, err := f.Write(data); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	return os.Link(f.Name(), path)
}

package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// MakeFolder makes a local folder and those above it. A bucket needs none.
func MakeFolder(dir string) error {
	if strings.Contains(dir, "://") {
		return nil
	}
	return opError("make the folder", dir, os.MkdirAll(dir, 0o777))
}

// RemoveIfThere is [Remove] for a file that may be gone already.
func RemoveIfThere(ctx context.Context, path string) error {
	if err := Remove(ctx, path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveFolder removes one that a run has made for itself, with the files in it.
func RemoveFolder(ctx context.Context, dir string) error {
	if !IsRemote(dir) {
		return opError("remove", dir, os.RemoveAll(dir))
	}
	files, err := Entries(ctx, dir, "")
	for _, file := range files {
		err = errors.Join(err, Remove(ctx, file))
	}
	return err
}

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Output is the whole content of a file to write.
type Output struct {
	Path string
	Data []byte
	// WriteTo, if set, stands in for Data where that would take too much memory.
	WriteTo func(io.Writer) error
}

func (o Output) writeTo(w io.Writer) error {
	if o.WriteTo != nil {
		return o.WriteTo(w)
	}
	_, err := w.Write(o.Data)
	return err
}

// Write replaces the files in the order given. Each appears whole or stays as it was, and no local one
// is replaced until all local ones are safely on disk. A link is followed, and permissions are kept.
func Write(ctx context.Context, outputs ...Output) error {
	pending := make([]*renameio.PendingFile, len(outputs))
	for i, o := range outputs {
		if IsRemote(o.Path) || IsStream(o.Path) {
			continue
		}
		f, err := createTemp(o.Path)
		if err != nil {
			return opError("write", o.Path, err)
		}
		defer discard(f)
		err = o.writeTo(f)
		if err == nil {
			err = f.Sync()
		}
		if err != nil {
			return opError("write", o.Path, err)
		}
		pending[i] = f
	}
	for i, o := range outputs {
		var err error
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case pending[i] != nil:
			err = pending[i].CloseAtomicallyReplace()
		case IsRemote(o.Path):
			err = writeObject(ctx, o)
		default:
			err = writeStream(ctx, o)
		}
		if err != nil {
			return opError("write", o.Path, err)
		}
	}
	return nil
}

// CheckWritable finds out whether [Write] could replace path. It leaves that file alone, and writes and
// removes a hidden one beside it. On a disk it also removes those that killed runs have left.
func CheckWritable(ctx context.Context, path string) error {
	if err := CheckWithoutWriting(path); err != nil || IsStream(path) {
		return err
	}
	if IsRemote(path) {
		probe := Beside(path, rand.Text())
		if err := writeObject(ctx, Output{Path: probe}); err != nil {
			return opError("write", path, err)
		}
		return Remove(ctx, probe)
	}
	f, err := createTemp(path)
	if err == nil {
		discard(f)
		target, _ := resolveLinks(path)
		RemoveLeftovers(filepath.Dir(target), filepath.Base(target))
	}
	return opError("write", path, err)
}

// CheckWithoutWriting is as much of [CheckWritable] as changes nothing. Of an object, it checks the address alone.
func CheckWithoutWriting(path string) error {
	info, statErr := os.Stat(path)
	switch {
	case strings.HasSuffix(path, "/") || statErr == nil && info.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder, not a file", path)
	case IsRemote(path) && strings.Count(path, "/") < 3:
		return fmt.Errorf("cannot write %s: it is a bucket, not a file", path)
	case IsRemote(path) || IsStream(path):
		return nil
	case strings.Contains(path, "://"):
		return opError("write", path, errScheme)
	}
	// A rename would succeed even where the file is protected.
	if err := unix.Access(path, unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return opError("write", path, err)
	}
	target, err := resolveLinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: the folder %s does not exist", path, filepath.Dir(path))
	}
	if err == nil {
		err = unix.Access(filepath.Dir(target), unix.W_OK)
	}
	return opError("write", path, err)
}

// Beside returns the path of a hidden file in path's folder.
func Beside(path, tag string) string {
	dir, _ := filepath.Split(path)
	return dir + hiddenPrefix + tag
}

func createTemp(path string) (*renameio.PendingFile, error) {
	target, err := resolveLinks(path)
	if err != nil {
		return nil, err
	}
	f, err := renameio.NewPendingFile(target,
		renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err == nil {
		_ = lock(f.File) // Where there are no locks, RemoveLeftovers gets none either.
	}
	return f, err
}

// resolveLinks resolves the links in path. Unlike filepath.EvalSymlinks, it does not need the file to exist yet.
func resolveLinks(path string) (string, error) {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	dir, base := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(dir + ".")
	return filepath.Join(dir, base), err
}

// discard removes a pending file unless it was committed. The write has succeeded or failed by now, and
// a file that cannot be removed changes neither outcome.
func discard(f *renameio.PendingFile) {
	_ = f.Cleanup()
}

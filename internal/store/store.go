// Package store lists, reads and atomically writes files, on the local disk or in Cloud Storage. Its
// errors are plain sentences that name the file.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/jobstages/internal/paths"
)

// File is an input that a listing found.
type File struct {
	// Name is the file as the user would write it, for messages.
	Name string
	// Path finds the file from any working directory, and is the same for all its names.
	Path string
	// Input is the pattern that found the file, as it was typed.
	Input string `json:",omitempty"`
	// Named means that the user gave the file itself, and not only a folder or a glob that holds it.
	Named bool `json:"-"`
	// Rank is its place among the files of a run, which are in the order of their names.
	Rank int64 `json:",omitempty"`
	// Size counts stored bytes. It is 0 for a pipe.
	Size int64
	// MD5 is the digest of the stored bytes, if a bucket knows it.
	MD5 string `json:"-"`
	// Modified is the time of the last change, which a copy may have set.
	Modified time.Time `json:"-"`
	// Version changes whenever the content may have. It is an object's generation, or a local file's
	// inode and change time, so a chmod or a rename changes it too.
	Version string `json:"-"`
}

// IsRemote reports whether path is a Cloud Storage address.
func IsRemote(path string) bool {
	return strings.HasPrefix(path, "gs://")
}

var embedded = map[string][]byte{}

// Embed makes data readable as a file at address. Call it from an init function, so that workers have
// the file too.
func Embed(address string, data []byte) {
	embedded[address] = data
}

// IsEmbedded reports whether path was given to [Embed].
func IsEmbedded(path string) bool {
	_, ok := embedded[path]
	return ok
}

// Join returns the path of name in the folder dir.
func Join(dir, name string) string {
	if IsRemote(dir) {
		return strings.TrimRight(dir, "/") + "/" + name
	}
	return filepath.Join(dir, name)
}

// Stat describes the file or local folder at path, which is also its Name and Path. If there is none,
// the error matches [fs.ErrNotExist].
func Stat(ctx context.Context, path string) (f File, err error) {
	if IsRemote(path) {
		f, err = statObject(ctx, path)
	} else {
		f, _, err = statLocal(path)
	}
	return f, opError("read", path, err)
}

// statLocal does not use os.Stat, which has no portable way to the change time.
func statLocal(path string) (f File, isDir bool, err error) {
	var s unix.Stat_t
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Stat(path, &s)
	}
	if err != nil {
		return File{}, false, err
	}
	f = File{Name: path, Path: path, Size: s.Size, Modified: time.Unix(s.Mtim.Unix()), Version: fmt.Sprintf("%x-%x", s.Ino, s.Ctim.Nano())}
	return f, s.Mode&unix.S_IFMT == unix.S_IFDIR, nil
}

// Modified returns the time of a file's last change.
func Modified(ctx context.Context, path string) (time.Time, error) {
	f, err := Stat(ctx, path)
	return f.Modified, err
}

// Remove deletes a file.
func Remove(ctx context.Context, path string) error {
	if IsRemote(path) {
		return opError("remove", path, removeObject(ctx, path))
	}
	return opError("remove", path, os.Remove(path))
}

// Same reports whether two paths lead to one file, through links too.
func Same(a, b string) bool {
	if paths.Abs(a) == paths.Abs(b) {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

var errScheme = errors.New("only local paths and gs:// addresses are supported")

// opError describes a failed operation without the system call's name, and without the name of a temporary file.
func opError(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}

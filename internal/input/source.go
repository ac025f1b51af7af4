package input

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"example.com/jobstages/internal/input/unpack"
)

// source counts the stored bytes of a file, and marks the errors that come from below it.
type source struct {
	ctx      context.Context
	stored   io.Reader
	progress func(bytes int64)
	// The bytes from start to done have been read. Those of a share go on to end.
	start, done, end int64
	// checksum is that of the bytes read, ended means that there were no more, and detached that a format
	// reads the file by itself.
	checksum        uint32
	ended, detached bool
}

func (s *source) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, &unpack.SourceError{Cause: err}
	}
	n, err := s.stored.Read(p)
	s.advanceTo(s.done + int64(n))
	s.checksum, s.ended = crc32.Update(s.checksum, checksums, p[:n]), err == io.EOF
	if err != nil && err != io.EOF {
		return n, &unpack.SourceError{Cause: err}
	}
	return n, err
}

func (s *source) advanceTo(done int64) {
	if s.progress != nil && done > s.done {
		s.progress(done - s.done)
	}
	s.done = max(s.done, done)
}

// detach ends the download that showed the file's first bytes.
func (s *source) detach() {
	s.detached = true
	if open, ok := s.stored.(io.Closer); ok {
		_ = open.Close() // Nothing was written.
	}
}

// ErrChanged means that a file was rewritten or truncated while it was read, so that its rows could be a
// blend of both versions. Appending to it does no harm.
var ErrChanged = errors.New("was rewritten or truncated while it was read; run again once it is complete")

// checksums has the polynomial that most processors have an instruction for.
var checksums = crc32.MakeTable(crc32.Castagnoli)

// watchForChange returns a function that says whether a local file has changed where s has read it. An object
// in a bucket needs none, as it never changes.
func watchForChange(stored io.Reader) (changed func(s *source) bool) {
	unchanged := func(*source) bool { return false }
	f, ok := stored.(*os.File)
	if !ok {
		return unchanged
	}
	before, err := f.Stat()
	if err != nil || !before.Mode().IsRegular() {
		return unchanged
	}
	return func(s *source) bool {
		after, err := f.Stat()
		if s.detached {
			after, err = os.Stat(f.Name())
		}
		switch {
		case err != nil || !os.SameFile(before, after) || (after.Size() == before.Size() && after.ModTime().Equal(before.ModTime())):
			return false
		case s.detached || after.Size() < before.Size() || (s.ended && (s.done < s.end || (s.stored == stored && s.done < before.Size()))):
			return true
		}
		sum := crc32.New(checksums)
		_, err = io.Copy(sum, io.NewSectionReader(f, s.start, s.done-s.start))
		return err == nil && sum.Sum32() != s.checksum
	}
}

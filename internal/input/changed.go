package input

import (
	"errors"
	"hash/crc32"
	"io"
	"os"
)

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

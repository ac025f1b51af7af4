package input

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/jobstages/internal/store"
)

// format is one kind of file. Each stands in a source file of its own.
type format interface {
	// open looks at the file's content. It returns no layout and no error for a file of another format.
	// An error continues a sentence that starts with the file's name.
	open(f *file) (*layout, parts, error)
}

// formats are tried in order. The last takes whatever is left, if only to say what is wrong with it.
var formats = []format{parquet{}, swf{}, sacct{}, withHeader{}, jsonLines{}, headerless{}}

// parts cuts a file up, and calls share with each part until that returns false.
type parts func(share func(part) bool) error

// part decodes a run of rows. The parts of a file may run side by side, in any order.
type part func(d *decoder) *lineError

// headBytes is enough for the signature of a binary format.
const headBytes = 8

// file is an input that has been opened, and whose format is being looked for.
type file struct {
	store.File
	ctx   context.Context
	opts  Options
	told  *settings
	wants func(c column) bool
	// head holds the first stored bytes, and stored reads all of them from the start.
	head   []byte
	stored io.Reader

	textFile
	cleanups []func()
}

// later has cleanup called once the file's last part is done.
func (f *file) later(cleanup func()) { f.cleanups = append(f.cleanups, cleanup) }

func (f *file) close() {
	for _, cleanup := range f.cleanups {
		cleanup()
	}
}

// open finds the file's format. It returns no layout for a file that has no rows and no header.
func (f *file) open(stored io.Reader) (*layout, parts, error) {
	var err error
	if f.told, err = settingsFor(f.opts); err != nil {
		return nil, nil, fmt.Errorf("cannot be read: %w", err)
	}
	s := &source{ctx: f.ctx, stored: stored, progress: f.opts.Progress}
	if err := s.peek(headBytes); err != nil {
		return nil, nil, fmt.Errorf("could not be read: %w", err)
	}
	f.head, f.stored = s.ahead, s
	for _, format := range formats {
		l, parts, err := format.open(f)
		_, badForm := errors.AsType[*formError](err)
		if f.opts.NeedBatchLog && format != (swf{}) && format != (sacct{}) && (l != nil || badForm) {
			return nil, nil, ErrNotBatchLog
		}
		if l != nil || err != nil {
			return l, parts, err
		}
	}
	return nil, nil, nil
}

// source counts the stored bytes of a file, and marks the errors that come from below it.
type source struct {
	ctx      context.Context
	stored   io.Reader
	progress func(bytes int64)
	// ahead was taken from stored, and is still to be read.
	ahead []byte
}

func (s *source) peek(size int) error {
	progress := s.progress
	s.progress = nil
	head, err := io.ReadAll(io.LimitReader(s, int64(size)))
	s.ahead, s.progress = head, progress
	return err
}

func (s *source) Read(p []byte) (n int, err error) {
	if err := s.ctx.Err(); err != nil {
		return 0, &sourceError{err}
	}
	if len(s.ahead) > 0 {
		n = copy(p, s.ahead)
		s.ahead = s.ahead[n:]
	} else {
		n, err = s.stored.Read(p)
	}
	if s.progress != nil {
		s.progress(int64(n))
	}
	if err != nil && err != io.EOF {
		return n, &sourceError{err}
	}
	return n, err
}

package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"example.com/jobstages/internal/store"
)

// lease is a run's right to write to a folder. Checking it before each write keeps a job that was wrongly
// taken for dead from writing on.
type lease struct {
	folder Folder
	run    string
	// dir tells a local folder from a copy of it.
	dir fs.FileInfo
}

// finalError is one that no restart can mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	return final
}

// check returns a [finalError] if the folder is no longer the run's, or is a copy of what it was.
func (l *lease) check(ctx context.Context) error {
	dir := l.folder.stat()
	isCopy := l.dir != nil && dir != nil && !os.SameFile(l.dir, dir)
	switch o, err := readJSON[owner](ctx, l.folder.ownerFile()); {
	case isCopy, errors.Is(err, fs.ErrNotExist):
		return finalError{fmt.Errorf("the output folder %s was removed or replaced while the job was running, or the job's workers do not see it", l.folder)}
	case err != nil:
		return err
	case o.Run != l.run:
		return finalError{fmt.Errorf("the output folder %s was replaced, or taken over by another job, while this one was running", l.folder)}
	}
	return nil
}

// stat returns nil for a folder that is in a bucket, or is not there.
func (f Folder) stat() fs.FileInfo {
	if store.IsRemote(string(f)) {
		return nil
	}
	info, _ := os.Stat(string(f))
	return info
}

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

// lostError says that a job may no longer write to its folder.
type lostError struct{ error }

func isLost(err error) bool {
	_, lost := errors.AsType[lostError](err)
	return lost
}

// check returns a [lostError] if the folder is no longer the run's, or is a copy of what it was.
func (l *lease) check(ctx context.Context) error {
	dir := l.folder.stat()
	isCopy := l.dir != nil && dir != nil && !os.SameFile(l.dir, dir)
	switch o, err := readJSON[owner](ctx, l.folder.ownerFile()); {
	case isCopy, errors.Is(err, fs.ErrNotExist):
		return lostError{fmt.Errorf("the output folder %s was removed or replaced while the job was running, or the job's workers do not see it", l.folder)}
	case err != nil:
		return err
	case o.Run != l.run:
		return lostError{fmt.Errorf("the output folder %s was replaced, or taken over by another job, while this one was running", l.folder)}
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

package outbox

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"example.com/jobstages/internal/store"
)

// StoreDir is where a runner that saves no state keeps what it has read.
func (f Folder) StoreDir() string { return f.path("_store") }

// CheckOwner fails if the folder is no longer the run's. It comes before each write to the store.
func (p Params) CheckOwner(ctx context.Context) error { return sharedOf(p).checkOwner(ctx) }

// dropOtherStore empties the store of a folder with no rows, unless it was made with the call's settings. It
// also finds a store that is left after the files beside it were removed to start afresh.
func (f Folder) dropOtherStore(ctx context.Context, call folderSettings) error {
	if stored, err := f.settings(ctx); err == nil && stored.compare(call) == nil {
		return nil
	}
	files, err := store.Entries(ctx, f.StoreDir(), "")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range slices.Backward(files) { // What a kill leaves is then an earlier state of it.
		if err := store.Remove(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

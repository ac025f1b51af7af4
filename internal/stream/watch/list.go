package watch

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

// listed is a file as a listing found it.
type listed struct {
	store.File
	Modified time.Time
	Version  string
}

func (l listed) same(o listed) bool {
	return l.Size == o.Size && l.Modified.Equal(o.Modified) && l.Version == o.Version
}

func stat(ctx context.Context, f store.File) (listed, error) {
	modified, err := store.Modified(ctx, f.Path)
	return listed{File: f, Modified: modified}, err
}

func (p Params) isRemote(table input.Table) bool {
	return store.IsRemote(p.Trace) || slices.ContainsFunc(p.Inputs[table], store.IsRemote)
}

// list returns a table's files as they are now.
func (p Params) list(ctx context.Context, table input.Table) (found []listed, err error) {
	files, err := p.files(ctx, table)
	for _, f := range files {
		if l, err := stat(ctx, f); err == nil {
			found = append(found, l)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return found, err
}

func (p Params) files(ctx context.Context, table input.Table) ([]store.File, error) {
	patterns := slices.Clone(p.Inputs[table])
	if p.Trace != "" {
		for _, prefix := range table.Prefixes() {
			entries, err := store.Entries(ctx, p.Trace, prefix)
			if err != nil {
				return nil, err
			}
			patterns = append(patterns, slices.DeleteFunc(entries, store.IsUnfinished)...)
		}
	}
	var files []store.File
	for _, pattern := range patterns {
		listing, err := store.List(ctx, pattern)
		if errors.Is(err, fs.ErrNotExist) {
			// A file may have been removed in mid-listing, which must not hide the others.
			listing, err = store.List(ctx, pattern)
		}
		if err != nil && !errors.Is(err, store.ErrNoFiles) && (!errors.Is(err, fs.ErrNotExist) || exists(ctx, pattern)) {
			return nil, err
		}
		files = append(files, listing.Files...)
	}
	return slices.DeleteFunc(files, p.ignores), nil
}

// exists is false for a file or folder that was named and has since been removed, as read inputs may be.
// A glob counts as existing.
func exists(ctx context.Context, pattern string) bool {
	_, err := store.Modified(ctx, pattern)
	return err == nil || store.IsGlob(pattern)
}

func (p Params) ignores(f store.File) bool {
	if result, _ := path.Match(path.Base(p.Results), path.Base(f.Path)); result && store.Same(path.Dir(p.Results), path.Dir(f.Path)) {
		return true
	}
	// A pipe would block the turn for ever, and could not be read again.
	return f.Size == 0 && store.IsStream(f.Path) || path.Base(f.Path) == path.Base(p.Rejects) && store.Same(p.Rejects, f.Path)
}

// Check refuses inputs that cannot be listed. A folder may be empty, and a glob may match nothing yet.
func (p Params) Check(ctx context.Context) error {
	for _, pattern := range slices.Concat(p.Inputs[:]...) {
		if store.IsStream(pattern) {
			return errors.New("cannot follow " + pattern + ": it is a pipe or a device, not a file")
		}
		if _, err := store.List(ctx, pattern); err != nil && !errors.Is(err, store.ErrNoFiles) {
			return err
		}
	}
	for _, table := range tables {
		if _, err := p.list(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

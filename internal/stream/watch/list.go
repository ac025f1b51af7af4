package watch

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

const (
	// remoteListPause is the least time between two listings of a bucket, which cost money.
	remoteListPause = 2 * time.Second
	// retryPause is the time before a file that could not be read is tried again.
	retryPause = 5 * time.Second
)

// fileKey is a file's key in the ledger. JSON would mangle a path that is not UTF-8. The table is
// part of it so that a file named for both is refused by one of them.
func fileKey(table input.Table, path string) string {
	return string(rune('0'+table)) + (&url.URL{Path: path}).EscapedPath()
}

func (e entry) file(key string) store.File {
	path, _ := url.PathUnescape(key[1:]) // fileKey has escaped it.
	return store.File{Name: e.Name, Path: path, Size: e.Size}
}

// list brings the ledger's files up to date. If that fails, they stay as they were.
func (w *watcher) list(ctx context.Context) {
	start := w.now()
	found, err := w.Params.look(ctx)
	now := w.now()
	// However many files there are, listing takes a fifth of the time at most.
	w.NextList = now.Add(4 * now.Sub(start))
	if slices.ContainsFunc(slices.Concat(w.Params.Inputs[0], w.Params.Inputs[1], []string{w.Params.Trace}), store.IsRemote) {
		w.NextList = w.NextList.Add(remoteListPause)
	}
	if err != nil {
		if err.Error() != w.ListTrouble {
			w.warnf("%v; trying again", err)
		}
		w.ListTrouble = err.Error()
		return
	}
	for key, e := range found {
		if old, known := w.Files[key]; known && old.Size == e.Size && old.Modified == e.Modified {
			e = old
		} else {
			e.Since, w.Arrived[e.Table] = now, now
		}
		if e.State == settling && now.Sub(e.Since) >= w.Params.Settle {
			e.State = ready
		}
		found[key] = e
	}
	w.Files, w.ListTrouble = found, ""
}

// look returns the input files as they are now.
func (p Params) look(ctx context.Context) (map[string]entry, error) {
	found := map[string]entry{}
	for _, table := range tables {
		files, err := p.files(ctx, table)
		if err != nil {
			return nil, err
		}
		modified := make([]time.Time, len(files))
		var group errgroup.Group
		group.SetLimit(16)
		for i, f := range files {
			group.Go(func() (err error) {
				modified[i], err = store.Modified(ctx, f.Path)
				return unlessAbsent(err)
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		for i, f := range files {
			if !modified[i].IsZero() {
				found[fileKey(table, f.Path)] = entry{Table: table, Name: f.Name, Size: f.Size, Modified: modified[i].UnixNano(), State: settling}
			}
		}
	}
	return found, nil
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

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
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
	_, err := p.look(ctx)
	return err
}

package watch

import (
	"context"
	"errors"
	"path"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/store"
)

func (p Params) isRemote(table spec.Table) bool {
	return store.IsRemote(p.Trace) || slices.ContainsFunc(p.Inputs[table], store.IsRemote)
}

// list returns a table's files as they are now.
func (p Params) list(ctx context.Context, table spec.Table) ([]store.File, error) {
	files, err := store.Present(ctx, p.Inputs[table]...)
	if err == nil && p.Trace != "" {
		var more []store.File
		more, err = store.PresentInTable(ctx, p.Trace, table.Prefixes())
		files = append(files, more...)
	}
	for i, f := range files {
		if typed := slices.Index(p.Inputs[spec.Tasks], f.Input); typed >= 0 {
			files[i].Input = p.TypedInputs[typed]
		}
	}
	return slices.DeleteFunc(files, p.ignores), err
}

// versionOf changes when one of the local files does, or a folder gains or loses an entry.
func versionOf(ctx context.Context, paths ...string) (version string) {
	for _, name := range paths {
		f, _ := store.Stat(ctx, name) // What is gone has the empty version.
		version += f.Version + " "
	}
	return version
}

func (p Params) ignores(f store.File) bool {
	if p.Output.Owns(f.Path) {
		return true
	}
	// A pipe would block the poll for ever, and could not be read again.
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
		files, err := p.list(ctx, table)
		if err != nil {
			return err
		}
		if p.NeedBatchLog && len(files) > 0 && p.isOtherLog(ctx, files[0]) {
			return publish.ErrNoJobTable
		}
	}
	return nil
}

// isOtherLog reports whether a file has rows, and is not a batch system's log.
func (p Params) isOtherLog(ctx context.Context, f store.File) (other bool) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	options := p.Options(spec.Tasks)
	options.NeedBatchLog = false
	// Errors are for the real reading to report.
	_, _ = input.Read(ctx, []store.File{f}, options, func(b input.Batch) {
		other = !b.BatchLog
		enough()
	})
	return other
}

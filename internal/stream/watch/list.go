package watch

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/listing"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
)

func (f *feed) isRemote() bool {
	s := &f.params.Spec
	return store.IsRemote(s.Trace) || slices.ContainsFunc(s.FileInputs(f.table), store.IsRemote)
}

// present returns the table's files as they are now.
func (f *feed) present(ctx context.Context) (found store.Listing, err error) {
	s := &f.params.Spec
	if s.Trace != "" {
		found, err = store.PresentInTable(ctx, s.Trace, f.table.Prefixes())
	} else {
		found, err = store.Present(ctx, s.FileInputs(f.table)...)
	}
	for i, file := range found.Files {
		if typed := slices.Index(s.TaskInputs, file.Input); typed >= 0 {
			found.Files[i].Input = s.Typed.TaskInputs[typed]
		}
	}
	found.Files, _ = listing.OneForm(slices.DeleteFunc(found.Files, f.ignores)) // Its words would come again at each listing.
	return found, err
}

// versionOf changes when one of the local files does, or a folder gains or loses an entry.
func versionOf(ctx context.Context, paths ...string) (version string) {
	for _, name := range paths {
		f, _ := store.Stat(ctx, name) // What is gone has the empty version.
		version += f.Version + " "
	}
	return version
}

// ignores keeps the job's own output from being taken for input.
func (f *feed) ignores(file store.File) bool {
	s := &f.params.Spec
	if outbox.Folder(s.Output).Owns(file.Path) || path.Base(file.Path) == path.Base(s.Rejects) && store.Same(s.Rejects, file.Path) {
		return true
	}
	if strings.HasPrefix(path.Base(file.Path), "_") && store.Same(path.Dir(file.Path), s.Output) {
		return true
	}
	// A pipe would block the poll for ever, and could not be read again.
	return file.Size == 0 && store.IsStream(file.Path)
}

// warnOfAbsent is for a start that goes on from an earlier one, at which an input may be gone, or misspelt.
func (f *feed) warnOfAbsent(ctx context.Context, poll *source.Poll) {
	for _, pattern := range f.params.Spec.FileInputs(f.table) {
		if _, err := store.List(ctx, pattern); isAbsent(err) {
			poll.Warnf("%v; waiting for it", err)
		}
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrNoFiles)
}

// Check refuses files that cannot be listed. A folder may be empty, and a glob may match nothing yet. Once the
// output folder has stored what was read, an input may be gone.
func Check(ctx context.Context, p source.Params) error {
	stored, _ := store.Entries(ctx, outbox.Folder(p.Spec.Output).StoreDir(), "") // A first start finds none.
	resumes := p.InMemory && len(stored) > 0
	for _, table := range tables {
		for _, pattern := range p.Spec.FileInputs(table) {
			if store.IsStream(pattern) {
				return errors.New("cannot follow " + pattern + ": it is a pipe or a device, not a file")
			}
			if _, err := store.List(ctx, pattern); err != nil && !errors.Is(err, store.ErrNoFiles) && (!resumes || !isAbsent(err)) {
				return err
			}
		}
		found, err := (&feed{params: p, table: table}).present(ctx)
		if err != nil {
			return err
		}
		if p.Spec.NeedsBatchLog() && len(found.Files) > 0 {
			// An error is for the real reading to report.
			if first, _ := input.Probe(ctx, found.Files[0], p.Options(table)); first.Rows > 0 && !first.BatchLog {
				return fault.Errorf("%s %w", first.Name, input.ErrNotBatchLog)
			}
		}
	}
	return nil
}

package outbox

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/jobstages/internal/spec"
)

// tables is what a process knows of a folder's tables.
type tables struct {
	folder   Folder
	settings folderSettings

	mu    sync.Mutex
	named bool
	// open is nil until the folder has been read, and again after a failure.
	open map[spec.Emit]*tableFiles
}

// add writes the rows that are new. named means that the input has names, which the folder then has for good.
func (t *tables) add(ctx context.Context, rows map[spec.Emit][]row, named bool) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	const tries = 100
	for range tries {
		err = t.tryToAdd(ctx, rows, named)
		if err != nil {
			t.open = nil
		}
		if !errors.Is(err, errOvertaken) {
			break
		}
	}
	return err
}

func (t *tables) tryToAdd(ctx context.Context, rows map[spec.Emit][]row, named bool) error {
	if t.open == nil || named && !t.named {
		if err := t.load(ctx, named); err != nil {
			return err
		}
	}
	for _, table := range slices.Backward(t.settings.tables()) { // Alerts are the most urgent.
		if err := t.open[table].add(ctx, rows[table]); err != nil {
			return err
		}
	}
	return nil
}

func (t *tables) load(ctx context.Context, named bool) error {
	stored, err := t.folder.settings(ctx)
	if err != nil {
		return err
	}
	if named && !stored.Named {
		if err := t.folder.recordNames(ctx, t.settings); err != nil {
			return err
		}
		stored.Named = true
	}
	t.named = stored.Named
	t.open, err = t.folder.openTables(ctx, stored)
	return err
}

func (f Folder) openTables(ctx context.Context, settings folderSettings) (map[spec.Emit]*tableFiles, error) {
	open := map[spec.Emit]*tableFiles{}
	for _, table := range settings.tables() {
		files, err := folderTable{f, settings, table}.open(ctx)
		if err != nil {
			return nil, err
		}
		open[table] = files
	}
	return open, nil
}

// isOpen reports whether the folder has been read.
func (t *tables) isOpen() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open != nil
}

// count puts what the folder holds into a status.
func (t *tables) count(s *Status) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.Tables = sizesOf(t.open)
	if results := t.open[spec.EmitResults]; results != nil {
		s.Lines, s.Results = results.Rows, len(results.largest)
	}
}

func sizesOf(open map[spec.Emit]*tableFiles) Sizes {
	sizes := Sizes{}
	for table, files := range open {
		sizes[table.String()] = files.TableSize
	}
	return sizes
}

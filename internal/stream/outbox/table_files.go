package outbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

// maxIdleSpans is how many stages may stay in memory that the newest rows lie nowhere near.
const maxIdleSpans = 50_000

// tableFiles adds rows to one table of a folder, and never one that the table has or exceeds. What it
// knows comes from the folder, not from a checkpoint, which would be older than the last file.
type tableFiles struct {
	folderTable
	// TableSize.Files is the highest file number. Files are numbered without holes, so one look at the
	// next name shows whether another worker has written meanwhile.
	TableSize

	// largest holds the results, by a row's key.
	largest map[string]int64
	// spans holds the stages or alerts of the files that are loaded. The others are read again when a row
	// comes from their time, as after a restart, so that memory does not grow with the folder.
	spans map[string]spans
	files []spanFile
}

// spanFile is one file of stages or alerts.
type spanFile struct {
	path   string
	rows   int
	times  datatypes.Span
	loaded bool
}

// open reads all of a table's files.
func (t folderTable) open(ctx context.Context) (*tableFiles, error) {
	f := &tableFiles{folderTable: t, largest: map[string]int64{}, spans: map[string]spans{}}
	paths, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range paths {
		if err := f.index(ctx, file); err != nil {
			return nil, err
		}
		f.Files = max(f.Files, numberOf(file))
	}
	return f, nil
}

func (f *tableFiles) index(ctx context.Context, path string) error {
	rows, err := f.read(ctx, path)
	if err != nil || len(rows) == 0 {
		return err
	}
	f.Rows += int64(len(rows))
	if f.table != spec.EmitResults {
		f.files = append(f.files, spanFile{path: path, rows: len(rows), times: timesOf(rows)})
		return nil
	}
	for _, r := range rows {
		f.remember(r)
	}
	return nil
}

// remember reports whether the row is new to the table.
func (f *tableFiles) remember(r row) (isNew bool) {
	key := r.key()
	if f.table != spec.EmitResults {
		f.spans[key], isNew = f.spans[key].with(f.table, r.span)
		return isNew
	}
	isNew = r.span.Count > f.largest[key]
	if isNew {
		f.largest[key] = r.span.Count
	}
	return isNew
}

// errOvertaken means that another writer took a file's name first.
var errOvertaken = errors.New("another writer keeps adding files to the output folder")

// add writes one file with those of the rows that are new, if any is. After an error, f is of no more use.
func (f *tableFiles) add(ctx context.Context, rows []row) error {
	if err := f.catchUp(ctx); err != nil || len(rows) == 0 {
		return err
	}
	if err := f.load(ctx, timesOf(rows)); err != nil {
		return err
	}
	// Of several rows for one stage, only the largest is written.
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(b.span.Count, a.span.Count) })
	var added []row
	for _, r := range rows {
		if f.remember(r) {
			added = append(added, r)
		}
	}
	if len(added) == 0 {
		return nil
	}
	slices.SortFunc(added, f.compare)
	var data bytes.Buffer
	if err := f.write(&data, f.settings.format(), f.columns(), added); err != nil {
		return err
	}
	path := f.path(f.Files + 1)
	if err := store.Create(ctx, path, data.Bytes()); errors.Is(err, fs.ErrExist) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	f.Files++
	f.Rows += int64(len(added))
	if f.table != spec.EmitResults {
		f.files = append(f.files, spanFile{path: path, rows: len(added), times: timesOf(added), loaded: true})
	}
	return nil
}

// catchUp reads the files that other workers have added.
func (f *tableFiles) catchUp(ctx context.Context) error {
	for ; ; f.Files++ {
		if err := f.index(ctx, f.path(f.Files+1)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// load brings the files that overlap some times into memory, and may drop the others.
func (f *tableFiles) load(ctx context.Context, times datatypes.Span) error {
	idle := 0
	for _, file := range f.files {
		if file.loaded && !overlap(file.times, times) {
			idle += file.rows
		}
	}
	if idle > maxIdleSpans {
		f.spans = map[string]spans{}
		for i := range f.files {
			f.files[i].loaded = false
		}
	}
	for i, file := range f.files {
		if file.loaded || !overlap(file.times, times) {
			continue
		}
		rows, err := f.read(ctx, file.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A file that was removed is no longer part of the table.
			return err
		}
		for _, r := range rows {
			f.remember(r)
		}
		f.files[i].loaded = true
	}
	return nil
}

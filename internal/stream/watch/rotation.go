package watch

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/jobstages/internal/store"
)

// rotatedName matches what logrotate and logging libraries call a file's earlier parts, such as a.log.1,
// a.log.2.gz, a.log.2024-03-01 and a.log-20240301. Its group is the file's own name.
var rotatedName = regexp.MustCompile(`^(.+?)(?:\.\d[\d_-]*|-\d{8}[\d_-]*)(?:\.(?:gz|zst|bz2|xz))?$`)

// fileSet is a table's files, with those that its tailed files have been rotated to.
type fileSet struct {
	feed  *feed
	files map[string]store.File
	// rotated holds the paths that were added for their content.
	rotated map[string]bool
}

// followRotations adds the files that tailed ones were rotated to, where no input names them. It also
// retires each position that is no longer in the file at its path.
func (l *fileSet) followRotations(ctx context.Context) {
	marks := &l.feed.marks
	tailed := slices.DeleteFunc(slices.Collect(marks.all), func(m mark) bool { return m.path == "" })
	l.addByName(ctx, tailed)
	for _, m := range tailed {
		if marks.byFile[m.file] != m {
			continue
		}
		if m.rotated {
			l.add(ctx, m.path, m, func(store.File) bool { return true })
		}
		file, exists := l.files[m.path]
		if known := l.feed.files[m.path]; exists && (known != nil && known.same(file) || m.isInFile(ctx, file)) {
			continue
		}
		marks.put(m, true)
		if m.rows > 0 { // A header alone may start any file.
			l.addByContent(ctx, m)
		}
	}
}

// addByName takes the files with a rotated name that have changed since their origin was first seen. So
// it also finds one that was written and rotated between two listings.
func (l *fileSet) addByName(ctx context.Context, tailed []mark) {
	origins, folders := map[string]mark{}, map[string]bool{}
	for _, m := range tailed {
		origins[m.path], folders[filepath.Dir(m.path)] = m, true
	}
	for folder := range folders {
		paths, _ := store.Entries(ctx, folder, "") // The listing has reported a folder that cannot be read.
		for _, path := range paths {
			if match := rotatedName.FindStringSubmatch(path); match != nil && origins[match[1]].path != "" {
				origin := origins[match[1]]
				l.add(ctx, path, origin, func(f store.File) bool { return f.Modified.UnixNano() >= origin.sinceNanos })
			}
		}
	}
}

// addByContent takes the files beside a position's own that go on from it, whatever their names.
func (l *fileSet) addByContent(ctx context.Context, m mark) {
	paths, _ := store.Entries(ctx, filepath.Dir(m.path), "")
	for _, path := range paths {
		l.add(ctx, path, m, func(f store.File) bool {
			l.rotated[path] = f.Size >= m.offset && m.isInFile(ctx, f)
			return l.rotated[path]
		})
	}
}

func (l *fileSet) add(ctx context.Context, path string, origin mark, wanted func(store.File) bool) {
	if _, listed := l.files[path]; listed {
		return
	}
	if f, err := store.Stat(ctx, path); err == nil && !l.feed.ignores(f) && wanted(f) {
		f.Input = origin.input
		l.files[path] = f
	}
}

func (p position) isInFile(ctx context.Context, f store.File) bool {
	file, err := openContent(ctx, f)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // It was only read.
	return p.isIn(file)
}

// startOfTail returns the mark that a file goes on from: its own, or else the furthest one of another file
// that it starts with, as after a rotation or a copy.
func (f *feed) startOfTail(l store.File, content store.Ranges) mark {
	own := f.marks.byFile[hashOf(l.Path)]
	// A file that has grown much may be a copy in the making, which has caught up with its original.
	if own.path != "" && own.rows > 0 && content.Size-own.offset <= pieceBytes {
		return own
	}
	best := mark{position: position{sinceNanos: l.Modified.UnixNano()}}
	since := best.sinceNanos
	for m := range f.marks.all {
		if m.path == l.Path {
			since = min(since, m.sinceNanos)
			if best.offset == 0 && m.header != "" {
				best.header = m.header
			}
		}
		// Elsewhere the same bytes may mean other rows, as a folder's name or the input can be a column.
		further := m.rows > 0 && m.offset > best.offset && m.offset <= content.Size
		if further && filepath.Dir(m.path) == filepath.Dir(l.Path) && m.input == l.Input && m.isIn(content) {
			best = m
		}
	}
	best.file, best.path, best.input, best.sinceNanos = hashOf(l.Path), l.Path, l.Input, since
	best.rotated = own.rotated
	return best
}

package watch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
)

// fileSet is a table's files, with those that its tailed files have been rotated to.
type fileSet struct {
	feed  *feed
	files map[string]store.File
	// rotated holds the paths that were added for their content.
	rotated map[string]bool
}

// retireMoved retires each position that is no longer in the file at its path.
func (l *fileSet) retireMoved(ctx context.Context) {
	for _, m := range l.feed.marks.byFile {
		if m.path == "" {
			continue
		}
		if m.rotated {
			l.add(ctx, m.path, m.input, func(store.File) bool { return true })
		}
		file, exists := l.files[m.path]
		known := l.feed.files[m.path]
		if !exists || (known == nil || !known.same(file)) && (!l.feed.mayGoOn(m, file) || !m.isInFile(ctx, file)) {
			l.feed.marks.retire(m)
		}
	}
}

// mayGoOn reports whether a file could be read on from a position. Without Tail, one that has changed is read again.
func (f *feed) mayGoOn(m mark, l store.File) bool {
	return f.params.Spec.Stream.Tail || m.sinceNanos == l.Modified.UnixNano()
}

// neighbour is what a search has found in one version of a file that no input names.
type neighbour struct {
	version     string
	retirements int
	// input is that of the retired position that the file goes on from, if found.
	input string
	found bool
}

// addRotated adds the files that tailed ones were rotated to, where no input names them.
func (l *fileSet) addRotated(ctx context.Context) {
	marks := &l.feed.marks
	origins, lost := map[string]mark{}, map[string][]mark{}
	for m := range marks.all {
		if m.path != "" {
			origins[m.path], lost[filepath.Dir(m.path)] = m, nil
		}
	}
	for _, m := range marks.retired {
		if m.path != "" && m.rows > 0 { // A header alone may start any file.
			lost[filepath.Dir(m.path)] = append(lost[filepath.Dir(m.path)], m)
		}
	}
	searched := l.feed.neighbours
	l.feed.neighbours = map[string]neighbour{}
	for folder, positions := range lost {
		paths, _ := store.Entries(ctx, folder, "") // The listing has reported a folder that cannot be read.
		if len(positions) > 0 {
			l.addByContent(ctx, paths, positions, searched)
		}
		l.addByName(ctx, paths, origins)
	}
}

// addByContent takes the files that go on from a retired position, whatever their names, and compressed or not.
func (l *fileSet) addByContent(ctx context.Context, paths []string, positions []mark, searched map[string]neighbour) {
	for _, path := range paths {
		if _, listed := l.files[path]; listed {
			continue
		}
		f, err := store.Stat(ctx, path)
		if err != nil || l.feed.ignores(f) {
			continue
		}
		n := searched[path]
		if n.version != f.Version || n.retirements != l.feed.marks.retirements {
			n = neighbour{version: f.Version, retirements: l.feed.marks.retirements}
			n.input, n.found = search(ctx, f, positions)
		}
		l.feed.neighbours[path] = n
		if n.found {
			f.Input = n.input
			l.files[path], l.rotated[path] = f, true
		}
	}
}

// search returns the input of a position that lies in the file.
func search(ctx context.Context, f store.File, positions []mark) (input string, found bool) {
	var head []byte
	compressed := readUnpacked(ctx, f, func(r *bufio.Reader) {
		peeked, _ := r.Peek(checkedBytes) // What is short has no position beyond its end.
		head = slices.Clone(peeked)
	})
	for _, m := range positions {
		start := head[:min(m.offset, int64(len(head)))]
		if !compressed {
			found = f.Size >= m.offset && m.isInFile(ctx, f)
		} else if m.head == 0 || m.head == crc32.ChecksumIEEE(start) {
			readUnpacked(ctx, f, func(r *bufio.Reader) {
				sum := crc32.NewIEEE()
				_, skipErr := io.CopyN(io.Discard, r, m.offset-int64(len(start)))
				_, err := io.CopyN(sum, io.MultiReader(bytes.NewReader(start), r), 2*int64(len(start)))
				found = cmp.Or(skipErr, err) == nil && sum.Sum32() == m.checksum
			})
		}
		if found {
			return m.input, true
		}
	}
	return "", false
}

// readUnpacked reports whether a file is an archive that can be opened, and if so has its content read.
func readUnpacked(ctx context.Context, f store.File, read func(*bufio.Reader)) bool {
	stored, err := store.Open(ctx, f.Path)
	if err != nil {
		return false
	}
	defer func() { _ = stored.Close() }() // It was only read.
	content, err := new(unpack.Unpacker).Open(f.Name, stored)
	if err != nil || content.Compression == "" {
		return false
	}
	read(bufio.NewReader(content))
	return true
}

// rotatedName matches what logrotate and logging libraries call a file's earlier parts, such as a.log.1,
// a.log-2024-03-01.gz and a.1.log. Its groups are what stands before the number or date, an extension after it,
// and that of an archive.
var rotatedName = regexp.MustCompile(`^(.+?)(?:\.\d[\d_-]*|[-_]\d{4}-?\d\d-?\d\d[\dT_.:-]*)(\.[A-Za-z]\w*)??(\.(?:gz|zst|bz2|xz))?$`)

// addByName takes the files with a rotated name that have changed since their origin was first seen. One that was
// written and rotated between two listings, or while the job was down, has no content to be known by.
func (l *fileSet) addByName(ctx context.Context, paths []string, origins map[string]mark) {
	matches := map[string][]string{}
	// a.1.log may be another program's log, unless a.log is known to be rotated to such names.
	proven := map[string]bool{}
	for _, path := range paths {
		if match := rotatedName.FindStringSubmatch(filepath.Base(path)); match != nil {
			matches[path] = match
			if match[2] != "" && (l.rotated[path] || origins[path].rotated) {
				proven[match[1]+match[2]] = true
			}
		}
	}
	for path, match := range matches {
		name := match[1] + match[2]
		if origin, ok := origins[filepath.Join(filepath.Dir(path), name)]; ok && (match[2] == "" || match[3] != "" || proven[name]) {
			l.add(ctx, path, origin.input, func(f store.File) bool { return f.Modified.UnixNano() >= origin.sinceNanos })
		}
	}
}

func (l *fileSet) add(ctx context.Context, path, input string, wanted func(store.File) bool) {
	if _, listed := l.files[path]; listed {
		return
	}
	if f, err := store.Stat(ctx, path); err == nil && !l.feed.ignores(f) && wanted(f) {
		f.Input = input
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

// smallGain is the most that a file may have gained to be taken for a log that has grown, with no search. With more,
// it may be a copy in the making, which has caught up with its original.
const smallGain = 4 << 20

// startOfTail returns the mark that a file goes on from: its own, or else the furthest one of another file
// that it starts with, as after a rotation or a copy.
func (f *feed) startOfTail(l store.File, content store.Ranges) mark {
	own := f.marks.byFile[hashOf(l.Path)]
	if own.path != "" && own.rows > 0 && content.Size-own.offset <= smallGain {
		return own
	}
	var best mark
	var candidates []mark
	since := l.Modified.UnixNano()
	for m := range f.marks.all {
		if m.path == l.Path && f.params.Spec.Stream.Tail {
			since, best.header = min(since, m.sinceNanos), cmp.Or(m.header, best.header)
		}
		// Elsewhere the same bytes may mean other rows, as a folder's name or the input can be a column.
		fits := m.path != "" && m.rows > 0 && m.offset <= content.Size && m.input == l.Input
		if fits && filepath.Dir(m.path) == filepath.Dir(l.Path) && f.mayGoOn(m, l) {
			candidates = append(candidates, m)
		}
	}
	if own.path != "" && own.lines > 0 { // It may be past some bad rows.
		best = own
	}
	slices.SortStableFunc(candidates, func(a, b mark) int { return cmp.Compare(b.offset, a.offset) })
	if i := slices.IndexFunc(candidates, func(m mark) bool { return m.isIn(content) }); i >= 0 && candidates[i].offset > best.offset {
		best = candidates[i]
	}
	best.file, best.readAt, best.path, best.input = hashOf(l.Path), hashOf(l.Path), l.Path, l.Input
	best.sinceNanos, best.rotated = since, own.rotated
	return best
}

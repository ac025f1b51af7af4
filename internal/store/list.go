package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/words"
)

// ErrNoFiles matches the error for a folder or a glob that holds no input.
var ErrNoFiles = errors.New("no input files")

// Listing is what a set of patterns found.
type Listing struct {
	// Files holds each file once, sorted by name.
	Files []File
	// Hidden and Unfinished name the files and folders that were skipped for their names.
	Hidden, Unfinished []string
}

// List expands files, folders (with their subfolders) and globs. In folders and globs it skips what is
// hidden or marked as temporary. A pattern that yields nothing is an error, which matches [fs.ErrNotExist] or [ErrNoFiles].
func List(ctx context.Context, patterns ...string) (Listing, error) {
	var l Listing
	for _, pattern := range patterns {
		before := len(l.Files)
		if err := l.addPattern(ctx, pattern); err != nil {
			return Listing{}, err
		}
		switch {
		case len(l.Files) == before && isGlob(pattern):
			return Listing{}, fmt.Errorf("%w match %s%s", ErrNoFiles, pattern, l.skippedNote())
		case len(l.Files) == before:
			return Listing{}, fmt.Errorf("%w are in %s%s", ErrNoFiles, pattern, l.skippedNote())
		}
	}
	l.sort()
	return l, nil
}

// FindTable is [List] of the files and folders in dir whose names start with one of the prefixes. In a
// bucket, it lists nothing else.
func FindTable(ctx context.Context, dir string, prefixes []string) (Listing, error) {
	var l Listing
	if err := l.addTable(ctx, dir, prefixes); err != nil {
		return Listing{}, err
	}
	if len(l.Files) == 0 {
		return Listing{}, l.noTableError(ctx, dir, prefixes)
	}
	l.sort()
	return l, nil
}

// ErrNoTable matches the error of [FindTable] for a folder in which nothing has the table's name.
var ErrNoTable = errors.New("no file or folder")

func (l *Listing) noTableError(ctx context.Context, dir string, prefixes []string) error {
	for _, prefix := range prefixes {
		if entries, err := Entries(ctx, dir, prefix); err == nil && len(entries) > 0 {
			return fmt.Errorf("%w are in %s%s", ErrNoFiles, Join(dir, prefix+"*"), l.skippedNote())
		}
	}
	return fmt.Errorf("%s has %w whose name starts with %s", dir, ErrNoTable, strings.Join(prefixes, " or "))
}

func (l *Listing) skippedNote() string {
	if len(l.Unfinished) > 0 {
		return fmt.Sprintf(" (skipped as unfinished: %s)", words.FirstFew(l.Unfinished))
	}
	return ""
}

// Present is [List] for a caller that looks again and again: what is missing or empty is no error.
func Present(ctx context.Context, patterns ...string) (Listing, error) {
	var l Listing
	for _, pattern := range patterns {
		// A dangling link below a folder that is there has ended the walk, and so is an error.
		if err := l.addPattern(ctx, pattern); err != nil && (!errors.Is(err, fs.ErrNotExist) || isGlob(pattern) || existsLocally(pattern)) {
			return Listing{}, err
		}
	}
	l.sort()
	return l, nil
}

// PresentInTable is to [FindTable] as [Present] is to [List].
func PresentInTable(ctx context.Context, dir string, prefixes []string) (Listing, error) {
	var l Listing
	err := l.addTable(ctx, dir, prefixes)
	l.sort()
	return l, err
}

// sort also drops a file that was reached before, under any name.
func (l *Listing) sort() {
	first := make(map[string]int, len(l.Files))
	var files []File
	for _, f := range l.Files {
		if i, again := first[f.Path]; again {
			files[i].Named = files[i].Named || f.Named
		} else {
			first[f.Path] = len(files)
			files = append(files, f)
		}
	}
	l.Files = slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Name, b.Name) })
}

func (l *Listing) addPattern(ctx context.Context, pattern string) error {
	defer l.setInput(len(l.Files), pattern)
	switch {
	case pattern == paths.StandardInput:
		l.Files = append(l.Files, File{Name: "standard input", Path: paths.StandardInputFile})
		return nil
	case IsEmbedded(pattern):
		l.Files = append(l.Files, File{Name: pattern, Path: pattern, Size: int64(len(embedded[pattern]))})
		return nil
	case IsRemote(pattern) && strings.Count(pattern, "/") > 2 && !strings.HasSuffix(pattern, "/") && !strings.Contains(pattern, "*"):
		// An object may be readable by someone who may not list its bucket.
		if f, err := statObject(ctx, pattern); err == nil {
			l.Files = append(l.Files, f)
			return nil
		}
	}
	s, err := parse(pattern)
	if err != nil {
		return opError("read", pattern, err)
	}
	if s.glob != "" && !IsRemote(s.root) && !strings.Contains(s.root, "://") && !existsLocally(s.root) {
		return nil
	}
	before := len(l.Files)
	if err := l.add(ctx, s); err != nil || len(l.Files) > before || !IsRemote(pattern) || !strings.ContainsAny(s.glob, "[{") {
		return err
	}
	return l.add(ctx, selection{root: pattern}) // The brackets may be part of a folder's name.
}

// setInput notes which pattern found the files from an index on.
func (l *Listing) setInput(from int, pattern string) {
	for i := from; i < len(l.Files); i++ {
		l.Files[i].Input, l.Files[i].Named = pattern, l.Files[i].Name == pattern || pattern == paths.StandardInput
	}
}

func (l *Listing) addTable(ctx context.Context, dir string, prefixes []string) error {
	defer l.setInput(len(l.Files), dir)
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("cannot read %s: not a directory", dir)
	}
	for _, prefix := range prefixes {
		if err := l.add(ctx, selection{dir, prefix + "*"}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Listing) add(ctx context.Context, s selection) error {
	switch {
	case IsRemote(s.root):
		return l.addObjects(ctx, s)
	case strings.Contains(s.root, "://"):
		return opError("read", s.root, errScheme)
	}
	return l.walk(s, "", "", nil)
}

// Entries returns the files and folders directly in dir whose names start with prefix, leaving out
// hidden ones.
func Entries(ctx context.Context, dir, prefix string) ([]string, error) {
	var names []string
	if IsRemote(dir) {
		objects, err := listObjects(ctx, Join(dir, prefix), "/")
		if err != nil {
			return nil, opError("read", dir, err)
		}
		for _, f := range objects {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(f.Name, Join(dir, "")), "/"))
		}
	} else {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, opError("read", dir, err)
		}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	var paths []string
	for _, name := range slices.Compact(names) {
		if strings.HasPrefix(name, prefix) && name != "" && !isHidden(name, false) {
			paths = append(paths, Join(dir, name))
		}
	}
	return paths, nil
}

package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/jobstages/internal/paths"
)

// wanted reports whether to list a file or folder below a selection's root, and notes it if it is skipped.
func (l *Listing) wanted(s selection, relative string, isFolder bool) bool {
	var skipped *[]string
	base := path.Base(relative)
	switch _, isUnfinished := FinishedName(base); {
	case s.asksFor(base):
		return true
	case isHidden(base, isFolder):
		skipped = &l.Hidden
	case isUnfinished:
		skipped = &l.Unfinished
	default:
		return true
	}
	if name := Join(s.root, relative); s.has(relative) && (len(*skipped) == 0 || (*skipped)[len(*skipped)-1] != name) {
		*skipped = append(*skipped, name)
	}
	return false
}

// walk adds a local file, or what is selected below a folder. resolved is its path without links, if
// that is known, and above holds those of the folders that led here.
func (l *Listing) walk(s selection, relative, resolved string, above []string) error {
	name := s.root
	if relative != "" {
		name = filepath.Join(s.root, relative)
	}
	f, isDir, err := statLocal(name)
	if err != nil {
		if relative != "" && !s.has(relative) {
			return nil
		}
		return opError("read", name, err)
	}
	f.Path = resolved
	if resolved == "" {
		f.Path, err = filepath.EvalSymlinks(name)
		if err != nil {
			f.Path = name // A pipe such as /dev/fd/63 leads to no path.
		}
		f.Path = paths.Abs(f.Path)
	}
	if !isDir && (s.glob == "" || relative != "" && s.has(relative)) {
		l.Files = append(l.Files, f)
	}
	if !isDir || slices.Contains(above, f.Path) {
		return nil
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return opError("read", name, err)
	}
	above = append(above, f.Path)
	for _, entry := range entries {
		child := path.Join(relative, entry.Name())
		childResolved, isFolder := filepath.Join(f.Path, entry.Name()), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			_, isFolder, _ = statLocal(childResolved) // The walk reports a link that leads nowhere.
			childResolved = ""
		}
		if s.glob != "" && !s.leadsTo(child) || !l.wanted(s, child, isFolder) {
			continue
		}
		// A file may be removed in mid-listing, which must not hide the others.
		err := l.walk(s, child, childResolved, above)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || existsLocally(filepath.Join(name, entry.Name()))) {
			return err
		}
	}
	return nil
}

// addObjects treats the slashes in an object's address as folders, to match as on a disk.
func (l *Listing) addObjects(ctx context.Context, s selection) error {
	objects, err := listObjects(ctx, Join(s.root, s.prefix()), "")
	if err != nil {
		return opError("read", s.root, err)
	}
	for _, f := range objects {
		relative := strings.TrimPrefix(f.Name, Join(s.root, ""))
		wanted := !strings.HasSuffix(f.Name, "/") && s.has(relative)
		for end := 1; wanted && end <= len(relative); end++ {
			if end == len(relative) || relative[end] == '/' {
				wanted = l.wanted(s, relative[:end], end < len(relative))
			}
		}
		if wanted {
			l.Files = append(l.Files, f)
		}
	}
	return nil
}

package listing

import (
	"cmp"
	"context"
	"crypto/md5"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

const (
	// headBytes tell most files of one size apart.
	headBytes = 4096
	// filesAtOnce hides the delay of a bucket's answers.
	filesAtOnce = 8
)

var archiveEnding = regexp.MustCompile(`(?i)\.(gz|gzip|zst|zstd|bz2)$`)

// dropCopies keeps one of the files that have the same bytes, and one of a file and its archive. It keeps all
// that were named.
func dropCopies(ctx context.Context, files []store.File, s spec.Spec) []store.File {
	// The same bytes are other rows if a folder's name or the input gives them another value in some column.
	readsInput := slices.Contains(s.By, spec.InputColumn) ||
		slices.ContainsFunc(slices.Concat(s.Tests[:]...), func(t spec.Test) bool { return t.Column == spec.InputColumn })
	sizeAndColumns := func(f store.File) string {
		if !readsInput {
			f.Input = ""
		}
		return fmt.Sprint(f.Size, columns.Folders(f.Name, f.Path), f.Input)
	}
	needsHeads := slices.ContainsFunc(files, func(f store.File) bool { return f.MD5 == "" })
	head := func(f store.File) string {
		if !needsHeads {
			return ""
		}
		return digest(ctx, f, func(stored io.Reader) (io.Reader, error) { return io.LimitReader(stored, headBytes), nil })
	}
	whole := func(f store.File) string {
		if f.MD5 != "" {
			return f.MD5
		}
		return digest(ctx, f, func(stored io.Reader) (io.Reader, error) { return stored, nil })
	}
	plainName := func(f store.File) string { return archiveEnding.ReplaceAllString(f.Name, "") }
	content := func(f store.File) string {
		if f.MD5 != "" && plainName(f) == f.Name {
			return f.MD5
		}
		return digest(ctx, f, func(stored io.Reader) (io.Reader, error) { return new(unpack.Unpacker).Open(f.Name, stored) })
	}

	kept := slices.SortedFunc(slices.Values(files), func(a, b store.File) int { return originalFirst(a.Name, b.Name, a.Named, b.Named) })
	kept = dropEqual(kept, sizeAndColumns, head, whole)
	kept = dropEqual(kept, plainName, content)
	slices.SortFunc(kept, func(a, b store.File) int { return strings.Compare(a.Name, b.Name) })
	return kept
}

// originalFirst orders two names: what the user typed, and then the shorter, since a copy's has something added.
func originalFirst(a, b string, isTypedA, isTypedB bool) int {
	switch {
	case isTypedA == isTypedB:
		return cmp.Or(len(a)-len(b), strings.Compare(a, b))
	case isTypedA:
		return -1
	}
	return 1
}

// dropEqual keeps the first of the files that are equal in all the traits. A trait is looked at only for those
// that the earlier ones do not tell apart. A pipe has no size, and so is never opened.
func dropEqual(files []store.File, traits ...func(store.File) string) (kept []store.File) {
	keys := make([]string, len(files))
	for _, trait := range traits {
		counts := map[string]int{}
		for _, key := range keys {
			counts[key]++
		}
		var group errgroup.Group
		group.SetLimit(filesAtOnce)
		for i, f := range files {
			if f.Size > 0 && counts[keys[i]] > 1 {
				group.Go(func() error {
					keys[i] += "\x00" + trait(f)
					return nil
				})
			}
		}
		_ = group.Wait() // No trait fails.
	}
	seen := map[string]bool{}
	for i, f := range files {
		if !seen[keys[i]] || f.Named || f.Size == 0 {
			kept = append(kept, f)
		}
		seen[keys[i]] = true
	}
	return kept
}

// digest returns the MD5 of some view of a file, since that is what a bucket knows of its objects. A file that
// cannot be read gets one that no other has, and reading it will say why.
func digest(ctx context.Context, f store.File, view func(stored io.Reader) (io.Reader, error)) string {
	stored, err := store.Open(ctx, f.Path)
	if err != nil {
		return f.Path
	}
	defer stored.Close()
	defer context.AfterFunc(ctx, func() { _ = stored.Close() })() // ends the reading of a large file
	sum := md5.New()
	r, err := view(stored)
	if err == nil {
		_, err = io.Copy(sum, r)
	}
	if err != nil {
		return f.Path
	}
	return string(sum.Sum(nil))
}

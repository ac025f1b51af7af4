package store

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const wildcards = "*?[{"

// isGlob reports whether a pattern has wildcards.
func isGlob(pattern string) bool { return strings.ContainsAny(pattern, wildcards) }

// selection is a file or folder, or the paths below a folder that a glob matches. A folder brings all below it.
type selection struct {
	root string
	// glob is relative to root, and may be empty.
	glob string
}

// parse splits a pattern. What exists on the disk under the very name is no glob, whatever it holds.
func parse(pattern string) (selection, error) {
	if IsRemote(pattern) {
		pattern = strings.TrimRight(pattern, "/")
	}
	root, segments := pattern, []string(nil)
	for ; isGlob(root) && !existsLocally(root); root = strings.TrimSuffix(root, "/") {
		var segment string
		root, segment = path.Split(root)
		if strings.HasPrefix(segment, "**") && segment != "**" {
			segment = "**/" + segment[1:] // gs://b/**.csv, as gcloud takes it
		} else if strings.Contains(segment, "**") && segment != "**" {
			return selection{}, errors.New("** must stand for whole folders, as in logs/**/*.csv")
		}
		segments = slices.Insert(segments, 0, segment)
	}
	if len(segments) == 0 {
		return selection{root: root}, nil
	}
	if root == "" {
		root = "."
		if strings.HasPrefix(pattern, "/") {
			root = "/"
		}
	}
	s := selection{root, path.Join(segments...)}
	switch {
	case root == "gs:/":
		return s, errors.New("a bucket's name cannot have wildcards")
	case !doublestar.ValidatePattern(s.glob):
		return s, doublestar.ErrBadPattern
	}
	return s, nil
}

func existsLocally(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// prefix is how all relative paths in the selection start.
func (s selection) prefix() string {
	return s.glob[:strings.IndexAny(s.glob+"*", wildcards+`\`)]
}

// has reports whether a path below the root, or a folder above that path, matches.
func (s selection) has(relative string) bool {
	return s.glob == "" || doublestar.MatchUnvalidated(s.glob, relative) || doublestar.MatchUnvalidated(s.glob+"/**", relative)
}

// leadsTo reports whether a folder below the root may hold a match, so that a walk enters no other.
func (s selection) leadsTo(relative string) bool {
	folders := strings.Split(relative, "/")
	for i, segment := range strings.Split(s.glob, "/") {
		// A segment that is no pattern alone has braces around a slash.
		if i == len(folders) || segment == "**" || !doublestar.ValidatePattern(segment) {
			return true
		}
		if !doublestar.MatchUnvalidated(segment, folders[i]) {
			return false
		}
	}
	return true
}

// asksFor reports whether the glob spells out a name.
func (s selection) asksFor(base string) bool {
	return slices.Contains(strings.Split(s.glob, "/"), base)
}

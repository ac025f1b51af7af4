// Package paths works on the names of files and buckets without opening any, and so needs no client of theirs.
package paths

import (
	"path/filepath"
	"strings"
)

// StandardInput is how a user names that among the inputs, and StandardInputFile is its path.
const (
	StandardInput     = "-"
	StandardInputFile = "/dev/stdin"
)

// Abs returns a path that means the same from any working directory.
func Abs(path string) string {
	if path == "" || strings.Contains(path, "://") {
		return path
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

package columns

import (
	"net/url"
	"slices"
	"strings"
)

// Folder is a column that stands in a folder's name, as in event_type=0/, where DuckDB, Spark and Polars
// put one that a table is partitioned by.
type Folder struct{ title, value string }

// Folders returns those above a file, the nearest first. The name that the user gave goes before the path,
// from which a symbolic link may have taken them.
func Folders(paths ...string) []Folder {
	var found []Folder
	for _, path := range paths {
		if !strings.Contains(path, "=") {
			continue
		}
		parts := strings.Split(path, "/")
		for _, folder := range slices.Backward(parts[:len(parts)-1]) {
			title, value, ok := strings.Cut(folder, "=")
			title = unescapePath(title)
			if !ok || title == "" || slices.ContainsFunc(found, func(c Folder) bool { return c.title == title }) {
				continue
			}
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			found = append(found, Folder{title, unescapePath(value)})
		}
	}
	return found
}

func unescapePath(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

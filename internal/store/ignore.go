package store

import (
	"path"
	"regexp"
	"strings"
)

// hiddenName matches what Unix hides, the working files of editors and other tools, and the summaries beside
// Parquet's parts, which pass for tables.
var hiddenName = regexp.MustCompile(`(?i)^(\.|~\$|#.*#$|lost\+found$|_(common_)?metadata$)|(~|\.(swp|swo|lock|aria2)|_\$folder\$)$`)

// isHidden follows Hadoop in hiding a folder that starts with an underscore. A file may be the log of an
// account such as _www.
func isHidden(base string, isFolder bool) bool {
	return hiddenName.MatchString(base) || isFolder && strings.HasPrefix(base, "_")
}

// FinishedName returns the name that a file will have once it is whole. It reports whether that is another.
func FinishedName(name string) (finished string, isUnfinished bool) {
	mark := path.Ext(name)
	switch strings.ToLower(mark) {
	case ".gstmp":
		return strings.TrimSuffix(strings.TrimSuffix(name, mark), "_"), true
	case ".crdownload", ".part", ".partial", ".tmp", ".temp", ".inprogress", ".download", ".filepart", "._copying_":
		return strings.TrimSuffix(name, mark), true
	}
	return name, false
}

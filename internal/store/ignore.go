package store

import (
	"path"
	"regexp"
	"strings"
)

// isHidden reports whether a name is hidden by the custom of Unix or of Hadoop, or is a tool's working file.
func isHidden(base string) bool { return hiddenName.MatchString(base) }

var hiddenName = regexp.MustCompile(`(?i)^([._]|~\$|#.*#$|lost\+found$)|(~|\.(swp|swo|lock|aria2)|_\$folder\$)$`)

// isUnfinished reports whether a name is one that a file has only while it is being fetched.
func isUnfinished(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".gstmp", ".crdownload", ".part", ".partial", ".tmp", ".temp", ".inprogress", ".download", ".filepart", "._copying_":
		return true
	}
	return false
}

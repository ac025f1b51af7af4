package store

import (
	"path"
	"regexp"
	"strings"
)

// isIgnored reports whether a name is one that downloads, editors and other tools leave among the parts.
func isIgnored(base string) bool {
	name := strings.ToLower(base)
	for _, prefix := range []string{".", "_", "~$", "readme", "license", "licence", "sha256sum", "sha1sum", "sha512sum", "md5sum", "checksum"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	switch path.Ext(name) {
	case ".md", ".pdf", ".crc", ".md5", ".sha1", ".sha256", ".sha256sum", ".sha512", ".swp", ".swo", ".lock", ".aria2":
		return true
	}
	switch name {
	case "schema.csv", "thumbs.db", "desktop.ini", "lost+found":
		return true
	}
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		strings.HasSuffix(name, ".schema.json") || strings.HasSuffix(name, "_$folder$") || strings.HasSuffix(name, ":zone.identifier")
}

// isUnfinished reports whether a name is one that a file has only while it is being fetched.
func isUnfinished(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".gstmp", ".crdownload", ".part", ".partial", ".tmp", ".temp", ".inprogress", ".download", ".filepart", "._copying_":
		return true
	}
	return false
}

var backupEnding = regexp.MustCompile(`(?i)^[^=]*\.(bak|bk|bkp|backup|old|orig|save)\d*$`)

// isBackup reports whether a name ends as that of an earlier version does. A partition's folder, such as
// user=a.old, is never one.
func isBackup(base string) bool { return backupEnding.MatchString(base) }

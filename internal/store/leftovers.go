package store

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// hiddenPrefix starts the names of [Beside].
const hiddenPrefix = ".jobstages-"

// RemoveLeftovers removes from a local folder the temporary files of killed writers of the file name, or
// of any file if name is empty. It does what it can, since a file that stays does no harm.
func RemoveLeftovers(dir, name string) {
	target := ".+"
	if name != "" {
		target = regexp.QuoteMeta(strings.ToValidUTF8(name, "?"))
	}
	temporary := regexp.MustCompile(`^\.` + target + `\d{16,19}$`) // renameio adds a random int64.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && (temporary.MatchString(entry.Name()) || isUnreadMessage(entry)) {
			removeUnlessLocked(filepath.Join(dir, entry.Name()))
		}
	}
}

// isUnreadMessage knows what a worker wrote for a launcher that was killed. A live one takes it at once.
func isUnreadMessage(entry os.DirEntry) bool {
	if !strings.HasPrefix(entry.Name(), hiddenPrefix+"summary-") && !strings.HasPrefix(entry.Name(), hiddenPrefix+"error-") {
		return false
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > time.Hour
}

func removeUnlessLocked(path string) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	if lock(f) == nil {
		_ = os.Remove(path)
	}
	_ = f.Close()
}

// lock lasts until f is closed, or its process ends.
func lock(f *os.File) error { return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Sockets returns the sockets that a process has open, of every family, whether they listen or not. It needs Linux.
func Sockets(t testing.TB, pid int) (sockets []string) {
	t.Helper()
	dir := fmt.Sprintf("/proc/%d/fd", pid)
	files, err := os.ReadDir(dir)
	Must(t, err)
	for _, file := range files {
		// A file may have been closed meanwhile.
		if target, _ := os.Readlink(filepath.Join(dir, file.Name())); strings.HasPrefix(target, "socket:") {
			sockets = append(sockets, target)
		}
	}
	return sockets
}

package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/store"
)

// metadataName is the file that Flink writes last, by a rename: a snapshot without it is incomplete.
const metadataName = "_metadata"

var jobFolder = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Snapshot is a checkpoint or a savepoint that Flink has completed. Whether it is whole shows when Flink loads it.
type Snapshot struct {
	Path    string
	Written time.Time
	Record  Record
	// Folder is the checkpoint folder that holds it, or empty for a savepoint that was moved away.
	Folder string
}

// Find returns the snapshot at place, or the newest one if place is a checkpoint
// folder.
func Find(ctx context.Context, place string) (Snapshot, error) {
	dir := strings.TrimSuffix(paths.Abs(Path(place)), "/"+metadataName)
	dir = strings.TrimSuffix(dir, "/")
	if _, err := store.Modified(ctx, store.Join(dir, metadataName)); err != nil {
		if dir, err = Newest(ctx, dir); err != nil {
			return Snapshot{}, err
		}
		if dir == "" {
			return Snapshot{}, errors.New("it holds no complete checkpoint or savepoint")
		}
	}

	written, err := store.Modified(ctx, store.Join(dir, metadataName))
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Path: dir, Written: written}
	// A savepoint's own record comes first, then the folder's, one or two levels up.
	for i, at := range []string{dir, parent(dir), parent(parent(dir))} {
		record, err := ReadRecord(ctx, at)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return Snapshot{}, err
		}
		if s.Record.Version == 0 {
			s.Record = record
		}
		if i > 0 {
			s.Folder = at
			break
		}
	}
	if s.Record.Version == 0 {
		return Snapshot{}, fmt.Errorf("there is no %s in or above %s, so the settings of the saved state are unknown", RecordName, dir)
	}
	return s, nil
}

// Newest returns the complete snapshot that was written last in a checkpoint
// folder or in one job's part of it, or "" if there is none.
func Newest(ctx context.Context, folder string) (string, error) {
	candidates, err := store.Entries(ctx, folder, "")
	if err != nil {
		return "", err
	}
	var newest string
	var newestTime time.Time
	for i := 0; i < len(candidates); i++ {
		dir := candidates[i]
		switch name := path.Base(dir); {
		case jobFolder.MatchString(name):
			checkpoints, err := store.Entries(ctx, dir, "chk-")
			if err != nil {
				return "", err
			}
			candidates = append(candidates, checkpoints...)
		case strings.HasPrefix(name, "chk-"), strings.HasPrefix(name, "savepoint-"):
			written, err := store.Modified(ctx, store.Join(dir, metadataName))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return "", err
			}
			if err == nil && !written.Before(newestTime) {
				newest, newestTime = dir, written
			}
		}
	}
	return newest, nil
}

// URI returns the name by which Flink knows a local path or a gs:// address.
func URI(place string) string {
	if store.IsRemote(place) {
		return place
	}
	return "file://" + paths.Abs(place)
}

// Path is the inverse of URI. Flink does not escape the paths in its URIs.
func Path(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file:/"); ok {
		return path.Clean("/" + rest)
	}
	return uri
}

// parent, unlike path.Dir, keeps the slashes of gs://.
func parent(dir string) string { return dir[:max(strings.LastIndexByte(dir, '/'), 1)] }

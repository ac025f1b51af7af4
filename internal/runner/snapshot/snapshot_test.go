package snapshot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	jobID      = "0123456789abcdef0123456789abcdef"
	checkpoint = jobID + "/chk-10"
	savepoint  = "savepoint-012345-6789abcdef01"
)

var record = Record{Version: 1, Settings: map[string]string{"gap": "10m0s"}, MaxParallelism: 128}

func put(t *testing.T, path string, data []byte, age time.Duration) {
	t.Helper()
	when := time.Now().Add(-age)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
	must(t, os.Chtimes(path, when, when))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder lays out an old checkpoint, a later savepoint, a checkpoint later still, and an
// incomplete one. The recovery tests hold these shapes against what Flink really writes.
func folder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	metadata := []byte("only Flink reads this")
	must(t, record.Write(t.Context(), dir))
	put(t, filepath.Join(dir, jobID, "chk-9", metadataName), metadata, 3*time.Hour)
	put(t, filepath.Join(dir, savepoint, metadataName), metadata, 2*time.Hour)
	must(t, record.Write(t.Context(), filepath.Join(dir, savepoint)))
	put(t, filepath.Join(dir, checkpoint, metadataName), metadata, time.Hour)
	put(t, filepath.Join(dir, jobID, "chk-11", "state"), nil, 0)
	return dir
}

func TestFind(t *testing.T) {
	dir := folder(t)
	for place, want := range map[string]string{
		"":                               checkpoint,
		"/":                              checkpoint,
		"/" + jobID:                      checkpoint,
		"/" + jobID + "/chk-9/":          jobID + "/chk-9",
		"/" + savepoint + "/_metadata":   savepoint,
		"/" + savepoint + "/../" + jobID: checkpoint,
	} {
		for _, scheme := range []string{"", "file:", "file://"} {
			got, err := Find(t.Context(), scheme+dir+place)
			if diff := cmp.Diff(Snapshot{Path: filepath.Join(dir, want), Record: record, Folder: dir}, got, cmpopts.IgnoreTypes(time.Time{})); err != nil || diff != "" {
				t.Errorf("Find(%sDIR%s): %v\n%s", scheme, place, err, diff)
			}
		}
	}
}

func TestMovedSavepointKeepsItsSettings(t *testing.T) {
	moved := filepath.Join(t.TempDir(), "kept")
	must(t, os.Rename(filepath.Join(folder(t), savepoint), moved))
	got, err := Find(t.Context(), moved)
	if err != nil || got.Folder != "" || !cmp.Equal(got.Record.Settings, record.Settings) {
		t.Errorf("got %+v, %v; want the settings and no folder", got, err)
	}
}

func TestFindRefuses(t *testing.T) {
	remove := func([]byte) []byte { return nil }
	half := func(b []byte) []byte { return b[:len(b)/2] }
	for _, c := range []struct {
		place, file string
		change      func([]byte) []byte
		want        string
	}{
		{"nowhere", "", nil, "nowhere"},
		{jobID + "/chk-11", "", nil, "no complete checkpoint"},
		{savepoint, savepoint + "/_metadata", remove, "no complete checkpoint"},
		{"", RecordName, remove, "there is no jobstages.json"},
		{"", RecordName, half, "jobstages.json is damaged"},
		{"", RecordName, func([]byte) []byte { return []byte(`{"version": 2, "max_parallelism": 1}`) }, "newer jobstages"},
	} {
		dir := folder(t)
		if c.file != "" {
			path := filepath.Join(dir, c.file)
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Remove(path))
			if data = c.change(data); data != nil {
				put(t, path, data, 0)
			}
		}
		if _, err := Find(t.Context(), filepath.Join(dir, c.place)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Find(%q) with %q changed: got %v, want %q", c.place, c.file, err, c.want)
		}
	}
}

func TestRecordFormat(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "jobstages.json"), []byte(`{"version": 1, "settings": {"gap": "1s"}, "max_parallelism": 128,
		"flink_master": "host:1", "job_id": "ab", "command": ["jobstages"], "directory": "/srv", "metadata_crc32": 7,
		"output": "/out", "run": "R"}`), 0)
	got, err := ReadRecord(t.Context(), dir)
	want := Record{1, map[string]string{"gap": "1s"}, 128, "host:1", "ab", []string{"jobstages"}, "/srv", "/out", "R"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

package snapshot

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	jobID      = "0123456789abcdef0123456789abcdef"
	checkpoint = jobID + "/chk-10"
	shared     = jobID + "/shared/11111111-2222-3333-4444-555555555555"
	savepoint  = "savepoint-012345-6789abcdef01"
	own        = "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"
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
	text := func(s string) []byte { return append(binary.BigEndian.AppendUint16(nil, uint16(len(s))), s...) }
	size := binary.BigEndian.AppendUint64(nil, 5)
	// One operator with one subtask, whose only state is one key group in this handle.
	metadata := func(handle ...[]byte) []byte {
		zeros, one := func(n int) []byte { return make([]byte, n) }, []byte{0, 0, 0, 1}
		return slices.Concat([]byte(magic), []byte{0, 0, 0, 4}, zeros(12), one, zeros(25), one, zeros(12),
			[]byte{keyGroups}, zeros(4), one, zeros(8), slices.Concat(handle...), zeros(9), []byte(trailer))
	}

	must(t, record.Write(t.Context(), dir))
	put(t, filepath.Join(dir, jobID, "chk-9", metadataName), metadata([]byte{noHandle}), 3*time.Hour)
	put(t, filepath.Join(dir, savepoint, metadataName), metadata([]byte{relativeFile}, text(own), size), 2*time.Hour)
	put(t, filepath.Join(dir, savepoint, own), []byte("state"), 0)
	must(t, Seal(t.Context(), filepath.Join(dir, savepoint), record))
	put(t, filepath.Join(dir, checkpoint, metadataName), metadata([]byte{absoluteFile}, size, text("file:"+filepath.Join(dir, shared))), time.Hour)
	put(t, filepath.Join(dir, shared), []byte("state"), 0)
	put(t, filepath.Join(dir, jobID, "chk-11", own), []byte("state"), 0)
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
			got.Record.MetadataCRC = nil
			if diff := cmp.Diff(Snapshot{filepath.Join(dir, want), record, dir}, got); err != nil || diff != "" {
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
		{"", shared, remove, "a file of its state is missing"},
		{"", shared, half, "has 2 bytes, not 5"},
		{"", checkpoint + "/_metadata", func(b []byte) []byte { return b[:len(b)-9] }, "cut short"},
		{"", checkpoint + "/_metadata", half, "cut short"},
		{"", checkpoint + "/_metadata", func([]byte) []byte { return []byte{} }, "not Flink's"},
		{"", recordName, remove, "there is no jobstages.json"},
		{"", recordName, half, "jobstages.json is damaged"},
		{"", recordName, func([]byte) []byte { return []byte(`{"version": 2, "max_parallelism": 1}`) }, "newer jobstages"},
		{savepoint, savepoint + "/" + own, remove, "a file of its state is missing"},
		{savepoint, savepoint + "/_metadata", func(b []byte) []byte { return append(b, 0) }, "has changed"},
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

func TestUnknownHandlesAreLeftToFlink(t *testing.T) {
	dir := folder(t)
	path := filepath.Join(dir, checkpoint, metadataName)
	data, err := os.ReadFile(path)
	must(t, err)
	data[slices.Index(data, keyGroups)] = 99
	put(t, path, data, 0)
	_, err = Find(t.Context(), dir)
	must(t, err)
}

func TestAdmits(t *testing.T) {
	for _, c := range []struct {
		gap         string
		parallelism int
		want        string
	}{
		{"10m0s", 128, ""},
		{"10m0s", 129, "its state is split 128 ways, so --parallelism cannot be 129"},
		{"1m0s", 1, "its state was saved with --gap 10m0s, not 1m0s"},
	} {
		got := ""
		if err := record.Admits(map[string]string{"gap": c.gap}, c.parallelism); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("gap %s, parallelism %d: got %q, want %q", c.gap, c.parallelism, got, c.want)
		}
	}
}

func TestRecordFormat(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "jobstages.json"), []byte(`{"version": 1, "settings": {"gap": "1s"}, "max_parallelism": 128,
		"flink_master": "host:1", "job_id": "ab", "command": ["jobstages"], "directory": "/srv", "metadata_crc32": 7}`), 0)
	got, err := ReadRecord(t.Context(), dir)
	want := Record{1, map[string]string{"gap": "1s"}, 128, "host:1", "ab", []string{"jobstages"}, "/srv", new(uint32(7))}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
)

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFile(t, ".", "real/result", "earlier")
	testenv.Must(t, errors.Join(os.Chmod("real/result", 0o600), os.Symlink("real/result", "link"), Write(t.Context(), Output{Path: "link", Data: []byte("new")})))
	info, err := os.Stat("real/result")
	testenv.Must(t, err)
	if got := testenv.ReadFile(t, "real/result"); got != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the link's target holds %q with mode %v", got, info.Mode())
	}
}

func TestAFailedWriteChangesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	first := Output{Path: testenv.WriteFile(t, ".", "first", "earlier"), Data: []byte("new")}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{Write(t.Context(), first, Output{Path: "no/folder"}), Write(cancelled, first)} {
		if left, _ := os.ReadDir("."); err == nil || len(left) != 1 || testenv.ReadFile(t, "first") != "earlier" {
			t.Errorf("error %v, files %v", err, left)
		}
	}
}

func TestOnlyAKilledWritersFileIsRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{testenv.WriteFile(t, ".", ".out20240304090000", "the user's")}
	for _, killed := range []bool{true, false} {
		f, err := createTemp("out")
		testenv.Must(t, err)
		defer discard(f)
		_, err = f.WriteString("half")
		testenv.Must(t, err)
		if killed {
			testenv.Must(t, f.File.Close())
			testenv.Must(t, os.Rename(f.Name(), ".out5577006791947779410")) // A random number may be too short.
		} else {
			names = append(names, filepath.Base(f.Name()))
		}
	}
	testenv.Must(t, CheckWritable(t.Context(), "out"))
	left, _ := filepath.Glob(".*")
	slices.Sort(names)
	if !slices.Equal(left, names) {
		t.Errorf("got %v, want %v", left, names)
	}
}

func TestAnOutputIsCheckedWithoutAWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	before, err := Stat(t.Context(), ".")
	testenv.Must(t, err)
	for path, want := range map[string]string{
		"new.csv": "<nil>", "gs://b/new.csv": "<nil>", ".": "it is a folder", "no/x": "the folder no does not exist", "gs://b": "it is a bucket",
	} {
		if err := CheckWithoutWriting(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
	if after, _ := Stat(t.Context(), "."); after != before {
		t.Errorf("the folder went from %v to %v", before, after)
	}
}

func TestAReplacementOfTheSameSizeAndTimeHasAnotherVersion(t *testing.T) {
	t.Chdir(t.TempDir())
	var seen [2]File
	for i, content := range []string{"a", "b"} {
		testenv.Must(t, errors.Join(Write(t.Context(), Output{Path: "f", Data: []byte(content)}), os.Chtimes("f", time.Unix(1, 2), time.Unix(1, 2))))
		found, err := Present(t.Context(), ".", "gone", "gone/*")
		files := found.Files
		testenv.Must(t, err)
		seen[i] = files[0]
	}
	if seen[0].Version == seen[1].Version || !seen[1].Modified.Equal(time.Unix(1, 2)) {
		t.Errorf("saw %v", seen)
	}
}

func TestAWaitOnAPipeEndsWithTheContext(t *testing.T) {
	for name, tc := range map[string]struct {
		otherEndIsOpen bool
		write          bool
	}{"no writer": {}, "no reader": {write: true}, "silent writer": {otherEndIsOpen: true}, "stalled reader": {true, true}} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
		if tc.otherEndIsOpen {
			other, err := os.OpenFile(pipe, os.O_RDWR, 0)
			testenv.Must(t, err)
			t.Cleanup(func() { _ = other.Close() })
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		var err error
		if tc.write {
			err = Write(ctx, Output{Path: pipe, Data: make([]byte, 4<<20)})
		} else {
			_, err = ReadFile(ctx, pipe)
		}
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFullDiskGivesASentence(t *testing.T) {
	if !IsStream("/dev/full") {
		testenv.LeaveOut(t, "it needs /dev/full")
	}
	if err := Write(t.Context(), Output{Path: "/dev/full", Data: []byte("x")}); fmt.Sprint(err) != "cannot write /dev/full: no space left on device" {
		t.Errorf("got %v", err)
	}
}

func TestAnOutputWrittenInPiecesAppearsWholeOrNotAtAll(t *testing.T) {
	onDiskAndInABucket(t, func(t *testing.T, fill func(string) string) {
		path := Join(fill("f:earlier"), "f")
		for _, tc := range []struct {
			cause error
			want  string
		}{{io.ErrShortWrite, "earlier"}, {nil, "new"}} {
			err := Write(t.Context(), Output{Path: path, WriteTo: func(w io.Writer) error {
				_, err := io.WriteString(w, "new")
				return errors.Join(err, tc.cause)
			}})
			if got, _ := ReadFile(t.Context(), path); !errors.Is(err, tc.cause) || string(got) != tc.want {
				t.Errorf("got %q and %v, want %q and %v", got, err, tc.want, tc.cause)
			}
		}
	})
}

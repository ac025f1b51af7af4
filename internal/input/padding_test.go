package input

import (
	"errors"
	"io"
	"strings"
	"testing"

	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/testenv"
)

func unpackAll(stored string) (string, error) {
	t, err := new(unpack.Unpacker).Open("f", strings.NewReader(stored))
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(t)
	if err != nil {
		return "", t.Explain(err)
	}
	return string(content), nil
}

func TestOnlyZerosMayFollowAnArchive(t *testing.T) {
	for name, archive := range map[string]string{
		"gzip": gzipped(both), "zstd": zstded(both), "bzip2": testenv.ReadFile(t, "testdata/two-rows.csv.bz2"),
		"gzip with empty members": strings.Repeat(gzipped(""), 200) + gzipped(both),
	} {
		want, err := unpackAll(archive)
		if err != nil || want == "" {
			t.Fatalf("%s: got %q, %v", name, want, err)
		}
		for _, zeros := range []int{0, 4, 9, 10, 512, 70_000} {
			padding := strings.Repeat("\x00", zeros)
			if got, err := unpackAll(archive + archive + padding); got != want+want || err != nil {
				t.Errorf("%s twice, and %d zeros: got %q, %v", name, zeros, got, err)
			}
			if _, err := unpackAll(archive + padding + "more than padding"); !errors.Is(err, unpack.ErrDamaged) {
				t.Errorf("%s, %d zeros and text: got %v, want it damaged", name, zeros, err)
			}
			if _, err := unpackAll(archive[:len(archive)-12] + padding); err == nil {
				t.Errorf("%s cut short, and %d zeros: got no error", name, zeros)
			}
		}
	}
}

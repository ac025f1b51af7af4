package unpack_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/testenv"
)

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func TestEveryFormGivesTheSameRows(t *testing.T) {
	for name, content := range map[string]string{
		"gzip members":              inputtest.Gzip(inputtest.RowA[:9]) + inputtest.Gzip("") + inputtest.Gzip(inputtest.RowA[9:]+inputtest.RowB),
		"gzip twice":                inputtest.Gzip(inputtest.Gzip(inputtest.Both)),
		"zstd frames":               inputtest.Zstd(inputtest.RowA) + inputtest.Zstd(inputtest.RowB),
		"zstd after a skipped part": "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + inputtest.Zstd(inputtest.Both),
		"bzip2":                     testenv.ReadFile(t, "testdata/two-rows.csv.bz2"),
		"UTF-16LE":                  utf16(strings.ReplaceAll(inputtest.Titles+inputtest.Both, ",", "\t"), unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 in gzip":            inputtest.Gzip(utf16(inputtest.Both, unicode.BigEndian, unicode.UseBOM)),
	} {
		got, _, err := inputtest.Read(t, "f", content, inputtest.Request{NeedTask: true})
		if diff := cmp.Diff(inputtest.BothRows, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestWhatNoOptionExcuses(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"f", utf16(inputtest.Both, unicode.BigEndian, unicode.IgnoreBOM), "UTF-16 with no byte order mark"},
		{"f", inputtest.Gzip(utf16(inputtest.Titles, unicode.LittleEndian, unicode.IgnoreBOM)), "UTF-16 with no byte order mark"},
		{"f.gz", "", "f.gz is incomplete: it has 0 bytes"},
		{"f", inputtest.Gzip(inputtest.Both) + "and then some text", "is damaged"},
		{"f", inputtest.Gzip(inputtest.Gzip(inputtest.Gzip(inputtest.Gzip(inputtest.Both)))), "compressed more than 3 times"},
		{"f", inputtest.Zstd(inputtest.Both, zstd.WithWindowSize(256<<20)), "zstd window above the limit"},
		{"f", "PK\x03\x04...", "zip archive"},
		{"f", inputtest.Gzip(strings.Repeat("\x00", 257) + "ustar\x0000"), "tar archive"},
	} {
		if _, _, err := inputtest.Read(t, tc.name, tc.content, inputtest.Request{KeepGoing: true, NeedTask: true}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: got %v, want %s", tc.content, err, tc.want)
		}
	}
}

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
		"gzip": inputtest.Gzip(inputtest.Both), "zstd": inputtest.Zstd(inputtest.Both), "bzip2": testenv.ReadFile(t, "testdata/two-rows.csv.bz2"),
		"gzip with empty members": strings.Repeat(inputtest.Gzip(""), 200) + inputtest.Gzip(inputtest.Both),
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

func TestAnArchiveCutAnywhereIsIncomplete(t *testing.T) {
	bzip2 := testenv.ReadFile(t, "testdata/two-rows.csv.bz2")
	for _, member := range []string{inputtest.Gzip(inputtest.Both), inputtest.Zstd(inputtest.Both), bzip2} {
		whole := member + member
		for n := 1; n < len(whole); n++ {
			if _, _, err := inputtest.Read(t, "f", whole[:n], inputtest.Request{KeepGoing: true}); n != len(member) && !errors.Is(err, unpack.ErrCutShort) {
				t.Errorf("%.3q, %d of %d bytes: got %v", whole, n, len(whole), err)
			}
		}
	}
}

func TestDamageIsNotBlamedOnARow(t *testing.T) {
	packed := []byte(inputtest.Gzip(inputtest.RowA + "bad\n" + strings.Repeat(inputtest.Both, 50_000)))
	packed[len(packed)-6] ^= 1
	if _, _, err := inputtest.Read(t, "f", string(packed), inputtest.Request{}); !errors.Is(err, unpack.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

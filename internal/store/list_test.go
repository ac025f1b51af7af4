package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
)

// onDiskAndInABucket runs a test in both places. fill makes a new folder with the files that it is given
// between bars. Each holds its own name, or what follows a colon.
func onDiskAndInABucket(t *testing.T, test func(t *testing.T, fill func(files string) string)) {
	for _, place := range []string{"disk", "bucket"} {
		t.Run(place, func(t *testing.T) {
			root, put := t.TempDir(), func(path, content string) { testenv.WriteFile(t, "/", path, content) }
			if place == "bucket" {
				root, put = "gs://b", cloud.Start(t, "b").Put
			}
			folders := 0
			test(t, func(files string) string {
				folders++
				dir := Join(root, fmt.Sprint(folders))
				for file := range strings.SplitSeq(files, "|") {
					name, _, _ := strings.Cut(file, ":")
					put(Join(dir, name), file[strings.Index(file, ":")+1:])
				}
				return dir
			})
		})
	}
}

func namesIn(dir string, l Listing) string {
	var names []string
	for _, f := range l.Files {
		names = append(names, strings.TrimPrefix(f.Name, dir+"/"))
	}
	return strings.Join(names, "|")
}

func TestGlobs(t *testing.T) {
	onDiskAndInABucket(t, func(t *testing.T, fill func(string) string) {
		dir := fill("p3.csv|p7.csv|a/p1.csv|a/b/p2.csv|a/b/n.txt|a/_temporary/p4.csv|a/p5.csv.tmp|a/x.old|c[1]/p6.json")
		for glob, want := range map[string]string{
			"p[!0-4].csv":    "p7.csv",
			"p[^0-4].csv":    "p7.csv",
			"p[0-4].csv":     "p3.csv",
			"**/*.csv":       "a/b/p2.csv|a/p1.csv|p3.csv|p7.csv",
			"a/**.csv":       "a/b/p2.csv|a/p1.csv",
			"a/**":           "a/b/n.txt|a/b/p2.csv|a/p1.csv|a/x.old",
			"*/b":            "a/b/n.txt|a/b/p2.csv",
			"*/*/*.csv":      "a/b/p2.csv",
			"*/_temporary/*": "a/_temporary/p4.csv",
			"a/*.old":        "a/x.old",
			"{a/p1,p7}.csv":  "a/p1.csv|p7.csv",
			"p{3,7}.csv":     "p3.csv|p7.csv",
			"c[1]":           "c[1]/p6.json",
			`c\[1\]/*`:       "c[1]/p6.json",
			"a/p**.csv":      "** must stand for whole folders",
			"p[3.csv":        "syntax error in pattern",
			"a/p5*":          "skipped as unfinished",
			"none/*":         "no input files match",
		} {
			l, err := List(t.Context(), dir+"/"+glob)
			if got := namesIn(dir, l); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %s and error %v, want %s", glob, got, err, want)
			}
		}
	})
}

func TestListFindsEachPartOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range strings.Fields("t/b.csv t/a[1].csv t/sub/c.csv t/_SUCCESS t/_metadata t/.b.csv.crc t/_tmp/d.csv t/e.csv.gz_.gstmp empty/.keep") {
		testenv.WriteFile(t, ".", name, "x")
	}
	testenv.Must(t, errors.Join(os.Symlink("b.csv", "t/link.csv"), os.Symlink("..", "t/sub/loop"), os.Symlink("_tmp", "t/_link"), os.Symlink("none", "dangling")))
	for patterns, want := range map[string]string{
		"t":                         "t/_SUCCESS|t/a[1].csv|t/b.csv|t/sub/c.csv",
		"t/*.csv ./t/b.csv t/b.csv": "t/a[1].csv|t/b.csv",
		"t/*":                       "t/_SUCCESS|t/a[1].csv|t/b.csv|t/sub/c.csv",
		"**/c.csv":                  "t/sub/c.csv",
		"t/a[1].csv t/_SUCCESS":     "t/_SUCCESS|t/a[1].csv",
	} {
		l, err := List(t.Context(), strings.Fields(patterns)...)
		if diff := cmp.Diff(want, namesIn(".", l)); err != nil || diff != "" {
			t.Errorf("%s: error %v, (-want +got):\n%s", patterns, err, diff)
		}
	}
	for pattern, want := range map[string]error{"none.csv": fs.ErrNotExist, "t/*.zst": ErrNoFiles, "empty": ErrNoFiles, "dangling": fs.ErrNotExist} {
		if _, err := List(t.Context(), "t", pattern); !errors.Is(err, want) || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%s: got %v, want %v", pattern, err, want)
		}
	}
}

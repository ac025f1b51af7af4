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
			"a/**":           "a/b/n.txt|a/b/p2.csv|a/p1.csv",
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

func TestATableCountsOnce(t *testing.T) {
	const copies, forms, twice = "backups and copies", "in different forms", "seem to be there twice"
	type testCase struct{ files, want, warning string }
	cases := []testCase{
		{"t.csv|t.csv.tmp", "t.csv", "unfinished"},
		{"t/p0.csv|t.tmp/p0.csv", "t/p0.csv", "unfinished"},
		{"t.csv|t.csv~|t.csv.~1~|t.csv.swp", "t.csv", ""},
		{"t.csv:x|t.csv.1:x|t (1).csv:x|t - Kopie.csv:x|t_2.csv:x", "t.csv", copies},
		{"t/p0.csv:x|t 2/p0.csv:x|t_backup/p0.csv|t.bak/p0.csv", "t/p0.csv", copies},
		{"t/p0.csv|t/backup/p0.csv|t/Copy of p0.csv", "t/p0.csv", copies},
		{"t.csv|t (1).csv", "t (1).csv|t.csv", twice},
		{"t/a/part-0-of-2.csv|t/b/part-0-of-2.csv.gz", "t/a/part-0-of-2.csv|t/b/part-0-of-2.csv.gz", twice},
		{"t/p0.csv|t/p0.csv.gz|t/p1.csv", "t/p0.csv.gz|t/p1.csv", forms},
		{"t.csv|t.snappy.parquet", "t.snappy.parquet", "t.snappy.parquet but not"},
		{"t/p0.csv|t/p1.csv|t.parquet|t.tar.gz|t_json/p0.json", "t/p0.csv|t/p1.csv", forms},
		{"t-00.json.gz|t-01.json.gz|t-00.parquet.gz|t-01.parquet.gz", "t-00.parquet.gz|t-01.parquet.gz", forms},
		{"t-00.json.gz|t-01.json.gz|t-00.parquet.gz", "t-00.json.gz|t-01.json.gz", forms},
		{"t/part-1.csv|t/part-3.csv|t/part-7.csv", "t/part-1.csv|t/part-3.csv|t/part-7.csv", "missing: part 2, parts 4 to 6"},
	}
	for _, leftover := range []string{"t.csv.bak", "t.BAK2", "t.csv.orig", "t.csv.bak.gz", "t.old.csv", "t copy.csv", "t - Copy (2).csv", "t.csv.tmp.4711"} {
		cases = append(cases, testCase{"t.csv|" + leftover, "t.csv", copies})
	}
	for _, whole := range []string{
		"t-0.csv|t-1.json|t-2.csv.gz", "t.csv|t_2.csv", "t.log|t.log.1|t.log.2.gz", "t1.csv:x|t10.csv:x", "t/20110531.csv|t/20110601.csv",
		"t/new/p0.csv|t/old/p0.csv", "t/user=a.old/p.csv:x|t/user=a/p.csv:x",
	} {
		cases = append(cases, testCase{whole, whole, ""})
	}
	onDiskAndInABucket(t, func(t *testing.T, fill func(string) string) {
		for _, tc := range cases {
			dir := fill(tc.files)
			lists := []func() (Listing, error){func() (Listing, error) { return FindTable(t.Context(), dir, []string{"t"}) }}
			if tc.warning != copies {
				lists = append(lists, func() (Listing, error) { return List(t.Context(), dir) })
			}
			for _, list := range lists {
				l, err := list()
				warnings := fmt.Sprint(l.Messages("rows"))
				if got := namesIn(dir, l); err != nil || got != strings.ReplaceAll(tc.want, ":x", "") ||
					!strings.Contains(warnings, tc.warning) || tc.warning == "" && warnings != "[]" {
					t.Errorf("%s: got %s, error %v and warnings %q", tc.files, got, err, warnings)
				}
			}
		}

		dir := fill("t.csv:x|t_old.csv|t_2.csv:x|t.csv.bak")
		l, err := List(t.Context(), dir)
		if got := namesIn(dir, l); err != nil || got != "t.csv|t_2.csv|t_old.csv" || !strings.Contains(fmt.Sprint(l.Messages("rows")), twice) {
			t.Errorf("a folder that was asked for: got %s, error %v and warnings %q", got, err, l.Messages("rows"))
		}

		dir = fill("t.csv|t.csv.gz|t.csv.bak|t.json")
		l, err = List(t.Context(), dir+"/t.csv", dir+"/t.csv.gz", dir+"/t.csv.bak", dir+"/t.json")
		if warnings := l.Messages("rows"); err != nil || len(l.Files) != 4 || len(warnings) != 1 || !strings.Contains(warnings[0].String(), twice) {
			t.Errorf("named files: got %v, error %v and warnings %q", l.Files, err, warnings)
		}
		if _, err := List(t.Context(), fill("p0.csv|p1.csv|p1.json|p2.json")); !strings.Contains(fmt.Sprint(err), "parts that the other lacks") {
			t.Errorf("two partial forms: got %v", err)
		}
		if _, err := FindTable(t.Context(), dir, []string{"u"}); !errors.Is(err, ErrNoTable) {
			t.Errorf("no table: got %v", err)
		}
	})
}

func TestListFindsEachPartOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range strings.Fields("t/b.csv t/a[1].csv t/sub/c.csv t/SHA256SUM t/_SUCCESS t/README.md t/.b.csv.crc t/_tmp/d.csv t/e.csv.gz_.gstmp empty/.keep") {
		testenv.WriteFile(t, ".", name, "x")
	}
	testenv.Must(t, errors.Join(os.Symlink("b.csv", "t/link.csv"), os.Symlink("..", "t/sub/loop"), os.Symlink("none", "dangling")))
	for patterns, want := range map[string]string{
		"t":                         "t/a[1].csv|t/b.csv|t/sub/c.csv",
		"t/*.csv ./t/b.csv t/b.csv": "t/a[1].csv|t/b.csv",
		"t/*":                       "t/a[1].csv|t/b.csv|t/sub/c.csv",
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

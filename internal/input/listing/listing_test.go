package listing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv/cloud"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// contentOf makes up a file. Its recipe is the jobs of its rows, a character each, or one of a few words.
func contentOf(name, recipe string) string {
	content, row := "time,job_id,event_type\n", "5,%d,SUBMIT\n"
	if strings.Contains(name, ".json") {
		content, row = "", `{"time":5,"job_id":%d,"event_type":"SUBMIT"}`+"\n"
	}
	for _, job := range recipe {
		content += fmt.Sprintf(row, job)
	}
	if other, ok := map[string]string{
		"empty":  "",
		"text":   "# Logs\n\nUse it as you like.\n\nIt has 2 tables, of 13 and 8 columns.\n",
		"schema": "file pattern,field number,content\ntask_events/*,1,time\n",
		"sums":   "3fa4c1d2e5b6a7980112233445566778  a.csv\n",
		"json":   `{"added":["a.csv"]}`,
		"pdf":    "%PDF-1.7\n",
		"bad":    "time,job_id,event_type\n03/04/2024,1,SUBMIT\n",
		"bare":   "5,1\n",
		"sacct1": "JobID|User|Submit\n1|ann|2024-03-04T09:00:00\n",
		"sacct2": "JobID|User|Submit\n2|ann|2024-03-04T09:00:00\n",
	}[recipe]; ok {
		return other
	}
	if strings.HasSuffix(name, ".gz") {
		return inputtest.Gzip(content)
	}
	return content
}

// fill puts the files between bars into a folder. A recipe may follow a colon. A file with none has a job of its own.
func fill(dir, files string, put func(path, content string)) {
	for i, file := range strings.Split(files, "|") {
		name, recipe, _ := strings.Cut(file, ":")
		put(store.Join(dir, name), contentOf(name, cmp.Or(recipe, string(rune('A'+i)))))
	}
}

type listingCase struct {
	// inputs are below the folder, and parted by bars. With none it is the folder itself, and with "trace", the trace there.
	files, inputs string
	settings      spec.Settings
	// says is part of the error if nothing is read, and otherwise of the warning.
	read, skipped, says string
}

// check lists each case on the disk and in a bucket.
func check(t *testing.T, cases []listingCase) {
	t.Helper()
	disk, bucket := t.TempDir(), cloud.Start(t, "b")
	for i, tc := range cases {
		for _, root := range []string{disk, "gs://b"} {
			dir, put := store.Join(root, fmt.Sprint(i)), bucket.Put
			if root == disk {
				put = func(path, content string) { testenv.WriteFile(t, "/", path, content) }
			}
			fill(dir, tc.files, put)
			trace, patterns := "", strings.Split(dir+"/"+strings.ReplaceAll(tc.inputs, "|", "|"+dir+"/"), "|")
			if tc.inputs == "trace" {
				trace, patterns = dir, nil
			}
			s, err := spec.Parse(tc.settings)
			testenv.Must(t, err)
			r, err := Find(t.Context(), trace, patterns, input.Options{Request: columns.Request{Spec: s}})
			var names []string
			for _, f := range r.Files {
				names = append(names, strings.TrimPrefix(f.Name, dir+"/"))
			}
			said := strings.ReplaceAll(fmt.Sprint(r.Warnings, err), dir+"/", "")
			if diff := gocmp.Diff([]string{tc.read, "map[" + tc.skipped + "]"}, []string{strings.Join(names, "|"), fmt.Sprint(r.Skipped)}); diff != "" ||
				!strings.Contains(said, cmp.Or(tc.says, "[] <nil>")) {
				t.Errorf("%s in %s: says %s, want %q; (-want +got):\n%s", tc.files, root, said, tc.says, diff)
			}
		}
	}
}

func TestHiddenFilesAreSkipped(t *testing.T) {
	check(t, []listingCase{
		{files: "a.csv|.b.csv|a.csv~|#a.csv#|.d/c.csv|_temporary/d.csv|_metadata", read: "a.csv", skipped: "hidden:6"},
		{files: "a.csv|.b.csv|_t/c.csv", inputs: "a.csv|.b.csv|_t", read: ".b.csv|_t/c.csv|a.csv"},
	})
}

func TestOnlyANameAndAnUnknownFormatMakeAFileNoData(t *testing.T) {
	const companions = "|_SUCCESS:empty|_committed_7:json|LICENSE:text|README.md:text|SHA256SUM:sums|a.csv.md5:sums|schema.csv:schema|paper.pdf:pdf"
	byPosition := spec.Settings{Layout: datatypes.Layout{TaskColumns: "time=1,job=2,type=none"}}
	underHeader := spec.Settings{Layout: datatypes.Layout{Header: "time_s,job", TaskColumns: "type=none"}}
	check(t, []listingCase{
		{files: "_www:bare|a.csv|license.csv:text" + companions, settings: underHeader, read: "_www|a.csv|license.csv", skipped: "not data:8"},
		{files: "a.csv" + companions, read: "a.csv", skipped: "not data:8"},
		{files: "a.csv:bare" + companions, settings: byPosition, read: "a.csv", skipped: "not data:8"},
		{files: "_www.csv|checksums.csv|license-server.csv:bad|readme.txt:sacct1", read: "_www.csv|checksums.csv|license-server.csv|readme.txt"},
		{files: "a.csv|notes.txt:text", read: "a.csv|notes.txt"},
		{files: "a.csv|_www.csv:schema", read: "a.csv", skipped: "not data:1", says: "hold no task events were skipped (_www.csv has no time column"},
		{files: "a.csv|README:text", inputs: "|README", read: "README|a.csv"},
		{files: "README:text|_SUCCESS:empty", says: "no input files are in"},
	})
}

func TestAnUnfinishedFileNeedsItsFinishedOne(t *testing.T) {
	check(t, []listingCase{
		{files: "a.csv|a.csv.tmp|b.csv|b.csv_.gstmp|c/p.csv|c.tmp/q.csv", read: "a.csv|b.csv|c/p.csv", skipped: "unfinished:3"},
		{files: "a.csv|b.csv.crdownload", says: "b.csv.crdownload is marked as unfinished, and b.csv is not there"},
		{files: "a.csv|b.csv:empty|b.csv.part", says: "b.csv.part is marked as unfinished"},
		{files: "a.csv|b.csv.tmp", inputs: "|b.csv.tmp", read: "a.csv|b.csv.tmp", skipped: "unfinished:1"},
	})
}

func TestTheSameBytesAreReadOnce(t *testing.T) {
	many := strings.Repeat("1", headBytes)
	check(t, []listingCase{
		{files: "a.csv:1|a (1).csv:1|a.csv.bak:1|other/b.csv:1|c.csv:2", read: "a.csv|c.csv", skipped: "copies:3"},
		{files: "a.csv:1|a.csv.gz:1|b.csv.gz", read: "a.csv|b.csv.gz", skipped: "copies:1"},
		{files: "a.csv:" + many + "2|b.csv:" + many + "3|c.csv:" + many + "3", read: "a.csv|b.csv", skipped: "copies:1"},
		{files: "app=a/p.csv:1|app=b/p.csv:1|app=b/q.csv:1", read: "app=a/p.csv|app=b/p.csv", skipped: "copies:1"},
		{files: "a/p.csv:1|b/p.csv:1", inputs: "a|b", read: "a/p.csv", skipped: "copies:1"},
		{files: "a/p.csv:1|b/p.csv:1", inputs: "a|b", settings: spec.Settings{By: []string{"input"}}, read: "a/p.csv|b/p.csv"},
		{files: "a.csv:1|long.csv:1", inputs: "|long.csv", read: "long.csv", skipped: "copies:1"},
		{files: "a.csv:1|b.csv:1", inputs: "a.csv|b.csv", read: "a.csv|b.csv"},
		{files: "task_events/p.csv:1|task_events/backup/p.csv:1|task_events_old/p.csv:1", inputs: "trace", read: "task_events/p.csv", skipped: "copies:2"},
		{files: "part-1.csv:1|part-2.csv:1|part-3.csv", read: "part-1.csv|part-3.csv", skipped: "copies:1"},
	})
}

func TestABackupThatDiffersIsReadOnlyWhereRepeatsAreDropped(t *testing.T) {
	var cases []listingCase
	for _, pair := range [][2]string{
		{"a.csv", "a.csv.bak"}, {"a.csv", "a (1).csv"}, {"a.csv", "a - Copy.csv"}, {"a.csv", "Copy of a.csv"}, {"a.csv", "a_old.csv"},
		{"a.csv", "a.csv.gz"}, {"a.csv", "a.jsonl"}, {"a.csv", "a.snappy.parquet"}, {"a.log", "a.log.old"}, {"a.csv", "backup/a.csv"},
		{"logs/p.csv", "logs_json/q.json"}, {"csv/p.csv", "json/p.json"},
	} {
		files := pair[0] + "|" + pair[1]
		both := strings.Join(slices.Sorted(slices.Values(pair[:])), "|")
		names := pair[0] + " and " + pair[1]
		if pair[0] == "logs/p.csv" {
			names = "logs and logs_json"
		}
		cases = append(cases,
			listingCase{files: files, says: names + " are named as"},
			listingCase{files: files, settings: spec.Settings{Dedup: true}, read: both})
		if !strings.Contains(files, "/") {
			cases = append(cases, listingCase{files: files, inputs: files, read: both, says: "there twice (" + names})
		}
	}
	check(t, append(cases, []listingCase{
		{files: "a.txt:sacct1|a.txt.bak:sacct2", read: "a.txt|a.txt.bak"},
		{files: "a.txt:sacct1|a.txt.bak:sacct2", settings: spec.Settings{KeepRepeats: true}, says: "a.txt and a.txt.bak"},
		{files: "a/p.csv|a_old/p.csv", inputs: "a|a_old", read: "a/p.csv|a_old/p.csv", says: "there twice (a and a_old)"},
		{files: "x.csv:1|ab.csv:1|ab.csv.bak:2", says: "ab.csv and ab.csv.bak"},
		{files: "a.csv|a_2.csv|b.log|b.log.1|b.log.2.gz|old.csv|p0.csv|p1.json", read: "a.csv|a_2.csv|b.log|b.log.1|b.log.2.gz|old.csv|p0.csv|p1.json"},
		{files: "user=a.old/p.csv|user=a/p.csv", read: "user=a.old/p.csv|user=a/p.csv"},
	}...))
}

func TestOneFormOfThe2019TraceIsRead(t *testing.T) {
	const json0, json1 = "instance_events-000000000000.json.gz", "instance_events-000000000001.json.gz"
	const parquet0 = "instance_events-000000000000.parquet.gz"
	check(t, []listingCase{
		{files: json0 + "|" + parquet0, inputs: "trace", read: parquet0, skipped: "copies:1", says: "parquet.gz but not *.json.gz"},
		{files: json0 + "|" + json1 + "|" + parquet0, read: json0 + "|" + json1, skipped: "copies:1", says: "json.gz but not *.parquet.gz"},
		{files: "a/" + json0 + "|b/" + parquet0, read: "a/" + json0 + "|b/" + parquet0},
	})
}

func TestAHoleInThePartsIsRefusedUnlessItIsMeant(t *testing.T) {
	const parts, published = "part-1.csv|part-3.csv|part-7.csv", "instance_events-000000000000.json|instance_events-000000000002.json"
	noSeries := func(files string) listingCase { return listingCase{files: files, read: files} }
	check(t, []listingCase{
		{files: parts, says: "(missing: part 2, parts 4 to 6), which would cut stages"},
		{files: parts, inputs: "part-*", says: "set `AllowMissingParts`"},
		{files: published, says: "(missing: part 1), which"},
		{files: "k=1/part-00000-of-00009.csv|k=1/part-00002-of-00009.csv", says: "(missing: part 1), which"},
		{files: parts, settings: spec.Settings{AllowMissingParts: true}, read: parts},
		{files: parts, inputs: parts, read: parts, says: "that you picked of the task events have a hole"},
		{files: parts, inputs: "part-[13].csv", read: "part-1.csv|part-3.csv", says: "that you picked"},
		noSeries("part-3.csv|part-4.csv"),
		noSeries("events-20240131.csv|events-20240201.csv|part-20240131.csv|part-20240201.csv"),
		noSeries("part-00000-0a1b2c3d-0000-c000.csv|part-00002-0a1b2c3d-0000-c000.csv"),
		noSeries("k=1/part-0.csv|k=1/part-2.csv"),
	})
}

func TestATraceWithoutTheTableSaysSo(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "task_events.csv", inputtest.Both)
	if _, err := Find(t.Context(), dir, nil, input.NewOptions(spec.Spec{}, spec.Jobs)); !errors.Is(err, store.ErrNoTable) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyFilesThatMayBeEqualAreLookedInto(t *testing.T) {
	files := []store.File{{Name: "a", Size: 1}, {Name: "b", Size: 2}, {Name: "c", Size: 2}, {Name: "pipe"}, {Name: "other pipe"}}
	var looks atomic.Int64
	kept := dropEqual(files, func(f store.File) string { return fmt.Sprint(f.Size) }, func(f store.File) string {
		looks.Add(1)
		return f.Name
	})
	if len(kept) != len(files) || looks.Load() != 2 {
		t.Errorf("kept %v, after %d looks", kept, looks.Load())
	}
}

func TestABucketsDigestsSpareTheDownload(t *testing.T) {
	// These cannot be opened, and a file that cannot be read is never a copy.
	files := []store.File{{Name: "a", Path: "none/a", Size: 9, MD5: "x"}, {Name: "b", Path: "none/b", Size: 9, MD5: "x"}}
	if kept := dropCopies(t.Context(), files, spec.Spec{}); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
}

package listing

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// fill makes the working folder, with the files between bars. After a colon come the jobs of a file's rows,
// a digit each, or "text". A file with none has a job of its own.
func fill(t *testing.T, files string) {
	t.Chdir(t.TempDir())
	for i, file := range strings.Split(files, "|") {
		name, jobs, _ := strings.Cut(file, ":")
		if jobs == "" {
			jobs = string(rune('A' + i))
		}
		content, row := "time,job_id,event_type\n", "5,%d,SUBMIT\n"
		if strings.Contains(name, ".json") {
			content, row = "", `{"time":5,"job_id":%d,"event_type":"SUBMIT"}`+"\n"
		}
		for _, job := range jobs {
			content += fmt.Sprintf(row, job)
		}
		if jobs == "text" {
			content = "Use it as you like.\n\nIt has 2 tables, of 13 and 8 columns.\n"
		}
		testenv.WriteFile(t, ".", name, content)
	}
}

func describe(r Result, err error) string {
	var names []string
	for _, f := range r.Files {
		names = append(names, f.Name)
	}
	return fmt.Sprintf("%s; %v; %v; %v", strings.Join(names, "|"), r.Skipped, r.Warnings, err)
}

func TestOnlyContentSkipsAFile(t *testing.T) {
	const once, twice = "were read once", "seem to be there twice"
	for _, tc := range []struct{ files, read, skipped, says string }{
		{"a.csv|license-server.csv|checksums/b.csv|c.old", "a.csv|c.old|checksums/b.csv|license-server.csv", "", ""},
		{"a.csv|LICENSE:text|README.md:text|SHA256SUM:text|schema.csv:text|licenses/mit.txt:text", "a.csv", "not data:5", ""},
		{"a.csv|checksums.csv:text", "a.csv", "not data:1", "hold no task events"},
		{"a.csv|a.csv.tmp|a.csv~|.a.csv.crc|_SUCCESS", "a.csv", "hidden:3 unfinished:1", "unfinished"},
		{"README:text", "", "", "no input files are in"},

		{"a.csv:12|a.csv.bak:1", "a.csv", "copies:1", once},
		{"a.csv:124|a.csv.bak:123", "a.csv", "copies:1", "an earlier version"},
		{"a.csv:1|a.csv.old:2", "a.csv|a.csv.old", "", twice},
		{"a.csv:1|a_2.csv:1|a_old.csv:1", "a.csv|a_2.csv|a_old.csv", "", twice},
		{"a.csv|a_2.csv|b.log|b.log.1", "a.csv|a_2.csv|b.log|b.log.1", "", ""},

		{"a.csv:112|a.jsonl:211", "a.csv", "copies:1", "a.csv but not a.jsonl"},
		{"a.csv:1|a.jsonl:11", "a.jsonl", "copies:1", once},
		{"a.csv:1|a.jsonl:2", "a.csv|a.jsonl", "", twice},
		{"a.csv:12|a.jsonl:23", "", "", "a.csv and a.jsonl share some rows"},
		{"a.csv|a.txt:text", "a.csv", "copies:1", "a.csv but not a.txt, as a.txt"},
		{"c/p.csv:1|c_json/p.json:2", "c/p.csv|c_json/p.json", "", twice},
		{"c/p0.csv:1|c/p1.csv:2|c_json/p0.json:21", "c/p0.csv|c/p1.csv", "copies:1", once},
		{"p0.csv:1|p0.csv.gz:12|p1.csv", "p0.csv.gz|p1.csv", "copies:1", once},
		{"p0.csv:12|p1.csv:3|p0.json:3|p1.json:21", "p0.csv|p1.csv", "copies:2", once},
		{"p0.csv|p1.json|user=a.old/p.csv:1|user=a/p.csv:1", "p0.csv|p1.json|user=a.old/p.csv|user=a/p.csv", "", ""},

		{"a/part-0-of-2.csv|b/part-0-of-2.csv", "a/part-0-of-2.csv|b/part-0-of-2.csv", "", twice},
		{"part-1.csv|part-3.csv|part-7.csv", "part-1.csv|part-3.csv|part-7.csv", "", "missing: part 2, parts 4 to 6"},
	} {
		fill(t, tc.files)
		got := describe(Find(t.Context(), "", []string{"."}, input.Options{}))
		if !strings.HasPrefix(got, tc.read+"; map["+tc.skipped+"]; ") || !strings.Contains(got, tc.says) || tc.says == "" && !strings.HasSuffix(got, "[]; <nil>") {
			t.Errorf("%s: got %s", tc.files, got)
		}
	}
}

func TestATraceIsReadWithoutItsCopies(t *testing.T) {
	fill(t, strings.ReplaceAll("T/p.csv:12|T/p (1).csv:12|T/backup/p.csv:1|T_old/p.csv:12|T_prev/p.csv:3", "T", "task_events"))
	if got := describe(Find(t.Context(), ".", nil, input.Options{})); !strings.HasPrefix(got, "task_events/p.csv|task_events_prev/p.csv; map[copies:3]") {
		t.Errorf("got %s", got)
	}
	if _, err := Find(t.Context(), ".", nil, input.Options{Needs: input.Needs{Table: spec.Jobs}}); !errors.Is(err, store.ErrNoTable) {
		t.Errorf("no table: got %v", err)
	}
}

func TestWhatIsNamedIsRead(t *testing.T) {
	fill(t, "README:text|a.csv:1|a.csv.bak:1|a.json:1")
	got := describe(Find(t.Context(), "", []string{"README", "a.csv", "a.csv.bak", "./a.json"}, input.Options{}))
	if !strings.HasPrefix(got, "./a.json|README|a.csv|a.csv.bak; map[]; [some") {
		t.Errorf("got %s", got)
	}
}

func TestTheLargeFormsOfThe2019TraceAreNotCompared(t *testing.T) {
	const json, parquet = "instance_events-000000000000.json.gz", "instance_events-000000000000.parquet.gz"
	fill(t, json+"|"+parquet)
	testenv.Must(t, errors.Join(os.Truncate(json, 1<<30), os.Truncate(parquet, 1<<30)))
	r, err := Find(t.Context(), ".", nil, input.Options{})
	if err != nil || len(r.Files) != 1 || path.Base(r.Files[0].Name) != parquet {
		t.Errorf("got %s", describe(r, err))
	}
}

func TestSamplesOfManyRowsStillCompare(t *testing.T) {
	sampleUpTo := func(from, to int) *sample {
		s := sampleOf(t.Context(), nil, input.Options{})
		for n := from; n < to; n++ {
			s.add(datatypes.Event{Time: datatypes.Micros(n / 7), Job: datatypes.JobID(n % 7)})
		}
		return s
	}
	const n = maxSampleRows + 9
	all, some, shifted := sampleUpTo(0, n), sampleUpTo(0, 1000), sampleUpTo(1, n+1)
	if len(all.events) > maxSampleRows || !some.within(all, countShared(all, some)) || shifted.within(all, countShared(all, shifted)) {
		t.Errorf("%d events were kept, or a comparison is wrong", len(all.events))
	}
}

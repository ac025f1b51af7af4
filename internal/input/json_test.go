package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

var appsByTime = datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=none"}

func TestAJSONArrayGivesTheRowsOfJSONLines(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", `"`, `\`, "]", "}", "[{", ",", "\n", "  ", "#", "é"}
	var objects []map[string]any
	var lines strings.Builder
	for i := range 6000 {
		name := "x" + pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + "y"
		objects = append(objects, map[string]any{"ts": i, "app": name, "steps": []any{map[string]any{"jobs": []string{name}}}})
		testenv.Must(t, json.NewEncoder(&lines).Encode(objects[i]))
	}
	want, wantReport, err := readInOrder(t, lines.String(), request{Layout: appsByTime})
	testenv.Must(t, err)
	spell := func(value any, indent string) string {
		var b strings.Builder
		e := json.NewEncoder(&b)
		e.SetIndent("", indent)
		testenv.Must(t, e.Encode(value))
		return b.String()
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(spell(objects, " "))
	testenv.Must(t, err)
	for form, content := range map[string]string{
		"one line":     strings.TrimSpace(spell(objects, "")),
		"indented":     "\uFEFF" + strings.ReplaceAll(spell(objects, "\t"), "\n", "\r\n"),
		"UTF-16":       utf16,
		"gzip":         gzipped(spell(objects, "")),
		"pages":        spell(objects[:9], "") + "[]" + spell(objects[9:], " "),
		"jobs first":   spell(map[string]any{"jobs": objects, "meta": map[string]any{"jobs": objects[:1]}, "warnings": objects[:1]}, " "),
		"errors first": spell(map[string]any{"errors": objects[:1], "jobs": objects}, ""),
	} {
		got, report, err := readInOrder(t, content, request{Layout: appsByTime})
		if diff := cmp.Diff(want, got); err != nil || diff != "" || !cmp.Equal(report.Names, wantReport.Names) || !strings.HasPrefix(report.Form, "JSON array") {
			t.Errorf("%s: error %v, form %s, rows (-want +got):\n%.500s", form, err, report.Form, diff)
		}
	}
}

func TestJSONThatIsHardToTell(t *testing.T) {
	const row = `{"ts": 1, "app": "a"}`
	for content, want := range map[string]int{
		"[]":           0,
		`{"jobs": []}`: 0,
		`{"jobs":[{"n":1}],"ts":1,"app":"a"}` + "\n" + row:                                       2,
		`{"meta":{"jobs":[]},"ts":1,"app":"a"}`:                                                  1,
		`{"jobs":[{"ts":1,"steps":[` + strings.Repeat(row+",", 100_000) + row + `],"app":"a"}]}`: 1,
	} {
		if rows, _, err := read(t, "f", content, request{Layout: appsByTime}); err != nil || len(rows) != want {
			t.Errorf("%.60s: got %d rows and %v, want %d", content, len(rows), err, want)
		}
	}
}

func TestABadJSONArray(t *testing.T) {
	const row = `{"ts": 1, "app": "a"}`
	for content, want := range map[string]string{
		"[\n " + row + ",\n {\n  \"ts\": 2\n },\n {\n\"ts\": \"x\"}]": "f, line 3: the object has no job name",
		"[" + row + "," + row + ",null]":                              "f, line 3: the line is not a JSON object",
		"[" + row + "," + row + " " + row + "]":                       "f, line 2: the JSON is malformed",
		"[" + row + `,{"ts": 1 2, "app": "a"}]`:                       "f, line 2: the JSON is malformed",
		"[" + row + "]\n" + row:                                       "f is damaged: its JSON is malformed at line 2",
		"{\n \"kind\": 1,\n \"items\": [\n" + row + "\n]}":            "f is not JSON Lines, nor an array",
		"[" + row + "}": "f is damaged: its JSON is malformed at line 1",
	} {
		if _, _, err := read(t, "f", content, request{Layout: appsByTime}); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
	whole := `{"jobs": [` + row + "," + row + `], "meta": {}}`
	for end := len(`{"jobs": [`); end < len(whole); end++ {
		if _, _, err := read(t, "f", whole[:end], request{Layout: appsByTime, KeepGoing: true}); !errors.Is(err, ErrCutShort) {
			t.Errorf("%s: got %v", whole[:end], err)
		}
	}
}

// valuesAsText reads the rows' values, each row's joined by "|".
func valuesAsText(t *testing.T, content string, o request) (texts []string, err error) {
	t.Helper()
	_, err = Read(t.Context(), embedded(t, content), o.options(t), func(b Batch) {
		for _, r := range b.Rows {
			var values []string
			for _, v := range b.Values(r) {
				if v.Present && v.Text == nil {
					v.Text = []byte(v.Number.String())
				}
				values = append(values, string(v.Text))
			}
			texts = append(texts, strings.Join(values, "|"))
		}
	})
	return texts, err
}

func embedded(t *testing.T, content string) []store.File {
	address := "test://" + t.Name()
	store.Embed(address, []byte(content))
	return []store.File{{Name: "f", Path: address}}
}

func TestAnyColumnOfJSON(t *testing.T) {
	const early = 30_000
	content := strings.Repeat(`{"ts":1,"app":"a","Queue":"long"}`+"\n", early) + `{"ts":2,"app":"a","use":{"gpu":{"count":2.5}},"ok":true}`
	o := request{Layout: appsByTime, Columns: []Column{{Name: "queue"}, {Name: "use.gpu.count", Kind: Number}, {Name: "ok"}}}
	got, err := valuesAsText(t, content, o)
	testenv.Must(t, err)
	if diff := cmp.Diff([]string{"long||", "|2.5|true"}, got[early-1:]); diff != "" {
		t.Errorf("values (-want +got):\n%s", diff)
	}
	o.Columns = []Column{{Name: "use.gpus"}}
	if _, err := valuesAsText(t, `{"ts":2,"app":"a","use":{"gpu":{"count":2}}}`, o); !strings.Contains(fmt.Sprint(err), "use.gpu.count") {
		t.Errorf("got %v, want a list of the paths", err)
	}
}

func TestJSONInSharesGivesEachRowOnce(t *testing.T) {
	const row, count = `{"ts":1,"app":"a"}`, 30_000
	const last = `{"ts":2,"app":"a","late":1}`
	path := filepath.Join(t.TempDir(), "f")
	for _, content := range []string{strings.Repeat(row+"\n", count) + last, "[" + strings.Repeat(row+",\n", count) + last + "]"} {
		testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
		file, got := store.File{Name: "f", Path: path, Size: int64(len(content))}, 0
		o := request{Layout: appsByTime, Columns: []Column{{Name: "late"}}}
		for index := range 3 {
			o.Share = Share{Index: index, Count: 3}
			_, err := Read(t.Context(), []store.File{file}, o.options(t), func(b Batch) { got += len(b.Rows) })
			testenv.Must(t, err)
		}
		if got != count+1 {
			t.Errorf("%.20s: got %d rows, want %d", content, got, count+1)
		}
	}
}

func TestAJSONArrayHasNoTail(t *testing.T) {
	const start = `[{"ts":1,"app":"a"},` + "\n" + `{"ts":1,"app":"a"}`
	for _, head := range []string{start + ",\n", start + "]\n"} {
		if tail, err := NewTail(t.Context(), store.File{Name: "f"}, request{Layout: appsByTime}.options(t), []byte(head)); !errors.Is(err, ErrNoTail) {
			t.Errorf("%s: got %v and %v", head, tail, err)
		}
	}
}

func TestAPartOfAParallelJobMayComeLateInJSON(t *testing.T) {
	const job = `{"job_number":%d,"task_number":0,"submission_time":1709542800000000,"owner":"ann","qname":"q"%s}` + "\n"
	var content strings.Builder
	for number := range 200 {
		fmt.Fprintf(&content, job, number+1, "")
	}
	fmt.Fprintf(&content, job, 999, `,"pe_taskid":"1.n1"`)
	if rows, _, err := read(t, "f", content.String(), request{}); err != nil || len(rows) != 200 {
		t.Errorf("got %d rows and %v, want 200", len(rows), err)
	}
}

func TestAJSONRowOfAnotherTypeNeedsNoTimeAndNoJob(t *testing.T) {
	o := request{Only: TypesOf(datatypes.Submit), Layout: datatypes.Layout{TaskColumns: "time=task.at,job_name=app,type=ev", EventTypes: "go=submit,*=other"}}
	content := strings.Repeat(`{"ev":"start"}`+"\n", 200) + `{"ev":"go","task":{"at":1},"app":"a"}` + "\n" + `{"ev":"stop","task":{"at":"never"}}`
	if rows, report, err := read(t, "f", content, o); err != nil || len(rows) != 1 || report.Rows != 202 {
		t.Errorf("got %v, %+v and %v", rows, report.Counts, err)
	}
}

func TestAUnitThatLeadsPastTheYear9999IsRefused(t *testing.T) {
	o := request{Layout: datatypes.Layout{TaskColumns: "time=ts,job=id,type=none", TimeUnit: "s"}}
	content := "ts,id\n" + strings.Repeat("253402300799,1\n", 50) + "253402300800,1\n"
	if _, _, err := read(t, "f", content, o); !strings.Contains(fmt.Sprint(err), `line 52: the time "253402300800" lies past the year 9999`) {
		t.Errorf("got %v", err)
	}
}

func TestTheLimitOnARowHoldsWhereColumnsWereLookedFor(t *testing.T) {
	content := strings.Repeat(`{"type":"start"}`+"\n", 20_000) + `{"time":1,"job":2,"type":"submit","note":"%s"}` + "\n"
	o := request{Layout: datatypes.Layout{TaskColumns: "time=time,job=job,type=type", EventTypes: "submit=submit,*=other"}}
	if _, report, err := read(t, "f", fmt.Sprintf(content, "short"), o); err != nil || report.Rows != 20_001 || report.Submits != 1 {
		t.Errorf("got %+v, %v", report.Counts, err)
	}
	if _, _, err := read(t, "f", fmt.Sprintf(content, strings.Repeat("x", 2<<20)), o); !strings.Contains(fmt.Sprint(err), "line 20001: the row is longer") {
		t.Errorf("got %v", err)
	}
}

package jsonl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/jobstages/internal/input/unpack"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/testenv"
)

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
	want, wantReport, err := inputtest.ReadInOrder(t, lines.String(), inputtest.Request{Layout: appsByTime})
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
		"gzip":         inputtest.Gzip(spell(objects, "")),
		"pages":        spell(objects[:9], "") + "[]" + spell(objects[9:], " "),
		"jobs first":   spell(map[string]any{"jobs": objects, "meta": map[string]any{"jobs": objects[:1]}, "warnings": objects[:1]}, " "),
		"errors first": spell(map[string]any{"errors": objects[:1], "jobs": objects}, ""),
	} {
		got, report, err := inputtest.ReadInOrder(t, content, inputtest.Request{Layout: appsByTime})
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
		if rows, _, err := inputtest.Read(t, "f", content, inputtest.Request{Layout: appsByTime}); err != nil || len(rows) != want {
			t.Errorf("%.60s: got %d rows and %v, want %d", content, len(rows), err, want)
		}
	}
}

func TestABadJSONArray(t *testing.T) {
	const row = `{"ts": 1, "app": "a"}`
	for content, want := range map[string]string{
		"[\n " + row + ",\n {\n  \"ts\": 2\n },\n {\n\"ts\": \"x\"}]": "f, line 3: the job name is empty",
		"[" + row + "," + row + ",null]":                              "f, line 3: the line is not a JSON object",
		"[" + row + "," + row + " " + row + "]":                       "f is damaged: its JSON is malformed at line 1",
		"[" + row + `,{"ts": 1 2, "app": "a"}]`:                       "f is damaged: its JSON is malformed at line 1",
		"[" + row + "]\n" + row:                                       "f is damaged: its JSON is malformed at line 2",
		"{\n \"kind\": 1,\n \"items\": [\n" + row + "\n]}":            "f is not JSON Lines, nor an array",
		"[\n" + row + ",\n{\n\"ts\": 2,\n\"app\": NaN\n}]":            "f is damaged: its JSON is malformed at line 5",
		`[{"app":"` + strings.Repeat("x", 17<<20):                     "f is damaged: its JSON has a value of over 16 MiB",
		`{"jobs":[` + "\n" + row + ",\n\n{\n\"steps\":[],\"ts\":1}]}": "f, line 4: the job name is empty",
		"[" + row + "}": "f is damaged: its JSON is malformed at line 1",
	} {
		if _, _, err := inputtest.Read(t, "f", content, inputtest.Request{Layout: appsByTime}); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%.100s: got %v, want %s", content, err, want)
		}
	}
	whole := `{"jobs": [` + row + "," + row + `], "meta": {}}`
	for end := len(`{"jobs": [`); end < len(whole); end++ {
		if _, _, err := inputtest.Read(t, "f", whole[:end], inputtest.Request{Layout: appsByTime, KeepGoing: true}); !errors.Is(err, unpack.ErrCutShort) {
			t.Errorf("%s: got %v", whole[:end], err)
		}
	}
}

package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/testenv"
)

func mustParse(t *testing.T, settings Settings) Spec {
	t.Helper()
	s, err := Parse(settings)
	testenv.Must(t, err)
	return s
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for want, settings := range map[string]Settings{
		"`Trace` names both tables":     {Paths: Paths{Trace: "t", JobInputs: []string{"j"}}},
		"an input's name is empty":      {Paths: Paths{TaskInputs: []string{"a", ""}}},
		"name the same file":            {Paths: Paths{Output: "out.csv", Rejects: "./out.csv"}},
		"`TraceYear` 2020":              {Year: 2020},
		"`From` must not be negative":   {From: -1},
		"`To` must be later":            {From: 5, To: 5},
		"cannot go with KeepRepeats":    {Dedup: true, KeepRepeats: true},
		"`Gap` 999ns is less":           {Gap: 999},
		"`Gap` -1s is less":             {Gap: -time.Second},
		"`EndedBy` is not a set":        {EndedBy: 1 << datatypes.Evict},
		"`By` has an empty name":        {By: []string{""}},
		`has the function "mode"`:       {Measures: []Measure{{Name: "m", Func: "mode", Column: "c"}}},
		`"xml" is not one of`:           {Format: "xml"},
		"cannot hold jobs' names":       {Format: Tuple, Layout: datatypes.Layout{TaskColumns: "job_name=a"}},
		"no room for the columns":       {Format: Tuple, By: []string{"a"}},
		"`Top` -1 is negative":          {Top: -1},
		"`Where` \"a\" is not a test":   {Where: []string{"a"}},
		"`JobWhere` \"a==b\" has ==":    {JobWhere: []string{"a==b"}},
		"`Where` \"a>b\" compares with": {Where: []string{"a>b"}},
	} {
		if _, err := Parse(settings); !errors.Is(err, fault.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a wrong call with %q", err, want)
		}
	}
}

func TestASpecMeansTheSameOnAWorker(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	typed := Paths{TaskInputs: []string{"logs/*.gz", "gs://b/log"}, Output: "out.csv"}
	s := mustParse(t, Settings{
		Paths: typed, Layout: datatypes.Layout{TaskColumns: "job_name=who", EventTypes: "q=submit"},
		Where: []string{"cores>=1.5", "queue=a,b"}, Measures: []Measure{{Name: "n", Func: Sum, Column: "cores"}},
	})
	data, err := json.Marshal(s)
	var sent Spec
	testenv.Must(t, errors.Join(err, json.Unmarshal(data, &sent)))
	if diff := cmp.Diff(s, sent); diff != "" {
		t.Errorf("(-launcher +worker):\n%s", diff)
	}
	absolute := Paths{TaskInputs: []string{filepath.Join(dir, "logs/*.gz"), "gs://b/log"}, Output: filepath.Join(dir, "out.csv")}
	if diff := cmp.Diff([]Paths{absolute, typed}, []Paths{sent.Paths, sent.Typed}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWithoutAJobTableEveryJobIsSelected(t *testing.T) {
	log, trace := Paths{TaskInputs: []string{"log"}}, Paths{Trace: "trace"}
	for want, settings := range map[string]Settings{
		"finish false []": {Paths: trace},
		"kill false []":   {Paths: trace, EndedBy: datatypes.EndedByKill},
		"any false []":    {Paths: log, EndedBy: datatypes.AnyJob},
		"any true []":     {Paths: log},
		"any true [`EndedBy` has no effect without a job table]": {Paths: log, EndedBy: datatypes.EndedByKill},
	} {
		s := mustParse(t, settings)
		if got := fmt.Sprint(s.Endings(), s.NeedsBatchLog(), s.Warnings()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheFormatIsTheFlagsThenTheEndingsThenTheUsual(t *testing.T) {
	for _, tc := range []struct {
		output      string
		asked, want Format
	}{
		{"r.parquet", CSV, CSV},
		{"r.JSONL", "", JSONL},
		{"gs://b/r.parquet", "", Parquet},
		{"r.csv/r.txt", "", Tuple},
		{"", "", Tuple},
	} {
		if got := mustParse(t, Settings{Paths: Paths{Output: tc.output}, Format: tc.asked}).TableFormat(Tuple); got != tc.want {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestParseMeasures(t *testing.T) {
	got, err := ParseMeasures([]string{" mean wait = MEAN ( wait (s) ) "})
	testenv.Must(t, err)
	if diff := cmp.Diff([]Measure{{Name: "mean wait", Func: Mean, Column: "wait (s)"}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, text := range []string{"", "sum(a)", "=sum(a)", "n=sum()", "n=a"} {
		if _, err := ParseMeasures([]string{text}); !errors.Is(err, fault.ErrConfig) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestATestForAValueKeepsThatValueAlone(t *testing.T) {
	for _, value := range []string{"a", "", "a,b", ` a `, `say "a"`, "=1+1", "a>b"} {
		got := mustParse(t, Settings{Where: []string{TestFor("name", value)}}).Tests[Tasks]
		if diff := cmp.Diff([]Test{{Column: "name", Op: "=", Texts: []string{value}}}, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestFlagsAreWrittenForAShell(t *testing.T) {
	flags := mustParse(t, Settings{
		Paths: Paths{Trace: "/my trace"}, Where: []string{"cores>8"}, From: 90e6, To: 1709280000e6, KeepRepeats: true,
	}).Flags()
	want := []string{
		"--trace '/my trace' --where 'cores>8' --from 1m30s --to 2024-03-01T08:00:00Z --gap 10m --dedup=false",
		"--trace '/my trace' --gap 10m",
		"--gap 10m --dedup=false",
	}
	got := []string{flags.String(), flags.Only("gap", "trace").String(), flags.Without("trace", "where", "from", "to").String()}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

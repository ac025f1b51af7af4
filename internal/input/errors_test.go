package input_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

func TestOneRoundedNumberPutsTheOthersInDoubt(t *testing.T) {
	rows, report, err := inputtest.Read(t, "f", inputtest.ShortTitles+"1e+09,1,0,0\n1.23457e+09,1,0,0\n", inputtest.Request{KeepGoing: true})
	if err != nil || len(rows) != 1 || !strings.Contains(fmt.Sprint(report.Warnings), "may have too") {
		t.Errorf("rows %v, error %v, warnings %v", rows, err, report.Warnings)
	}
}

func TestOnlyPlainTextEndsInALine(t *testing.T) {
	for content, want := range map[string]bool{inputtest.RowA + "5,,": true, inputtest.Both: false, inputtest.Gzip(inputtest.RowA + "5,,"): false, "PAR1\x15\n\x00PAR1": false} {
		f := store.File{Name: "f", Path: testenv.WriteFile(t, t.TempDir(), "f", content)}
		if got := input.EndsInLine(t.Context(), f, 2); got != want {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

func TestABrokenConnectionIsNotTheEndOfTheFile(t *testing.T) {
	stored := io.MultiReader(strings.NewReader(strings.Repeat(inputtest.Both, 100)), iotest.ErrReader(fmt.Errorf("get: %w", io.EOF)))
	if _, err := input.ReadStream(t, stored, input.Options{}, false, func(*rows.Block) {}); fmt.Sprint(err) != "f could not be read: get: EOF" {
		t.Errorf("got %v", err)
	}
}

func TestTheErrorIsAlwaysTheFirst(t *testing.T) {
	dir, many := t.TempDir(), strings.Repeat(inputtest.Both, 20_000)
	var files []store.File
	for i, content := range []string{inputtest.Both, many + "x\n" + strings.Repeat(inputtest.Both+"y\n", 20_000), "z\n" + inputtest.Both, inputtest.RowA + "z\n"} {
		files = append(files, store.File{Name: fmt.Sprint(i), Path: testenv.WriteFile(t, dir, fmt.Sprint(i), content)})
	}
	drop := func(*rows.Block) {}
	for range 20 {
		if _, err := input.Read(t.Context(), files, inputtest.Request{}.Options(t), drop, drop, drop, drop); !strings.HasPrefix(fmt.Sprint(err), "1, line 40001:") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAnErrorHasItsPlaceAndSettings(t *testing.T) {
	_, _, err := inputtest.Read(t, "{gap}", inputtest.ShortTitles+"1,2,3,0\n1.5,2,3,0\n", inputtest.Request{})
	got := fault.Of(err)
	want := `{gap}, line 3: the time "1.5" is not a whole number of microseconds; if it is in another unit, set --time_unit`
	if got.File != "{gap}" || got.Line != 3 || got.AsFlags() != want {
		t.Errorf("got %+v", *got)
	}
}

func TestWhatNoOptionExcuses(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"f", inputtest.RowA + strings.Repeat("x\n", input.MaxRejects+1), "more than 1000000 bad rows"},
		{"f", "PAR1...", "Parquet"},
	} {
		if _, _, err := inputtest.Read(t, tc.name, tc.content, inputtest.Request{KeepGoing: true, NeedTask: true}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: got %v, want %s", tc.content, err, tc.want)
		}
	}
}

func TestAnUnknownFormatNamesTheKnownOnes(t *testing.T) {
	_, _, err := inputtest.Read(t, "f", "Mar  4 09:00:00 n1 cron[71]: started\n", inputtest.Request{NeedBatchLog: true})
	if !strings.Contains(fmt.Sprint(err), "The known formats are Parquet, ") {
		t.Errorf("got %v", err)
	}
}

func TestFilesMustAgreeOnNames(t *testing.T) {
	named := func(name string) input.Report {
		return input.Report{Name: name, Counts: rows.Counts{Rows: 1}, Log: spec.Log{Named: true}, Names: map[datatypes.JobID]string{1: name}}
	}
	for want, reports := range map[string][]input.Report{
		"<nil>":                   {named("a"), named("a"), {Name: "empty"}},
		"the same 63-bit hash":    {named("a"), named("b")},
		"those of b have numbers": {named("a"), {Name: "b", Counts: rows.Counts{Rows: 1}}},
	} {
		if err := input.Disagreement(reports, spec.Spec{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRejectsStayInOrder(t *testing.T) {
	const n = 2000
	_, report, err := inputtest.Read(t, "f", strings.Repeat(inputtest.RowA+strings.Repeat("y", 2*rows.MaxRejectBytes)+"\n", n), inputtest.Request{KeepGoing: true})
	testenv.Must(t, err)
	got := inputtest.Rejects(t, report)
	if len(got) != n || report.RejectCount() != n || len(report.Rejects) < 2 || !slices.IsSortedFunc(got, func(a, b rows.Reject) int { return int(a.Line - b.Line) }) {
		t.Errorf("got %d rejects in %d runs", len(got), len(report.Rejects))
	}
}

func TestOnlyABatchLogNeedsNoJobTable(t *testing.T) {
	for content, refused := range map[string]bool{inputtest.Both: true, "time,job,type\n1,2,submit\n": true, inputtest.ShortTitles: true, inputtest.Object: true, "": false, inputtest.SacctHeader: false, inputtest.SWFRow(1, 0, 1, 1): false} {
		if _, _, err := inputtest.Read(t, "f", content, inputtest.Request{NeedBatchLog: true}); errors.Is(err, input.ErrNotBatchLog) != refused || (err != nil) != refused {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

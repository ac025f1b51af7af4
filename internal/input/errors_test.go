package input

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

const object = `{"time":1,"type":0,"collection_id":2,"instance_index":3}` + "\n"

func TestOneRoundedNumberPutsTheOthersInDoubt(t *testing.T) {
	rows, report, err := read(t, "f", short+"1e+09,1,0,0\n1.23457e+09,1,0,0\n", request{KeepGoing: true})
	if err != nil || len(rows) != 1 || !strings.Contains(fmt.Sprint(report.Warnings), "may have too") {
		t.Errorf("rows %v, error %v, warnings %v", rows, err, report.Warnings)
	}
}

func TestOnlyPlainTextEndsInALine(t *testing.T) {
	for content, want := range map[string]bool{rowA + "5,,": true, both: false, gzipped(rowA + "5,,"): false, "PAR1\x15\n\x00PAR1": false} {
		f := store.File{Name: "f", Path: testenv.WriteFile(t, t.TempDir(), "f", content)}
		if got := EndsInLine(t.Context(), f, 2); got != want {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

func TestABrokenConnectionIsNotTheEndOfTheFile(t *testing.T) {
	w := newTestWorker(t, request{}, func(*rows.Block) {})
	stored := io.MultiReader(strings.NewReader(strings.Repeat(both, 100)), iotest.ErrReader(fmt.Errorf("get: %w", io.EOF)))
	if _, err := w.readStream(0, store.File{Name: "f"}, stored); fmt.Sprint(err) != "f could not be read: get: EOF" {
		t.Errorf("got %v", err)
	}
}

func TestTheErrorIsAlwaysTheFirst(t *testing.T) {
	dir, many := t.TempDir(), strings.Repeat(both, 20_000)
	var files []store.File
	for i, content := range []string{both, many + "x\n" + strings.Repeat(both+"y\n", 20_000), "z\n" + both, rowA + "z\n"} {
		files = append(files, store.File{Name: fmt.Sprint(i), Path: testenv.WriteFile(t, dir, fmt.Sprint(i), content)})
	}
	drop := func(*rows.Block) {}
	for range 20 {
		if _, err := Read(t.Context(), files, request{}.options(t), drop, drop, drop, drop); !strings.HasPrefix(fmt.Sprint(err), "1, line 40001:") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAnErrorHasItsPlaceAndSettings(t *testing.T) {
	_, _, err := read(t, "{gap}", short+"1,2,3,0\n1.5,2,3,0\n", request{})
	got := fault.Of(err)
	want := `{gap}, line 3: the time "1.5" is not a whole number of microseconds; if it is in another unit, set --time_unit`
	if got.File != "{gap}" || got.Line != 3 || got.AsFlags() != want {
		t.Errorf("got %+v", *got)
	}
}

func TestWhatNoOptionExcuses(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"f", rowA + strings.Repeat("x\n", maxRejects+1), "more than 1000000 bad rows"},
		{"f", "PAR1...", "Parquet"},
	} {
		if _, _, err := read(t, tc.name, tc.content, request{KeepGoing: true, NeedTask: true}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: got %v, want %s", tc.content, err, tc.want)
		}
	}
}

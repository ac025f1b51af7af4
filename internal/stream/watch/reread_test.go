package watch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
)

func (b *bench) wantLeftOut(want ...string) {
	b.t.Helper()
	if diff := cmp.Diff(want, b.leftOut); diff != "" {
		b.t.Errorf("rows left out (-want +got):\n%s", diff)
	}
	b.leftOut = nil
}

func TestALateRowIsListedWithItsLineAndText(t *testing.T) {
	for _, tail := range []bool{false, true} {
		b := newLog(t, "log", tail)
		b.params.Spec.Year = datatypes.Trace2011
		b.put("log", header+noted(999, 1000))
		b.drain()
		b.add("log", noted(1001, 5)+"\n6000000,1,0,4,no SUBMIT\n7000000,1,0,0,\n")
		b.drain()
		b.wantLeftOut("log:8:"+strings.TrimSpace(noted(5)), "log:12:7000000,1,0,0,")
		b.wantWarning("2 of its rows", "_late.csv")
		b.add("log", noted(8))
		b.drain()
		b.wantLeftOut("log:13:" + strings.TrimSpace(noted(8)))
		if got := b.checkpoint.State.Progress; got.Late != 3 || got.Rejects != 0 {
			t.Errorf("tail %v: %+v", tail, got)
		}
	}
}

func TestALateRowOfParquetIsListedByItsNumber(t *testing.T) {
	content, err := os.ReadFile("../../input/format/parquet/testdata/duckdb.parquet")
	b := newLog(t, ".", false)
	b.must(err)
	b.params.Spec.Year = datatypes.Trace2011
	b.put("a", submits(3e9, 3e9+1))
	b.drain()
	b.put("b", string(content))
	b.drain()
	if len(b.leftOut) == 0 || int64(len(b.leftOut)) != b.checkpoint.State.Progress.Late || !strings.Contains(b.leftOut[0], ":time ") {
		t.Errorf("%d rows are late, and those listed are %q", b.checkpoint.State.Progress.Late, b.leftOut)
	}
}

func TestARewrittenFilesNewOldRowsAreLate(t *testing.T) {
	ofJob2 := func(second int64) string { return fmt.Sprintf("%d,,2,0,,0,u,0,0,,,,\n", second*1e6) }
	for _, last := range []int64{2000, 100_000} {
		for _, tail := range []bool{false, true} {
			for name, c := range map[string]struct {
				dropped, step, lineStep int
				row                     func(int64) string
			}{
				"together":        {0, 1, 1, func(s int64) string { return submits(s) }},
				"among others":    {0, 10, 2, ofJob2},
				"in a later span": {33, 10, 2, ofJob2},
			} {
				b := newLog(t, "export", tail)
				lines := slices.Collect(strings.Lines(submits(upTo(10, last)...)))
				b.put("export", strings.Join(lines, ""))
				b.drain()
				b.restore("second")

				lines = append(lines[c.dropped:], submits(last+10))
				var want []string
				for i := range 9 {
					row, at := c.row(int64(1001+i*c.step)), 100-c.dropped+i*c.lineStep
					lines = slices.Insert(lines, at, row)
					want = append(want, fmt.Sprintf("export:%d:%s", at+1, strings.TrimSpace(row)))
				}
				for range 2 { // The same export again has nothing new.
					b.put("export", strings.Join(lines, ""))
					b.drain()
					if diff := cmp.Diff(want, b.leftOut); diff != "" || b.checkpoint.State.Progress.Late != 9 {
						t.Errorf("%s, up to %d, tail %v: %d rows are late (-want +got):\n%s", name, last, tail, b.checkpoint.State.Progress.Late, diff)
					}
				}
			}
		}
	}
}

func TestNewOldRowsThatCannotBeToldApartAreListedWithTheirNeighbours(t *testing.T) {
	b := newLog(t, "export", false)
	b.put("export", submits(upTo(10, 100_000)...))
	b.drain()
	b.put("export", submits(slices.Sorted(slices.Values(append(upTo(10, 100_000), 1101, 1151)))...))
	b.drain()
	listed := strings.Join(b.leftOut, "\n")
	if !strings.Contains(listed, ":1101000000,") || !strings.Contains(listed, ":1151000000,") || len(b.leftOut) > 60 || !strings.Contains(b.warnings[0], "cannot be told") {
		t.Errorf("listed:\n%s\nwith the warnings %q", listed, b.warnings)
	}
}

func TestARotatedLogsSuccessorIsNoVersionOfIt(t *testing.T) {
	b := newLog(t, "log", true)
	b.put("log", submits(upTo(10, 100_000)...))
	b.drain()
	b.rename("log", "log.1")
	b.put("log", submits(100_010, 55))
	b.drain()
	b.wantLeftOut("log:2:" + strings.TrimSpace(submits(55)))
}

func TestExportsThatOverlapUnderNewNamesHaveNoLateRows(t *testing.T) {
	b := newLog(t, ".", false)
	for day := range int64(12) {
		b.put(fmt.Sprint("export-", day), submits(upTo(10+day*1000, 10_000+day*1000)...))
		b.drain()
	}
	b.wantLeftOut()
	b.put("stragglers", submits(15_001, 15_010))
	b.drain()
	if len(b.leftOut) != 2 {
		t.Errorf("listed %q", b.leftOut)
	}
}

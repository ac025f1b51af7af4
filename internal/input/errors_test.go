package input

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

const object = `{"time":1,"type":0,"collection_id":2,"instance_index":3}` + "\n"

func TestWhatNoOptionExcuses(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"f.gz", "", "f.gz is incomplete: it has 0 bytes"},
		{"f", gzipped(both) + "and then some text", "is damaged"},
		{"f", gzipped(gzipped(gzipped(gzipped(both)))), "compressed more than 3 times"},
		{"f", zstded(both, zstd.WithWindowSize(256<<20)), "zstd window above the limit"},
		{"f", rowA + strings.Repeat("x", 2*text.MaxRowBytes), "line 2: the row is longer than the limit"},
		{"f", object + `{"x":` + strings.Repeat("[", 100), "line 2: the JSON nests deeper"},
		{"f", rowA + strings.Repeat("x\n", maxRejects+1), "more than 1000000 bad rows"},
		{"f", short + "a,b,c,d\n", "has no good row, which `Rejects` does not excuse; at line 2"},
		{"f", "PK\x03\x04...", "zip archive"},
		{"f", "PAR1...", "Parquet"},
		{"f", gzipped(strings.Repeat("\x00", 257) + "ustar\x0000"), "tar archive"},
		{"f", "\x01\x02\x03\n\x04", "binary data"},
		{"f", "\n <?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>", "error page"},
		{"f", "{\n  \"error\": {\"code\": 403}\n}", "error page"},
		{"f", `{"error": {"code": 403}}`, "error page"},
		{"f", "404: Not Found", "error page"},
		{"f", "[[1, 2]]", "JSON array, but not of objects"},
		{"f", "{\n \"time\": 1\n}", "is not JSON Lines"},
		{"f", "Dear reader,\nhello\n", `is in no format that is known: it has neither a header nor a row of task events, and line 1 is "Dear reader,"`},
		{"f", "1,,2,4,ann,0,name,logical\n", "looks like job events, not task events"},
		{"f", "time,job_id,event_type,job_name\n", "may be swapped"},
		{"job_events/part-1", "time,job_id,event_type\n", "may be swapped"},
		{"f", "1,2,3,4,5" + strings.Repeat(",0.5", 15) + "\n", "task_usage"},
		{"f", "0,5,0,platform,0.5,0.25\n", "machine_events"},
		{"f", "start_time,end_time,collection_id,average_usage.cpus\n", "instance_usage"},
		{"f", `{"time":1,"machine_id":2,"type":1}`, "machine_events"},
		{"f", "5,6000000001,0\n", "has 3 columns at line 1, and no header"},
		{"f", "when,job_id,event_type\n1,2,0\n", "has no time column; its columns are when, job_id, event_type. Say which with `TaskColumns` time=COLUMN"},
		{"f", "time_hours,job_id,task,event_type\n", `the time column "time_hours", in hours`},
		{"f", "time_ms,job_id,task,event_type\n1,2,3,0\ntime_s,job_id,task,event_type\n", "line 3: this header differs"},
		{"f", short + "5,1,2,3,0\n7,1,2,3,0\n", "the row has 5 columns, not 4"},
		{"f", "0,Unnamed: 1,116,0.1,Unnamed: 4,0.2,ann,0.3,2,0.5,0.25,1e-05,0.4\n" + both, "header=None"},
		{"f", `{"time":[1,2],"job_id":[1,2],"task":[1,2],"event_type":[0,0]}`, `orient="records"`},
		{"f", `{"columns":["time"],"data":[[1]]}`, `orient="records"`},
		{"f", "{\n \"time\": {\n  \"0\": 1\n }\n}", `orient="records"`},
		{"f", `{"time":{"0":1` + strings.Repeat(`,"1":1`, text.MaxRowBytes/5), `orient="records"`},
		{"f", strings.Repeat(`{"time":"1","collectionId":"2"}`+"\n", 2) + `{"time":"1","collectionId":"2","type":3}`, "leave out fields with the value 0"},
		{"f", "time,job_id,Job ID,event_type\n", "two columns that could be the job ID"},
		{"f", "time,job_id,event_type\n1,2,0\n", "has no task index column"},
		{"f", "5,3,6000000001,1,0,0,200,0,7,44,-1,x,y\n", "could be an export of the 2019 trace"},
		{"f", short + "1,2,3,0\njob_id,time,task_index,event_type\n2,1,3,0\n", "line 3: this header differs"},
		{"f", short + "1,2,3,0\ntime,collection_id,instance_index,type\n1,2,3,4\n", "line 3: this header differs"},
		{"f", rowA + object, "line 2: JSON Lines begin here"},
		{"f", strings.Repeat(object, 30) + `{"time":1,"event_type":0,"job_id":2}`, "line 31: the key"},
	} {
		if _, _, err := read(t, tc.name, tc.content, request{KeepGoing: true, NeedTask: true}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: got %v, want %s", tc.content, err, tc.want)
		}
	}
}

func TestABadRowIsAnErrorOrAReject(t *testing.T) {
	for _, tc := range []struct{ good, bad, reason string }{
		{rowA, "5,,,7,,0,ann,0,2,,,,0", "the job ID is empty"},
		{rowA, "-5,,1,7,,0,ann,0,2,,,,0", `the time "-5" is negative`},
		{rowA, "#N/A,,1,7,,0,ann,0,2,,,,0", `the time "#N/A" is not a whole number`},
		{rowA, "5,,1,x,,0,ann,0,2,,,,0", `the task index "x" is not a whole number`},
		{rowA, "5,,1,7,,9,ann,0,2,,,,0", `the event type "9" is not a code of the 2011 trace`},
		{rowA, "5,,99999999999999999999,7,,0,ann,0,2,,,,0", `the job ID "99999999999999999999" is larger than 2^63-1`},
		{rowA, "5,,1,7,,0,ann,0,2,,,,0,", "the row has 14 columns, not 13"},
		{rowA, "5,,1,7,,0,ann,0,2,,,", "the row has 12 columns, not 13"},
		{rowA, "A title,,,,,,,,,,,,", `the time "A title" is not a whole number`},
		{rowA, "some words", "the row has 1 column, not 13"},
		{rowA, `5,,1,7,,0,"ann,0,2,,,,0`, "a quote is opened and never closed"},
		{rowA, `5,,"1"2,7,,0,ann,0,2,,,,0`, "there is text after a closing quote"},
		{object, `{"time":1,"collection_id":2}`, "the object has no event type"},
		{object, `{"time":1,"type":0,"type":6,"collection_id":2}`, "the object has the event type twice"},
		{object, `{"time":1,"type":0,"collection_id":2,"x":[1,]}`, "the JSON is malformed or cut short"},
		{object, `{"time":1,"type":0,"collection_id":2,"collection_type":2}`, `the collection type "2" is neither 0 (a job) nor 1 (an alloc set)`},
		{object, `[1]`, "the line is not a JSON object"},
	} {
		for before := range 2 {
			content := strings.Repeat(tc.good, before) + tc.bad + "\n" + tc.good + tc.good
			want := fmt.Sprintf("f, line %d: %s", before+1, tc.reason)
			if _, _, err := read(t, "f", content, request{}); err == nil || err.Error() != want {
				t.Errorf("%s: got %v, want %s", tc.bad, err, want)
			}
			rows, report, err := read(t, "f", content, request{KeepGoing: true})
			if diff := cmp.Diff([]Reject{{Line: int64(before + 1), Reason: tc.reason, Text: tc.bad}}, rejectsOf(t, report)); err != nil || diff != "" || len(rows) != before+2 {
				t.Errorf("%s: %d rows, error %v, rejects (-want +got):\n%s", tc.bad, len(rows), err, diff)
			}
		}
	}
}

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

func TestAStrayQuoteSpoilsOneRow(t *testing.T) {
	stray, quoted := strings.Replace(rowA, "ann", `"ann`, 1), strings.Replace(rowB, "bob", `"bob"`, 1)
	for _, between := range []int{1, 2 * text.MaxRowBytes / len(rowA)} {
		found, report, err := read(t, "f", rowA+stray+strings.Repeat(rowA, between)+quoted, request{KeepGoing: true})
		if err != nil || len(found) != between+2 || report.RejectCount() != 1 {
			t.Errorf("%d rows, error %v, rejects %v", len(found), err, rejectsOf(t, report))
		}
	}
	// Here the quote closes, so the lines between are no rows.
	_, _, err := read(t, "f", rowA+stray+strings.Repeat(rowA, 2*text.MaxRowBytes/len(rowA))+`bob",0,2,,,,`, request{KeepGoing: true})
	if !strings.Contains(fmt.Sprint(err), "longer than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestAnArchiveCutAnywhereIsIncomplete(t *testing.T) {
	bzip2 := testenv.ReadFile(t, "testdata/two-rows.csv.bz2")
	for _, member := range []string{gzipped(both), zstded(both), bzip2} {
		whole := member + member
		for n := 1; n < len(whole); n++ {
			if _, _, err := read(t, "f", whole[:n], request{KeepGoing: true}); n != len(member) && !errors.Is(err, ErrCutShort) {
				t.Errorf("%.3q, %d of %d bytes: got %v", whole, n, len(whole), err)
			}
		}
	}
}

func TestDamageIsNotBlamedOnARow(t *testing.T) {
	packed := []byte(gzipped(rowA + "bad\n" + strings.Repeat(both, 50_000)))
	packed[len(packed)-6] ^= 1
	if _, _, err := read(t, "f", string(packed), request{}); !errors.Is(err, unpack.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestABrokenConnectionIsNotTheEndOfTheFile(t *testing.T) {
	w := newTestWorker(t, request{}, func(Batch) {})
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
	drop := func(Batch) {}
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

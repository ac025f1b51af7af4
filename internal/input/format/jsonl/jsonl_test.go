package jsonl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/testenv"
)

var appsByTime = datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=none", TimeUnit: "us"}

func TestEveryFormGivesTheSameRows(t *testing.T) {
	for name, content := range map[string]string{
		"2019 JSON": `{"time":"5","type":"0","collection_id":"6000000001","instance_index":7,"x":{"type":6,"y":["\"}"]}}` + "\r\n\n" +
			`{"time":7,"type":0,"collection_id":1,"collection_type":"1"}` + "\n" +
			` { "instance_index" : 3.0, "\u0074ype": "FINISH", "collection_type": null, "collection_id": 12, "time": 9 }`,
		"2011 JSON": `{"time":5,"job_id":6000000001,"task_index":7,"event_type":0}` + "\n" + `{"time":9,"job_id":12,"task_index":3,"event_type":4}`,
	} {
		got, _, err := inputtest.Read(t, "f", content, inputtest.Request{NeedTask: true})
		if diff := cmp.Diff(inputtest.BothRows, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestWhatNoOptionExcuses(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"f", "{\n  \"error\": {\"code\": 403}\n}", "error page"},
		{"f", `{"error": {"code": 403}}`, "error page"},
		{"f", "[[1, 2]]", "JSON array, but not of objects"},
		{"f", "{\n \"time\": 1\n}", "is not JSON Lines"},
		{"f", `{"time":1,"machine_id":2,"type":1}`, "machine_events"},
		{"f", `{"time":[1,2],"job_id":[1,2],"task":[1,2],"event_type":[0,0]}`, `orient="records"`},
		{"f", `{"columns":["time"],"data":[[1]]}`, `orient="records"`},
		{"f", "{\n \"time\": {\n  \"0\": 1\n }\n}", `orient="records"`},
		{"f", `{"time":{"0":1` + strings.Repeat(`,"1":1`, text.MaxRowBytes/5), `orient="records"`},
		{"f", strings.Repeat(`{"time":"1","collectionId":"2"}`+"\n", 2) + `{"time":"1","collectionId":"2","type":3}`, "leave out fields with the value 0"},
		{"f", strings.Repeat(inputtest.Object, 30) + `{"time":1,"event_type":0,"job_id":2}`, "line 31: the key"},
	} {
		if _, _, err := inputtest.Read(t, tc.name, tc.content, inputtest.Request{KeepGoing: true, NeedTask: true}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: got %v, want %s", tc.content, err, tc.want)
		}
	}
}

func TestABadRowIsAnErrorOrAReject(t *testing.T) {
	const good = inputtest.Object
	for _, tc := range []struct{ bad, reason string }{
		{`{"time":1,"collection_id":2}`, "the event type is empty"},
		{`{"time":1,"type":0,"type":6,"collection_id":2}`, "the object has the event type twice"},
		{`{"time":1,"type":0,"collection_id":2,"x":[1,]}`, "the JSON is malformed or cut short"},
		{`{"time":1,"type":0,"collection_id":2,"collection_type":2}`, `the collection type "2" is neither 0 (a job) nor 1 (an alloc set)`},
		{`{"x":` + strings.Repeat("[", 200), "the JSON is malformed or cut short"},
		{`[1]`, "the line is not a JSON object"},
	} {
		for before := range 2 {
			content := strings.Repeat(good, before) + tc.bad + "\n" + good + good
			want := fmt.Sprintf("f, line %d: %s", before+1, tc.reason)
			if _, _, err := inputtest.Read(t, "f", content, inputtest.Request{}); err == nil || err.Error() != want {
				t.Errorf("%s: got %v, want %s", tc.bad, err, want)
			}
			found, report, err := inputtest.Read(t, "f", content, inputtest.Request{KeepGoing: true})
			if diff := cmp.Diff([]rows.Reject{{Line: int64(before + 1), Reason: tc.reason, Text: tc.bad}}, inputtest.Rejects(t, report)); err != nil || diff != "" || len(found) != before+2 {
				t.Errorf("%s: %d found, error %v, rejects (-want +got):\n%s", tc.bad, len(found), err, diff)
			}
		}
	}
}

func TestAJSONRowOfAnotherTypeNeedsNoTimeAndNoJob(t *testing.T) {
	o := inputtest.Request{Only: columns.TypesOf(datatypes.Submit), Layout: datatypes.Layout{TaskColumns: "time=task.at,job_name=app,type=ev", EventTypes: "go=submit,*=other", TimeUnit: "us"}}
	content := strings.Repeat(`{"ev":"start"}`+"\n", 200) + `{"ev":"go","task":{"at":1},"app":"a"}` + "\n" + `{"ev":"stop","task":{"at":"never"}}`
	if rows, report, err := inputtest.Read(t, "f", content, o); err != nil || len(rows) != 1 || report.Rows != 202 {
		t.Errorf("got %v, %+v and %v", rows, report.Counts, err)
	}
}

func TestTheLimitOnARowHoldsWhereColumnsWereLookedFor(t *testing.T) {
	content := strings.Repeat(`{"type":"start"}`+"\n", 20_000) + `{"time":1,"job":2,"type":"submit","note":"%s"}` + "\n"
	o := inputtest.Request{Layout: datatypes.Layout{TaskColumns: "time=time,job=job,type=type", EventTypes: "submit=submit,*=other", TimeUnit: "us"}}
	if _, report, err := inputtest.Read(t, "f", fmt.Sprintf(content, "short"), o); err != nil || report.Rows != 20_001 || report.Submits != 1 {
		t.Errorf("got %+v, %v", report.Counts, err)
	}
	if _, _, err := inputtest.Read(t, "f", fmt.Sprintf(content, strings.Repeat("x", 2<<20)), o); !strings.Contains(fmt.Sprint(err), "line 20001: the row is longer") {
		t.Errorf("got %v", err)
	}
}

func TestAnyColumn(t *testing.T) {
	const early = 30_000
	content := strings.Repeat(`{"ts":1,"app":"a","Queue":"long"}`+"\n", early) + `{"ts":2,"app":"a","use":{"gpu":{"count":2.5}},"ok":true}`
	o := inputtest.Request{Layout: appsByTime, Columns: []columns.Column{{Name: "queue"}, {Name: "use.gpu.count", Kind: columns.Number}, {Name: "ok"}}}
	rows, _, err := inputtest.ReadInOrder(t, content, o)
	testenv.Must(t, err)
	if diff := cmp.Diff([][]string{{"long", "", ""}, {"", "2.5", "true"}}, [][]string{rows[early-1].Values, rows[early].Values}); diff != "" {
		t.Errorf("values (-want +got):\n%s", diff)
	}
	o.Columns = []columns.Column{{Name: "use.gpus"}}
	if _, _, err := inputtest.ReadInOrder(t, `{"ts":2,"app":"a","use":{"gpu":{"count":2}}}`, o); !strings.Contains(fmt.Sprint(err), "use.gpu.count") {
		t.Errorf("got %v, want a list of the paths", err)
	}
}

func TestSharesGiveEachRowOnce(t *testing.T) {
	const row, count = `{"ts":1,"app":"a"}`, 30_000
	const last = `{"ts":2,"app":"a","late":1}`
	for _, content := range []string{strings.Repeat(row+"\n", count) + last, "[" + strings.Repeat(row+",\n", count) + last + "]"} {
		o := inputtest.Request{Layout: appsByTime, Columns: []columns.Column{{Name: "late"}}}
		got := 0
		for index := range 3 {
			o.Share = input.Share{Index: index, Count: 3}
			rows, _, err := inputtest.ReadInOrder(t, content, o)
			testenv.Must(t, err)
			got += len(rows)
		}
		if got != count+1 {
			t.Errorf("%.20s: got %d rows, want %d", content, got, count+1)
		}
	}
}

func TestAnObjectMayHaveManyKeys(t *testing.T) {
	var keys strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&keys, `"key_%d":1,`, i)
	}
	rows, _, err := inputtest.ReadInOrder(t, strings.Repeat("{"+keys.String()+inputtest.Object[1:], 3), inputtest.Request{})
	if diff := cmp.Diff(slices.Repeat([]inputtest.Row{{Time: 1, Job: 2, Task: 3}}, 3), rows); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}
}

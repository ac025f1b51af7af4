package columns_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/spec"
)

func TestTheYearDecidesWhatACodeMeans(t *testing.T) {
	for _, tc := range []struct {
		header string
		given  datatypes.Year
		want   string
	}{
		{"time,job_id,event_type", 0, "FINISH"},
		{"time,collection_id,type", 0, "EVICT"},
		{"time,collection_id,event_type", 0, "EVICT"},
		{"time,job_id,event_type", 2019, "EVICT"},
		{"time,job_id,type", 2011, "FINISH"},
		{"time,job_id,type", 2019, "EVICT"},
		{"time,job_id,type", 0, "set `TraceYear`"},
		{"time,collection_id,type", 2011, "`TraceYear` is 2011"},
	} {
		rows, _, err := inputtest.Read(t, "f", tc.header+"\n1,2,4\n", inputtest.Request{Table: spec.Jobs, Year: tc.given, KeepGoing: true})
		if got := fmt.Sprint(rows, err); !strings.Contains(got, tc.want) {
			t.Errorf("%s in %d: got %s, want %s", tc.header, tc.given, got, tc.want)
		}
	}
}

func TestAnyLog(t *testing.T) {
	type layout = datatypes.Layout
	named := layout{TaskColumns: "time=ts,job_name=app,type=none", TimeUnit: "us"}
	for _, tc := range []struct {
		name    string
		layout  layout
		content string
		want    string
	}{
		{"f", layout{TaskColumns: "time=ts,job=ID,type=what", EventTypes: "queued=submit,done=finish,*=other", TimeUnit: "us"},
			"what,id,ts,type\nqueued,1,5,x\nDone,1,6,x\nping,1,7,x\n", "5 1 SUBMIT; 6 1 FINISH; 7 1 OTHER"},
		{"f", layout{EventTypes: "10=submit,4=kill", TimeUnit: "ms"}, "time,job,type\n1,1,10\n2,1,4.0\n3.5,1,4\n", "1000 1 SUBMIT; 2000 1 KILL; 3500 1 KILL"},
		{"f", layout{TaskColumns: "time=3,job_name=1,type=none"}, "#a|x|2024-03-04T09:00:00\nb|y,z|2024-03-04 10:00:01+01\n",
			`1709542800000000 "#a" SUBMIT; 1709542801000000 "b" SUBMIT`},
		{"f", layout{TaskColumns: "time=1,job=2,type=none", TimeUnit: "us"}, "# note\n5  1\n6  2\n", "5 1 SUBMIT; 6 2 SUBMIT"},
		{"f", layout{TaskColumns: "time=1,job_name=7,type=6"}, inputtest.Both, `5 "ann" SUBMIT; 9 "bob" FINISH`},
		{"f", layout{TaskColumns: "time=2,job_name=1,type=none", TimeUnit: "us"}, "# 2 rows\n#a,5\n#b,6\n", `5 "#a" SUBMIT; 6 "#b" SUBMIT`},
		{"f", named, "app,ts\n#a,2024-03-04T09:00Z\n", `1709542800000000 "#a" SUBMIT`},
		{"f", layout{TaskColumns: "type=none"}, inputtest.Both, "5 6000000001 SUBMIT; 9 12 SUBMIT"},
		{"f", layout{TaskColumns: `"time=at, UTC",job=2,task=2,type=none`, TimeUnit: "us"}, "\"at, UTC\",x\n5,1\n", "5 1 SUBMIT"},
		{"f", layout{TaskColumns: "time=meta.at.s,job_name=meta.job,type=a.b", TimeUnit: "s"},
			`{"meta":{"at":{"s":1.5},"job":"x"},"a.b":"submit","job":3}` + "\n" + `{"a":{"b":"KILL"},"meta":{"job":12,"at.s":"2"}}`,
			`1500000 "x" SUBMIT; 2000000 "12" KILL`},
		{"f", named, "ts,app\n1,a\n2,A\n3,a \n4,\" a\"\n5,NA\n6,null\n7,\"\"\"a\"\"\"\n8,007\n9,7\n10,\"x\ny\"\r\n",
			`1 "a" SUBMIT; 2 "A" SUBMIT; 3 "a" SUBMIT; 4 " a" SUBMIT; 5 "NA" SUBMIT; 6 "null" SUBMIT; 7 "\"a\"" SUBMIT; 8 "007" SUBMIT; 9 "7" SUBMIT; 10 "x\ny" SUBMIT`},
		{"f", named, "ts, app\r\n1, a\r\n2, \"a \"\r\n", `1 "a" SUBMIT; 2 "a " SUBMIT`},
		{"f", named, "1,a\nts,app\n2,b\n", `1 "a" SUBMIT; 2 "b" SUBMIT`},
		{"f", named, "ts,app,task_id,start_time\n1,a,t-1,x\n", `1 "a" SUBMIT`},
		{"f", layout{TimeUnit: "us"}, "time,job_name,type\n1,a,SUBMIT\n", `1 "a" SUBMIT`},
		{"app=a%2Fb/day=3/f", named, "ts\n1\n", `1 "a/b" SUBMIT`},
		{"job=7/event_type=4/f", layout{}, "time,job_id\n1,2\n", "1 2 FINISH"},
		{"event_type=4/f", layout{}, `{"time":1,"job_id":2}` + "\n" + `{"time":2,"job_id":2}`, "1 2 FINISH; 2 2 FINISH"},
		{"collection_type=1/f", layout{}, "time,collection_id,type\n1,2,0\n", ""},
		{"type=raw/task=sort/f", layout{TimeUnit: "us"}, "time,job,event\n1,2,KILL\n", "1 2 KILL"},

		{"f", layout{}, "ts,app,what\n2024-03-04,a,b\n", "f has no time column; its columns are ts, app, what. Say which with `TaskColumns` time=COLUMN,job=COLUMN,type=COLUMN (job_name"},
		{"f", layout{}, "id,start_time,state\n1,2,b\n", "its columns are id, start_time, state"},
		{"f", layout{}, `{"ts":1,"meta":{"job":2}}`, "its columns are ts, meta, meta.job"},
		{"f", named, "when,who\n1,a\n", "f has no column \"ts\", which `TaskColumns` gives as the time; its columns are when, who"},
		{"f", named, "ts,app,app\n1,a,b\n", "two columns that could be the job"},
		{"f", named, "ts,app\n1,a\n2, \n", "line 3: the job name is empty"},
		{"f", named, "ts,app\n1,caf\xe9\n", "line 2: the job name \"caf\\xe9\" is not UTF-8"},
		{"f", named, `{"ts":1,"app":"\ud800"}`, "is not UTF-8"},
		{"f", named, `{"ts":1,"app":{"a":1}}`, "is not a single value"},
		{"f", named, "ts,app\n2024-03-04T09:00,a\n2024-03-04T09:01,a\n5,a\n", "line 4: the time \"5\" is a number, but"},
		{"f", named, "ts,app\n03/04/2024 09:00,a\n", "is not a date-time"},
		{"f", layout{TaskColumns: named.TaskColumns}, "ts,app\n600.5,a\n", "set `TimeUnit`"},
		{"f", layout{TimeUnit: "s"}, "time_ms,job,type\n", "in ms, but `TimeUnit` is s"},
		{"f", layout{EventTypes: "a=submit", TimeUnit: "us"}, "time,job,type\n1,2,b\n", "line 2: the event type \"b\" is not listed in `EventTypes`"},
		{"f", layout{TimeUnit: "us"}, "time,job,type\n1,etl,SUBMIT\n", "give the column as job_name in `TaskColumns`"},
		{"f", layout{TaskColumns: "time=1,job=2,type=none", TimeUnit: "us"}, "ts,id\n1,2\n", "if this line is a header"},
		{"f", layout{TaskColumns: "time=1,job=2"}, "1,2\n", "needs all of"},
		{"f", layout{TaskColumns: "time=1,job=5,type=none"}, "1,2\n", "has no column 5, which `TaskColumns` gives as the job ID; it has 2"},
		{"f", layout{TaskColumns: "time=1,job=2,type=3"}, "1,2,4\n", "`TraceYear`"},
	} {
		rows, report, err := inputtest.Read(t, tc.name, tc.content, inputtest.Request{Layout: tc.layout})
		if got := inputtest.Describe(rows, report); (err == nil && got != tc.want) || (err != nil && (tc.want == "" || !strings.Contains(err.Error(), tc.want))) {
			t.Errorf("%q: got %s, %v\nwant %s", tc.content, got, err, tc.want)
		}
	}
}

func TestAJoinedFileIsBothTables(t *testing.T) {
	const content = "time,instance_events_type,collection_id,instance_index,collections_events_type,event\n1,0,2,3,6,ENABLE\n"
	for table, want := range map[spec.Table]inputtest.Row{spec.Tasks: {Time: 1, Job: 2, Task: 3}, spec.Jobs: {Time: 1, Job: 2, Task: rows.NoTask, Type: datatypes.Finish}} {
		rows, report, err := inputtest.Read(t, "f", content, inputtest.Request{Table: table})
		if err != nil || !cmp.Equal(rows, []inputtest.Row{want}) || !report.Joined || (table == spec.Tasks) != (len(report.Warnings) == 1) {
			t.Errorf("%v: got %v, %+v, %v", table, rows, report, err)
		}
	}
}

func TestOnlyATraceHasTimesBeforeAndAfter(t *testing.T) {
	own := datatypes.Layout{TaskColumns: "time=t,job=j,type=none", TimeUnit: "s"}
	for _, tc := range []struct {
		o             inputtest.Request
		content, want string
	}{
		{inputtest.Request{}, inputtest.ShortTitles + "0,1,0,0\n7,1,0,0\n9223372036854775807,1,0,0\n", "true true 7 7"},
		{inputtest.Request{}, inputtest.ShortTitles + "0,1,0,0\n", "true false 0 0"},
		{inputtest.Request{NegativeTimes: true}, inputtest.ShortTitles + "-1,1,0,0\n", "is negative"},
		{inputtest.Request{Layout: own}, "t,j\n0,1\n", "false true 0 0"},
		{inputtest.Request{Layout: own}, "t,j\n-1,1\n", "is negative"},
		{inputtest.Request{Layout: own, NegativeTimes: true}, "t,j\n-1.5,1\n0,1\n", "false true -1500000 0"},
		{inputtest.Request{Layout: own, NegativeTimes: true}, "t,j\n1969-12-31T23:59:59Z,1\n", "false true -1000000 -1000000"},
		{inputtest.Request{Layout: own}, "t,j\n1969-12-31T23:59:59Z,1\n", "before 1970"},
	} {
		_, r, err := inputtest.Read(t, "f", tc.content, tc.o)
		if got := fmt.Sprint(r.Trace, r.Timed, int64(r.First), int64(r.Last), err); !strings.Contains(got, tc.want) {
			t.Errorf("%q: got %s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestAUnitThatLeadsPastTheYear9999IsRefused(t *testing.T) {
	o := inputtest.Request{Layout: datatypes.Layout{TaskColumns: "time=ts,job=id,type=none", TimeUnit: "s"}}
	content := "ts,id\n" + strings.Repeat("253402300799,1\n", 50) + "253402300800,1\n"
	if _, _, err := inputtest.Read(t, "f", content, o); !strings.Contains(fmt.Sprint(err), `line 52: the time "253402300800" lies past the year 9999`) {
		t.Errorf("got %v", err)
	}
}

func TestAnyColumn(t *testing.T) {
	const log = "time,job_id,type,Queue Name,cores\n1,1,submit,NA,1.50\n2,1,submit,\" b\",\n"
	for _, tc := range []struct {
		content string
		column  columns.Column
		want    string
	}{
		{log, columns.Column{Name: "Queue Name"}, "NA; b"},
		{log, columns.Column{Name: "queue_name"}, "NA; b"},
		{log, columns.Column{Name: "5", Kind: columns.Number}, "1.5;"},
		{log, columns.Column{Name: spec.InputColumn}, "f;f"},
		{log, columns.Column{Name: "cores", BatchLog: true}, ";"},
		{log, columns.Column{Name: "4", Kind: columns.Number}, `f, line 3: the 4 "b" is not a number`},
		{log, columns.Column{Name: "core"}, `f has no column "core"; its columns are time, job_id, type, "Queue Name", cores`},
		{inputtest.Both, columns.Column{Name: "memory request", Kind: columns.Number}, "0.25;"},
		{inputtest.Both, columns.Column{Name: "different_machines_restriction"}, "0;"},
		{inputtest.Both, columns.Column{Name: "7"}, "ann;bob"},
		{inputtest.Both, columns.Column{NameOf: spec.Task}, ";"},
		{"time,job_id,type,task_name\n1,1,submit,007\n", columns.Column{NameOf: spec.Task}, "007"},
		{"time,job_id,type,username\n1,1,submit,ann\n", columns.Column{Name: "user"}, "ann"},
	} {
		if got := strings.Join(inputtest.Values(t, tc.content, inputtest.Request{Layout: datatypes.Layout{TimeUnit: "us"}, Columns: []columns.Column{tc.column}}), ";"); got != tc.want {
			t.Errorf("%+v: got %s\nwant %s", tc.column, got, tc.want)
		}
	}
}

func TestWarningsOfFlags(t *testing.T) {
	const dated, coded = "time,job,type\n2024-03-04T09:00Z,1,submit\n", "time,job,type\n1,1,7\n2,1,7\n3,1,8\n"
	for _, tc := range []struct {
		o             inputtest.Request
		content, want string
	}{
		{inputtest.Request{Layout: datatypes.Layout{TimeUnit: "s"}}, dated, "`TimeUnit` has no effect"},
		{inputtest.Request{From: inputtest.Nine}, dated, "[]"},
		{inputtest.Request{Layout: datatypes.Layout{EventTypes: "submt=submit,*=other"}}, dated, `lists "submt"`},
		{inputtest.Request{Layout: datatypes.Layout{EventTypes: "Submit=submit,x=other,*=other"}}, dated, "[]"},
		{inputtest.Request{Layout: datatypes.Layout{EventTypes: "7=submit,8=kill,9=fail,*=other", TimeUnit: "us"}}, coded, `[` + "`EventTypes`" + ` lists "9"`},
		{inputtest.Request{Layout: datatypes.Layout{EventTypes: "7=submit,8=kill,9=fail", TimeUnit: "us"}}, coded, "[]"},
		{inputtest.Request{Layout: datatypes.Layout{EventTypes: "7=submit", TaskColumns: "type=none", TimeUnit: "us"}}, coded, "`EventTypes` has no effect"},
	} {
		_, report, err := inputtest.Read(t, "f", tc.content, tc.o)
		if got := fmt.Sprint(input.Warnings([]input.Report{report})); err != nil || !strings.Contains(got, tc.want) {
			t.Errorf("%+v: got %s, %v; want %s", tc.o, got, err, tc.want)
		}
	}
	if got := input.Warnings([]input.Report{{UnseenTypes: []string{"done"}}, {UnseenTypes: []string{"queued"}}}); got != nil {
		t.Errorf("each table has one of the values, but got %v", got)
	}
}

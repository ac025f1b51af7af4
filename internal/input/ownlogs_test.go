package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// nine is 2024-03-04T09:00:00Z.
const nine = 1709542800e6

// describe writes each row as time, job and type, with a job's name in quotes.
func describe(rows []Row, report Report) string {
	var list []string
	for _, r := range rows {
		job := fmt.Sprint(r.Job)
		if report.Named {
			job = fmt.Sprintf("%q", report.Names[r.Job])
		}
		list = append(list, fmt.Sprint(int64(r.Time), " ", job, " ", r.Type))
	}
	return strings.Join(list, "; ")
}

func TestAnyLog(t *testing.T) {
	type layout = datatypes.Layout
	named := layout{TaskColumns: "time=ts,job_name=app,type=none"}
	for _, tc := range []struct {
		name    string
		layout  layout
		content string
		want    string
	}{
		{"f", layout{TaskColumns: "time=ts,job=ID,type=what", EventTypes: "queued=submit,done=finish,*=other"},
			"what,id,ts,type\nqueued,1,5,x\nDone,1,6,x\nping,1,7,x\n", "5 1 SUBMIT; 6 1 FINISH; 7 1 OTHER"},
		{"f", layout{EventTypes: "10=submit,4=kill", TimeUnit: "ms"}, "time,job,type\n1,1,10\n2,1,4.0\n3.5,1,4\n", "1000 1 SUBMIT; 2000 1 KILL; 3500 1 KILL"},
		{"f", layout{TaskColumns: "time=3,job_name=1,type=none"}, "#a|x|2024-03-04T09:00:00\nb|y,z|2024-03-04 10:00:01+01\n",
			`1709542800000000 "#a" SUBMIT; 1709542801000000 "b" SUBMIT`},
		{"f", layout{TaskColumns: "time=1,job=2,type=none"}, "# note\n5  1\n6  2\n", "5 1 SUBMIT; 6 2 SUBMIT"},
		{"f", layout{TaskColumns: "time=1,job_name=7,type=6"}, both, `5 "ann" SUBMIT; 9 "bob" FINISH`},
		{"f", layout{TaskColumns: "time=2,job_name=1,type=none"}, "# 2 rows\n#a,5\n#b,6\n", `5 "#a" SUBMIT; 6 "#b" SUBMIT`},
		{"f", named, "app,ts\n#a,2024-03-04T09:00Z\n", `1709542800000000 "#a" SUBMIT`},
		{"f", layout{TaskColumns: "type=none"}, both, "5 6000000001 SUBMIT; 9 12 SUBMIT"},
		{"f", layout{TaskColumns: `"time=at, UTC",job=2,task=2,type=none`}, "\"at, UTC\",x\n5,1\n", "5 1 SUBMIT"},
		{"f", layout{TaskColumns: "time=meta.at.s,job_name=meta.job,type=a.b", TimeUnit: "s"},
			`{"meta":{"at":{"s":1.5},"job":"x"},"a.b":"submit","job":3}` + "\n" + `{"a":{"b":"KILL"},"meta":{"job":12,"at.s":"2"}}`,
			`1500000 "x" SUBMIT; 2000000 "12" KILL`},
		{"f", named, "ts,app\n1,a\n2,A\n3,a \n4,\" a\"\n5,NA\n6,null\n7,\"\"\"a\"\"\"\n8,007\n9,7\n10,\"x\ny\"\r\n",
			`1 "a" SUBMIT; 2 "A" SUBMIT; 3 "a " SUBMIT; 4 " a" SUBMIT; 5 "NA" SUBMIT; 6 "null" SUBMIT; 7 "\"a\"" SUBMIT; 8 "007" SUBMIT; 9 "7" SUBMIT; 10 "x\ny" SUBMIT`},
		{"f", named, "ts, app\r\n1, a\r\n2, \"a \"\r\n", `1 "a" SUBMIT; 2 "a " SUBMIT`},
		{"f", named, "1,a\nts,app\n2,b\n", `1 "a" SUBMIT; 2 "b" SUBMIT`},
		{"f", named, "ts,app,task_id,start_time\n1,a,t-1,x\n", `1 "a" SUBMIT`},
		{"f", layout{}, "time,job_name,type\n1,a,SUBMIT\n", `1 "a" SUBMIT`},
		{"app=a%2Fb/day=3/f", named, "ts\n1\n", `1 "a/b" SUBMIT`},
		{"job=7/event_type=4/f", layout{}, "time,job_id\n1,2\n", "1 2 FINISH"},
		{"event_type=4/f", layout{}, `{"time":1,"job_id":2}` + "\n" + `{"time":2,"job_id":2}`, "1 2 FINISH; 2 2 FINISH"},
		{"collection_type=1/f", layout{}, "time,collection_id,type\n1,2,0\n", ""},
		{"type=raw/task=sort/f", layout{}, "time,job,event\n1,2,KILL\n", "1 2 KILL"},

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
		{"f", named, "ts,app\n600.5,a\n", "set `TimeUnit`"},
		{"f", layout{TimeUnit: "s"}, "time_ms,job,type\n", "in ms, but `TimeUnit` is s"},
		{"f", layout{EventTypes: "a=submit"}, "time,job,type\n1,2,b\n", "line 2: the event type \"b\" is not listed in `EventTypes`"},
		{"f", layout{}, "time,job,type\n1,etl,SUBMIT\n", "give the column as job_name in `TaskColumns`"},
		{"f", layout{TaskColumns: "time=1,job=2,type=none"}, "ts,id\n1,2\n", "if this line is a header"},
		{"f", layout{TaskColumns: "time=1,job=2"}, "1,2\n", "needs all of"},
		{"f", layout{TaskColumns: "time=1,job=5,type=none"}, "1,2\n", "has no column 5, which `TaskColumns` gives as the job ID; it has 2"},
		{"f", layout{TaskColumns: "time=1,job=2,type=3"}, "1,2,4\n", "`TraceYear`"},
	} {
		rows, report, err := read(t, tc.name, tc.content, request{Layout: tc.layout})
		if got := describe(rows, report); (err == nil && got != tc.want) || (err != nil && (tc.want == "" || !strings.Contains(err.Error(), tc.want))) {
			t.Errorf("%q: got %s, %v\nwant %s", tc.content, got, err, tc.want)
		}
	}
}

func TestAnAmbiguousLocalTimeIsTheEarlierOne(t *testing.T) {
	l := datatypes.Layout{TaskColumns: "type=none", TimeZone: "Europe/Paris"}
	rows, report, err := read(t, "f", "time,job\n2024-10-27 02:30:00,1\n2024-10-27 02:31:00,1\n", request{Layout: l})
	want, _ := spec.ParseInstant("2024-10-27T00:30Z", l)
	if err != nil || rows[0].Time != want || len(report.Warnings) != 1 || !report.Dated || report.BareTimes {
		t.Errorf("got %v, %+v, %v; want the time %d and one warning", rows, report, err, want)
	}
}

func TestAJoinedFileIsBothTables(t *testing.T) {
	const content = "time,instance_events_type,collection_id,instance_index,collections_events_type,event\n1,0,2,3,6,ENABLE\n"
	for table, want := range map[spec.Table]Row{spec.Tasks: {Time: 1, Job: 2, Task: 3}, spec.Jobs: {Time: 1, Job: 2, Task: noTask, Type: datatypes.Finish}} {
		rows, report, err := read(t, "f", content, request{Table: table})
		if err != nil || !slices.Equal(rows, []Row{want}) || !report.Joined || (table == spec.Tasks) != (len(report.Warnings) == 1) {
			t.Errorf("%v: got %v, %+v, %v", table, rows, report, err)
		}
	}
}

func TestRowsOutsideTheRangeAreInNoCount(t *testing.T) {
	for _, content := range []string{both, strings.ReplaceAll(both, ",7,", `,"7",`), strings.ReplaceAll(both, ",3,", ",3.0,")} {
		for to, want := range map[datatypes.Micros]Counts{0: {Rows: 1, First: 9, Last: 9, Timed: true}, 9: {}} {
			rows, report, err := read(t, "f", content+"bad\n", request{From: 6, To: to, KeepGoing: true})
			if err != nil || report.Counts != want || int64(len(rows)) != want.Rows || len(rejectsOf(t, report)) != 1 {
				t.Errorf("%q to %d: got %v, %+v, %v", content, to, rows, report, err)
			}
		}
	}
}

func TestValuesAreReadOnlyWhenAskedFor(t *testing.T) {
	const tasks = "time,job_id,task,event_type,priority\n1,1,0,0,9\n2,1,0,0,\n3,1,0,0,-2\n4,1,0,4,x\n5,1,0,0,high\n"
	for mapping, want := range map[string][]int32{"": {9, -1, -2, -1}, "type=none": {9, -1, -2, -1, -1}} {
		o := request{Layout: datatypes.Layout{TaskColumns: mapping}, Columns: []columns.Column{priority}, KeepGoing: true}
		found, report, err := read(t, "f", tasks, o)
		var got []int32
		for _, r := range found {
			got = append(got, r.Index)
		}
		if err != nil || !slices.Equal(want, got) || report.RejectCount() != int64(5-len(want)) {
			t.Errorf("%q: got %v, %v, %v", mapping, got, rejectsOf(t, report), err)
		}
	}
	if _, _, err := read(t, "f", tasks, request{}); err != nil {
		t.Error(err)
	}

	o := request{Table: spec.Jobs, Columns: []columns.Column{
		{Name: "user", Optional: true}, {Name: "scheduling_class", Kind: columns.Integer, Optional: true}, {Name: "logical_job_name", Optional: true},
	}}
	for _, content := range []string{
		"2,,2,4,,NA,name,\n1,,2,0,ann,2,name,etl\n",
		`{"time":2,"collection_id":2,"type":6}` + strings.Repeat("\n", 200) +
			`{"time":1,"collection_id":2,"type":0,"user":"ann","scheduling_class":"2","collection_logical_name":"etl"}`,
	} {
		got := readValues(t, content, o)
		if diff := gocmp.Diff([]string{"2 - - -", "1 ann 2 etl"}, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

// readValues returns the time and the values of each row, with - for an empty one, and then the error if any.
func readValues(t *testing.T, content string, o request) (got []string) {
	_, err := newTestWorker(t, o, func(b *rows.Block) { got = append(got, describeValues(b)...) }).readStream(0, store.File{Name: "f"}, strings.NewReader(content))
	if err != nil {
		got = append(got, err.Error())
	}
	return got
}

func describeValues(b *rows.Block) (list []string) {
	for i, t := range b.Times {
		row := fmt.Sprint(int64(t))
		for _, text := range textsOf(b, i) {
			row += " " + cmp.Or(text, "-")
		}
		if !b.Passes[i] {
			row += " fails"
		}
		list = append(list, row)
	}
	return list
}

func TestOnlyATraceHasTimesBeforeAndAfter(t *testing.T) {
	own := datatypes.Layout{TaskColumns: "time=t,job=j,type=none", TimeUnit: "s"}
	for _, tc := range []struct {
		o             request
		content, want string
	}{
		{request{}, short + "0,1,0,0\n7,1,0,0\n9223372036854775807,1,0,0\n", "true true 7 7"},
		{request{}, short + "0,1,0,0\n", "true false 0 0"},
		{request{NegativeTimes: true}, short + "-1,1,0,0\n", "is negative"},
		{request{Layout: own}, "t,j\n0,1\n", "false true 0 0"},
		{request{Layout: own}, "t,j\n-1,1\n", "is negative"},
		{request{Layout: own, NegativeTimes: true}, "t,j\n-1.5,1\n0,1\n", "false true -1500000 0"},
		{request{Layout: own, NegativeTimes: true}, "t,j\n1969-12-31T23:59:59Z,1\n", "false true -1000000 -1000000"},
		{request{Layout: own}, "t,j\n1969-12-31T23:59:59Z,1\n", "before 1970"},
	} {
		_, r, err := read(t, "f", tc.content, tc.o)
		if got := fmt.Sprint(r.Trace, r.Timed, int64(r.First), int64(r.Last), err); !strings.Contains(got, tc.want) {
			t.Errorf("%q: got %s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestFilesMustAgreeOnNames(t *testing.T) {
	named := func(name string) Report {
		return Report{Name: name, Counts: Counts{Rows: 1}, Log: spec.Log{Named: true}, Names: map[datatypes.JobID]string{1: name}}
	}
	for want, reports := range map[string][]Report{
		"<nil>":                   {named("a"), named("a"), {Name: "empty"}},
		"the same 63-bit hash":    {named("a"), named("b")},
		"those of b have numbers": {named("a"), {Name: "b", Counts: Counts{Rows: 1}}},
	} {
		if err := Disagreement(reports); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRejectsStayInOrder(t *testing.T) {
	const n = 2000
	_, report, err := read(t, "f", strings.Repeat(rowA+strings.Repeat("y", 2*rows.MaxRejectBytes)+"\n", n), request{KeepGoing: true})
	testenv.Must(t, err)
	got := rejectsOf(t, report)
	if len(got) != n || report.RejectCount() != n || len(report.Rejects) < 2 || !slices.IsSortedFunc(got, func(a, b Reject) int { return int(a.Line - b.Line) }) {
		t.Errorf("got %d rejects in %d runs", len(got), len(report.Rejects))
	}
}

func TestPackedRejectsHaveALimit(t *testing.T) {
	var budget rejectBudget
	half := PackedRejects{Count: 1, Data: make([]byte, maxPackedBytes/2+1)}
	if first, second := budget.spend(half), budget.spend(half); first != nil || !strings.Contains(fmt.Sprint(second), "64 MiB") {
		t.Errorf("got %v, and then %v", first, second)
	}
}

func TestOnlyABatchLogNeedsNoJobTable(t *testing.T) {
	for content, refused := range map[string]bool{both: true, "time,job,type\n1,2,submit\n": true, short: true, object: true, "": false, sacctHeader: false, swfRow(1, 0, 1, 1): false} {
		if _, _, err := read(t, "f", content, request{NeedBatchLog: true}); errors.Is(err, ErrNotBatchLog) != refused || (err != nil) != refused {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestAUnitThatLeadsPastTheYear9999IsRefused(t *testing.T) {
	o := request{Layout: datatypes.Layout{TaskColumns: "time=ts,job=id,type=none", TimeUnit: "s"}}
	content := "ts,id\n" + strings.Repeat("253402300799,1\n", 50) + "253402300800,1\n"
	if _, _, err := read(t, "f", content, o); !strings.Contains(fmt.Sprint(err), `line 52: the time "253402300800" lies past the year 9999`) {
		t.Errorf("got %v", err)
	}
}

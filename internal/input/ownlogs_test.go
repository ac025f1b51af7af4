package input

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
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
		{"f", named, "ts,app\n03/04/2024 09:00,a\n", "is not an ISO 8601 date-time"},
		{"f", named, "ts,app\n600.5,a\n", "set `TimeUnit`"},
		{"f", layout{TimeUnit: "s"}, "time_ms,job,type\n", "in ms, but `TimeUnit` is s"},
		{"f", layout{EventTypes: "a=submit"}, "time,job,type\n1,2,b\n", "line 2: the event type \"b\" is not listed in `EventTypes`"},
		{"f", layout{}, "time,job,type\n1,etl,SUBMIT\n", "give the column as job_name in `TaskColumns`"},
		{"f", layout{TaskColumns: "time=1,job=2,type=none"}, "ts,id\n1,2\n", "if this line is a header"},
		{"f", layout{TaskColumns: "time=1,job=5,type=none"}, "1,2\n", "has no column 5, which `TaskColumns` gives as the job ID; it has 2"},
		{"f", layout{TaskColumns: "time=1,job=2,type=3"}, "1,2,4\n", "`TraceYear`"},
	} {
		rows, report, err := read(t, tc.name, tc.content, Options{Layout: tc.layout})
		if got := describe(rows, report); (err == nil && got != tc.want) || (err != nil && (tc.want == "" || !strings.Contains(err.Error(), tc.want))) {
			t.Errorf("%q: got %s, %v\nwant %s", tc.content, got, err, tc.want)
		}
	}
}

func TestCheckLayout(t *testing.T) {
	for l, want := range map[datatypes.Layout]string{
		{TaskColumns: "time"}:                            "is not ROLE=COLUMN",
		{TaskColumns: "user=u"}:                          `the role "user"`,
		{TaskColumns: "job=a,job_name=b"}:                "gives the job twice",
		{TaskColumns: "time=0"}:                          "count from 1",
		{TaskColumns: "time=1,job=2"}:                    "needs all of",
		{JobColumns: "type=none"}:                        "`JobColumns` has type=none",
		{TaskColumns: "job=a", JobColumns: "job_name=a"}: "must both have",
		{EventTypes: "a=start"}:                          `the type "start"`,
		{EventTypes: "a=submit,a=kill"}:                  "two types",
		{TimeUnit: "min"}:                                "`TimeUnit`",
		{TimeZone: "Local"}:                              "`TimeZone`",
		{TimeZone: "Europe/Atlantis"}:                    "`TimeZone`",
	} {
		if err := CheckLayout(l); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %s", l, err, want)
		}
	}
}

func TestAnAmbiguousLocalTimeIsTheEarlierOne(t *testing.T) {
	l := datatypes.Layout{TaskColumns: "type=none", TimeZone: "Europe/Paris"}
	rows, report, err := read(t, "f", "time,job\n2024-10-27 02:30:00,1\n2024-10-27 02:31:00,1\n", Options{Layout: l})
	want, _ := ParseInstant("2024-10-27T00:30Z", l)
	if err != nil || rows[0].Time != want || len(report.Warnings) != 1 || !report.Dated || report.BareTimes {
		t.Errorf("got %v, %+v, %v; want the time %d and one warning", rows, report, err, want)
	}
}

func TestAJoinedFileIsBothTables(t *testing.T) {
	const content = "time,instance_events_type,collection_id,instance_index,collections_events_type,event\n1,0,2,3,6,ENABLE\n"
	for table, want := range map[Table]Row{Tasks: {Time: 1, Job: 2, Task: 3}, Jobs: {Time: 1, Job: 2, Task: NoTask, Type: datatypes.Finish}} {
		rows, report, err := read(t, "f", content, Options{Table: table})
		if err != nil || !slices.Equal(rows, []Row{want}) || !report.Joined || (table == Tasks) != (len(report.Warnings) == 1) {
			t.Errorf("%v: got %v, %+v, %v", table, rows, report, err)
		}
	}
}

func TestRowsOutsideTheRangeAreInNoCount(t *testing.T) {
	for _, content := range []string{both, strings.ReplaceAll(both, ",7,", `,"7",`), strings.ReplaceAll(both, ",3,", ",3.0,")} {
		for to, want := range map[datatypes.Micros]Counts{0: {Rows: 1, First: 9, Last: 9}, 9: {}} {
			rows, report, err := read(t, "f", content+"bad\n", Options{From: 6, To: to, KeepGoing: true})
			if err != nil || report.Counts != want || int64(len(rows)) != want.Rows || len(report.Rejects) != 1 {
				t.Errorf("%q to %d: got %v, %+v, %v", content, to, rows, report, err)
			}
		}
	}
}

func TestAttributesAreReadOnlyWhenAskedFor(t *testing.T) {
	const tasks = "time,job_id,task,event_type,priority\n1,1,0,0,9\n2,1,0,0,\n3,1,0,0,-2\n4,1,0,4,x\n5,1,0,0,high\n"
	rows, report, err := read(t, "f", tasks, Options{Attributes: true, KeepGoing: true})
	var priorities []int32
	for _, r := range rows {
		priorities = append(priorities, r.Priority)
	}
	if err != nil || !slices.Equal(priorities, []int32{9, NoPriority, -2, NoPriority}) || len(report.Rejects) != 1 {
		t.Errorf("got %v, %v, %v", priorities, report.Rejects, err)
	}
	if _, _, err := read(t, "f", tasks, Options{}); err != nil {
		t.Error(err)
	}

	want := []Attributes{{User: "ann", LogicalName: "etl", Class: datatypes.Optional[int64]{Value: 2, Present: true}}, {}}
	for _, content := range []string{
		"1,,2,0,ann,2,name,etl\n2,,2,4,NA,,name,\n",
		`{"time":1,"collection_id":2,"type":0,"user":"ann","scheduling_class":"2","collection_logical_name":"etl"}` + "\n" + `{"time":2,"collection_id":2,"type":6}`,
	} {
		var got []Attributes
		f := store.File{Name: "f", Path: testenv.WriteFile(t, t.TempDir(), "f", content)}
		_, err := ReadAttributes(t.Context(), []store.File{f}, Options{Table: Jobs}, func(_ []Row, about []Attributes) { got = append(got, about...) })
		if diff := gocmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v, (-want +got):\n%s", err, diff)
		}
	}
}

func TestWholeEventsOfAnyLog(t *testing.T) {
	f := store.File{Name: "f", Path: testenv.WriteFile(t, t.TempDir(), "f", "ts,app,what,user,machine_id\n2024-03-04T09:00Z,etl,ping,ann,node7\n")}
	o := Options{Layout: datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=what", EventTypes: "*=other"}}
	var got datatypes.TaskEvent
	var name string
	err := ReadTaskEvents(t.Context(), f, o, func(e datatypes.TaskEvent, jobName string) { got, name = e, jobName })
	want := datatypes.TaskEvent{Time: nine, Job: datatypes.JobNamed("etl"), Type: datatypes.Other, User: "ann"}
	if diff := gocmp.Diff(want, got); err != nil || name != "etl" || diff != "" {
		t.Errorf("%q, %v, (-want +got):\n%s", name, err, diff)
	}
}

func TestFilesMustAgreeOnNames(t *testing.T) {
	named := func(name string) Report {
		return Report{Name: name, Counts: Counts{Rows: 1}, Traits: Traits{Named: true}, Names: map[datatypes.JobID]string{1: name}}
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

func TestPackedRejectsAreTheSameRejects(t *testing.T) {
	var content strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&content, "%sx%d,%s\n", rowA, i, strings.Repeat("y", 2*maxRejectBytes))
	}
	_, plain, plainErr := read(t, "f", content.String(), Options{KeepGoing: true})
	_, packed, err := read(t, "f", content.String(), Options{KeepGoing: true, PackRejects: true})
	testenv.Must(t, cmp.Or(plainErr, err))
	var got []Reject
	for run, err := range packed.AllRejects() {
		testenv.Must(t, err)
		got = append(got, run...)
	}
	if !slices.Equal(plain.Rejects, got) || packed.RejectCount() != 2000 || len(packed.Packed) < 2 || packed.Rejects != nil {
		t.Errorf("got %d rejects in %d runs, want the %d unpacked ones", len(got), len(packed.Packed), len(plain.Rejects))
	}
}

func TestPackedRejectsHaveALimit(t *testing.T) {
	noise := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	r := &reading{file: &file{opts: Options{PackRejects: true}}, budget: new(rejectBudget)}
	r.budget.packedBytes.Store(maxPackedBytes - 5000)
	rejects := []Reject{{Line: 1, Text: string(noise)}}
	if first, second := r.addRejects(rejects), r.addRejects(rejects); first != nil || !strings.Contains(fmt.Sprint(second), "64 MiB") {
		t.Errorf("got %v, and then %v", first, second)
	}
}

func TestOnlyABatchLogNeedsNoJobTable(t *testing.T) {
	for content, refused := range map[string]bool{both: true, "ts,app\n1,a\n": true, short: true, object: true, "": false, sacctHeader: false, swfRow(1, 0, 1, 1): false} {
		if _, _, err := read(t, "f", content, Options{NeedBatchLog: true}); errors.Is(err, ErrNotBatchLog) != refused || (err != nil) != refused {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

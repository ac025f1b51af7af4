package input

import (
	"fmt"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
)

func TestAnyColumn(t *testing.T) {
	const log = "time,job_id,type,Queue Name,cores\n1,1,submit,NA,1.50\n2,1,submit, b,\n"
	for _, tc := range []struct {
		content string
		column  columns.Column
		want    string
	}{
		{log, columns.Column{Name: "Queue Name"}, "1 NA|2  b"},
		{log, columns.Column{Name: "queue_name"}, "1 NA|2  b"},
		{log, columns.Column{Name: "5", Kind: columns.Number}, "1 1.5|2 -"},
		{log, columns.Column{Name: spec.InputColumn}, "1 typed|2 typed"},
		{log, columns.Column{Name: "cores", BatchLog: true}, "1 -|2 -"},
		{log, columns.Column{Name: "4", Kind: columns.Number}, `f, line 3: the 4 "b" is not a number`},
		{log, columns.Column{Name: "core"}, `f has no column "core"; its columns are time, job_id, type, "Queue Name", cores`},
		{both, columns.Column{Name: "memory request", Kind: columns.Number}, "5 0.25|9 -"},
		{both, columns.Column{Name: "different_machines_restriction"}, "5 0|9 -"},
		{both, columns.Column{Name: "7"}, "5 ann|9 bob"},
		{both, columns.Column{NameOf: spec.Task}, "5 -|9 -"},
		{"time,job_id,type,task_name\n1,1,submit,007\n", columns.Column{NameOf: spec.Task}, "1 007"},
		{"time,job_id,type,username\n1,1,submit,ann\n", columns.Column{Name: "user"}, "1 ann"},
	} {
		if got := strings.Join(readValues(t, tc.content, request{Columns: []columns.Column{tc.column}, Input: "typed"}), "|"); got != tc.want {
			t.Errorf("%+v: got %s\nwant %s", tc.column, got, tc.want)
		}
	}
}

func TestWhere(t *testing.T) {
	const log = "time,job_id,task,event_type,q,n\n1,1,0,0,a,1\n2,1,0,0,b,2.5\n3,1,0,0,,\n4,1,0,0,\"c,d\",-3\n5,1,,0,odd,x\n"
	for tests, want := range map[string]string{
		"q=a,b": "12", "q!=a,odd": "234", "q=": "3", `q="c,d"`: "4", "q=a,": "13", "q!=odd;q!=": "124",
		"q!=odd;n>1": "2", "n>=1;q!=odd": "12", "q!=odd;n<2.5": "14", "q!=odd; n <= 2.50": "124",
		"n>1": "the task index is empty", "n>x": "is not a number", "q": "is not a test", "=a": "is not a test",
	} {
		o, got := request{NeedTask: true}, ""
		o.Where = strings.Split(tests, ";")
		_, err := spec.Parse(spec.Settings{Where: o.Where})
		if err == nil {
			_, err = newTestWorker(t, o, func(b *rows.Block) {
				for row, t := range b.Times {
					if b.Passes[row] && len(b.Values) == 0 {
						got += fmt.Sprint(int64(t))
					}
				}
			}).readStream(0, store.File{}, strings.NewReader(log))
		}
		if (err == nil && got != want) || (err != nil && (len(want) < 5 || !strings.Contains(err.Error(), want))) {
			t.Errorf("%s: got %s, %v; want %s", tests, got, err, want)
		}
	}
}

func TestRowsThatNeedLess(t *testing.T) {
	type layout = datatypes.Layout
	others, positions := layout{EventTypes: "a=submit,*=other"}, layout{TaskColumns: "time=2,job=3,type=1", EventTypes: "a=submit,*=other"}
	for _, tc := range []struct {
		layout        layout
		content, want string
	}{
		{others, "time,job,type\n1,1,a\n,,b\n-,n/a,b\n2,,b\n", "1"},
		{others, "time,job,type\n1,1,a\n,1,a\n", "f, line 3: the time is empty"},
		{others, "time,job,type\n1,1,a\njob,time,type\n", "f, line 3: this header differs"},
		{positions, "a,1,1\na,2,1,x,y\nb\nb\nb\na,3,1,x\n", "1|2|3"},
		{positions, "a,1,1\na,2\na,3,1\n", "f, line 2: the row has 2 columns, not 3"},
		{layout{TaskColumns: "time=2,job=3,type=none"}, "; Version: 2\n; 9 9 9\nx 1 1\nx 2 1 y\n;\n", "1|2"},
	} {
		got := strings.Join(readValues(t, tc.content, request{Layout: tc.layout}), "|")
		if got != tc.want && (tc.want[0] != 'f' || !strings.HasPrefix(got, tc.want)) {
			t.Errorf("%q: got %s\nwant %s", tc.content, got, tc.want)
		}
	}
}

func TestWarningsOfFlagsAndNumbers(t *testing.T) {
	const dated, coded = "time,job,type\n2024-03-04T09:00Z,1,submit\n", "time,job,type\n1,1,7\n2,1,7\n3,1,8\n"
	for _, tc := range []struct {
		o             request
		content, want string
	}{
		{request{Layout: datatypes.Layout{TimeUnit: "s"}}, dated, "`TimeUnit` has no effect"},
		{request{From: 1e6}, dated, "`From` counts from 1970"},
		{request{To: 1e6}, dated, "`To` counts from 1970"},
		{request{Columns: []columns.Column{{Name: "n", Kind: columns.Number}}}, "time;job;type;n\n1;1;submit;1.200\n", "thousands separator"},
		{request{From: nine}, dated, "[]"},
		{request{Layout: datatypes.Layout{EventTypes: "submt=submit,*=other"}}, dated, `lists "submt"`},
		{request{Layout: datatypes.Layout{EventTypes: "Submit=submit,x=other,*=other"}}, dated, "[]"},
		{request{Layout: datatypes.Layout{EventTypes: "7=submit,8=kill,9=fail,*=other"}}, coded, `[` + "`EventTypes`" + ` lists "9"`},
		{request{Layout: datatypes.Layout{EventTypes: "7=submit,8=kill,9=fail"}}, coded, "[]"},
		{request{Layout: datatypes.Layout{EventTypes: "7=submit", TaskColumns: "type=none"}}, coded, "`EventTypes` has no effect"},
	} {
		_, report, err := read(t, "f", tc.content, tc.o)
		if got := fmt.Sprint(Warnings([]Report{report})); err != nil || !strings.Contains(got, tc.want) {
			t.Errorf("%+v: got %s, %v; want %s", tc.o, got, err, tc.want)
		}
	}
	if got := Warnings([]Report{{UnseenTypes: []string{"done"}}, {UnseenTypes: []string{"queued"}}}); got != nil {
		t.Errorf("each table has one of the values, but got %v", got)
	}
}

func TestAnUnknownFormatNamesTheKnownOnes(t *testing.T) {
	_, _, err := read(t, "f", "Mar  4 09:00:00 n1 cron[71]: started\n", request{NeedBatchLog: true})
	if !strings.Contains(fmt.Sprint(err), "The known formats are Parquet, ") {
		t.Errorf("got %v", err)
	}
}

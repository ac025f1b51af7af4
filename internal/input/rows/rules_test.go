package rows_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

func TestWhere(t *testing.T) {
	const log = "time,job_id,task,event_type,q,n\n1,1,0,0,a,1\n2,1,0,0,b,2.5\n3,1,0,0,,\n4,1,0,0,\"c,d\",-3\n5,1,,0,odd,x\n"
	for tests, want := range map[string]string{
		"q=a,b": "12", "q!=a,odd": "234", "q=": "3", `q="c,d"`: "4", "q=a,": "13", "q!=odd;q!=": "124",
		"q!=odd;n>1": "2", "n>=1;q!=odd": "12", "q!=odd;n<2.5": "14", "q!=odd; n <= 2.50": "124",
		"n>1": "the task index is empty", "n>x": "is not a number", "q": "is not a test", "=a": "is not a test",
	} {
		o, got := inputtest.Request{NeedTask: true}, ""
		o.Where = strings.Split(tests, ";")
		_, err := spec.Parse(spec.Settings{Where: o.Where})
		if err == nil {
			var found []inputtest.Row
			found, _, err = inputtest.Read(t, "f", log, o)
			for _, r := range found {
				if !r.Fails && r.Values == nil {
					got += fmt.Sprint(int64(r.Time))
				}
			}
		}
		if (err == nil && got != want) || (err != nil && (len(want) < 5 || !strings.Contains(err.Error(), want))) {
			t.Errorf("%s: got %s, %v; want %s", tests, got, err, want)
		}
	}
}

func TestRowsThatNeedLess(t *testing.T) {
	type layout = datatypes.Layout
	others, positions := layout{EventTypes: "a=submit,*=other", TimeUnit: "us"}, layout{TaskColumns: "time=2,job=3,type=1", EventTypes: "a=submit,*=other", TimeUnit: "us"}
	for _, tc := range []struct {
		layout        layout
		content, want string
	}{
		{others, "time,job,type\n1,1,a\n,,b\n-,n/a,b\n2,,b\n", "1"},
		{others, "time,job,type\n1,1,a\n,1,a\n", "f, line 3: the time is empty"},
		{others, "time,job,type\n1,1,a\njob,time,type\n", "f, line 3: this header differs"},
		{positions, "a,1,1\na,2,1,x,y\nb\nb\nb\na,3,1,x\n", "1|2|3"},
		{positions, "a,1,1\na,2\na,3,1\n", "f, line 2: the row has 2 columns, not 3"},
		{layout{TaskColumns: "time=2,job=3,type=none", TimeUnit: "us"}, "; Version: 2\n; 9 9 9\nx 1 1\nx 2 1 y\n;\n", "1|2"},
	} {
		found, _, err := inputtest.Read(t, "f", tc.content, inputtest.Request{Layout: tc.layout})
		var times []string
		for _, r := range found {
			times = append(times, fmt.Sprint(int64(r.Time)))
		}
		got := strings.Join(times, "|")
		if err != nil {
			got = err.Error()
		}
		if got != tc.want && (tc.want[0] != 'f' || !strings.HasPrefix(got, tc.want)) {
			t.Errorf("%q: got %s\nwant %s", tc.content, got, tc.want)
		}
	}
}

func TestRowsOutsideTheRangeAreInNoCount(t *testing.T) {
	for _, content := range []string{inputtest.Both, strings.ReplaceAll(inputtest.Both, ",7,", `,"7",`), strings.ReplaceAll(inputtest.Both, ",3,", ",3.0,")} {
		for to, want := range map[datatypes.Micros]rows.Counts{0: {Rows: 1, First: 9, Last: 9, Timed: true}, 9: {}} {
			rows, report, err := inputtest.Read(t, "f", content+"bad\n", inputtest.Request{From: 6, To: to, KeepGoing: true})
			if err != nil || report.Counts != want || int64(len(rows)) != want.Rows || len(inputtest.Rejects(t, report)) != 1 {
				t.Errorf("%q to %d: got %v, %+v, %v", content, to, rows, report, err)
			}
		}
	}
}

func TestValuesAreReadOnlyWhenAskedFor(t *testing.T) {
	const tasks = "time,job_id,task,event_type,priority\n1,1,0,0,9\n2,1,0,0,\n3,1,0,0,-2\n4,1,0,4,x\n5,1,0,0,high\n"
	for mapping, want := range map[string][]string{"": {"9", "", "-2", ""}, "type=none": {"9", "", "-2", "", ""}} {
		o := inputtest.Request{Layout: datatypes.Layout{TaskColumns: mapping, TimeUnit: "us"}, Columns: []columns.Column{inputtest.Priority}, KeepGoing: true}
		found, report, err := inputtest.Read(t, "f", tasks, o)
		var got []string
		for _, r := range found {
			got = append(got, r.Values[0])
		}
		if err != nil || !slices.Equal(want, got) || report.RejectCount() != int64(5-len(want)) {
			t.Errorf("%q: got %v, %v, %v", mapping, got, inputtest.Rejects(t, report), err)
		}
	}
	if _, _, err := inputtest.Read(t, "f", tasks, inputtest.Request{}); err != nil {
		t.Error(err)
	}

	o := inputtest.Request{Table: spec.Jobs, Columns: []columns.Column{
		{Name: "user", Optional: true}, {Name: "scheduling_class", Kind: columns.Integer, Optional: true}, {Name: "logical_job_name", Optional: true},
	}}
	for _, content := range []string{
		"2,,2,4,,NA,name,\n1,,2,0,ann,2,name,etl\n",
		`{"time":2,"collection_id":2,"type":6}` + strings.Repeat("\n", 200) +
			`{"time":1,"collection_id":2,"type":0,"user":"ann","scheduling_class":"2","collection_logical_name":"etl"}`,
	} {
		got := inputtest.Values(t, content, o)
		if diff := cmp.Diff([]string{"||", "ann|2|etl"}, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestDateTimesOfOneDayAreReadAsEachAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	layout := datatypes.Layout{TaskColumns: "type=none", TimeZone: "Europe/Paris", RepeatedHour: "earlier"}
	content, day, zone := "time,job\n", "2024-03-04T", ""
	someZone := func() string { return pick("", "", "Z", "+01:00", "-05", " +0530", " PM", " UTC", "0") }
	var want []string
	for i := range 20_000 {
		if random.IntN(100) == 0 {
			day, zone = pick("2024-03-04T", "2024-10-27 ", "2024-03-31 ", "2024-03-04 ", "2024-02-30 "), someZone()
		}
		at := day + pick("00:00", "02:30", "09:31", "23:59", "24:00", "09:60", "9:30") + pick(":00", ":07", ":59", ":60", ":7", "") +
			pick("", "", ".5", ",5", ".123456", ".1234567", ".123456000", ".1234560000", ".12345x", ".") + pick(zone, zone, zone, someZone())
		if i == 0 {
			at = "2024-03-04T09:30"
		}
		content += `"` + at + `",1` + "\n"
		if micros, err := spec.ParseInstant(at, layout); err == nil {
			want = append(want, fmt.Sprint(int64(micros)))
		}
	}
	found, _, err := inputtest.ReadInOrder(t, content, inputtest.Request{Layout: layout, KeepGoing: true})
	testenv.Must(t, err)
	var got []string
	for _, r := range found {
		got = append(got, fmt.Sprint(int64(r.Time)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

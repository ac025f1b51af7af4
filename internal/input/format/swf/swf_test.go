package swf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/inputtest"
)

func TestWhatARowStandsFor(t *testing.T) {
	const swfHeader = "; Version: 2.2\n; Preemption: Double\n; UnixStartTime: 1000\n"
	for _, tc := range []struct{ columns, content, want string }{
		{"", inputtest.SWFRow(1, 5, -1, 3), "5000000 3 SUBMIT map[]"},
		{"", strings.Repeat("; note\n", 200) + swfHeader + inputtest.SWFRow(1, 5, 1, 3) + inputtest.SWFRow(1, 5, 2, 3) + inputtest.SWFRow(1, -1, 4, 3) + inputtest.SWFRow(2, 6, 1, -1),
			"1005000000 3 SUBMIT map[jobs with no user:1 parts of jobs:2]"},
		{"time=2,job=13,type=none", swfHeader + inputtest.SWFRow(1, 5, 1, 3), "1005000000 1 SUBMIT"},
		{"", swfHeader + inputtest.SWFRow(1, 5, 1, 3) + "; UnixStartTime: 2000\n", "line 5: this UnixStartTime differs"},
		{"", swfHeader + inputtest.SWFRow(1, -1, 1, 3), "line 4: the submit time is -1"},
		{"", swfHeader + inputtest.SWFRow(1, 5, 1, 3)[:30], "has SWF's comments, but rows of 7 fields, not 18"},
	} {
		rows, report, err := inputtest.Read(t, "f", tc.content, inputtest.Request{Layout: datatypes.Layout{TaskColumns: tc.columns}})
		if got := fmt.Sprint(inputtest.Describe(rows, report), " ", report.PassedOver, err); !strings.Contains(got, tc.want) {
			t.Errorf("%.200q: got %s\nwant %s", tc.content, got, tc.want)
		}
	}
}

func TestStandardColumns(t *testing.T) {
	log := "; Version: 2.2\n" +
		"1 100 5 60 4 -1 -1 8 -1 -1 1 3 1 -1 2 -1 -1 -1\n" +
		"2 100 -1 -1 -1 -1 -1 8 -1 -1 5 3 1 -1 -1 -1 -1 -1\n" +
		"3 100 5 10 1 -1 -1 -1 -1 -1 2 4 1 -1 2 -1 -1 -1\n" +
		"3 -1 20 30 1 -1 -1 -1 -1 -1 4 4 1 -1 2 -1 -1 -1\n"
	want := []string{"3||2|4|5|60|finish|0", "3|||8|||kill|0", "4||2|1|5|60|fail|1"}
	request := inputtest.Standard("user task queue cores wait_s run_s ending failed")
	request.Folds = true
	got := inputtest.Values(t, log, request)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

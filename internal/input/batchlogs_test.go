package input

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
)

const sacctHeader = "JobID|JobName|User|Submit|Start|Comment\n"

func sacctRow(id, name, user string) string {
	return fmt.Sprintf("%s|%s|%s|2024-03-04T09:00:00|Unknown|\n", id, name, user)
}

func swfRow(job, submit, status, user int) string {
	return fmt.Sprintf("%5d %8d  -1 10 1 -1 -1 -1 -1 -1 %d %d 1 -1 -1 -1 -1 -1\n", job, submit, status, user)
}

func TestSacct(t *testing.T) {
	jobs := sacctRow("7", `"half`, "ada") + sacctRow("7.batch", "", "") + sacctRow("8_1", "a|b", "ada") + sacctRow("8_[2-3,5-9:4%2]", "x", "ada") +
		sacctHeader + sacctRow("9+0", "x", "ada")
	for name, content := range map[string]string{
		"parsable2":    sacctHeader + jobs,
		"parsable":     strings.ReplaceAll(sacctHeader+jobs, "\n", "|\r\n"),
		"in seconds":   strings.ReplaceAll(sacctHeader+jobs, "2024-03-04T09:00:00", "1709542800"),
		"with raw IDs": "$ sacct -P\n" + strings.ReplaceAll(sacctHeader+jobs, "JobID", "JobIDRaw"),
		"saved as CSV": `"Submit","User","JobID"` + strings.ReplaceAll(`#"7"#"7.0"#8_1#"8_[2,3,5,9]"#9+0`, "#", "\n2024-03-04 09:00,ada,"),
	} {
		got, report, err := read(t, "f", content, Options{NeedTask: true})
		want := map[Row]int{}
		for _, task := range []string{"7", "8_1", "8_2", "8_3", "8_5", "8_9", "9+0"} {
			one, _, _ := read(t, "f", sacctHeader+sacctRow(task, "x", "ada"), Options{NeedTask: true})
			want[one[0]]++
		}
		found := map[Row]int{}
		for _, r := range got {
			found[r]++
		}
		if err != nil || !maps.Equal(want, found) || report.PassedOver["job steps"] != 1 || report.Traits != (Traits{Named: true, NamedTasks: true, Dated: true, BatchLog: true, AllSubmits: true, JobsAreUsers: true}) {
			t.Errorf("%s: got %v, %+v, %v", name, got, report, err)
		}
	}
}

func TestBatchLogs(t *testing.T) {
	const swfHeader = "; Version: 2.2\n; Preemption: Double\n; UnixStartTime: 1000\n"
	for _, tc := range []struct{ columns, content, want string }{
		{"job_name=JobName", sacctHeader + sacctRow("7", "prep", "ada") + sacctRow("7.0", "python", ""), `1709542800000000 "prep" SUBMIT map[job steps:1]`},
		{"", "JobID|User|State\n7|ada|FAILED\n", "has no Submit column; its columns are JobID, User, State. Either export it with sacct"},
		{"", "JobID    JobName  State\n------ ------- ------\n7 x FAILED\n", "--parsable2"},
		{"", sacctHeader + sacctRow("7", "x", ""), "line 2: the job name is empty"},
		{"", sacctHeader + sacctRow("8_[1,3,5,...]", "x", "ada"), "SLURM_BITSTR_LEN=0"},
		{"", "JobID|User|Submit\n7|ada|45355.375\n", "is not a date-time"},
		{"", sacctHeader + sacctRow("8_[5-3]", "x", "ada"), "is not a job array"},
		{"", sacctHeader + sacctRow("8_[0-4000000000]", "x", "ada"), "line 2: the input's job arrays that have not run hold more than 5000000 tasks"},
		{"", sacctHeader + "7|x|ada|2024-03-04T09:00:00|2024-03-04T10:00:00|2024-03-04T11:00:00|b\n", "line 2: the row has 7 columns, not 6, as a field"},
		{"", sacctHeader + "JobID|User|JobName|Submit|Start|Comment\n", "this header differs"},

		{"", swfRow(1, 5, -1, 3), "5000000 3 SUBMIT map[]"},
		{"", strings.Repeat("; note\n", 200) + swfHeader + swfRow(1, 5, 1, 3) + swfRow(1, 5, 2, 3) + swfRow(1, -1, 4, 3) + swfRow(2, 6, 1, -1),
			"1005000000 3 SUBMIT map[jobs with no user:1 parts of jobs:1]"},
		{"time=2,job=13,type=none", swfHeader + swfRow(1, 5, 1, 3), "1005000000 1 SUBMIT"},
		{"", swfHeader + swfRow(1, 5, 1, 3) + "; UnixStartTime: 2000\n", "line 5: this UnixStartTime differs"},
		{"", swfHeader + swfRow(1, -1, 1, 3), "line 4: the submit time is -1"},
		{"", swfHeader + swfRow(1, 5, 1, 3)[:30], "has SWF's comments, but rows of 7 fields, not 18"},
	} {
		rows, report, err := read(t, "f", tc.content, Options{Layout: datatypes.Layout{TaskColumns: tc.columns}})
		if got := fmt.Sprint(describe(rows, report), " ", report.PassedOver, err); !strings.Contains(got, tc.want) {
			t.Errorf("%.200q: got %s\nwant %s", tc.content, got, tc.want)
		}
	}
}

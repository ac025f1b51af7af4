package sacct_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/spec"
)

func TestEveryFormGivesTheSameJobs(t *testing.T) {
	jobs := inputtest.SacctRow("7", `"half`, "ada") + inputtest.SacctRow("7.batch", "", "") + inputtest.SacctRow("8_1", "a|b", "ada") + inputtest.SacctRow("8_[2-3,5-9:4%2]", "x", "ada") +
		inputtest.SacctHeader + inputtest.SacctRow("9+0", "x", "ada")
	for name, content := range map[string]string{
		"parsable2":    inputtest.SacctHeader + jobs,
		"parsable":     strings.ReplaceAll(inputtest.SacctHeader+jobs, "\n", "|\r\n"),
		"in seconds":   strings.ReplaceAll(inputtest.SacctHeader+jobs, "2024-03-04T09:00:00", "1709542800"),
		"with raw IDs": "$ sacct -P\n" + strings.ReplaceAll(inputtest.SacctHeader+jobs, "JobID", "JobIDRaw"),
		"saved as CSV": `"Submit","User","JobID"` + strings.ReplaceAll(`#"7"#"7.0"#8_1#"8_[2,3,5,9]"#9+0`, "#", "\n2024-03-04 09:00,ada,"),
	} {
		got, report, err := inputtest.ReadInOrder(t, content, inputtest.Standard("task"))
		var tasks []string
		for _, r := range got {
			tasks = append(tasks, r.Values[0])
		}
		report.IDs, report.Starts = "", false
		if err != nil || strings.Join(tasks, " ") != "7 8_1 8_2 8_3 8_5 8_9 9+0" || report.PassedOver["job steps"] != 1 || report.Log != (spec.Log{Named: true, NamedTasks: true, Dated: true, BatchLog: true, AllSubmits: true, JobsAreUsers: true}) {
			t.Errorf("%s: got %v, %+v, %v", name, got, report, err)
		}
	}
}

func TestWhatARowStandsFor(t *testing.T) {
	for _, tc := range []struct{ columns, content, want string }{
		{"job_name=JobName", inputtest.SacctHeader + inputtest.SacctRow("7", "prep", "ada") + inputtest.SacctRow("7.0", "python", ""), `1709542800000000 "prep" SUBMIT map[job steps:1]`},
		{"", "JobID|User|State\n7|ada|FAILED\n", "has no Submit column; its columns are JobID, User, State. Either export it with sacct"},
		{"", "JobID    JobName  State\n------ ------- ------\n7 x FAILED\n", "--parsable2"},
		{"", inputtest.SacctHeader + inputtest.SacctRow("7", "x", ""), "line 2: the job name is empty"},
		{"", inputtest.SacctHeader + inputtest.SacctRow("8_[1,3,5,...]", "x", "ada"), "SLURM_BITSTR_LEN=0"},
		{"", "JobID|User|Submit\n7|ada|45355.375\n", "is not a date-time"},
		{"", inputtest.SacctHeader + inputtest.SacctRow("8_[5-3]", "x", "ada"), "is not a job array"},
		{"", inputtest.SacctHeader + inputtest.SacctRow("8_[0-4000000000]", "x", "ada"), "line 2: the input's job arrays that have not run hold more than 5000000 tasks"},
		{"", inputtest.SacctHeader + "7|x|ada|2024-03-04T09:00:00|2024-03-04T10:00:00|2024-03-04T11:00:00|b\n", "line 2: the row has 7 columns, not 6, as a field"},
		{"", inputtest.SacctHeader + "JobID|User|JobName|Submit|Start|Comment\n", "this header differs"},
	} {
		rows, report, err := inputtest.Read(t, "f", tc.content, inputtest.Request{Layout: datatypes.Layout{TaskColumns: tc.columns}})
		if got := fmt.Sprint(inputtest.Describe(rows, report), " ", report.PassedOver, err); !strings.Contains(got, tc.want) {
			t.Errorf("%.200q: got %s\nwant %s", tc.content, got, tc.want)
		}
	}
}

func TestStandardColumns(t *testing.T) {
	log := "JobID|User|Submit|Start|End|State|Partition|NCPUS\n" +
		"7|ada|2024-03-04T09:00:00|2024-03-04T09:00:30|2024-03-04T10:00:30|TIMEOUT|long|1.50K\n" +
		"7.batch||2024-03-04T09:00:30|2024-03-04T09:00:30|2024-03-04T10:00:30|CANCELLED||4\n" +
		"8|bo|2024-03-04T09:00:00|2024-03-04T09:00:00|2024-03-04T09:00:07|CANCELLED by 501|short|2\n" +
		"9_[1-2]|bo|2024-03-04T09:00:00|Unknown|Unknown|PENDING|short|2\n"
	want := []string{"ada|7|long|1536|30|3600|fail|1", "bo|8|short|2|0|7|kill|0", "bo|9_1|short|2||||", "bo|9_2|short|2||||"}
	got := inputtest.Values(t, log, inputtest.Standard("user task queue cores wait_s run_s ending failed"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

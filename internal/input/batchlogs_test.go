package input

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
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
		got, report, err := read(t, "f", content, request{NeedTask: true})
		want := map[Row]int{}
		for _, task := range []string{"7", "8_1", "8_2", "8_3", "8_5", "8_9", "9+0"} {
			one, _, _ := read(t, "f", sacctHeader+sacctRow(task, "x", "ada"), request{NeedTask: true})
			want[one[0]]++
		}
		found := map[Row]int{}
		for _, r := range got {
			found[r]++
		}
		if err != nil || !maps.Equal(want, found) || report.PassedOver["job steps"] != 1 || report.Log != (spec.Log{Named: true, NamedTasks: true, Dated: true, BatchLog: true, AllSubmits: true, JobsAreUsers: true}) {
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
		rows, report, err := read(t, "f", tc.content, request{Layout: datatypes.Layout{TaskColumns: tc.columns}})
		if got := fmt.Sprint(describe(rows, report), " ", report.PassedOver, err); !strings.Contains(got, tc.want) {
			t.Errorf("%.200q: got %s\nwant %s", tc.content, got, tc.want)
		}
	}
}

func pbsRecord(job int) string {
	return fmt.Sprintf("03/04/2024 09:00:00;E;%d.srv;user=ada account=\"a b\" ctime=1709542800 Exit_status=0 Resource_List.nodes=2:ppn=2\n", job)
}

func gridEngineRecord(job int) string {
	return fmt.Sprintf("q:n:g:ada:job:%d:sge:0:1709542800:%sNONE:d:NONE:1:0:0:0:0:-l h_rt=1:00:00:0.0:NONE:1:0:0\n", job, strings.Repeat("0:", 22))
}

func lsfRecord(job int, command string) string {
	return fmt.Sprintf(`"JOB_FINISH" "10.1" 1709542809 %d 1 0 1 1709542800 0 0 0 "ada" "q" %s0 1 "n1" 64 1.0 "job" "%s" %s"" "" 0 1 "" "" 0`+"\n",
		job, strings.Repeat(`"" `, 9), command, strings.Repeat("0 ", 19))
}

// Each file has many chunks, so some record of several lines lies across the end of one.
func TestRecordsOfSeveralLinesWhereverAChunkEnds(t *testing.T) {
	const jobs = 20_000
	random := rand.New(rand.NewPCG(1, 2))
	typed := func() (text string) {
		for range random.IntN(5) {
			text += []string{"srun", "\nmake all", " 5 x", `""`, "\n\nfi"}[random.IntN(5)]
		}
		return text
	}
	for name, log := range map[string]struct {
		header string
		record func(job int) string
	}{
		"sacct": {"JobID|JobName|User|Submit|SubmitLine\n", func(job int) string {
			return fmt.Sprintf("%d|%s|ada|2024-03-04T09:00:00|%s%s\n", job, typed(), typed(), []string{"", " | tee"}[job%2])
		}},
		"LSF": {"", func(job int) string { return lsfRecord(job, typed()) }},
		"SWF": {"; Preemption: Yes\n", func(job int) string {
			return swfRow(job, 5, 2, 3) + strings.Repeat(swfRow(job, -1, 2, 3), random.IntN(3)) + swfRow(job, -1, 3, 3)
		}},
	} {
		content := []byte(log.header)
		for job := range jobs {
			content = append(content, log.record(job+1)...)
		}
		rows, report, err := read(t, "f", string(content), request{NeedTask: true})
		tasks := map[int64]bool{}
		for _, r := range rows {
			tasks[r.Task] = true
		}
		if err != nil || len(rows) != jobs || len(tasks) != jobs || len(report.PassedOver) > 0 {
			t.Errorf("%s: %d rows of %d jobs, want %d; passed over %v; error %v", name, len(rows), len(tasks), jobs, report.PassedOver, err)
		}
		// Asking for sacct's free text turns its fast path off.
		rows, _, err = read(t, "f", string(content), request{NeedTask: true, Columns: []columns.Column{{Name: "SubmitLine", BatchLog: true}}})
		if err != nil || len(rows) != jobs || slices.ContainsFunc(rows, func(r Row) bool { return !tasks[r.Task] }) {
			t.Errorf("%s: %d rows with SubmitLine, or other jobs; error %v", name, len(rows), err)
		}
	}
}

func TestTheLimitOnArraysIsForAllFiles(t *testing.T) {
	var files []store.File
	for _, id := range []string{"1_[1-10]", "2_[1-4999995]"} {
		files = append(files, store.File{Name: id, Path: testenv.WriteFile(t, t.TempDir(), "f", sacctHeader+sacctRow(id, "x", "ada"))})
	}
	if _, err := Read(t.Context(), files, request{}.options(t), func(*rows.Block) {}); err == nil || !strings.Contains(err.Error(), "more than 5000000 tasks") {
		t.Errorf("got %v", err)
	}
}

func TestBatchLogsAsABrokersRecords(t *testing.T) {
	records, err := NewRecords(request{}.options(t))
	testenv.Must(t, err)
	for _, value := range []string{
		pbsRecord(1), gridEngineRecord(1), lsfRecord(1, "a\nb"), swfRow(1, 1709542800, 1, 3),
		`{"JobID":"1","User":"ada","Submit":"2024-03-04T09:00:00"}`,
	} {
		record, err := records.Decode([]byte(value))
		if err != nil || record.Len() != 1 || record.Times[0] != nine || !record.BatchLog {
			t.Errorf("%q: got %+v, %v", value, record, err)
		}
	}
}

// FuzzBatchLogs checks that the standard columns change nothing about the rows of a log in which they can be read.
func FuzzBatchLogs(f *testing.F) {
	for _, seed := range []string{
		pbsRecord(1), gridEngineRecord(1), lsfRecord(1, "a\nb"), swfRow(1, 5, 2, 3) + swfRow(1, -1, 3, 3),
		sacctHeader + sacctRow("7_[1-3]", "a|\nb", "ada"),
	} {
		f.Add(seed)
	}
	var standard []columns.Column
	for _, name := range strings.Fields("user queue cores wait_s run_s ending failed") {
		standard = append(standard, columns.Column{Name: name, BatchLog: true})
	}
	f.Fuzz(func(t *testing.T, content string) {
		with, report, withErr := read(t, "f", content, request{Columns: standard})
		without, _, err := read(t, "f", content, request{})
		if withErr == nil && report.BatchLog && (err != nil || len(with) != len(without)) {
			t.Errorf("%d rows with the columns, and %d without: %v", len(with), len(without), err)
		}
	})
}

func TestRowsAfterAHugeArrayKeepTheirNames(t *testing.T) {
	log := []byte(sacctHeader)
	for i := range 70_000 {
		log = append(log, sacctRow(fmt.Sprint(i+1), "x", fmt.Sprint("user", i))...)
		if i > 65_000 && i%50 == 0 {
			log = append(log, sacctRow("7_[1-33000]", "x", "ada")+sacctRow("8", "x", "ada")+sacctRow("9", "x", fmt.Sprint("user", i-300))...)
		}
	}
	nameless := 0
	got, report, err := read(t, "f", string(log), request{})
	for _, r := range got {
		if report.Names[r.Job] == "" {
			nameless++
		}
	}
	if err != nil || nameless > 0 {
		t.Errorf("%d rows have no name: %v", nameless, err)
	}
}

func TestAPartOfAParallelJobMayComeLateInJSON(t *testing.T) {
	const job = `{"job_number":%d,"task_number":0,"submission_time":1709542800000000,"owner":"ann","qname":"q"%s}` + "\n"
	var content strings.Builder
	for number := range 200 {
		fmt.Fprintf(&content, job, number+1, "")
	}
	fmt.Fprintf(&content, job, 999, `,"pe_taskid":"1.n1"`)
	if rows, _, err := read(t, "f", content.String(), request{}); err != nil || len(rows) != 200 {
		t.Errorf("got %d rows and %v, want 200", len(rows), err)
	}
}

package csv_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

func TestEveryFormGivesTheSameRows(t *testing.T) {
	swap := strings.ReplaceAll
	for name, content := range map[string]string{
		"published":                 inputtest.Both,
		"CRLF":                      swap(inputtest.Both, "\n", "\r\n"),
		"CR":                        swap(inputtest.Titles+inputtest.Both, "\n", "\r"),
		"CR CR LF":                  swap(inputtest.Both, "\n", "\r\r\n"),
		"DOS end of file":           inputtest.Both + "\x1a",
		"joined with marks":         "\uFEFF" + inputtest.Titles + inputtest.RowA + "\uFEFF" + inputtest.Titles + inputtest.RowB,
		"joined with titles":        "Tasks\n" + inputtest.Titles + inputtest.RowA + "Tasks\n" + inputtest.Titles + inputtest.RowB,
		"a header only later":       inputtest.RowA + inputtest.Titles + inputtest.RowB,
		"a header respelled":        inputtest.ShortTitles + "5,6000000001,7,0\nTime,Job ID,Task Index,Event Type\n9,12,3,4\n",
		"semicolons and no header":  swap(swap(inputtest.Both, ",", ";"), ".", ","),
		"tabs and no header":        swap(inputtest.Both, ",", "\t"),
		"spaces":                    swap(inputtest.Titles+inputtest.Both, ",", " ,\u00a0 "),
		"blank rows":                "\n,,,\n" + inputtest.RowA + "  \n,,,,,,,,,,,,\n\"\",\"\"\n" + inputtest.RowB + "\n\n",
		"a title":                   "Task events, May 2011,,\nExported 2024-01-02; 2 rows\n\n" + inputtest.Titles + inputtest.Both,
		"Excel's sep line":          "sep=;\n" + swap(inputtest.Titles+inputtest.Both, ",", ";"),
		"comments":                  "# columns: x, time, job_id, event_type\n" + inputtest.RowA + "# more\n" + inputtest.RowB,
		"many comments":             strings.Repeat("# licence\n", 250) + inputtest.Titles + inputtest.Both,
		"an index and no header":    "0," + inputtest.RowA + "1," + inputtest.RowB,
		"a comma at each row's end": swap(inputtest.Both, "\n", ",\n"),
		"that, but not the header":  inputtest.Titles + swap(inputtest.Both, "\n", ",\n"),
		"pandas' numbers":           "0,1,2,3,4,5,6,7,8,9,10,11,12\n" + inputtest.RowA + "0,1,2,3,4,5,6,7,8,9,10,11,12\n" + inputtest.RowB,
		"pandas' numbers, cut":      ",0,2,3,5\n0,5,6000000001,7,0\n1,9,12,3,4\n",
		"R's names":                 `"","V1","V3","V4","V6"` + "\n\"1\",5,6000000001,7,0\n\"2\",9,12,3,4\n",
		"floats":                    inputtest.ShortTitles + "5.0,6.000000001e+09,7.00,0.0\n9.0,12.0,3.0,4.0\n",
		"Java's doubles":            inputtest.ShortTitles + "5.0,6.000000001E9,7.0,0.0\n9.0,1.2E1,3.0,4.0\n",
		"pipes and no header":       swap(inputtest.Both, ",", "|"),
		"spaces and no header":      swap(inputtest.Both, ",", " "),
		"Hive's separator":          swap(inputtest.Both, ",", "\x01"),
		"aligned columns":           "  time      job_id task_index event_type\n0    5  6000000001          7          0\n1    9          12          3          4\n",
		"a title that names them":   "Time job type and task\n" + inputtest.ShortTitles + "5,6000000001,7,0\n9,12,3,4\n",
		"a database's table":        " time | job_id | task_index | event_type\n------+--------+---+---\n 5 | 6000000001 | 7 | 0\n 9 | 12 | 3 | 4\n",
		"R's row names":             `"time" "job_id" "task_index" "event_type"` + "\n\"4\" 5 6000000001 7 0\n\"17\" 9 12 3 4\n",
		"those, and an empty end":   "time,job_id,task_index,event_type,note\n\"1\",5,6000000001,7,0,\n\"2\",9,12,3,4,\n",
		"backslashes":               "note," + inputtest.ShortTitles + `"a \"b\", c",5,6000000001,7,0` + "\n" + `"C:\",9,12,3,4` + "\n",
		"nanoseconds":               "timeNs,job_id,task_index,event_type\n5999,6000000001,7,0\n9000,12,3,4\n",
		"seconds":                   "Time (in seconds),job_id,task_index,event_type\n5e-06,6000000001,7,0\n0.000009,12,3,4\n",
		"types by name":             "Type;TASK;Time (µs);JobId\nsubmit;7;5;6000000001\n FINISH ;3;9;12\n",
		"a line end in quotes":      "note," + inputtest.ShortTitles + "\"a,\n\"\"b\"\"\",5,6000000001,7,0\n#2 is 5\" wide,9,12,3,4\n",
		"2019 CSV":                  "time,type,collection_id,collection_type,instance_index\n5,0,6000000001,,7\n7,0,1,1,\n9,6,12,0,3\n",
	} {
		got, _, err := inputtest.Read(t, "f", content, inputtest.Request{NeedTask: true})
		if diff := cmp.Diff(inputtest.BothRows, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAPartWithNoRowsIsFine(t *testing.T) {
	for _, content := range []string{"", "\n\n", inputtest.Gzip(""), inputtest.Titles, "# nothing\n", "\uFEFF"} {
		if rows, _, err := inputtest.Read(t, "part.csv", content, inputtest.Request{KeepGoing: true}); err != nil || len(rows) > 0 {
			t.Errorf("%q: got %v, %v", content, rows, err)
		}
	}
}

func TestWhatNoOptionExcuses(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"f", inputtest.RowA + strings.Repeat("x", 2*text.MaxRowBytes), "line 2: the row is longer than the limit"},
		{"f", inputtest.ShortTitles + "a,b,c,d\n", "has no good row, which `Rejects` does not excuse; at line 2"},
		{"f", "\x01\x02\x03\n\x04", "binary data"},
		{"f", "\n <?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>", "error page"},
		{"f", "404: Not Found", "error page"},
		{"f", "Dear reader,\nhello\n", `is in no format that is known: it has no header, and 2 columns where task events as published have 13. Line 1 is "Dear reader,"`},
		{"f", "1,,2,4,ann,0,name,logical\n", "looks like job events, not task events"},
		{"f", "time,job_id,event_type,job_name\n", "may be swapped"},
		{"job_events/part-1", "time,job_id,event_type\n", "may be swapped"},
		{"f", "1,2,3,4,5" + strings.Repeat(",0.5", 15) + "\n", "no header, and 20 columns where task events as published have 13"},
		{"f", "start_time,end_time,collection_id,average_usage.cpus\n", "instance_usage"},
		{"f", "5,6000000001,0\n", "no header, and 3 columns"},
		{"f", "when,job_id,event_type\n1,2,0\n", "has no time column; its columns are when, job_id, event_type. Say which with `TaskColumns` time=COLUMN"},
		{"f", "time_hours,job_id,task,event_type\n", `the time column "time_hours", in hours`},
		{"f", "time_ms,job_id,task,event_type\n1,2,3,0\ntime_s,job_id,task,event_type\n", "line 3: this header differs"},
		{"f", inputtest.ShortTitles + "5,1,2,3,0\n7,1,2,3,0\n", "the row has 5 columns, not 4"},
		{"f", "0,Unnamed: 1,116,0.1,Unnamed: 4,0.2,ann,0.3,2,0.5,0.25,1e-05,0.4\n" + inputtest.Both, "header=None"},
		{"f", "time,job_id,Job ID,event_type\n", "two columns that could be the job ID"},
		{"f", "time,job_id,event_type\n1,2,0\n", "has no task index column"},
		{"f", "5,3,6000000001,1,0,0,200,0,7,44,-1,x,y\n", "could be an export of the 2019 trace"},
		{"f", inputtest.ShortTitles + "1,2,3,0\njob_id,time,task_index,event_type\n2,1,3,0\n", "line 3: this header differs"},
		{"f", inputtest.ShortTitles + "1,2,3,0\ntime,collection_id,instance_index,type\n1,2,3,4\n", "line 3: this header differs"},
	} {
		if _, _, err := inputtest.Read(t, tc.name, tc.content, inputtest.Request{KeepGoing: true, NeedTask: true}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: got %v, want %s", tc.content, err, tc.want)
		}
	}
}

func TestABadRowIsAnErrorOrAReject(t *testing.T) {
	const good = inputtest.RowA
	for _, tc := range []struct{ bad, reason string }{
		{"5,,,7,,0,ann,0,2,,,,0", "the job ID is empty"},
		{"-5,,1,7,,0,ann,0,2,,,,0", `the time "-5" is negative`},
		{"#N/A,,1,7,,0,ann,0,2,,,,0", `the time "#N/A" is not a whole number`},
		{"5,,1,x,,0,ann,0,2,,,,0", `the task index "x" is not a whole number`},
		{"5,,1,7,,9,ann,0,2,,,,0", `the event type "9" is not a code of the 2011 trace`},
		{"5,,99999999999999999999,7,,0,ann,0,2,,,,0", `the job ID "99999999999999999999" is larger than 2^63-1`},
		{"5,,1,7,,0,ann,0,2,,,,0,", "the row has 14 columns, not 13"},
		{"5,,1,7,,0,ann,0,2,,,", "the row has 12 columns, not 13"},
		{"A title,,,,,,,,,,,,", `the time "A title" is not a whole number`},
		{"some words", "the row has 1 column, not 13"},
		{`5,,1,7,,0,"ann,0,2,,,,0`, "a quote is opened and never closed"},
		{`5,,"1"2,7,,0,ann,0,2,,,,0`, "there is text after a closing quote"},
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

func TestRowsSurviveTheEdgesOfChunks(t *testing.T) {
	const n = 30_000
	for name, row := range map[string]string{
		"plain":               "%d,1,2,0,some text to fill the chunks\r\n",
		"line ends in quotes": "%d,1,2,0,\"some\ntext, to\r\nfill\n\"\n",
	} {
		var text strings.Builder
		text.WriteString("time,job_id,task_index,event_type,note\n")
		want := make([]inputtest.Row, n)
		for i := range want {
			fmt.Fprintf(&text, row, i)
			want[i] = inputtest.Row{Time: datatypes.Micros(i), Job: 1, Task: 2}
		}
		got, report, err := inputtest.Read(t, "f", text.String()+"x,1,2,0,\n", inputtest.Request{KeepGoing: true})
		lastLine := int64(2 + n*strings.Count(row, "\n"))
		if err != nil || !reflect.DeepEqual(want, got) || len(inputtest.Rejects(t, report)) != 1 || inputtest.Rejects(t, report)[0].Line != lastLine {
			t.Errorf("%s: got %d rows, rejects %v, error %v; want %d rows and a reject at line %d", name, len(got), inputtest.Rejects(t, report), err, n, lastLine)
		}
	}
}

// wideLog has a header and two rows of so many columns beside the needed ones.
func wideLog(extra int, delimiter string) string {
	var header strings.Builder
	for i := range extra {
		fmt.Fprintf(&header, "column_%d,", i)
	}
	cells := strings.Repeat("1234567.25,", extra)
	content := header.String() + "time,job_id,event_type\n" + cells + "1970-01-01T00:00:01Z,7,0\n" + cells + "1970-01-01T00:00:02Z,7,0\n"
	return strings.ReplaceAll(content, ",", delimiter)
}

func TestAHeaderMayFillTheFirstChunk(t *testing.T) {
	want := []inputtest.Row{{Time: 1e6, Job: 7, Task: rows.NoTask}, {Time: 2e6, Job: 7, Task: rows.NoTask}}
	for _, content := range []string{wideLog(15_000, ","), "A title\n" + wideLog(50_000, "\t")} {
		got, _, err := inputtest.ReadInOrder(t, content, inputtest.Request{})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%.20q: error %v, (-want +got):\n%s", content, err, diff)
		}
	}
}

func TestAnyNumberOfCommentsLeavesRowsToShowTheTimes(t *testing.T) {
	for comments := 95; comments < 205; comments++ {
		rows, report, err := inputtest.ReadInOrder(t, strings.Repeat("# note\n", comments)+wideLog(0, ","), inputtest.Request{})
		if err != nil || len(rows) != 2 || !report.Dated {
			t.Errorf("%d comments: got %v, %v", comments, rows, err)
		}
	}
}

func TestACellMayStartLikeJSON(t *testing.T) {
	rows, report, err := inputtest.ReadInOrder(t, "Our jobs\njob_name,time,type\n{a},1709542800000000,SUBMIT\n", inputtest.Request{})
	if err != nil || len(rows) != 1 || report.Names[rows[0].Job] != "{a}" {
		t.Errorf("got %v, %v", rows, err)
	}
}

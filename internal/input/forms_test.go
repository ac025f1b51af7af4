package input

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

const (
	rowA   = "5,,6000000001,7,,0,ann,0,2,0.5,0.25,1e-05,0\n"
	rowB   = "9,1,12,3,44,4,bob,0,2,,,,\n"
	both   = rowA + rowB
	titles = "time,missing info,job ID,task index,machine ID,event type,user,scheduling class,priority," +
		"CPU request,memory request,disk space request,different machines restriction\n"
	short = "time,job_id,task_index,event_type\n"
)

var bothRows = []Row{{Time: 5, Job: 6000000001, Task: 7, Type: datatypes.Submit}, {Time: 9, Job: 12, Task: 3, Type: datatypes.Finish}}

const byteOrderMark = "\xef\xbb\xbf"

var priority = Column{Name: "priority", Kind: Integer, Optional: true, Of: TypesOf(datatypes.Submit)}

// request is [Options] with its settings as a user writes them.
type request struct {
	Table    spec.Table
	Year     datatypes.Year
	Layout   datatypes.Layout
	From, To datatypes.Micros
	Where    []string
	Columns  []Column
	Input    string
	Share    Share
	Only     Types
	WantsJob func(datatypes.JobID) bool
	Progress func(int64)

	NegativeTimes, NeedBatchLog, NeedTask, SkipTask, KeepGoing bool
}

func (r request) options(t testing.TB) Options {
	t.Helper()
	s, err := spec.Parse(spec.Settings{Year: r.Year, Layout: r.Layout, From: r.From, To: r.To, Where: r.Where})
	testenv.Must(t, err)
	return Options{
		Spec: s, Needs: Needs{Table: r.Table, Columns: r.Columns, NeedTask: r.NeedTask, NegativeTimes: r.NegativeTimes},
		Input: r.Input, Share: r.Share, Only: r.Only, WantsJob: r.WantsJob, Progress: r.Progress,
		NeedBatchLog: r.NeedBatchLog, SkipTask: r.SkipTask, KeepGoing: r.KeepGoing,
	}
}

// read reads content on three goroutines, and returns its rows by time. In place of its Index, a row has its
// first value, or -1 if that is empty.
func read(t testing.TB, name, content string, o request) ([]Row, Report, error) {
	t.Helper()
	file := store.File{Name: name, Path: testenv.WriteFile(t, t.TempDir(), "input", content), Size: int64(len(content))}
	found := make([][]Row, 3)
	sinks := make([]func(Batch), len(found))
	for i := range sinks {
		sinks[i] = func(b Batch) {
			for _, r := range b.Rows {
				if values := b.Values(r); len(values) > 0 && values[0].Present {
					r.Index = int32(values[0].Number.Digits)
				} else if len(values) > 0 {
					r.Index = -1
				}
				found[i] = append(found[i], r)
			}
		}
	}
	reports, err := Read(t.Context(), []store.File{file}, o.options(t), sinks...)
	if err != nil {
		return nil, Report{}, err
	}
	rows := slices.Concat(found...)
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Time, b.Time) })
	return rows, reports[0], nil
}

func rejectsOf(t testing.TB, r Report) (all []Reject) {
	for run, err := range r.AllRejects() {
		testenv.Must(t, err)
		all = append(all, run...)
	}
	return all
}

func newTestWorker(t testing.TB, o request, sink func(Batch)) *worker {
	g, err := newGroup(o.options(t), 1)
	testenv.Must(t, err)
	return g.newWorker(t.Context(), sink)
}

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	z.Name = "part.csv"
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return b.String()
}

func zstded(text string, options ...zstd.EOption) string {
	var b bytes.Buffer
	z, _ := zstd.NewWriter(&b, options...)
	_, _ = z.Write([]byte(text))
	_ = z.Flush()
	_ = z.Close()
	return b.String()
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func TestEveryFormGivesTheSameRows(t *testing.T) {
	swap := strings.ReplaceAll
	for name, content := range map[string]string{
		"published":                 both,
		"gzip members":              gzipped(rowA[:9]) + gzipped("") + gzipped(rowA[9:]+rowB),
		"gzip twice":                gzipped(gzipped(both)),
		"zstd frames":               zstded(rowA) + zstded(rowB),
		"zstd after a skipped part": "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + zstded(both),
		"bzip2":                     testenv.ReadFile(t, "testdata/two-rows.csv.bz2"),
		"CRLF":                      swap(both, "\n", "\r\n"),
		"CR":                        swap(titles+both, "\n", "\r"),
		"CR CR LF":                  swap(both, "\n", "\r\r\n"),
		"DOS end of file":           both + "\x1a",
		"UTF-16LE":                  utf16(swap(titles+both, ",", "\t"), unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with no mark":     utf16(both, unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16 in gzip":            gzipped(utf16(both, unicode.BigEndian, unicode.UseBOM)),
		"joined with marks":         byteOrderMark + titles + rowA + byteOrderMark + titles + rowB,
		"joined with titles":        "Tasks\n" + titles + rowA + "Tasks\n" + titles + rowB,
		"a header only later":       rowA + titles + rowB,
		"a header respelled":        short + "5,6000000001,7,0\nTime,Job ID,Task Index,Event Type\n9,12,3,4\n",
		"semicolons and no header":  swap(swap(both, ",", ";"), ".", ","),
		"tabs and no header":        swap(both, ",", "\t"),
		"spaces":                    swap(titles+both, ",", " ,\u00a0 "),
		"blank rows":                "\n,,,\n" + rowA + "  \n,,,,,,,,,,,,\n\"\",\"\"\n" + rowB + "\n\n",
		"a title":                   "Task events, May 2011,,\nExported 2024-01-02; 2 rows\n\n" + titles + both,
		"Excel's sep line":          "sep=;\n" + swap(titles+both, ",", ";"),
		"comments":                  "# columns: x, time, job_id, event_type\n" + rowA + "# more\n" + rowB,
		"many comments":             strings.Repeat("# licence\n", 250) + titles + both,
		"an index and no header":    "0," + rowA + "1," + rowB,
		"a comma at each row's end": swap(both, "\n", ",\n"),
		"that, but not the header":  titles + swap(both, "\n", ",\n"),
		"pandas' numbers":           "0,1,2,3,4,5,6,7,8,9,10,11,12\n" + rowA + "0,1,2,3,4,5,6,7,8,9,10,11,12\n" + rowB,
		"pandas' numbers, cut":      ",0,2,3,5\n0,5,6000000001,7,0\n1,9,12,3,4\n",
		"R's names":                 `"","V1","V3","V4","V6"` + "\n\"1\",5,6000000001,7,0\n\"2\",9,12,3,4\n",
		"floats":                    short + "5.0,6.000000001e+09,7.00,0.0\n9.0,12.0,3.0,4.0\n",
		"Java's doubles":            short + "5.0,6.000000001E9,7.0,0.0\n9.0,1.2E1,3.0,4.0\n",
		"pipes and no header":       swap(both, ",", "|"),
		"spaces and no header":      swap(both, ",", " "),
		"Hive's separator":          swap(both, ",", "\x01"),
		"aligned columns":           "  time      job_id task_index event_type\n0    5  6000000001          7          0\n1    9          12          3          4\n",
		"a title that names them":   "Time job type and task\n" + short + "5,6000000001,7,0\n9,12,3,4\n",
		"a database's table":        " time | job_id | task_index | event_type\n------+--------+---+---\n 5 | 6000000001 | 7 | 0\n 9 | 12 | 3 | 4\n",
		"R's row names":             `"time" "job_id" "task_index" "event_type"` + "\n\"4\" 5 6000000001 7 0\n\"17\" 9 12 3 4\n",
		"those, and an empty end":   "time,job_id,task_index,event_type,note\n\"1\",5,6000000001,7,0,\n\"2\",9,12,3,4,\n",
		"backslashes":               "note," + short + `"a \"b\", c",5,6000000001,7,0` + "\n" + `"C:\",9,12,3,4` + "\n",
		"nanoseconds":               "timeNs,job_id,task_index,event_type\n5999,6000000001,7,0\n9000,12,3,4\n",
		"seconds":                   "Time (in seconds),job_id,task_index,event_type\n5e-06,6000000001,7,0\n0.000009,12,3,4\n",
		"types by name":             "Type;TASK;Time (µs);JobId\nsubmit;7;5;6000000001\n FINISH ;3;9;12\n",
		"a line end in quotes":      "note," + short + "\"a,\n\"\"b\"\"\",5,6000000001,7,0\n#2 is 5\" wide,9,12,3,4\n",
		"2019 CSV":                  "time,type,collection_id,collection_type,instance_index\n5,0,6000000001,,7\n7,0,1,1,\n9,6,12,0,3\n",
		"2019 JSON": `{"time":"5","type":"0","collection_id":"6000000001","instance_index":7,"x":{"type":6,"y":["\"}"]}}` + "\r\n\n" +
			`{"time":7,"type":0,"collection_id":1,"collection_type":"1"}` + "\n" +
			` { "instance_index" : 3.0, "\u0074ype": "FINISH", "collection_type": null, "collection_id": 12, "time": 9 }`,
		"2011 JSON": `{"time":5,"job_id":6000000001,"task_index":7,"event_type":0}` + "\n" + `{"time":9,"job_id":12,"task_index":3,"event_type":4}`,
	} {
		got, _, err := read(t, "f", content, request{NeedTask: true})
		if diff := gocmp.Diff(bothRows, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAPartWithNoRowsIsFine(t *testing.T) {
	for _, content := range []string{"", "\n\n", gzipped(""), titles, "# nothing\n", byteOrderMark} {
		if rows, _, err := read(t, "part.csv", content, request{KeepGoing: true}); err != nil || len(rows) > 0 {
			t.Errorf("%q: got %v, %v", content, rows, err)
		}
	}
}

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
		rows, _, err := read(t, "f", tc.header+"\n1,2,4\n", request{Table: spec.Jobs, Year: tc.given, KeepGoing: true})
		if got := fmt.Sprint(rows, err); !strings.Contains(got, tc.want) {
			t.Errorf("%s in %d: got %s, want %s", tc.header, tc.given, got, tc.want)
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
		want := make([]Row, n)
		for i := range want {
			fmt.Fprintf(&text, row, i)
			want[i] = Row{Time: datatypes.Micros(i), Job: 1, Task: 2}
		}
		got, report, err := read(t, "f", text.String()+"x,1,2,0,\n", request{KeepGoing: true})
		lastLine := int64(2 + n*strings.Count(row, "\n"))
		if err != nil || !slices.Equal(want, got) || len(rejectsOf(t, report)) != 1 || rejectsOf(t, report)[0].Line != lastLine {
			t.Errorf("%s: got %d rows, rejects %v, error %v; want %d rows and a reject at line %d", name, len(got), rejectsOf(t, report), err, n, lastLine)
		}
	}
}

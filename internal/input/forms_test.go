package input

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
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

var priority = columns.Column{Name: "priority", Kind: columns.Integer, Optional: true, Of: columns.TypesOf(datatypes.Submit)}

// request is [Options] with its settings as a user writes them.
type request struct {
	Table    spec.Table
	Year     datatypes.Year
	Layout   datatypes.Layout
	From, To datatypes.Micros
	Where    []string
	Columns  []columns.Column
	Input    string
	Share    Share
	Only     columns.Types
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

// Row is a row with its first value as the Index, which is -1 if that is empty.
type Row struct {
	Time  datatypes.Micros
	Job   datatypes.JobID
	Task  int64
	Type  datatypes.EventType
	Index int32
}

const noTask = rows.NoTask

func rowsOf(b *rows.Block) (all []Row) {
	for i := range b.Len() {
		r := Row{Time: b.Times[i], Job: b.Jobs[i], Task: b.Tasks[i], Type: b.Types[i]}
		if len(b.Values) > 0 && len(b.Values[0].Numbers) > 0 {
			r.Index = -1
			if n := b.Values[0].Numbers[i]; n.Present {
				r.Index = int32(n.Digits)
			}
		}
		all = append(all, r)
	}
	return all
}

// textsOf spells the values of a row.
func textsOf(b *rows.Block, row int) (texts []string) {
	for _, v := range b.Values {
		switch {
		case len(v.Texts) > 0:
			texts = append(texts, string(v.Texts[row]))
		case v.Numbers[row].Present:
			texts = append(texts, v.Numbers[row].Decimal().String())
		default:
			texts = append(texts, "")
		}
	}
	return texts
}

// read reads content on three goroutines, and returns its rows by time.
func read(t testing.TB, name, content string, o request) ([]Row, Report, error) {
	t.Helper()
	file := store.File{Name: name, Path: testenv.WriteFile(t, t.TempDir(), "input", content), Size: int64(len(content))}
	found := make([][]Row, 3)
	sinks := make([]func(*rows.Block), len(found))
	for i := range sinks {
		sinks[i] = func(b *rows.Block) {
			found[i] = append(found[i], rowsOf(b)...)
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

func newTestWorker(t testing.TB, o request, sink func(*rows.Block)) *worker {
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

var appsByTime = datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=none"}

// valuesAsText reads the rows' values, each row's joined by "|".
func valuesAsText(t *testing.T, content string, o request) (texts []string, err error) {
	t.Helper()
	_, err = Read(t.Context(), embedded(t, content), o.options(t), func(b *rows.Block) {
		for row := range b.Len() {
			texts = append(texts, strings.Join(textsOf(b, row), "|"))
		}
	})
	return texts, err
}

func embedded(t *testing.T, content string) []store.File {
	address := "test://" + t.Name()
	store.Embed(address, []byte(content))
	return []store.File{{Name: "f", Path: address}}
}

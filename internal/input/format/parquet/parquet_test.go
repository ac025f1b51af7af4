package parquet_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	library "github.com/parquet-go/parquet-go"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

func parquetSamples(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.parquet*")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples (%v)", err)
	}
	return paths
}

func parquetSample(t testing.TB, name string) string {
	return testenv.ReadFile(t, "testdata/"+name+".parquet")
}

func TestParquetOfEachToolGivesTheRowsOfTheText(t *testing.T) {
	for _, path := range parquetSamples(t) {
		name, text, o := filepath.Base(path), "rules/task_events.csv", inputtest.Request{NeedTask: true}
		if strings.HasPrefix(name, "2019") {
			text = "rules-2019/instance_events.json"
		} else if strings.HasPrefix(name, "dated") {
			o.From, o.FromKind, o.To = 1, datatypes.AsDate, datatypes.AfterTrace
		}
		want, wantReport, err := inputtest.ReadInOrder(t, testenv.ReadFile(t, testenv.Testdata(t, text)), o)
		testenv.Must(t, err)
		got, report, err := inputtest.ReadInOrder(t, testenv.ReadFile(t, path), o)
		dated := strings.HasPrefix(name, "dated") && !strings.Contains(name, "durations")
		if diff := cmp.Diff(want, got); err != nil || diff != "" || report.Counts != wantReport.Counts || report.Form != "Parquet" || report.Dated != dated {
			t.Errorf("%s: error %v, report %+v, rows (-want +got):\n%.500s", name, err, report, diff)
		}
	}
}

// The same cells as CSV go through the general parser alone, and so check the short cut for plain rows.
func TestParquetAgreesWithCSVOnRandomRows(t *testing.T) {
	type row struct {
		Time     *int64 `parquet:"time"`
		Job      *int64 `parquet:"collection_id,dict"`
		Task     *int64 `parquet:"instance_index"`
		Type     *int64 `parquet:"type,dict"`
		Kind     *int64 `parquet:"collection_type"`
		Priority *int64 `parquet:"priority"`
	}
	random := rand.New(rand.NewPCG(1, 2))
	rows, text := make([]row, 20_000), []byte("time,collection_id,instance_index,type,collection_type,priority,filler\n")
	var rarity int
	draw := func(below int64) *int64 {
		n := random.Int64N(below)
		switch random.IntN(rarity) {
		case 0:
			text = append(text, ',')
			return nil
		case 1:
			n = []int64{-1, -2, -3, 11, 300, math.MaxInt32 + 1, math.MaxInt64}[random.IntN(7)]
		}
		text = fmt.Appendf(text, "%d,", n)
		return &n
	}
	for i := range rows {
		// The later rows are seldom odd, so that whole batches are plain.
		times, kinds := int64(1000), int64(2)
		if rarity = 100; i >= 2000 {
			rarity, times, kinds = 10_000, 3000, 1
		}
		rows[i] = row{draw(times), draw(50), draw(9), draw(4), draw(kinds), draw(400)}
		text = append(text, "x\n"...)
	}
	content := inputtest.Parquet(t, rows, library.MaxRowsPerRowGroup(4500), library.PageBufferSize(30_000))
	for _, o := range []inputtest.Request{
		{}, {NeedTask: true, Columns: []columns.Column{inputtest.Priority}}, {From: 200, To: 700}, {From: 2, To: 2999, Only: columns.TypesOf(datatypes.Submit)},
		{Layout: datatypes.Layout{TimeUnit: "s", EventTypes: "1=submit,2=finish"}}, {Layout: datatypes.Layout{TimeUnit: "ns"}},
		{Layout: datatypes.Layout{TaskColumns: "job_name=collection_id,type=none", TimeUnit: "us"}},
	} {
		o.KeepGoing = true
		want, wantReport, err := inputtest.ReadInOrder(t, string(text), o)
		testenv.Must(t, err)
		got, report, err := inputtest.ReadInOrder(t, content, o)
		testenv.Must(t, err)
		if !reflect.DeepEqual(want, got) || report.Counts != wantReport.Counts || !sameNames(got, report, wantReport) ||
			!sameRejects(t, report, wantReport) {
			t.Errorf("%+v: got %+v with %d rejects, want %+v with %d", o, report.Counts, len(inputtest.Rejects(t, report)), wantReport.Counts, len(inputtest.Rejects(t, wantReport)))
		}
	}
}

// FuzzParquetFastPath compares a log with names and timestamps with the same cells as CSV.
func FuzzParquetFastPath(f *testing.F) {
	for seed := range uint64(24) {
		f.Add(seed)
	}
	type row struct {
		Millis int64   `parquet:"millis,timestamp(millisecond:local)"`
		Nanos  int64   `parquet:"nanos,timestamp(nanosecond),dict"`
		Text   string  `parquet:"text"`
		App    *string `parquet:"app,dict"`
		Plain  *string `parquet:"plain"`
		Step   *string `parquet:"step,dict"`
		What   *string `parquet:"what,dict"`
		Code   int32   `parquet:"code"`
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		rarity := []int{30, 3000, 1 << 30}[random.IntN(3)]
		word := func(usual ...string) string {
			if random.IntN(rarity) == 0 {
				return pick("", " ", "\xff", " a", "NA", "7")
			}
			return pick(usual...)
		}
		orNull := func(text string) *string { return map[bool]*string{true: &text}[text != ""] }
		starts := []time.Time{time.Date(2024, 3, 31, 0, 0, 0, 0, time.UTC), time.Date(2024, 10, 27, 0, 0, 0, 0, time.UTC), time.Unix(-3000, 0).UTC()}
		at := starts[random.IntN(len(starts))]
		rows, text := make([]row, 2500), []byte("millis,nanos,text,app,plain,step,what,code\n")
		for i := range rows {
			at = at.Add(time.Duration(random.Int64N(10e9)))
			local := at.Truncate(time.Millisecond).Format("2006-01-02T15:04:05.999")
			app, step, what, code := word("a", "b", "é"), word("1", "2", "x"), word("queued", "done"), random.IntN(3)
			rows[i] = row{at.UnixMilli(), at.UnixNano(), local, orNull(app), orNull(app), orNull(step), orNull(what), int32(code)}
			text = fmt.Appendf(text, "%s,%s,%[1]s,\"%[3]s\",\"%[3]s\",\"%s\",\"%s\",%d\n", local, at.Format(time.RFC3339Nano), app, step, what, code)
		}
		o := inputtest.Request{KeepGoing: true, NegativeTimes: random.IntN(2) == 0, Layout: datatypes.Layout{
			TaskColumns: "time=" + pick("millis", "nanos", "text") + ",job_name=" + pick("app", "plain", "code") + pick("", ",task_name=step", ",task_name=step", ",task=step") + ",type=" + pick("what", "what", "code", "none"),
			EventTypes:  "queued=submit,0=submit,1=finish,done=" + pick("finish", "other,*=other"), TimeZone: pick("", "Europe/Paris"),
			RepeatedHour: pick("", "earlier", "later"),
		}}
		switch random.IntN(6) {
		case 0:
			o.Columns = []columns.Column{{Name: "code", Kind: columns.Number}, {Name: "step"}}
		case 1:
			o.From, o.FromKind = datatypes.Micros(at.Add(-time.Hour).UnixMicro()), datatypes.AsDate
		case 2, 3, 4:
			o.Only, o.SkipTask = columns.TypesOf(datatypes.Submit), true
		}
		want, wantReport, wantErr := inputtest.ReadInOrder(t, string(text), o)
		got, report, err := inputtest.ReadInOrder(t, inputtest.Parquet(t, rows, library.MaxRowsPerRowGroup(1100), library.PageBufferSize(7000)), o)
		for _, rows := range [][]inputtest.Row{want, got} {
			for i := range rows {
				if o.SkipTask {
					rows[i].Task = noTask
				}
			}
		}
		if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(want, got) || report.Counts != wantReport.Counts || !sameNames(got, report, wantReport) ||
			len(report.Warnings) != len(wantReport.Warnings) ||
			!sameRejects(t, report, wantReport) {
			t.Errorf("%+v: got %+v, %d rejects and %v; want %+v, %d and %v", o, report.Counts, report.RejectCount(), err, wantReport.Counts, wantReport.RejectCount(), wantErr)
		}
	})
}

func TestParquetLeavesOutOnlyTheRowsOfUnwantedJobs(t *testing.T) {
	type row struct {
		Time int64 `parquet:"time"`
		Job  int64 `parquet:"collection_id,dict"`
		Type int32 `parquet:"type,dict"`
	}
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]row, 5003)
	for i := range rows {
		rows[i] = row{int64(i + 1), int64(i/100 + random.IntN(9)), random.Int32N(7)}
	}
	content := inputtest.Parquet(t, rows, library.MaxRowsPerRowGroup(1100), library.PageBufferSize(3000))
	o := inputtest.Request{Only: columns.TypesOf(datatypes.Submit, datatypes.Kill)}
	all, wantReport, err := inputtest.ReadInOrder(t, content, o)
	testenv.Must(t, err)
	o.WantsJob = func(id datatypes.JobID) bool { return id%3 == 0 }
	got, report, err := inputtest.ReadInOrder(t, content, o)
	testenv.Must(t, err)
	want := slices.DeleteFunc(all, func(r inputtest.Row) bool { return !o.WantsJob(r.Job) })
	if diff := cmp.Diff(want, got) + cmp.Diff(wantReport.Counts, report.Counts); diff != "" || len(want) == 0 {
		t.Errorf("%d rows (-want +got):\n%s", len(want), diff)
	}
}

func TestABadRowShowsATaskThatNobodyAskedFor(t *testing.T) {
	type row struct {
		Time *int64 `parquet:"ts"`
		App  string `parquet:"app"`
		Step string `parquet:"step,dict"`
	}
	content := inputtest.Parquet(t, []row{{new(int64(5)), "a", "map"}, {nil, "a", "reduce"}})
	layout := datatypes.Layout{TaskColumns: "time=ts,job_name=app,task_name=step,type=none", TimeUnit: "us"}
	_, report, err := inputtest.ReadInOrder(t, content, inputtest.Request{Layout: layout, SkipTask: true, KeepGoing: true})
	testenv.Must(t, err)
	want := []rows.Reject{{Line: 2, Reason: "the time is empty", Text: "ts= app=a step=reduce"}}
	if diff := cmp.Diff(want, inputtest.Rejects(t, report)); diff != "" {
		t.Errorf("rejects (-want +got):\n%s", diff)
	}
}

func TestParquetKeepsTheNamesOfMoreJobsThanAreRemembered(t *testing.T) {
	type row struct {
		Time int64  `parquet:"ts"`
		App  string `parquet:"app,dict"`
	}
	rows := make([]row, 160_000)
	for i := range rows {
		rows[i] = row{int64(i), fmt.Sprint(i % 2 * i)}
	}
	got, report, err := inputtest.Read(t, "f", inputtest.Parquet(t, rows), inputtest.Request{Layout: appsByTime})
	for _, r := range got {
		if want := rows[r.Time].App; report.Names[r.Job] != want {
			t.Fatalf("row %d: got the name %q, want %q", r.Time, report.Names[r.Job], want)
		}
	}
	testenv.Must(t, err)
}

func TestAnyColumnOfParquet(t *testing.T) {
	type use struct {
		Share float64 `parquet:"share"`
	}
	type row struct {
		Time int64    `parquet:"ts"`
		App  string   `parquet:"app"`
		OK   *bool    `parquet:"ok"`
		Use  *use     `parquet:"use"`
		Tags []string `parquet:"tags"`
	}
	content := inputtest.Parquet(t, []row{{1, "a", new(true), &use{1.125}, nil}, {2, "a", nil, nil, nil}, {3, "a", new(false), &use{2}, nil}})
	o := inputtest.Request{Layout: appsByTime, Columns: []columns.Column{{Name: "ok"}, {Name: "ok", Kind: columns.Number}, {Name: "use.share"}, {Name: "use.share", Kind: columns.Number}, {Name: "1"}}}
	got := inputtest.Values(t, content, o)
	if diff := cmp.Diff([]string{"true|1|1.125|1.125|1", "||||2", "false|0|2|2|3"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	o.Columns = []columns.Column{{Name: "tags"}}
	if _, _, err := inputtest.Read(t, "f", content, o); !strings.Contains(fmt.Sprint(err), `has the column "tags", but it holds lists`) {
		t.Errorf("got %v", err)
	}
}

func TestAParquetKeyNeedsNoValue(t *testing.T) {
	type row struct {
		Time int64  `parquet:"ts"`
		App  string `parquet:"app"`
	}
	content := inputtest.Parquet(t, []row{{1, "a"}}, library.KeyValueMetadata("key", ""))
	// The key takes the two bytes of its value's field, so that the footer keeps its length.
	changed := strings.Replace(content, "\x03key\x18\x00", "\x05keyyy", 1)
	if rows, _, err := inputtest.Read(t, "f", changed, inputtest.Request{Layout: appsByTime}); changed == content || err != nil || len(rows) != 1 {
		t.Errorf("got %v and %v", rows, err)
	}
}

func TestSlurmsColumnsInParquet(t *testing.T) {
	type row struct {
		JobID  string  `parquet:"JobID"`
		User   *string `parquet:"User"`
		Submit int64   `parquet:"Submit,timestamp(millisecond:local)"`
		Start  *int64  `parquet:"Start,timestamp(millisecond:local)"`
		NCPUS  float64 `parquet:"NCPUS"`
	}
	const at = 1709542800000
	content := inputtest.Parquet(t, []row{{"7", new("ann"), at, new(int64(at + 5000)), 4}, {"7.batch", nil, at, nil, 4}, {"8_[1-2]", new("bob"), at, nil, 1}})
	got := inputtest.Values(t, content, inputtest.Request{Columns: []columns.Column{{Name: "user"}, {Name: "cores"}, {Name: "wait_s", Kind: columns.Number}}})
	if diff := cmp.Diff([]string{"ann|4|5", "bob|1|", "bob|1|"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAUsersOwnLogAsParquet(t *testing.T) {
	type meta struct {
		Job string `parquet:"job"`
	}
	type row struct {
		Tags  []string `parquet:"tags,list"`
		At    int64    `parquet:"at,timestamp(millisecond:local)"`
		Meta  *meta    `parquet:"meta"`
		State string   `parquet:"state,dict"`
	}
	noon := time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)
	content := inputtest.Parquet(t, []row{{[]string{"a", "b"}, noon.UnixMilli(), &meta{"=ada"}, "queued"}, {nil, 0, nil, "queued"}})
	layout := datatypes.Layout{TaskColumns: "time=at,job_name=meta.job,type=state", EventTypes: "queued=submit", TimeZone: "America/New_York"}
	rows, report, err := inputtest.Read(t, "f", content, inputtest.Request{Layout: layout, KeepGoing: true})
	testenv.Must(t, err)
	want := []inputtest.Row{{Time: datatypes.Micros(noon.Add(4 * time.Hour).UnixMicro()), Job: datatypes.JobNamed("=ada"), Task: noTask, Type: datatypes.Submit}}
	if diff := cmp.Diff(want, rows); diff != "" || report.Names[want[0].Job] != "=ada" || !report.Dated ||
		len(inputtest.Rejects(t, report)) != 1 || inputtest.Rejects(t, report)[0].Line != 2 || inputtest.Rejects(t, report)[0].Text != "at=1970-01-01T00:00:00 meta.job= state=queued" {
		t.Errorf("report %+v, rows (-want +got):\n%s", report, diff)
	}
}

func TestParquetTakesAColumnFromItsFolder(t *testing.T) {
	type row struct {
		Time int64 `parquet:"time"`
		Job  int64 `parquet:"job_id"`
	}
	rows, _, err := inputtest.Read(t, "t/event_type=4/f", inputtest.Parquet(t, []row{{5, 6}}), inputtest.Request{})
	if want := []inputtest.Row{{Time: 5, Job: 6, Task: noTask, Type: datatypes.Finish}}; err != nil || !cmp.Equal(rows, want) {
		t.Errorf("got %v and %v, want %v", rows, err, want)
	}
}

func TestAnUnwantedTaskColumnIsReadOnlyIfItCouldMakeARowBad(t *testing.T) {
	type row struct {
		Time int64 `parquet:"time"`
		Job  int64 `parquet:"job_id"`
		Task int64 `parquet:"task_index"`
		Type int64 `parquet:"event_type"`
	}
	if rows, _, err := inputtest.Read(t, "f", inputtest.Parquet(t, []row{{Task: 7}}), inputtest.Request{SkipTask: true}); err != nil || rows[0].Task != noTask {
		t.Errorf("got %v and %v", rows, err)
	}
	if _, _, err := inputtest.Read(t, "f", inputtest.Parquet(t, []row{{Task: -7}}), inputtest.Request{SkipTask: true}); !strings.Contains(fmt.Sprint(err), "is negative") {
		t.Errorf("got %v", err)
	}
}

func TestParquetInAPipeOrAnArchive(t *testing.T) {
	content := parquetSample(t, "polars")
	want, _, err := inputtest.ReadInOrder(t, content, inputtest.Request{})
	testenv.Must(t, err)
	for _, packed := range []string{inputtest.Gzip(content), inputtest.Zstd(content)} {
		if got, _, err := inputtest.ReadInOrder(t, packed, inputtest.Request{}); err != nil || !cmp.Equal(got, want) {
			t.Errorf("got %d rows and %v, want %d", len(got), err, len(want))
		}
	}
	pipe := filepath.Join(t.TempDir(), "pipe")
	testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
	go func() { _ = os.WriteFile(pipe, []byte(content), 0) }()
	for path, size := range map[string]int{pipe: len(content), "testdata/arrow-small-pages.parquet": len(parquetSample(t, "arrow-small-pages"))} {
		var progress atomic.Int64
		reports, err := input.Read(t.Context(), []store.File{{Name: path, Path: path}}, inputtest.Request{Progress: func(n int64) { progress.Add(n) }}.Options(t), func(*rows.Block) {})
		if err != nil || reports[0].Rows != int64(len(want)) || progress.Load() != int64(size) {
			t.Errorf("%s: got %v and %v, with progress of %d bytes in %d", path, reports, err, progress.Load(), size)
		}
	}
}

func TestParquetRefusals(t *testing.T) {
	whole := parquetSample(t, "duckdb")
	for want, content := range map[string]string{
		"f, row 3: the job ID is empty":                     inputtest.JobsAsParquet(t, new(int64(1)), new(int64(1)), nil),
		"f, row 2: the job ID is empty":                     inputtest.JobsAsParquet(t, 1, math.NaN()),
		`f, row 1: the job ID "1.5" is not a whole number`:  inputtest.JobsAsParquet(t, 1.5),
		`f, row 1: the job ID "1.6777216e+07" has lost`:     inputtest.JobsAsParquet(t, float32(1<<24+1)),
		`f, row 1: the job ID "1e+18" has lost`:             inputtest.JobsAsParquet(t, 1e18),
		`f, row 1: the job ID "9223372036854775808" is lar`: inputtest.JobsAsParquet(t, uint64(1<<63)),
		`f has the job ID in the column "job_id", which`:    inputtest.JobsAsParquet(t, []int64{1, 2}),
		"f is incomplete: its Parquet footer is missing":    whole[:len(whole)-1],
		"f is incomplete: its gzip data is cut short":       inputtest.Gzip(whole)[:len(inputtest.Gzip(whole))-9],
		"f is damaged (Parquet: ":                           whole[:100] + whole[101:],
		"f is encrypted Parquet":                            "PARE" + whole[4:len(whole)-4] + "PARE",
	} {
		if _, _, err := inputtest.Read(t, "f", content, inputtest.Request{}); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, _, err := inputtest.Read(t, "f", parquetSample(t, "dated-pandas-durations"), inputtest.Request{Layout: datatypes.Layout{TimeUnit: "us"}})
	if want := "in ns, but `TimeUnit` is us"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAChangedByteInParquetIsSeenByTheChecksumOrTheRange(t *testing.T) {
	const job = "\x69\x00\x00\x00\x00\x00\x00\x00" // 105
	for want, content := range map[string]string{
		"checksum":          parquetSample(t, "arrow-small-pages"),
		"outside the range": parquetSample(t, "arrow-plain"),
	} {
		changed := strings.Replace(content, job, job[:6]+"\x01\x00", 1)
		if _, _, err := inputtest.Read(t, "f", changed, inputtest.Request{KeepGoing: true}); !errors.Is(err, unpack.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// readParquetBytes reads whole events, and so every column, without a file on the disk.
func readParquetBytes(ctx context.Context, content []byte) error {
	const address = "fuzz://parquet"
	store.Embed(address, content)
	f := store.File{Name: "f", Path: address}
	var o input.Options
	for _, name := range columns.Published[spec.Tasks] {
		o.Columns = append(o.Columns, columns.Column{Name: name, Optional: true})
	}
	_, err := input.Read(ctx, []store.File{f}, o, func(*rows.Block) {})
	return err
}

func TestDamagedParquetEndsInASentence(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, path := range parquetSamples(t) {
		whole := testenv.ReadFile(t, path)
		for range 60 {
			at := 4 + random.IntN(len(whole)-4)
			if err := readParquetBytes(t.Context(), []byte(whole[:at])); !errors.Is(err, unpack.ErrCutShort) {
				t.Fatalf("%s cut at %d: %v", path, at, err)
			}
			changed := []byte(whole)
			copy(changed[at:], []byte{byte(random.Uint32()), 0xff, 0xff, 0xff, 0x07}[:1+4*random.IntN(2)])
			if err := readParquetBytes(t.Context(), changed); err != nil && !strings.HasPrefix(err.Error(), "f") {
				t.Fatalf("%s changed at %d: %v", path, at, err)
			}
		}
	}
}

func FuzzParquet(f *testing.F) {
	for _, path := range parquetSamples(f) {
		f.Add([]byte(testenv.ReadFile(f, path)))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		// A few bytes may rightly stand for billions of rows.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := readParquetBytes(ctx, content); err != nil && ctx.Err() == nil && !strings.HasPrefix(err.Error(), "f") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

const noTask = rows.NoTask

var appsByTime = datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=none", TimeUnit: "us"}

func sameNames(found []inputtest.Row, a, b input.Report) bool {
	return !slices.ContainsFunc(found, func(r inputtest.Row) bool { return a.Names[r.Job] != b.Names[r.Job] })
}

// sameRejects allows for the header of the text.
func sameRejects(t *testing.T, parquet, text input.Report) bool {
	return slices.EqualFunc(inputtest.Rejects(t, parquet), inputtest.Rejects(t, text), func(a, b rows.Reject) bool { return a.Line+1 == b.Line && a.Reason == b.Reason })
}

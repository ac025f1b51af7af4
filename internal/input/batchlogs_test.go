package input_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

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
	for _, log := range []struct {
		name, header string
		record       func(job int) string
	}{
		{"sacct", "JobID|JobName|User|Submit|SubmitLine\n", func(job int) string {
			return fmt.Sprintf("%d|%s|ada|2024-03-04T09:00:00|%s%s\n", job, typed(), typed(), []string{"", " | tee"}[job%2])
		}},
		{"LSF", "", func(job int) string { return inputtest.LSFRecord(job, typed()) }},
		{"SWF", "; Preemption: Yes\n", func(job int) string {
			return inputtest.SWFRow(job, 5, 2, 3) + strings.Repeat(inputtest.SWFRow(job, -1, 2, 3), random.IntN(3)) + inputtest.SWFRow(job, -1, 3, 3)
		}},
	} {
		content := []byte(log.header)
		for job := range jobs {
			content = append(content, log.record(job+1)...)
		}
		rows, report, err := inputtest.Read(t, "f", string(content), inputtest.Request{NeedTask: true})
		tasks := map[int64]bool{}
		for _, r := range rows {
			tasks[r.Task] = true
		}
		if err != nil || len(rows) != jobs || len(tasks) != jobs || len(report.PassedOver) > 0 {
			t.Errorf("%s: %d rows of %d jobs, want %d; passed over %v; error %v", log.name, len(rows), len(tasks), jobs, report.PassedOver, err)
		}
		// Asking for sacct's free text turns its fast path off.
		rows, _, err = inputtest.Read(t, "f", string(content), inputtest.Request{NeedTask: true, Columns: []columns.Column{{Name: "SubmitLine", BatchLog: true}}})
		if err != nil || len(rows) != jobs || slices.ContainsFunc(rows, func(r inputtest.Row) bool { return !tasks[r.Task] }) {
			t.Errorf("%s: %d rows with SubmitLine, or other jobs; error %v", log.name, len(rows), err)
		}
	}
}

func TestTheLimitOnArraysIsForAllFiles(t *testing.T) {
	var files []store.File
	for _, id := range []string{"1_[1-10]", "2_[1-4999995]"} {
		files = append(files, store.File{Name: id, Path: testenv.WriteFile(t, t.TempDir(), "f", inputtest.SacctHeader+inputtest.SacctRow(id, "x", "ada"))})
	}
	if _, err := input.Read(t.Context(), files, inputtest.Request{}.Options(t), func(*rows.Block) {}); err == nil || !strings.Contains(err.Error(), "more than 5000000 tasks") {
		t.Errorf("got %v", err)
	}
}

func TestBatchLogsAsABrokersRecords(t *testing.T) {
	records, err := input.NewRecords(inputtest.Request{}.Options(t))
	testenv.Must(t, err)
	for _, value := range []string{
		inputtest.PBSRecord(1), inputtest.GridEngineRecord(1), inputtest.LSFRecord(1, "a\nb"), inputtest.SWFRow(1, 1709542800, 1, 3),
		`{"JobID":"1","User":"ada","Submit":"2024-03-04T09:00:00"}`,
	} {
		record, err := records.Decode([]byte(value))
		if err != nil || record.Len() != 1 || record.Times[0] != inputtest.Nine || !record.BatchLog {
			t.Errorf("%q: got %+v, %v", value, record, err)
		}
	}
}

// FuzzBatchLogs checks that the standard columns change nothing about the rows of a log in which they can be read.
func FuzzBatchLogs(f *testing.F) {
	for _, seed := range []string{
		inputtest.PBSRecord(1), inputtest.GridEngineRecord(1), inputtest.LSFRecord(1, "a\nb"), inputtest.SWFRow(1, 5, 2, 3) + inputtest.SWFRow(1, -1, 3, 3),
		inputtest.SacctHeader + inputtest.SacctRow("7_[1-3]", "a|\nb", "ada"),
	} {
		f.Add(seed)
	}
	var standard []columns.Column
	for _, name := range strings.Fields("user queue cores wait_s run_s ending failed") {
		standard = append(standard, columns.Column{Name: name, BatchLog: true})
	}
	f.Fuzz(func(t *testing.T, content string) {
		with, report, withErr := inputtest.Read(t, "f", content, inputtest.Request{Columns: standard})
		without, _, err := inputtest.Read(t, "f", content, inputtest.Request{})
		if withErr == nil && report.BatchLog && (err != nil || len(with) != len(without)) {
			t.Errorf("%d rows with the columns, and %d without: %v", len(with), len(without), err)
		}
	})
}

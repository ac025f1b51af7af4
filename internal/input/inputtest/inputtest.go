// Package inputtest reads made-up files, for the tests of the formats and of the reader.
package inputtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// Request is input.Options with its settings as a user writes them.
type Request struct {
	Table    spec.Table
	Year     datatypes.Year
	Layout   datatypes.Layout
	From, To datatypes.Micros
	FromKind datatypes.BoundKind
	Where    []string
	Columns  []columns.Column
	Share    input.Share
	Progress func(bytes int64)
	Only     columns.Types
	WantsJob func(datatypes.JobID) bool

	// Folds gives jobs in place of records. It is for one goroutine.
	Folds bool

	NegativeTimes, NeedBatchLog, NeedTask, SkipTask, KeepGoing bool
}

// Options parses the settings.
func (r Request) Options(t testing.TB) input.Options {
	t.Helper()
	s, err := spec.Parse(spec.Settings{Year: r.Year, Layout: r.Layout, From: r.From, FromKind: r.FromKind, To: r.To, Where: r.Where})
	testenv.Must(t, err)
	return input.Options{Share: r.Share, Progress: r.Progress, NeedBatchLog: r.NeedBatchLog, Request: columns.Request{
		Spec: s, Table: r.Table, Columns: r.Columns, Only: r.Only, WantsJob: r.WantsJob,
		NeedTask: r.NeedTask, SkipTask: r.SkipTask, NoNegativeTimes: !r.NegativeTimes, KeepGoing: r.KeepGoing, Folds: r.Folds,
	}}
}

// Row is a row that outlives its block.
type Row struct {
	Time datatypes.Micros
	Job  datatypes.JobID
	Task int64
	Type datatypes.EventType
	// Values has the text or the number of each of the request's Columns.
	Values []string
	// Fails means that the row fails a test.
	Fails bool
}

// Rows copies those of a block.
func Rows(b *rows.Block) []Row {
	copied := make([]Row, b.Len())
	for i := range copied {
		r := &copied[i]
		r.Time, r.Job, r.Task, r.Type = b.Times[i], b.Jobs[i], b.Tasks[i], b.Types[i]
		r.Fails = !b.Passes[i]
		for _, v := range b.Values {
			switch {
			case len(v.Texts) > 0:
				r.Values = append(r.Values, string(v.Texts[i]))
			case v.Numbers[i].Present:
				r.Values = append(r.Values, v.Numbers[i].Decimal().String())
			default:
				r.Values = append(r.Values, "")
			}
		}
	}
	return copied
}

// Read reads a file of that name and content on three goroutines, and returns its rows by time and job.
func Read(t testing.TB, name, content string, r Request) ([]Row, input.Report, error) {
	t.Helper()
	rows, report, err := read(t, name, content, r, 3)
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Job, b.Job)) })
	return rows, report, err
}

// ReadInOrder reads a file named f on one goroutine, and returns its rows as they stand there.
func ReadInOrder(t testing.TB, content string, r Request) ([]Row, input.Report, error) {
	t.Helper()
	return read(t, "f", content, r, 1)
}

func read(t testing.TB, name, content string, r Request, goroutines int) ([]Row, input.Report, error) {
	t.Helper()
	file := store.File{Name: name, Input: name, Path: testenv.WriteFile(t, t.TempDir(), "input", content), Size: int64(len(content))}
	found := make([][]Row, goroutines)
	sinks := make([]func(*rows.Block), goroutines)
	for i := range sinks {
		sinks[i] = func(b *rows.Block) { found[i] = append(found[i], Rows(b)...) }
	}
	fold, take := distinct.NewFold(distinct.NewSchema(r.Columns, -1, nil)), sinks[0]
	var records []byte
	if r.Folds {
		sinks[0] = func(b *rows.Block) {
			for row := range b.Len() {
				records = fold.Append(records, b, row)
			}
		}
	}
	reports, err := input.Read(t.Context(), []store.File{file}, r.Options(t), sinks...)
	if err != nil {
		return nil, input.Report{}, err
	}
	fold.Run(records, take)
	return slices.Concat(found...), reports[0], nil
}

// Values reads a file named f, and returns each row's values joined by "|", and then the error, if any.
func Values(t testing.TB, content string, r Request) (lines []string) {
	t.Helper()
	rows, _, err := ReadInOrder(t, content, r)
	for _, row := range rows {
		lines = append(lines, strings.Join(row.Values, "|"))
	}
	if err != nil {
		lines = append(lines, err.Error())
	}
	return lines
}

// Describe writes each row as time, job and type, with a job's name in quotes.
func Describe(rows []Row, report input.Report) string {
	var list []string
	for _, r := range rows {
		job := fmt.Sprint(r.Job)
		if report.Named {
			job = strconv.Quote(report.Names[r.Job])
		}
		list = append(list, fmt.Sprint(int64(r.Time), " ", job, " ", r.Type))
	}
	return strings.Join(list, "; ")
}

// Rejects unpacks those of a report.
func Rejects(t testing.TB, r input.Report) (all []rows.Reject) {
	t.Helper()
	for run, err := range r.AllRejects() {
		testenv.Must(t, err)
		all = append(all, run...)
	}
	return all
}

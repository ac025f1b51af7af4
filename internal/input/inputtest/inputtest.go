// Package inputtest reads made-up files, for the tests of the formats and of the reader.
package inputtest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"slices"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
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
	Where    []string
	Columns  []columns.Column
	Share    input.Share
	Only     columns.Types

	NegativeTimes, NeedTask, KeepGoing bool
}

// Options parses the settings.
func (r Request) Options(t testing.TB) input.Options {
	t.Helper()
	s, err := spec.Parse(spec.Settings{Year: r.Year, Layout: r.Layout, From: r.From, To: r.To, Where: r.Where})
	testenv.Must(t, err)
	needs := input.Needs{Table: r.Table, Columns: r.Columns, NeedTask: r.NeedTask, NegativeTimes: r.NegativeTimes}
	return input.Options{Spec: s, Needs: needs, Share: r.Share, Only: r.Only, KeepGoing: r.KeepGoing}
}

// Row is a row that outlives its block.
type Row struct {
	Time datatypes.Micros
	Job  datatypes.JobID
	Task int64
	Type datatypes.EventType
	// Values has the text or the number of each of the request's Columns.
	Values []string
}

// Rows copies those of a block.
func Rows(b *rows.Block) []Row {
	copied := make([]Row, b.Len())
	for i := range copied {
		r := &copied[i]
		r.Time, r.Job, r.Task, r.Type = b.Times[i], b.Jobs[i], b.Tasks[i], b.Types[i]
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

// Read reads a file of that name and content on three goroutines, and returns its rows by time.
func Read(t testing.TB, name, content string, r Request) ([]Row, input.Report, error) {
	t.Helper()
	rows, report, err := read(t, name, content, r, 3)
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.Time, b.Time) })
	return rows, report, err
}

// ReadInOrder reads a file named f on one goroutine, and returns its rows as they stand there.
func ReadInOrder(t testing.TB, content string, r Request) ([]Row, input.Report, error) {
	t.Helper()
	return read(t, "f", content, r, 1)
}

func read(t testing.TB, name, content string, r Request, goroutines int) ([]Row, input.Report, error) {
	t.Helper()
	file := store.File{Name: name, Path: testenv.WriteFile(t, t.TempDir(), "input", content), Size: int64(len(content))}
	found := make([][]Row, goroutines)
	sinks := make([]func(*rows.Block), goroutines)
	for i := range sinks {
		sinks[i] = func(b *rows.Block) { found[i] = append(found[i], Rows(b)...) }
	}
	reports, err := input.Read(t.Context(), []store.File{file}, r.Options(t), sinks...)
	if err != nil {
		return nil, input.Report{}, err
	}
	return slices.Concat(found...), reports[0], nil
}

// Rejects unpacks those of a report.
func Rejects(t testing.TB, r input.Report) (all []input.Reject) {
	t.Helper()
	for run, err := range r.AllRejects() {
		testenv.Must(t, err)
		all = append(all, run...)
	}
	return all
}

// Gzip returns text as an archive.
func Gzip(text string) string {
	var archive bytes.Buffer
	z := gzip.NewWriter(&archive)
	z.Name = "part.csv"
	_, _ = z.Write([]byte(text)) // A buffer takes anything.
	_ = z.Close()
	return archive.String()
}

// Two task events of the 2011 trace, a header for them, a header with only the needed columns, and an event
// of the 2019 trace.
const (
	RowA   = "5,,6000000001,7,,0,ann,0,2,0.5,0.25,1e-05,0\n"
	RowB   = "9,1,12,3,44,4,bob,0,2,,,,\n"
	Both   = RowA + RowB
	Titles = "time,missing info,job ID,task index,machine ID,event type,user,scheduling class,priority," +
		"CPU request,memory request,disk space request,different machines restriction\n"
	ShortTitles = "time,job_id,task_index,event_type\n"
	Object      = `{"time":1,"type":0,"collection_id":2,"instance_index":3}` + "\n"
)

// BothRows is what [Both] holds.
var BothRows = []Row{{Time: 5, Job: 6000000001, Task: 7, Type: datatypes.Submit}, {Time: 9, Job: 12, Task: 3, Type: datatypes.Finish}}

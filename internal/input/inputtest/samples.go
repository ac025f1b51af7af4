package inputtest

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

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

// Zstd returns text as an archive.
func Zstd(text string, options ...zstd.EOption) string {
	var archive bytes.Buffer
	z, _ := zstd.NewWriter(&archive, options...) // The tests' options are good, and a buffer takes anything.
	_, _ = z.Write([]byte(text))
	_ = z.Flush()
	_ = z.Close()
	return archive.String()
}

// Parquet returns a file of some structs.
func Parquet[T any](t testing.TB, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	testenv.Must(t, parquet.Write(&file, rows, options...))
	return file.String()
}

// JobsAsParquet returns a file with a SUBMIT for each job, and two in a row group.
func JobsAsParquet[T any](t testing.TB, jobs ...T) string {
	t.Helper()
	type row struct {
		Time int64 `parquet:"time"`
		Job  T     `parquet:"job_id"`
		Type int32 `parquet:"event_type"`
	}
	rows := make([]row, len(jobs))
	for i, job := range jobs {
		rows[i].Job = job
	}
	return Parquet(t, rows, parquet.MaxRowsPerRowGroup(2))
}

// Priority asks for that attribute of the SUBMITs.
var Priority = columns.Column{Name: "priority", Kind: columns.Integer, Optional: true, Of: columns.TypesOf(datatypes.Submit)}

// Standard asks for the standard columns of a batch log, as text.
func Standard(names string) Request {
	r := Request{NeedTask: true}
	for name := range strings.FieldsSeq(names) {
		column := columns.Column{Name: name}
		if name == "task" {
			column = columns.Column{NameOf: spec.Task}
		}
		r.Columns = append(r.Columns, column)
	}
	return r
}

// Nine is 2024-03-04T09:00:00Z, when the jobs of the records below were submitted.
const Nine = 1709542800e6

// SacctHeader goes with [SacctRow].
const SacctHeader = "JobID|JobName|User|Submit|Start|Comment\n"

// SacctRow returns a job that waits.
func SacctRow(id, name, user string) string {
	return fmt.Sprintf("%s|%s|%s|2024-03-04T09:00:00|Unknown|\n", id, name, user)
}

// SWFRow returns a job that ran for 10 s on one core.
func SWFRow(job, submit, status, user int) string {
	return fmt.Sprintf("%5d %8d  -1 10 1 -1 -1 -1 -1 -1 %d %d 1 -1 -1 -1 -1 -1\n", job, submit, status, user)
}

// PBSRecord returns the end of a job of the user ada.
func PBSRecord(job int) string {
	return fmt.Sprintf("03/04/2024 09:00:00;E;%d.srv;user=ada account=\"a b\" ctime=1709542800 Exit_status=0 Resource_List.nodes=2:ppn=2\n", job)
}

// GridEngineRecord returns a job of the user ada.
func GridEngineRecord(job int) string {
	return fmt.Sprintf("q:n:g:ada:job:%d:sge:0:1709542800:%sNONE:d:NONE:1:0:0:0:0:-l h_rt=1:00:00:0.0:NONE:1:0:0\n", job, strings.Repeat("0:", 22))
}

// LSFRecord returns a job of the user ada.
func LSFRecord(job int, command string) string {
	return fmt.Sprintf(`"JOB_FINISH" "10.1" 1709542809 %d 1 0 1 1709542800 0 0 0 "ada" "q" %s0 1 "n1" 64 1.0 "job" "%s" %s"" "" 0 1 "" "" 0`+"\n",
		job, strings.Repeat(`"" `, 9), command, strings.Repeat("0 ", 19))
}

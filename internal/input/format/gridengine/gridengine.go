// Package gridengine is the file accounting of Grid Engine and its descendants, with a record for each attempt
// to run a job: 45 fields or more with colons between, or JSON in Open Cluster Scheduler.
package gridengine

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/jobstages/internal/spec"

	"golang.org/x/text/encoding/charmap"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/job/batchjob"
)

// Format is the accounting file with colons.
var Format = format.LineFormat("Grid Engine", isRecord, open)

// titles are the manual's, but for field 12. That is its "failed", which would hide the standard column.
var titles = strings.Fields(`qname hostname group owner job_name job_number account priority submission_time start_time
	end_time failed_code exit_status ru_wallclock ru_utime ru_stime ru_maxrss ru_ixrss ru_ismrss ru_idrss ru_isrss
	ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw project
	department granted_pe slots task_number cpu mem io category iow pe_taskid maxvmem arid ar_submission_time`)

// The places of some of the titles.
const (
	owner     = 3
	jobNumber = 5
	submitted = 8
	category  = 39
)

var scheduler = columns.Scheduler{
	Submit: "submission_time", User: "owner", Task: "job_number", Start: "start_time", End: "end_time", Queue: "qname",
	Account: "account", Cores: columns.Count{Titles: []string{"slots"}}, Named: true, Dated: true, AtEnd: true,
}

// partID is a pe_taskid, such as 1.node7.
var partID = regexp.MustCompile(`^[\w.-]*[A-Za-z][\w.-]*$|^\d+(\.\d+){2,}$`)

// Schema knows the records by their keys, as Open Cluster Scheduler writes them.
func Schema(head *format.Head, keys []string) (*columns.Layout, error) {
	for _, key := range []string{"job_number", "task_number", "submission_time", "owner", "qname"} {
		if !slices.Contains(keys, key) || head.Flags.Maps(spec.Type) {
			return nil, nil
		}
	}
	return newLayout(head, head.WithKeys(keys, "pe_taskid"), "failed")
}

func newLayout(head *format.Head, titles []string, failedTitle string) (*columns.Layout, error) {
	l, err := head.BatchLayout(titles, scheduler)
	if err != nil {
		return nil, err
	}
	read := func(title string) columns.Source { return l.Read(l.Own(title)) }
	job, index, part, failed, exit := read("job_number"), read("task_number"), read("pe_taskid"), read(failedTitle), read("exit_status")
	l.Rule = func(cells [][]byte, out columns.Output) error {
		number, err := cell.Whole(job.Of(cells))
		switch part := part.Of(cells); {
		case err != nil:
			return cell.Explain("job_number", string(job.Of(cells)), err)
		case string(part) != "NONE" && !cell.Absent(part):
			out.PassOver("parts of parallel jobs", cells)
			return nil
		case isZero(l.Roles[spec.Time].Of(cells)) && !isZero(failed.Of(cells)):
			out.PassOver("attempts that could not start", cells)
			return nil
		case isZero(l.Roles[spec.Time].Of(cells)):
			return format.ErrNoSubmitTime("0")
		}
		told := columns.Told{Status: batchjob.Status{Phase: batchjob.Ended, Ending: ending(failed.Of(cells), exit.Of(cells))}}
		if isZero(l.Record.End.Of(cells)) { // The attempt could not start, and any other is later.
			told.Phase = batchjob.Queued
		}
		if !isZero(index.Of(cells)) && !head.Flags.Maps(spec.Task) {
			told.Task = fmt.Appendf(nil, "%d.%s", number, index.Of(cells))
		}
		return out.AddRecord(cells, told)
	}
	return l, nil
}

func isZero(text []byte) bool { return string(text) == "0" }

func ending(failed, exit []byte) batchjob.Ending {
	if isZero(failed) && isZero(exit) {
		return batchjob.Finish
	}
	return batchjob.Fail
}

func isRecord(line []byte) bool {
	fields := bytes.Split(line, []byte{':'})
	return len(fields) >= len(titles) && endOfName(fields) > 0
}

// endOfName returns the place of the job's number, or -1. The name before it may hold colons. After it come the
// account, a priority and three times, which are since 1970 or, from some one on, 0.
func endOfName(fields [][]byte) int {
	isTime := func(text []byte) bool { return isZero(text) || (len(text) >= len("100000000") && cell.IsNumber(text)) }
	for at := jobNumber; len(fields)-at >= len(titles)-jobNumber; at++ {
		times := fields[at+submitted-jobNumber:]
		if cell.IsNumber(fields[at]) && isTime(times[0]) && isTime(times[1]) && isTime(times[2]) && (!isZero(times[0]) || isZero(times[1])) {
			return at
		}
	}
	if cell.IsNumber(fields[jobNumber]) && cell.IsNumber(fields[submitted]) {
		return jobNumber
	}
	return -1
}

func open(head *format.Head) (*format.Table, error) {
	l, err := newLayout(head, titles, "failed_code")
	if err != nil {
		return nil, err
	}
	return &format.Table{Layout: l, First: head.Lines[0], NewDecoder: format.EachLine(decode)}, nil
}

func decode(b *rows.Builder, line []byte) error {
	line = text.Trim(line)
	if len(line) <= 1 || line[0] == '#' {
		return nil
	}
	cells := slices.AppendSeq(b.Cells[:0], bytes.SplitSeq(line, []byte{':'}))
	b.Cells = cells
	if len(cells) < len(titles) {
		return rows.ErrWidth(len(cells), len(titles))
	}
	if end := endOfName(cells); end > jobNumber {
		cells = slices.Replace(cells, jobNumber-1, end, bytes.Join(cells[jobNumber-1:end], []byte{':'}))
	}
	// The category may hold colons, and later versions add fields, so neither end tells where it stops.
	end := category + 1
	for ; !followsCategory(cells[end:]); end++ {
		if len(cells)-end == len(titles)-category-1 {
			return errors.New("the fields after the category, which is field 40, are not those of Grid Engine")
		}
	}
	if end > category+1 {
		cells = slices.Replace(cells, category, end, bytes.Join(cells[category:end], []byte{':'}))
	}
	if !utf8.Valid(cells[owner]) {
		cells[owner], _ = charmap.ISO8859_1.NewDecoder().Bytes(cells[owner]) // Every byte is valid there.
	}
	return b.Add(cells)
}

// followsCategory reports whether fields start with iow, pe_taskid, maxvmem and arid.
func followsCategory(fields [][]byte) bool {
	return cell.IsNumber(fields[0]) && (string(fields[1]) == "NONE" || partID.Match(fields[1])) && cell.IsNumber(fields[2]) && cell.IsNumber(fields[3])
}

// Package swf is the Standard Workload Format of the Parallel Workloads Archive: comments that start with a
// semicolon, and a line of 18 numbers for each job, where -1 means unknown.
package swf

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
)

// Format is SWF.
var Format = format.Format{Name: "SWF", Batch: true, Open: open, RecordKey: recordKey}

var titles = strings.Fields(`job_number submit_time wait_time run_time allocated_processors average_cpu_time used_memory
	requested_processors requested_time requested_memory status user_id group_id executable queue_number partition_number
	preceding_job think_time`)

// The places of some of the titles.
const (
	jobNumber  = 0
	submitTime = 1
	waitTime   = 2
	runTime    = 3
	status     = 10
)

// statuses says what each means. A job that was preempted has a row for each part that it ran in. Only the first
// has its submit time, and only the last its ending.
var statuses = map[int64]struct {
	ending batchjob.Ending
	kind   batchjob.Kind
}{
	0: {ending: batchjob.Fail}, 1: {ending: batchjob.Finish}, 5: {ending: batchjob.Kill},
	2: {kind: batchjob.Part}, 3: {batchjob.Finish, batchjob.Part}, 4: {batchjob.Fail, batchjob.Part},
}

var scheduler = columns.Scheduler{
	Submit: "submit_time", User: "user_id", Task: "job_number", Queue: "queue_number", AtEnd: true,
	Cores: columns.Count{Titles: []string{"allocated_processors", "requested_processors"}},
}

var (
	label      = regexp.MustCompile(`^;\s*(Version|Computer|Installation|MaxJobs|MaxRecords|MaxNodes|MaxProcs|UnixStartTime|Preemption)\s*:`)
	startTime  = regexp.MustCompile(`(?i)^;\s*UnixStartTime\s*:\s*(\S*)`)
	timeZone   = regexp.MustCompile(`(?i)^;\s*TimeZoneString\s*:\s*(\S+)`)
	preemption = regexp.MustCompile(`(?i)^;\s*Preemption\s*:\s*Double`)
)

// file is what the first chunk shows.
type file struct {
	labelled bool
	// start is the text of UnixStartTime, if it is there.
	start []byte
	zone  string
	// double means that a job that ran in parts has a row of its own as well.
	double bool
	// rows holds the fields of the lines that are SWF's rows, and others counts the rest.
	rows   [][][]byte
	others int
	// width is the number of fields of the first row. Some logs add their own after the 18th, and if ragged is
	// set those are text, which may hold spaces or be left out.
	width  int
	ragged bool
}

func recordKey(key, data []byte, flags *columns.Flags) ([]byte, bool) {
	fields := bytes.Fields(data[:bytes.IndexByte(data, '\n')])
	return key, len(fields) == len(titles) && isRow(fields) && !flags.MapsAny()
}

func open(head *format.Head) (*format.Table, error) {
	first := text.Trim(head.Lines[0].Text)
	if head.Flags.Maps(spec.Type) || (first[0] != ';' && first[0] != '#' && !isRow(bytes.Fields(first))) {
		return nil, nil
	}
	f := survey(head.Data)
	// With no SWF header, a user who maps all the roles has some other log of 18 numbers.
	mapped := head.Flags.Maps(spec.Time) && head.Flags.Maps(spec.Job)
	switch mostlyRows := len(f.rows) > f.others; {
	case !f.labelled && (!mostlyRows || mapped || (f.width != len(titles) && !f.ragged)):
		return nil, nil
	case len(f.rows) == 0 && f.others > 0 && (mapped || f.width == 0):
		return nil, nil
	case len(f.rows) == 0 && f.others > 0:
		return nil, fault.Errorf("has SWF's comments, but rows of %d fields, not %d; say which is which with %s, as positions",
			f.width, len(titles), head.Flags.Table.Setting())
	}
	return f.open(head)
}

// survey looks at the whole chunk, since the comments may be more than a sample holds.
func survey(data []byte) *file {
	f := &file{}
	for line := range bytes.Lines(data) {
		line = text.Trim(line)
		switch fields := bytes.Fields(line); {
		case len(line) == 0 || line[0] == '#':
		case line[0] == ';':
			f.labelled = f.labelled || label.Match(line)
			f.double = f.double || preemption.Match(line)
			if m := startTime.FindSubmatch(line); m != nil && f.start == nil && f.rows == nil {
				f.start = m[1]
			}
			if m := timeZone.FindSubmatch(line); m != nil {
				f.zone = string(m[1])
			}
		case isRow(fields):
			f.rows = append(f.rows, fields)
			f.width = len(f.rows[0])
			f.ragged = f.ragged || slices.ContainsFunc(fields[len(titles):], func(field []byte) bool { return !isNumber(field) })
		default:
			f.others++
			if f.width == 0 && len(fields) > 1 && cell.IsNumber(fields[0]) {
				f.width = len(fields)
			}
		}
	}
	return f
}

func isRow(fields [][]byte) bool {
	return len(fields) >= len(titles) && !slices.ContainsFunc(fields[:len(titles)], func(field []byte) bool { return !isNumber(field) })
}

func isNumber(field []byte) bool { return cell.IsNumber(bytes.TrimPrefix(field, []byte("-"))) }

func isUnknown(field []byte) bool {
	rest, ok := bytes.CutPrefix(field, []byte("-1"))
	return ok && (len(rest) == 0 || string(bytes.TrimRight(rest, "0")) == ".")
}

func (f *file) open(head *format.Head) (*format.Table, error) {
	f.width = max(f.width, len(titles))
	l, err := head.BatchLayout(slices.Concat(titles, make([]string, f.width-len(titles))), scheduler)
	if err != nil {
		return nil, err
	}
	hasUser := func(row [][]byte) bool { return !isUnknown(l.Roles[spec.Job].Of(row)) }
	if len(f.rows) > 0 && !slices.ContainsFunc(f.rows, hasUser) && !head.Record {
		return nil, fault.Errorf("has -1 as the %s of its jobs, as a log made by a model has no users; group them by another field, "+
			"such as the group with %s job=13", l.Title(spec.Job), head.Flags.Table.Setting())
	}
	l.Clock.Origin, err = parseOrigin(f.start)
	if err != nil {
		return nil, err
	}
	l.Dated = l.Clock.Origin > 0
	l.Zone, l.Flags.Spec = f.zone, l.Flags.Spec.InZoneOfLog(f.zone)
	if l.DateZone, err = spec.LoadZone(l.Flags.Spec.Layout); err != nil {
		return nil, err
	}
	l.Starts, l.Ends = true, true
	l.Endings = len(f.rows) == 0 || slices.ContainsFunc(f.rows, func(row [][]byte) bool { return !isUnknown(row[status]) })
	f.rows = nil // They lie in a chunk that is used again.
	return &format.Table{Layout: l, First: head.Lines[0], NewDecoder: format.EachLine(f.decode)}, nil
}

// parseOrigin reads UnixStartTime.
func parseOrigin(start []byte) (datatypes.Micros, error) {
	if len(start) == 0 || isUnknown(start) {
		return 0, nil
	}
	micros, err := cell.Scaled(start, 6)
	if err != nil {
		return 0, fmt.Errorf("has a UnixStartTime, %.40q, that is not a number of seconds", start)
	}
	return datatypes.Micros(micros), nil
}

func (f *file) decode(b *rows.Builder, row []byte) error {
	row = text.Trim(row)
	switch {
	case len(row) == 0 || (row[0] == '#' && !isRow(bytes.Fields(row[1:]))):
		return nil
	case row[0] == ';':
		return checkComment(row, b.Layout.Clock.Origin)
	}
	cells := slices.AppendSeq(b.Cells[:0], bytes.FieldsSeq(row))
	b.Cells = cells
	if len(cells) < len(titles) || (len(cells) != f.width && !f.ragged) {
		return rows.ErrWidth(len(cells), f.width)
	}
	told, err := tell(b.Layout, cells)
	if err != nil {
		return err
	}
	for i := range cells {
		if isUnknown(cells[i]) {
			cells[i] = nil
		}
	}
	switch isPart := told.Kind.Has(batchjob.Part); {
	case isPart && f.double:
		b.PassOver("parts of jobs", cells)
		return nil
	case isPart && cells[submitTime] == nil:
		told.Kind |= batchjob.Note
	case b.Layout.Roles[spec.Job].Of(cells) == nil:
		b.PassOver("jobs with no user", cells)
		return nil
	case cells[submitTime] == nil:
		return format.ErrNoSubmitTime("-1")
	}
	return b.AddRecord(cells, told)
}

// tell reads a row's status, wait and run. Every job in the log has ended.
func tell(l *columns.Layout, cells [][]byte) (told columns.Told, err error) {
	code, err := cell.Signed(cells[status])
	if err != nil {
		return told, cell.Explain("status", string(cells[status]), err)
	}
	told = columns.Told{Status: batchjob.Status{Phase: batchjob.Ended, Ending: statuses[code].ending}, Kind: statuses[code].kind, Lengths: true}
	length := func(place int) datatypes.Micros {
		if isUnknown(cells[place]) {
			return batchjob.Never
		}
		d, lengthErr := l.Clock.Length(cells[place])
		if lengthErr != nil {
			err = cell.Explain(titles[place], string(cells[place]), lengthErr)
		}
		return d
	}
	told.Wait, told.Run = length(waitTime), length(runTime)
	if told.Ending == batchjob.Kill && told.Run == batchjob.Never && told.Wait != batchjob.Never {
		told.Run = 0 // It was cancelled while it waited.
	}
	return told, err
}

func checkComment(line []byte, origin datatypes.Micros) error {
	if m := startTime.FindSubmatch(line); m != nil {
		if other, err := parseOrigin(m[1]); err != nil || other != origin {
			return rows.Fatalf("this UnixStartTime differs from the file's first; keep such logs separate, and do not join them")
		}
	}
	return nil
}

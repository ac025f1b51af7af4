// Package lsf is LSF's file lsb.acct, with a record for each job that has ended. Fields have spaces between
// them, and strings are in quotes.
package lsf

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/job/batchjob"
)

// Format is lsb.acct.
var Format = format.LineFormat("LSF", recordStart.Match, open)

var (
	recordStart = regexp.MustCompile(`^"(JOB|EVENT)_[A-Z_0-9]+" "\d[^"]*" \d`)
	errRecord   = errors.New(`the line is not one of LSF's records, which start with a type such as "JOB_FINISH"`)
	errHosts    = errors.New("the record is cut short, or its lists of hosts are not as long as their counts say")
	errMembers  = errors.New("the record stands for the members of a job array that never ran, and neither it nor the job's name says which")
	errEvents   = errors.New("is LSF's lsb.events, which is not read; give the files lsb.acct* that lie beside it")
	// ofEvents matches a record that lsb.acct does not have.
	ofEvents = regexp.MustCompile(`(?m)^"JOB_(NEW|START|STATUS|CLEAN)" `)
	// arrayName matches the name of an array, such as sweep[1-100]%5.
	arrayName = regexp.MustCompile(`\[([\d,:-]+)\](%\d+)?$`)
)

// titles are the manual's. The lists of hosts are left out, so that each field has one place.
var titles = strings.Fields(`eventType version eventTime jobId userId options numProcessors submitTime beginTime termTime
	startTime userName queue resReq dependCond preExecCmd fromHost cwd inFile outFile errFile jobFile numAskedHosts
	numExHosts jStatus hostFactor jobName command ru_utime ru_stime ru_maxrss ru_ixrss ru_ismrss ru_idrss ru_isrss
	ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock ru_ioch ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw
	ru_exutime mailUser projectName exitStatus maxNumProcessors loginShell timeEvent idx maxRMem maxRSwap inFileSpool
	commandSpool rsvId sla exceptMask additionalInfo exitInfo warningAction warningTimePeriod chargedSAAP
	licenseProject app postExecCmd runtimeEstimation jobGroupName`)

// The places of some of the titles.
const (
	jobID         = 3
	numAskedHosts = 22
	numExHosts    = 23
	status        = 24
	jobName       = 26
	firstUsage    = 28
	lastUsage     = 46
	arrayIndex    = 53
	exitInfo      = 62
)

var scheduler = columns.Scheduler{
	Submit: "submitTime", User: "userName", Task: "jobId", Start: "startTime", End: "eventTime", Queue: "queue",
	Account: "projectName", Cores: columns.Count{Titles: []string{"numProcessors"}}, Named: true, Dated: true, AtEnd: true,
}

// kills holds the values of exitInfo for preemption, and for the kinds of bkill.
var kills = []string{"1", "8", "9", "14", "15", "23"}

func ending(cells [][]byte) batchjob.Ending {
	switch {
	case string(cells[status]) == "64":
		return batchjob.Finish
	case string(cells[status]) != "32":
		return 0
	case len(cells) > exitInfo && slices.Contains(kills, string(cells[exitInfo])):
		return batchjob.Kill
	}
	return batchjob.Fail
}

func open(head *format.Head) (*format.Table, error) {
	if !head.Record && !bytes.Contains(head.Data, []byte(`"JOB_FINISH" `)) && ofEvents.Match(head.Data) {
		return nil, errEvents
	}
	l, err := head.BatchLayout(titles, scheduler)
	if err != nil {
		return nil, err
	}
	return format.Multiline{Continues: inString, Starts: recordStart.Match}.Table(l, head.Lines[0], decode), nil
}

// inString allows for a command with line ends in it.
func inString(record, next []byte) bool {
	return bytes.Count(record, []byte{'"'})%2 == 1 && !recordStart.Match(next)
}

func decode(b *rows.Builder, record []byte) error {
	record = text.Trim(record)
	switch {
	case len(record) == 0:
		return nil
	case bytes.HasPrefix(record, []byte(`"JOB_FINISH" `)):
	case recordStart.Match(record):
		b.PassOver("records of other events", nil)
		return nil
	default:
		return errRecord
	}
	cells, err := split(b.Cells[:0], record)
	b.Cells = cells
	if err != nil {
		return err
	}
	for _, count := range []int{numAskedHosts, numExHosts} {
		hosts, _, ok := cutList(cells, count, 1)
		if !ok {
			return errHosts
		}
		cells = slices.Delete(cells, count+1, count+1+len(hosts))
	}
	if len(cells) <= arrayIndex {
		return errHosts
	}
	for i := firstUsage; i <= lastUsage; i++ {
		if bytes.HasPrefix(cells[i], []byte("-1")) { // It was not measured.
			cells[i] = nil
		}
	}
	return addJob(b, cells)
}

// split appends a record's fields to cells. In a string, a quote is written twice.
func split(cells [][]byte, record []byte) ([][]byte, error) {
	for len(record) > 0 {
		end, quotes := 0, 0
		for ; end < len(record) && (record[end] != ' ' || quotes%2 == 1); end++ {
			if record[end] == '"' {
				quotes++
			}
		}
		field := record[:end]
		switch {
		case quotes%2 == 1:
			return cells, errors.New("a quote is opened and never closed")
		case quotes > 2:
			field = bytes.ReplaceAll(field[1:end-1], []byte(`""`), []byte(`"`))
		case quotes == 2:
			field = field[1 : end-1]
		}
		cells = append(cells, field)
		record = bytes.TrimLeft(record[end:], " ")
	}
	return cells, nil
}

// cutList takes the list whose count is the field at a place, and whose items have the given number of fields.
func cutList(fields [][]byte, place, itemFields int) (list, rest [][]byte, ok bool) {
	if place >= len(fields) {
		return nil, nil, false
	}
	count, ok := cell.BareDigits(fields[place])
	fields = fields[place+1:]
	if !ok || count > uint64(len(fields)/itemFields) {
		return nil, nil, false
	}
	end := int(count) * itemFields
	return fields[:end], fields[end:], true
}

func addJob(b *rows.Builder, cells [][]byte) error {
	told := columns.Told{Status: batchjob.Status{Phase: batchjob.Ended, Ending: ending(cells)}}
	index, err := cell.Signed(cells[arrayIndex])
	switch {
	case err != nil:
		return cell.Explain("array index", string(cells[arrayIndex]), err)
	case !cell.IsNumber(cells[jobID]):
		return cell.Explain("jobId", string(cells[jobID]), cell.ErrNotWhole)
	case string(b.Layout.Roles[spec.Time].Of(cells)) == "0":
		return format.ErrNoSubmitTime("0")
	case index < 0:
		return addArray(b, cells, told)
	case index > 0:
		told.Task = fmt.Appendf(nil, "%s[%d]", cells[jobID], index)
	}
	return b.AddRecord(cells, told)
}

// addArray takes a record of the members that never ran. Before LSF 10 it does not say which they are. The name
// then has all members, of which those that ran have records of their own.
func addArray(b *rows.Builder, cells [][]byte, told columns.Told) (err error) {
	array := format.Array{Before: string(cells[jobID]) + "[", After: "]", Indexes: unrunMembers(cells)}
	if array.Indexes == nil {
		name := arrayName.FindSubmatch(cells[jobName])
		if name == nil {
			return errMembers
		}
		if array.Indexes, err = format.ParseIndexes(string(name[1])); err != nil {
			return errMembers
		}
		told = columns.Told{Status: batchjob.Status{Phase: batchjob.Queued}, Kind: batchjob.Dropped}
		told.Logged, _, _ = b.Layout.Time(b.Layout.Record.End.Of(cells)) // A bad time is found where it is needed.
	}
	return array.Add(b.Layout, b, cells, told)
}

// unrunMembers finds the ranges of indexes near the end of a record of LSF 10, or returns nil.
func unrunMembers(fields [][]byte) (members []format.Indexes) {
	// These are the lists from the status on: extensions, usage by host, networks, slots and the ranges.
	var list [][]byte
	for _, l := range []struct{ fieldsBefore, itemFields int }{{status + 53, 2}, {0, 5}, {15, 2}, {6, 1}, {1, 3}} {
		list, fields, _ = cutList(fields, l.fieldsBefore, l.itemFields)
	}
	for item := range slices.Chunk(list, 3) {
		first, firstErr := cell.Whole(item[0])
		last, lastErr := cell.Whole(item[1])
		step, stepErr := cell.Whole(item[2])
		if errors.Join(firstErr, lastErr, stepErr) != nil || last < first || step == 0 || max(last, step) >= 1<<32 {
			return nil
		}
		members = append(members, format.Indexes{First: first, Last: last, Step: step})
	}
	return members
}

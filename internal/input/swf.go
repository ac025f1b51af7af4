package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// swf is the Standard Workload Format of the Parallel Workloads Archive: comments that start with a
// semicolon, and a line of 18 numbers for each job. A user is our job, and the user's jobs are its tasks.
type swf struct{}

// The fields count from 1, as the format's definition does.
const (
	swfJobNumber  = 1
	swfSubmitTime = 2
	swfStatus     = 11
	swfUser       = 12
	swfFields     = 18
)

var (
	swfLabel = regexp.MustCompile(`^;\s*(Version|Computer|Installation|MaxJobs|MaxRecords|MaxNodes|MaxProcs|UnixStartTime)\s*:`)
	swfStart = regexp.MustCompile(`(?i)^;\s*UnixStartTime\s*:\s*(\S*)`)
)

func (swf) open(f *file) (*layout, parts, error) {
	s, err := f.sample()
	if err != nil || len(s.lines) == 0 {
		return nil, nil, err
	}
	if first := s.text(); !bytes.HasPrefix(first, []byte(";")) && !bytes.HasPrefix(first, []byte("#")) && !isSWFRow(s.lines[0].text) {
		return nil, nil, nil
	}
	labelled, mostlyRows, start := surveySWF(s.chunk.data)
	// A user who tells the columns of a file with no SWF header has some other log of 18 numbers.
	if (!labelled && (!mostlyRows || f.told.tellsAny())) || f.told.tells(colType) {
		return nil, nil, nil
	}
	told := *f.told
	for c, field := range map[column]int{colTime: swfSubmitTime, colJob: swfUser, colTask: swfJobNumber} {
		if !told.tells(c) {
			told.places[c] = fmt.Sprint(field)
		}
	}
	told.allSubmits = true
	h := readHeader(make([]string, swfFields), nil, &told)
	if c := h.lacks(); c != colOther {
		return nil, nil, fmt.Errorf("is in SWF, whose %d fields have only positions, so %q is none of them", swfFields, told.places[c])
	}
	l, err := f.newBatchLayout("SWF", h)
	if err == nil && start != nil {
		l.clock.origin, err = swfOrigin(start)
		l.Dated = l.clock.origin > 0
	}
	if err != nil {
		return nil, nil, refuseForm(err)
	}
	l.JobsAreUsers = !f.told.tells(colJob)
	return l, f.chunksFrom(s.lines[0], 0, eachLine((*decoder).decodeSWF)), nil
}

// surveySWF looks at the comments, which may be more than a sample holds, and at the first rows. start is
// the text of UnixStartTime, if it is there.
func surveySWF(data []byte) (labelled, mostlyRows bool, start []byte) {
	rows, others := 0, 0
	for text := range bytes.Lines(data) {
		switch text = trimLine(text); {
		case len(text) == 0 || text[0] == '#':
		case text[0] == ';':
			labelled = labelled || swfLabel.Match(text)
			if m := swfStart.FindSubmatch(text); m != nil && start == nil && rows == 0 {
				start = m[1]
			}
		case isSWFRow(text):
			rows++
		default:
			others++
		}
		if rows+others == sampleLines {
			break
		}
	}
	return labelled, rows > others, start
}

func isSWFRow(text []byte) bool {
	n := 0
	for field := range bytes.FieldsSeq(skipMark(text)) {
		if n++; !isNumber(bytes.TrimPrefix(field, []byte("-"))) {
			return false
		}
	}
	return n == swfFields
}

// swfOrigin reads UnixStartTime. The format writes -1 for what is not known.
func swfOrigin(text []byte) (datatypes.Micros, error) {
	if len(text) == 0 || string(text) == "-1" {
		return 0, nil
	}
	micros, err := cell.Scaled(text, unitPowers["s"])
	if err != nil {
		return 0, fmt.Errorf("has a UnixStartTime, %.40q, that is not a number of seconds", text)
	}
	return datatypes.Micros(micros), nil
}

func (d *decoder) decodeSWF(text []byte) error {
	l := d.layout
	if text = trimLine(text); len(text) == 0 || (text[0] == '#' && !isSWFRow(text[1:])) {
		return nil
	}
	if text[0] == ';' {
		if m := swfStart.FindSubmatch(text); m != nil {
			if origin, err := swfOrigin(m[1]); err != nil || origin != l.clock.origin {
				return fatalf("this UnixStartTime differs from the file's first; keep such logs separate, and do not join them")
			}
		}
		return nil
	}
	d.cells = d.cells[:0]
	for field := range bytes.FieldsSeq(text) {
		d.cells = append(d.cells, field)
	}
	if len(d.cells) != swfFields {
		return errWidth(len(d.cells), swfFields)
	}
	var v values
	l.fill(&v, d.cells)
	status, statusErr := cell.Signed(d.cells[swfStatus-1])
	switch user, _ := cell.Signed(v[colJob]); {
	case statusErr != nil:
		return cell.Explain("status", string(d.cells[swfStatus-1]), statusErr)
	case 2 <= status && status <= 4:
		d.passOver("parts of jobs", v[colTime])
	case user == -1:
		d.passOver("jobs with no user", v[colTime])
	case string(v[colTime]) == "-1":
		return errors.New("the submit time is -1, which means that it is not known")
	default:
		return d.parse(&v)
	}
	return nil
}

// Package swf is the Standard Workload Format of the Parallel Workloads Archive: comments that start with a
// semicolon, and a line of 18 numbers for each job. A user is our job, and the user's jobs are its tasks.
package swf

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// Format is SWF.
var Format = format.Format{Name: "SWF", Batch: true, Open: open}

// The fields count from 1, as the format's definition does.
const (
	statusField = 11
	numFields   = 18
)

var defaults = columns.BatchColumns{Task: "1", Submit: "2", User: "12"}

var (
	label     = regexp.MustCompile(`^;\s*(Version|Computer|Installation|MaxJobs|MaxRecords|MaxNodes|MaxProcs|UnixStartTime)\s*:`)
	startTime = regexp.MustCompile(`(?i)^;\s*UnixStartTime\s*:\s*(\S*)`)
)

func open(head *format.Head) (*format.Table, error) {
	if first := text.Trim(head.Lines[0].Text); first[0] != ';' && first[0] != '#' && !isRow(first) {
		return nil, nil
	}
	labelled, mostlyRows, start := survey(head.Data)
	// A user who maps the columns of a file with no SWF header has some other log of 18 numbers.
	if (!labelled && (!mostlyRows || head.Flags.MapsAny())) || head.Flags.Maps(columns.Type) {
		return nil, nil
	}
	l := head.BatchLayout(make([]string, numFields), defaults)
	if r, missing := l.Missing(); missing {
		return nil, fmt.Errorf("is in SWF, whose %d fields have only positions, so %q is none of them", numFields, l.Flags.Mapped(r))
	}
	origin, err := parseOrigin(start)
	if err != nil {
		return nil, err
	}
	l.Clock.Origin, l.Dated = origin, origin > 0
	return &format.Table{Layout: l, First: head.Lines[0], NewDecoder: format.EachLine(decode)}, nil
}

// survey looks at the comments, which may be more than a sample holds, and at the first rows. start is the
// text of UnixStartTime, if it is there.
func survey(data []byte) (labelled, mostlyRows bool, start []byte) {
	good, others := 0, 0
	for line := range bytes.Lines(data) {
		line = text.Trim(line)
		switch {
		case len(line) == 0 || line[0] == '#':
		case line[0] == ';':
			labelled = labelled || label.Match(line)
			if m := startTime.FindSubmatch(line); m != nil && start == nil && good == 0 {
				start = m[1]
			}
		case isRow(line):
			good++
		default:
			others++
		}
		if good+others == format.SampleLines {
			break
		}
	}
	return labelled, good > others, start
}

func isRow(line []byte) bool {
	n := 0
	for field := range bytes.FieldsSeq(line) {
		if !cell.IsNumber(bytes.TrimPrefix(field, []byte("-"))) {
			return false
		}
		n++
	}
	return n == numFields
}

// parseOrigin reads UnixStartTime. The format writes -1 for what is not known.
func parseOrigin(start []byte) (datatypes.Micros, error) {
	if len(start) == 0 || string(start) == "-1" {
		return 0, nil
	}
	micros, err := cell.Scaled(start, 6)
	if err != nil {
		return 0, fmt.Errorf("has a UnixStartTime, %.40q, that is not a number of seconds", start)
	}
	return datatypes.Micros(micros), nil
}

func decode(b *rows.Builder, line []byte) error {
	l := b.Layout
	line = text.Trim(line)
	if len(line) == 0 || (line[0] == '#' && !isRow(line[1:])) {
		return nil
	}
	if line[0] == ';' {
		if m := startTime.FindSubmatch(line); m != nil {
			if origin, err := parseOrigin(m[1]); err != nil || origin != l.Clock.Origin {
				return rows.Fatalf("this UnixStartTime differs from the file's first; keep such logs separate, and do not join them")
			}
		}
		return nil
	}
	b.Cells = slices.AppendSeq(b.Cells[:0], bytes.FieldsSeq(line))
	cells := b.Cells
	if len(cells) != numFields {
		return rows.ErrWidth(len(cells), numFields)
	}
	status, statusErr := cell.Signed(cells[statusField-1])
	switch user, _ := cell.Signed(l.Roles[columns.Job].Of(cells)); {
	case statusErr != nil:
		return cell.Explain("status", string(cells[statusField-1]), statusErr)
	case 2 <= status && status <= 4:
		b.PassOver("parts of jobs", cells)
	case user == -1:
		b.PassOver("jobs with no user", cells)
	case string(l.Roles[columns.Time].Of(cells)) == "-1":
		return errors.New("the submit time is -1, which means that it is not known")
	default:
		return b.Add(cells)
	}
	return nil
}

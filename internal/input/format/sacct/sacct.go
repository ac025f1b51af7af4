// Package sacct is what Slurm's command of that name writes with --parsable or --parsable2. A user is our
// job, and the user's jobs are its tasks.
package sacct

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// Format is sacct's output.
var Format = format.Format{Name: "Slurm sacct", Batch: true, Open: open}

const (
	advice = "export it with sacct --allusers --allocations --parsable2 --format JobID,User,Submit"
	// maxPending bounds the tasks in the pending arrays of one file.
	maxPending = 5_000_000
)

// freeTextFields names, in lower case, the fields that users type. sacct does not escape a | in them.
var freeTextFields = []string{
	"jobname", "comment", "admincomment", "systemcomment", "constraints", "extra", "submitline", "workdir", "wckey", "stdin", "stdout", "stderr",
}

// file is what the parts of one file share.
type file struct {
	*delimited.File
	// quoted means that another program has saved the file. sacct itself quotes nothing.
	quoted bool
	// id is the place of the job's ID, and freeText holds those of [freeTextFields].
	id       int
	freeText []int
	pending  atomic.Int64
}

func open(head *format.Head) (*format.Table, error) {
	if head.Flags.ByPosition() || head.Flags.Maps(columns.Type) {
		return nil, nil
	}
	for i, candidate := range head.Lines {
		if cell.StartsWithDigit(text.Trim(candidate.Text)) || candidate.IsObject() {
			break
		}
		for _, d := range text.Delimiters[:text.CommonDelimiters+1] {
			if titles := candidate.Titles(d); isHeader(head, titles, d) && !candidate.IsComment() {
				return openAt(head, i, titles, d)
			}
		}
	}
	return nil, nil
}

// isHeader asks for Slurm's own spelling, unless the delimiter is Slurm's and no column is mapped.
func isHeader(head *format.Head, titles []string, delimiter byte) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(titles, func(title string) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				return title == name || (delimiter == '|' && !head.Flags.MapsAny() && strings.EqualFold(title, name))
			})
		})
	}
	switch {
	case !has("JobID", "JobIDRaw"):
		return false
	case head.Flags.MapsAny():
		return delimiter == '|' && has("Submit")
	}
	// A table of events may call its job JobID too.
	h := head.Header(titles)
	return (!h.Has(columns.Time) || !h.Has(columns.Type)) && has("Submit", "State", "Elapsed", "Partition", "ExitCode")
}

func openAt(head *format.Head, at int, titles []string, delimiter byte) (*format.Table, error) {
	place := func(name string) int {
		return slices.IndexFunc(titles, func(title string) bool { return strings.EqualFold(title, name) })
	}
	f := &file{quoted: delimiter != '|' || bytes.Contains(head.Lines[at].Text, []byte{'"'}), id: place("JobID")}
	if f.id < 0 {
		f.id = place("JobIDRaw")
	}
	for i, title := range titles {
		if slices.Contains(freeTextFields, strings.ToLower(title)) {
			f.freeText = append(f.freeText, i)
		}
	}
	l := head.BatchLayout(titles, columns.BatchColumns{Submit: "Submit", User: "User", Task: titles[f.id], Named: true})
	switch r, missing := l.Missing(); {
	case delimiter == ' ':
		return nil, errors.New("is sacct's table for reading, which cuts long values short; " + advice)
	case missing && head.Flags.Maps(r):
		return nil, l.ErrMissing(r)
	case missing:
		return nil, fault.Errorf("looks like sacct's output, but has no %s column; %s. Either %s, or map the columns with %s",
			l.Flags.Mapped(r), l.List(), advice, head.Flags.Table.Setting())
	}
	// With SLURM_TIME_FORMAT=%s, the times are seconds since 1970.
	l.Clock.AllowRecent()
	l.Dated = true
	f.File = delimited.New(l, delimiter)
	f.Padded = true
	for _, above := range head.Lines[:at+1] {
		f.Repeats[string(text.Trim(above.Text))] = true
	}
	return &format.Table{Layout: l, First: head.After(at), NewDecoder: format.EachLine(f.decode)}, nil
}

func (f *file) decode(b *rows.Builder, row []byte) error {
	line := text.Line{Text: row}
	if line.IsBlank() || f.Repeats[string(text.Trim(row))] {
		return nil
	}
	err := f.split(b, row)
	if err == nil {
		err = f.take(b, b.Cells)
	}
	switch {
	case err == nil, line.IsComment() && len(b.Cells) != f.Width:
		return nil
	case slices.ContainsFunc(b.Cells, func(c []byte) bool { return string(c) == f.Titles[f.id] }):
		return delimited.ErrOtherHeader
	}
	return err
}

// split leaves one cell for each column in b.Cells.
func (f *file) split(b *rows.Builder, row []byte) (err error) {
	if f.quoted {
		b.Cells, err = f.SplitInto(b.Cells, row, f.Width)
	} else {
		b.Cells = b.Cells[:0]
		for field := range bytes.SplitSeq(text.SkipMark(row), []byte{'|'}) {
			b.Cells = append(b.Cells, bytes.TrimSpace(field))
		}
	}
	surplus := len(b.Cells) - f.Width
	if err != nil || surplus == 0 {
		return err
	}
	// The surplus belongs to some field of free text. It does not matter which, if all that leave the
	// time a time agree on the cells that we need.
	var found [][]byte
	for _, i := range f.freeText {
		if surplus < 0 || f.quoted || f.Needs(i) {
			continue
		}
		cells := slices.Delete(slices.Clone(b.Cells), i, i+surplus)
		if _, _, err := f.Time(f.Roles[columns.Time].Of(cells)); err != nil {
			continue
		}
		if found != nil && !f.agree(found, cells) {
			found = nil
			break
		}
		found = cells
	}
	if found == nil {
		return rows.ErrWidth(len(b.Cells), f.Width)
	}
	b.Cells = found
	return nil
}

// agree reports whether two readings of a row have the same cells where we need them.
func (f *file) agree(a, b [][]byte) bool {
	for i := range a {
		if f.Needs(i) && !bytes.Equal(a[i], b[i]) {
			return false
		}
	}
	return true
}

func (f *file) take(b *rows.Builder, cells [][]byte) error {
	id := cells[f.id]
	array, indexes, pending := bytes.Cut(id, []byte("["))
	switch {
	case !cell.StartsWithDigit(id):
		return cell.Explain("JobID", string(id), errors.New("is not one of Slurm's"))
	case !pending && bytes.IndexByte(id, '.') >= 0:
		b.PassOver("job steps", cells)
		return nil
	case !pending:
		return b.Add(cells)
	}
	ranges, count, err := parseArray(string(indexes))
	if err != nil {
		return cell.Explain("JobID", string(id), err)
	}
	if f.pending.Add(count) > maxPending {
		return rows.Fatalf("the file's pending arrays hold more than %d tasks, which is the limit", maxPending)
	}
	// Each task gets the ID that Slurm will give it.
	name := slices.Clone(array)
	for _, r := range ranges {
		for index := r.first; index <= r.last; index += r.step {
			name = strconv.AppendInt(name[:len(array)], index, 10)
			if task := f.Roles[columns.Task].Place; f.NamedTasks && task >= 0 {
				cells[task] = name
			}
			if err := b.Add(cells); err != nil {
				return err
			}
			if b.Full() && !b.Flush() {
				return nil
			}
		}
	}
	return nil
}

// Package sacct is what Slurm writes about its jobs. [Format] is the text of its command sacct, with --parsable or
// --parsable2, and [Completions] its completion log. The schemas know the columns of those and of squeue in any other format.
package sacct

import (
	"bytes"
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// Format is sacct's text, which quotes nothing.
var Format = format.Format{Name: "Slurm sacct", Batch: true, Open: open}

// aroundID finds the delimiter in a header: after the title of the IDs, or before it if that is the last.
var aroundID = regexp.MustCompile(`(?i)(?:^|\W)JobID(?:Raw)?(\W+)|(\W+)JobID(?:Raw)?$`)

// file is what the parts of one file share.
type file struct {
	*columns.Layout
	delimiter []byte
	// id is the place of the job's ID, free holds those of the fields that users type, and needed those that
	// are looked at.
	id           int
	free, needed []int
	// endsFree means that the last field is one that users type.
	endsFree bool
	// above holds the header and the lines before it, which come again where files were joined.
	above map[string]bool
}

func open(head *format.Head) (*format.Table, error) {
	for i, candidate := range head.Lines {
		header := text.Trim(candidate.Text)
		if cell.StartsWithDigit(header) || candidate.IsObject() {
			break
		}
		m := aroundID.FindSubmatch(header)
		if m == nil || candidate.IsComment() || bytes.ContainsAny(header, `"'`) {
			continue
		}
		f := &file{delimiter: bytes.Trim(slices.Concat(m[1], m[2]), " ")}
		t, err := f.open(head, i)
		if t != nil || err != nil {
			return t, err
		}
	}
	return nil, nil
}

// open tries the line with the index at for the header.
func (f *file) open(head *format.Head, at int) (*format.Table, error) {
	header := string(text.Trim(head.Lines[at].Text))
	if len(f.delimiter) == 0 {
		if titles := strings.Fields(header); idPlace(titles) >= 0 && isSlurm(head, titles, nil) && !head.Flags.MapsAny() {
			return nil, errors.New("is sacct's table for reading, which cuts long values short; " + advice)
		}
		return nil, nil
	}
	if isSqueue(strings.Split(header, string(f.delimiter))) {
		return nil, nil
	}
	titles := f.titles(header, head.Flags)
	f.id = idPlace(titles)
	if f.id < 0 || titles[0] == "" || f.savedAsCSV(head.Data[head.Lines[at].Start:]) {
		return nil, nil
	}
	var ids [][]byte
	for _, line := range head.Lines[at:] {
		ids = append(ids, f.idOf(line.Text))
	}
	var err error
	f.Layout, err = newLayout(head, titles, ids)
	if f.Layout == nil {
		return nil, err
	}
	f.above = map[string]bool{}
	for _, line := range head.Lines[:at+1] {
		f.above[string(text.Trim(line.Text))] = true
	}
	for place, title := range titles {
		f.endsFree = slices.Contains(freeText, strings.ToLower(title))
		if f.endsFree {
			f.free = append(f.free, place)
		}
	}
	f.needed = f.Places()
	return f.table(head.After(at)), nil
}

func (f *file) table(first text.Line) *format.Table {
	t := &format.Table{Layout: f.Layout, First: first, NewDecoder: format.EachLine(f.decode)}
	if f.free != nil {
		t = format.Multiline{Continues: f.continues, Starts: f.hasID}.Table(f.Layout, first, f.decode)
	}
	// CSV's fast path takes the rows that have just their fields. It is off if free text is needed, since
	// that may go on in the next line.
	isNeeded := func(place int) bool { return slices.Contains(f.needed, place) }
	if len(f.delimiter) == 1 && !slices.ContainsFunc(f.free, isNeeded) {
		asCSV := delimited.New(f.Layout, f.delimiter[0])
		asCSV.NoQuoting = true
		slow, fast := t.NewDecoder, asCSV.Table(first, nil).NewDecoder
		t.NewDecoder = func(b *rows.Builder) format.Decoder {
			d := slow(b)
			d.Scanner = fast(b).Scanner
			return d
		}
	}
	return t
}

// titles cuts up the header. With Slurm's own delimiter and no columns mapped, their case does not matter.
func (f *file) titles(header string, flags *columns.Flags) []string {
	titles := strings.Split(header, string(f.delimiter))
	for i := range titles {
		titles[i] = strings.TrimSpace(titles[i])
		for _, own := range append([]string{"JobID", "JobIDRaw"}, ownTitles...) {
			if strings.EqualFold(titles[i], own) && string(f.delimiter) == "|" && !flags.MapsAny() {
				titles[i] = own
			}
		}
	}
	return titles
}

// savedAsCSV reports whether another program has written the text, which then has quotes where it needs them.
// With commas that is likely, and with other delimiters it takes a quoted cell in valid CSV.
func (f *file) savedAsCSV(data []byte) bool {
	if len(f.delimiter) > 1 || !slices.Contains(text.Delimiters[:text.CommonDelimiters], f.delimiter[0]) {
		return false
	}
	quotes := bytes.Contains(data, []byte{f.delimiter[0], '"'}) || bytes.Contains(data, []byte("\n\""))
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma = rune(f.delimiter[0])
	isValid := func() bool {
		_, err := r.ReadAll()
		return err == nil
	}
	switch r.Comma {
	case ',':
		return quotes || isValid()
	case '|':
		return false
	}
	return quotes && isValid()
}

func (f *file) decode(b *rows.Builder, row []byte) error {
	err := f.add(b, row)
	if err == nil {
		return nil
	}
	switch line := (text.Line{Text: row}); {
	case line.IsBlank(), f.above[string(text.Trim(row))], line.IsComment() && f.countFields(row) != f.Width:
		return nil
	case slices.ContainsFunc(bytes.Split(text.Trim(row), f.delimiter), func(c []byte) bool { return string(bytes.TrimSpace(c)) == f.Titles[f.id] }):
		return delimited.ErrOtherHeader
	case f.endsFree && f.isText(row):
		return nil // It goes on with the last field of the row before.
	}
	return err
}

func (f *file) add(b *rows.Builder, row []byte) error {
	cells := slices.AppendSeq(b.Cells[:0], bytes.SplitSeq(text.SkipMark(row), f.delimiter))
	b.Cells = cells
	if len(cells) != f.Width || bytes.IndexByte(row, '\n') >= 0 {
		var err error
		cells, err = f.fit(cells)
		if err != nil {
			return err
		}
	}
	for _, place := range f.needed {
		cells[place] = bytes.TrimSpace(cells[place])
	}
	return b.Add(cells)
}

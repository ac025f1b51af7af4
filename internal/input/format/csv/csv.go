// Package csv opens delimited text. Its columns are named in a header, given by position in the flags, or
// those of the 2011 trace as Google published it.
package csv

import (
	"bytes"
	"encoding/binary"
	"slices"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/spec"
)

// Both open a file in the same way.
var (
	// Format takes any text, if only to say what is wrong with it.
	Format = format.Format{Name: "CSV", Open: open, RecordKey: recordKey}
	// Evident takes text whose first line shows it to be a log of events. It goes before the formats that
	// search the first lines for their own, which a cell could imitate.
	Evident = format.Format{Name: "CSV", Open: openIfEvident}
)

func open(head *format.Head) (*format.Table, error) {
	if head.Flags.ByPosition() {
		if err := head.Flags.CheckPositions(); err != nil {
			return nil, err
		}
	}
	if head.Record {
		return openRecord(head)
	}
	found, sample := search(head, head.Lines), head.Rows()
	switch {
	case found.titles != nil:
		return openWithHeader(head, found)
	case len(sample) == 0:
		return nil, nil
	}
	arrange := arrangePublished
	if head.Flags.ByPosition() {
		arrange = arrangeByPosition
	}
	f, err := arrange(head, sample, found.delimiter)
	switch {
	case err == nil:
		return f.Table(sample[0], sample), nil
	case found.evidence == fittingRows:
		return nil, err
	case slices.ContainsFunc(sample, text.Line.IsData):
		return nil, unpack.Foreign(err)
	}
	return nil, head.NotATable(err)
}

func openIfEvident(head *format.Head) (*format.Table, error) {
	first := head.Lines[0]
	// With thousands of tiny parts of the trace, a search would be a fifth of the run.
	if startsAsPublished(head) {
		f, err := newPublished(head, ',')
		if err != nil {
			return nil, err
		}
		return f.Table(first, nil), nil
	}
	if first.IsComment() {
		return nil, nil
	}
	switch found := search(head, head.Lines[:1]); {
	case !isCommon(found.delimiter):
	case found.evidence == fittingRows:
		return open(head)
	case found.evidence == allTitles && !head.HasSchema(found.titles) && hasMappedTitles(head.Flags, found.titles):
		return openWithHeader(head, found)
	}
	return nil, nil
}

// hasMappedTitles asks for the very spelling. A looser match could hide a delimiter of several characters.
func hasMappedTitles(flags *columns.Flags, titles []string) bool {
	for r := range spec.NumRoles {
		if flags.Maps(r) && flags.Position(r) == 0 && !slices.Contains(titles, flags.Mapped[r]) {
			return false
		}
	}
	return true
}

func recordKey(key, data []byte, _ *columns.Flags) ([]byte, bool) {
	delimiter, width := recordShape(data)
	return binary.AppendUvarint(append(key, delimiter), uint64(width)), true
}

// openRecord does not search, since all the records with one key must be read alike.
func openRecord(head *format.Head) (_ *format.Table, err error) {
	var f *delimited.File
	if delimiter, width := recordShape(head.Data); head.Flags.ByPosition() {
		f, err = newByPosition(head, delimiter, width)
	} else {
		f, err = newPublished(head, delimiter)
	}
	if err != nil {
		return nil, err
	}
	return f.Table(head.Lines[0], nil), nil
}

// recordShape returns the delimiter and the number of cells of the first row of data, which stands alone.
func recordShape(data []byte) (delimiter byte, width int) {
	first := data[:bytes.IndexByte(data, '\n')]
	for _, candidate := range text.Delimiters[:text.CommonDelimiters] {
		if n := bytes.Count(first, []byte{candidate}) + 1; n > width {
			delimiter, width = candidate, n
		}
	}
	if bytes.IndexByte(first, '"') >= 0 {
		length, _ := text.RowLength(data, delimiter, 0)
		width = len(text.Line{Text: data[:length-1]}.Cells(delimiter))
	}
	return delimiter, width
}

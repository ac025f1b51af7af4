package csv

import (
	"bytes"
	"slices"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// GiveHeader puts the header of the flags above text that has none, and reports whether it has. That line
// takes no room, so the rows keep their offsets and numbers, and any format finds it as it would a file's own.
func GiveHeader(head *format.Head) (bool, error) {
	given := head.Flags.Spec.Layout.Header
	if given == "" || head.Flags.ByPosition() {
		return false, nil
	}
	header := text.Line{Text: []byte(given), Start: head.Lines[0].Start, Number: head.Lines[0].Number}
	// One table may be the trace's, as it was published, while the header is for the other.
	isOtherTable := startsAsPublished(head) && len(header.Cells(',')) != len(columns.Published[head.Flags.Table])
	if isOtherTable || namesItsColumns(head) {
		return false, nil
	}
	if !slices.ContainsFunc(head.Lines, func(l text.Line) bool { return HasDelimiterOf(given, l.Text) }) {
		return false, ErrOtherDelimiter
	}
	head.Lines = slices.Insert(head.Lines, 0, header)
	return true, nil
}

// ErrOtherDelimiter continues the name of text whose lines could otherwise pass for more of a last field.
var ErrOtherDelimiter = fault.Errorf("lacks the delimiter that {header} has; write the titles with that of the rows")

// HasDelimiterOf reports whether a row has one of the common delimiters that a header has, if that has any.
func HasDelimiterOf(header string, row []byte) bool {
	delimiters := slices.DeleteFunc(slices.Clone(text.Delimiters[:text.CommonDelimiters]), func(d byte) bool { return strings.IndexByte(header, d) < 0 })
	return len(delimiters) == 0 || bytes.ContainsAny(row, string(delimiters))
}

// namesItsColumns reports whether text is JSON, or has a header with nothing but comments above it.
func namesItsColumns(head *format.Head) bool {
	first := slices.IndexFunc(head.Lines, func(l text.Line) bool { return !l.IsComment() })
	if first < 0 || head.Lines[first].IsObject() {
		return true
	}
	found := search(head, head.Lines)
	isValue := func(title string) bool { return cell.IsTime([]byte(title)) }
	return found.line <= first && (found.evidence == allTitles || (found.evidence == someTitles && !slices.ContainsFunc(found.titles, isValue)))
}

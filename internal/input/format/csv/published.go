package csv

import (
	"fmt"
	"regexp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// startsAsPublished reports whether the first line is a row of the 2011 trace with no missing info, which no
// header and no other format can imitate.
func startsAsPublished(head *format.Head) bool {
	flags, cells := head.Flags, head.Lines[0].Cells(',')
	return !flags.MapsAny() && flags.Spec.Year != datatypes.Trace2019 &&
		columns.FitsPublished(cells, flags.Table) && len(cells[1]) == 0 && cell.IsNumber(cells[0])
}

// newPublished returns a file with all the columns of the 2011 trace, in their order.
func newPublished(head *format.Head, delimiter byte) (*delimited.File, error) {
	flags := head.Flags
	switch setting := flags.Table.Setting(); {
	case flags.MapsAny():
		return nil, fault.Errorf("has no header with the columns that %s names; give its titles in {header}, or all columns by position", setting)
	case flags.NamedJobs:
		return nil, fault.Errorf("has no header, and the other table's jobs have names; give the columns by position in %s", setting)
	case flags.Spec.Year == datatypes.Trace2019:
		return nil, fault.Errorf("has no header, as in the 2011 trace, but {trace_year} is 2019; CSV of the 2019 trace needs a header")
	}
	l, err := head.Layout(columns.Published[flags.Table])
	if err != nil {
		return nil, err
	}
	l.SetYear(datatypes.Trace2011)
	l.Custom, l.Joined = false, false
	return delimited.New(l, delimiter), nil
}

// arrangement is where rows have the columns of the 2011 trace. A data frame's index may come before them,
// or an empty cell after them.
type arrangement struct {
	width, skip int
	// fits counts the rows that have them there.
	fits int
}

// findPublished returns the arrangement of a table's columns that fits the most lines.
func findPublished(lines []text.Line, delimiter byte, table spec.Table) arrangement {
	n := len(columns.Published[table])
	best := arrangement{width: n}
	for _, a := range []arrangement{best, {width: n + 1}, {width: n + 1, skip: 1}} {
		for _, line := range lines {
			cells := line.CellsOf(delimiter, a.width)
			if cells == nil || (a.skip > 0 && !cell.IsNumber(cells[0])) || (a.skip+n < a.width && len(cells[n]) > 0) {
				continue
			}
			if columns.FitsPublished(cells[a.skip:a.skip+n], table) {
				a.fits++
			}
		}
		if a.fits > best.fits {
			best = a
		}
	}
	return best
}

// renamedValue is what pandas, Polars and R make of an empty or repeated value that they take for a name.
var renamedValue = regexp.MustCompile(`Unnamed: [1-9]|_duplicated_\d|\bX\d+\.\d+\b.*\bX\d+\.\d+\b|\d\.\.\.\d`)

// arrangePublished returns the file of a table of the 2011 trace, as Google or another tool has saved it.
func arrangePublished(head *format.Head, sample []text.Line, delimiter byte) (*delimited.File, error) {
	table := head.Flags.Table
	found := findPublished(sample, delimiter, table)
	switch width := commonWidth(sample, delimiter); {
	case renamedValue.Match(sample[0].Text) && findPublished(sample[:1], delimiter, table).fits == 0:
		return nil, fmt.Errorf("has a spoilt first row at line %d: pandas or a like tool took the first row for a header; "+
			"read the source again with header=None", sample[0].Number)
	case findPublished(sample, delimiter, 1-table).fits > found.fits:
		return nil, columns.Swapped(1 - table)
	case found.fits == 0 && (width != found.width || delimiter == ' '):
		return nil, errNotPublished(sample, delimiter, table)
	case head.Flags.Spec.Year == 0 && couldBe2019(sample, delimiter, found, table):
		return nil, fault.Errorf("has no header, and could be an export of the 2019 trace; add a header, or set {trace_year} to 2011")
	}
	f, err := newPublished(head, delimiter)
	if err != nil {
		return nil, err
	}
	f.RowWidth, f.Skip = found.width, found.skip
	return f, nil
}

// errNotPublished is about text with no header that is not the table.
func errNotPublished(sample []text.Line, delimiter byte, table spec.Table) error {
	width := commonWidth(sample, delimiter)
	return fault.Errorf("%w: it has no header, and %s where %v as published have %d. Line %d is %.60q. "+
		"Give the line of titles that it lacks in {header}, or the columns by position in %s", format.ErrUnknown, words.Count(int64(width), "column"),
		table, len(columns.Published[table]), sample[0].Number, text.Trim(sample[0].Text), table.Setting())
}

// couldBe2019 guards against an export that has the published number of columns by chance. There the
// second column, the type, is never empty, and a number stands where the 2011 trace has the user.
func couldBe2019(sample []text.Line, delimiter byte, a arrangement, table spec.Table) bool {
	second, user := a.skip+1, a.skip+slices.Index(columns.Published[table], "user")
	could := false
	for _, line := range sample {
		cells := line.CellsOf(delimiter, a.width)
		if cells != nil && (!cell.IsNumber(cells[second]) || !cell.IsNumber(cells[user])) {
			return false
		}
		could = could || cells != nil
	}
	return could
}

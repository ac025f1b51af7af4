// Package trace is the 2011 trace as Google published it: delimited text with no header, and all the columns
// in their order. A trace with a header, or in another format, is known by the titles of its columns.
package trace

import (
	"fmt"
	"regexp"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

var (
	// Published knows the published form by its first row, which no other format can imitate if its missing
	// info is empty. With thousands of tiny files, trying the others first would be a fifth of the run.
	Published = format.Format{Name: "the 2011 trace", Open: openPublished}
	// Exported is that form as other tools save it. It takes any text, if only to say what is wrong with it.
	Exported = format.Format{Name: "the 2011 trace", Open: openExported, RecordKey: recordKey}
)

func recordKey(key, data []byte, _ *columns.Flags) ([]byte, bool) {
	delimiter, _ := delimited.RecordShape(data)
	return append(key, delimiter), true
}

func openPublished(head *format.Head) (*format.Table, error) {
	flags, cells := head.Flags, head.Lines[0].Cells(',')
	if flags.MapsAny() || flags.Year == datatypes.Trace2019 ||
		!columns.FitsPublished(cells, flags.Table) || len(cells[1]) > 0 || !cell.IsNumber(cells[0]) {
		return nil, nil
	}
	f, err := newFile(head, ',')
	if err != nil {
		return nil, err
	}
	return f.Table(head.Lines[0], nil), nil
}

func openExported(head *format.Head) (*format.Table, error) {
	return delimited.Headerless(head,
		func(delimiter byte, _ int) (*delimited.File, error) { return newFile(head, delimiter) },
		func(sample []text.Line) (*delimited.File, error) { return sniff(head, sample) })
}

func newFile(head *format.Head, delimiter byte) (*delimited.File, error) {
	flags := head.Flags
	switch setting := flags.Table.Setting(); {
	case flags.MapsAny():
		return nil, fault.Errorf("has no header with the columns that %s names; without a header, give them all by position", setting)
	case flags.NamedJobs:
		return nil, fault.Errorf("has no header, and the other table's jobs have names; give the columns by position in %s", setting)
	case flags.Year == datatypes.Trace2019:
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

// renamedValue is what pandas, Polars and R make of an empty or repeated value that they take for a name.
var renamedValue = regexp.MustCompile(`Unnamed: [1-9]|_duplicated_\d|\bX\d+\.\d+\b.*\bX\d+\.\d+\b|\d\.\.\.\d`)

func sniff(head *format.Head, sample []text.Line) (*delimited.File, error) {
	table, delimiter := head.Flags.Table, likeliestDelimiter(sample)
	found := delimited.FindPublished(sample, delimiter, table)
	byPosition := fault.Messagef("; for a log of your own, give the columns by position in %s", table.Setting())
	switch width, first := text.CommonWidth(sample, delimiter); {
	case renamedValue.Match(sample[0].Text) && delimited.FindPublished(sample[:1], delimiter, table).Fits == 0:
		return nil, fmt.Errorf("has a spoilt first row at line %d: pandas or a like tool took the first row for a header; "+
			"read the source again with header=None", sample[0].Number)
	case delimited.FindPublished(sample, delimiter, 1-table).Fits > found.Fits:
		return nil, columns.Swapped(1 - table)
	case found.Fits > 0 || (width == found.Width && delimiter != ' '):
	case !slices.ContainsFunc(sample, text.Line.IsData):
		return nil, fault.Errorf("%w: it has neither a header nor a row of %v, and line %d is %.60q%s",
			format.ErrUnknown, table, sample[0].Number, text.Trim(sample[0].Text), byPosition)
	case (width == 19 || width == 20) && cell.IsNumber(first.Cells(delimiter)[0]):
		return nil, fault.Errorf("%w%s", columns.OtherTable("task_usage", table), byPosition)
	case width == 5 || width == 6:
		return nil, fault.Errorf("has %d columns and no header: it is another table of the trace (%s), "+
			"or %v with columns cut, which need a header%s", width,
			map[int]string{5: "machine_attributes", 6: "machine_events or task_constraints"}[width], table, byPosition)
	default:
		return nil, fault.Errorf("%w: it has %d columns at line %d, and no header to name them; %v as published have %d%s",
			format.ErrUnknown, width, first.Number, table, found.Width, byPosition)
	}
	if head.Flags.Year == 0 && couldBe2019(sample, delimiter, found, table) {
		return nil, fault.Errorf("has no header, and could be an export of the 2019 trace; add a header, or set {trace_year} to 2011")
	}
	f, err := newFile(head, delimiter)
	if err == nil {
		f.RowWidth, f.Skip = found.Width, found.Skip
	}
	return f, err
}

// likeliestDelimiter returns the first at which most rows are of one table, or else the common one that
// gives the most cells.
func likeliestDelimiter(sample []text.Line) byte {
	best, most := text.Delimiters[0], 0
	for i, d := range text.Delimiters {
		for _, table := range []spec.Table{spec.Tasks, spec.Jobs} {
			if 2*delimited.FindPublished(sample, d, table).Fits > len(sample) {
				return d
			}
		}
		total := 0
		for _, line := range sample {
			total += min(len(line.Cells(d)), 20)
		}
		if total > most && (i < text.CommonDelimiters || (d == ' ' && most == len(sample))) {
			best, most = d, total
		}
	}
	return best
}

// couldBe2019 guards against an export that has the published number of columns by chance. There the
// second column, the type, is never empty, and a number stands where the 2011 trace has the user.
func couldBe2019(sample []text.Line, delimiter byte, a delimited.Arrangement, table spec.Table) bool {
	second, user := a.Skip+1, a.Skip+slices.Index(columns.Published[table], "user")
	could := false
	for _, line := range sample {
		cells := line.CellsOf(delimiter, a.Width)
		if cells != nil && (!cell.IsNumber(cells[second]) || !cell.IsNumber(cells[user])) {
			return false
		}
		could = could || cells != nil
	}
	return could
}

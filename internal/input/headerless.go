package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"example.com/jobstages/internal/input/cell"
)

// headerless is delimited text whose columns are those of the 2011 trace, or are told by position.
type headerless struct{}

func (headerless) open(f *file) (*layout, parts, error) {
	s, err := f.sample()
	if err != nil || len(s.lines) == 0 {
		return nil, nil, err
	}
	var l *layout
	var rows []line
	if !f.told.tellsAny() && plainlyPublished(s.lines[0], f.opts) {
		rows = s.lines[:1]
		l, err = f.publishedLayout(',', published[f.opts.Table])
	} else if rows = s.rows(); len(rows) == 0 {
		return nil, nil, nil
	} else if f.told.byPosition() {
		l, err = f.sniffPositions(rows)
	} else {
		l, err = f.sniffPublished(rows)
	}
	if err != nil && !slices.ContainsFunc(rows, line.isData) {
		err = notATable(s.text(), err)
	}
	if err != nil {
		return nil, nil, refuseForm(err)
	}
	l.seeRows(rows)
	return l, f.chunksFrom(rows[0], l.delimiter, (*decoder).decodeDelimited), nil
}

// plainlyPublished knows the published form by its first row, which no other form can imitate if its
// missing info is empty. With thousands of tiny files, weighing the other forms would be a fifth of the run.
func plainlyPublished(first line, o Options) bool {
	cells := first.cells(',')
	return o.Year != y2019 && fitsColumns(cells, published[o.Table]) && len(cells[1]) == 0 && isNumber(cells[0])
}

// publishedLayout is for the columns of the 2011 trace.
func (f *file) publishedLayout(delimiter byte, columns []column) (*layout, error) {
	switch {
	case f.told.tellsAny():
		return nil, fmt.Errorf("has no header with the columns that %s names; without a header, give them all by position", f.opts.Table.columnsSetting())
	case f.told.namedJobs:
		return nil, fmt.Errorf("has no header, and the other table's jobs have names; give the columns by position in %s", f.opts.Table.columnsSetting())
	case f.opts.Year == y2019:
		return nil, errors.New("has no header, as in the 2011 trace, but `TraceYear` is 2019; CSV of the 2019 trace needs a header")
	}
	l := &layout{
		form: delimitedForm(delimiter), dialect: dialect{delimiter: delimiter}, header: header{told: f.told, columns: columns},
		year: y2011, types: f.told.types, allSubmits: f.told.allSubmits, clock: clockIn(f.told.timeUnit, f.told.zone),
	}
	if l.allSubmits {
		l.columns = slices.Clone(columns)
		l.columns[slices.Index(columns, colType)] = colOther
	}
	return l, nil
}

// positionsLayout is for rows of so many cells, whose columns are told by position.
func (f *file) positionsLayout(delimiter byte, width int) (*layout, error) {
	l, err := f.newLayout(delimitedForm(delimiter), readHeader(make([]string, width), nil, f.told))
	if err == nil {
		l.delimiter = delimiter
	}
	return l, err
}

// sniffPositions takes the delimiter at which the most rows fit the told positions.
func (f *file) sniffPositions(rows []line) (*layout, error) {
	var best *layout
	var bestErr error
	bestScore := -1
	for i, d := range delimiters {
		width := commonWidth(splitAll(rows, d))
		l, err := f.positionsLayout(d, width)
		// Where no row fits, the widest split gives the most telling message.
		score := min(width, sampleLines) * int(oneIf(i < commonDelimiters))
		for _, row := range rows {
			if err == nil && l.fits(row.cellsOf(d, width)) {
				score += sampleLines + 1
			}
		}
		if score > bestScore {
			best, bestErr, bestScore = l, err, score
		}
	}
	if bestErr == nil && best.year == 0 && best.types == nil && !best.allSubmits {
		if _, fits := bestColumns(rows, best.delimiter, f.opts.Table); 2*fits > len(rows) {
			best.year = y2011
		}
	}
	return best, bestErr
}

// renamedValue is what pandas, Polars and R make of an empty or repeated value that they take for a name.
var renamedValue = regexp.MustCompile(`Unnamed: [1-9]|_duplicated_\d|\bX\d+\.\d+\b.*\bX\d+\.\d+\b|\d\.\.\.\d`)

// sniffPublished handles a file that must have all the columns of the 2011 trace. A data frame's index
// may come before them, or an empty cell after them.
func (f *file) sniffPublished(sample []line) (*layout, error) {
	table := f.opts.Table
	delimiter := likeliestDelimiter(sample)
	rows := splitAll(sample, delimiter)
	columns, fits := bestColumns(sample, delimiter, table)
	_, fitsOther := bestColumns(sample, delimiter, 1-table)
	byPosition := "; for a log of your own, give the columns by position in " + table.columnsSetting()
	switch width := commonWidth(rows); {
	case renamedValue.Match(sample[0].text) && !fitsColumns(rows[0], columns):
		return nil, fmt.Errorf("has a spoilt first row at line %d: pandas or a like tool took the first row for a header; "+
			"read the source again with header=None", sample[0].number)
	case fitsOther > fits:
		return nil, errSwapped(1 - table)
	case fits > 0 || (width == len(columns) && delimiter != ' '):
	case !slices.ContainsFunc(sample, line.isData):
		return nil, fmt.Errorf("is not a trace: it has neither a header nor a row of %v, and line %d is %.60q%s",
			table, sample[0].number, trimLine(sample[0].text), byPosition)
	case (width == 19 || width == 20) && isNumber(rows[0][0]):
		return nil, fmt.Errorf("%w%s", errOtherTable("task_usage", table), byPosition)
	case width == 5 || width == 6:
		return nil, fmt.Errorf("has %d columns and no header: it is another table of the trace (%s), "+
			"or %v with columns cut, which need a header%s", width,
			map[int]string{5: "machine_attributes", 6: "machine_events or task_constraints"}[width], table, byPosition)
	default:
		first := slices.IndexFunc(rows, func(cells [][]byte) bool { return len(cells) == width })
		return nil, fmt.Errorf("has %d columns at line %d, and no header to name them; %v as published have %d%s",
			width, sample[first].number, table, len(columns), byPosition)
	}
	if f.opts.Year == 0 && couldBe2019(rows, columns) {
		return nil, errors.New("has no header, and could be an export of the 2019 trace; add a header, or set `TraceYear` to 2011")
	}
	return f.publishedLayout(delimiter, columns)
}

func splitAll(sample []line, delimiter byte) [][][]byte {
	rows := make([][][]byte, len(sample))
	for i, l := range sample {
		rows[i] = l.cells(delimiter)
	}
	return rows
}

// likeliestDelimiter returns the first at which most rows are of one table, or else the common one that
// gives the most cells.
func likeliestDelimiter(sample []line) byte {
	best, most := delimiters[0], 0
	for i, d := range delimiters {
		for _, table := range []Table{Tasks, Jobs} {
			if _, fits := bestColumns(sample, d, table); 2*fits > len(sample) {
				return d
			}
		}
		total := 0
		for _, cells := range splitAll(sample, d) {
			total += min(len(cells), 20)
		}
		if total > most && (i < commonDelimiters || (d == ' ' && most == len(sample))) {
			best, most = d, total
		}
	}
	return best
}

// bestColumns returns the arrangement of table's columns that reads the most rows, and their number.
func bestColumns(rows []line, delimiter byte, table Table) (best []column, most int) {
	plain := published[table]
	best = plain
	for _, columns := range [][]column{plain, slices.Concat(plain, []column{colOther}), slices.Concat([]column{colOther}, plain)} {
		fits := 0
		for _, row := range rows {
			if fitsColumns(row.cellsOf(delimiter, len(columns)), columns) {
				fits++
			}
		}
		if fits > most {
			best, most = columns, fits
		}
	}
	return best, most
}

func fitsColumns(cells [][]byte, columns []column) bool {
	if len(cells) != len(columns) {
		return false
	}
	for i, c := range columns {
		text, fits := cells[i], true
		switch c {
		case colTime:
			fits = isTime(text)
		case colJob:
			fits = isNumber(text)
		case colType:
			_, err := eventType(text, y2011)
			fits = err == nil
		case colMissing:
			n, err := cell.Whole(text)
			fits = cell.Absent(text) || (err == nil && n < 10)
		case colOther:
			fits = (i == 0 && isNumber(text)) || (i > 0 && len(text) == 0)
		default:
		}
		if !fits {
			return false
		}
	}
	return true
}

func commonWidth(rows [][][]byte) int {
	counts, common := map[int]int{}, len(rows[0])
	for _, cells := range rows {
		if counts[len(cells)]++; counts[len(cells)] > counts[common] {
			common = len(cells)
		}
	}
	return common
}

// couldBe2019 guards against an export that has the published number of columns by chance. There the
// second column, the type, is never empty, and a number stands where the 2011 trace has the user.
func couldBe2019(rows [][][]byte, columns []column) bool {
	missing, user := slices.Index(columns, colMissing), slices.Index(columns, colUser)
	could := false
	for _, cells := range rows {
		if len(cells) == len(columns) {
			if could = isNumber(cells[missing]) && isNumber(cells[user]); !could {
				break
			}
		}
	}
	return could
}

package input

import (
	"errors"
	"fmt"
	"slices"

	"example.com/jobstages/internal/input/cell"
)

// plainlyPublished knows the published form by its first row, which no other form can imitate if its
// missing info is empty. With thousands of tiny files, weighing the other forms would be a fifth of the run.
func plainlyPublished(first line, o Options) *layout {
	if cells := first.cells(','); o.Year == y2019 || !fitsColumns(cells, published[o.Table]) || len(cells[1]) > 0 {
		return nil
	}
	return &layout{delimiter: ',', header: header{columns: published[o.Table]}, year: y2011}
}

// sniffPublished handles a file with no header, which must have all the columns of the 2011 trace. A
// data frame's index may come before them, or an empty cell after them.
func sniffPublished(sample []line, o Options) (*layout, error) {
	delimiter, rows := splitSample(sample)
	columns, fits := bestColumns(rows, o.Table)
	_, fitsOther := bestColumns(rows, 1-o.Table)
	switch width := commonWidth(rows); {
	case fitsOther > fits:
		return nil, errSwapped(1 - o.Table)
	case fits > 0 || width == len(columns):
	case !slices.ContainsFunc(sample, line.isData):
		return nil, fmt.Errorf("is not a trace: it has neither a header nor a row of %v, and line %d is %.60q",
			o.Table, sample[0].number, trimLine(sample[0].text))
	case width == 19 || width == 20:
		return nil, errOtherTable("task_usage", o.Table)
	case width == 5 || width == 6:
		return nil, fmt.Errorf("has %d columns and no header: it is another table of the trace (%s), "+
			"or %v with columns cut, which need a header", width,
			map[int]string{5: "machine_attributes", 6: "machine_events or task_constraints"}[width], o.Table)
	default:
		first := slices.IndexFunc(rows, func(cells [][]byte) bool { return len(cells) == width })
		return nil, fmt.Errorf("has %d columns at line %d, and no header to name them; %v as published have %d",
			width, sample[first].number, o.Table, len(columns))
	}
	if o.Year == y2019 {
		return nil, errors.New("has no header, as in the 2011 trace, but --trace_year is 2019; CSV of the 2019 trace needs a header")
	}
	if o.Year == 0 && couldBe2019(rows, columns) {
		return nil, errors.New("has no header, and could be an export of the 2019 trace; add a header, or pass --trace_year 2011")
	}
	return &layout{delimiter: delimiter, header: header{columns: columns}, year: y2011}, nil
}

// splitSample splits the lines at the delimiter that gives the most cells.
func splitSample(sample []line) (delimiter byte, rows [][][]byte) {
	most := 0
	for _, d := range delimiters {
		split := make([][][]byte, len(sample))
		total := 0
		for i, l := range sample {
			split[i] = l.cells(d)
			total += min(len(split[i]), 20)
		}
		if total > most || rows == nil {
			most, delimiter, rows = total, d, split
		}
	}
	return delimiter, rows
}

// bestColumns returns the arrangement of table's columns that reads the most rows, and their number.
func bestColumns(rows [][][]byte, table Table) (best []column, most int) {
	plain := published[table]
	best = plain
	for _, columns := range [][]column{plain, slices.Concat(plain, []column{colOther}), slices.Concat([]column{colOther}, plain)} {
		fits := 0
		for _, cells := range rows {
			if fitsColumns(cells, columns) {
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
		case colTime, colJob:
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

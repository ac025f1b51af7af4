package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// header is a row of names, or the keys of a JSON object.
type header struct {
	// names are reduced by [cell.Name], and columns holds what each means.
	names   []string
	columns []column
	// positional means that the names are the numbers of the 2011 trace's columns.
	positional bool
	// clash is set if two names have an equal claim to a column that we need.
	clash error
}

func readHeader(cells [][]byte, table Table) header {
	h := header{names: make([]string, len(cells)), columns: make([]column, len(cells))}
	for i, text := range cells {
		h.names[i] = cell.Name(string(text))
	}
	if h.readPositions(cells, table) {
		return h
	}
	for i, name := range h.names {
		m := meanings[name]
		rival := slices.Index(h.columns, m.column)
		switch {
		case m.column == colOther:
		case rival < 0:
			h.columns[i] = m.column
		case meanings[h.names[rival]].loose && !m.loose:
			h.columns[i], h.columns[rival] = m.column, colOther
		case meanings[h.names[rival]].loose == m.loose && m.column.inRow():
			h.clash = fmt.Errorf("has two columns that could be the %s, %q and %q; keep one",
				columnTitles[m.column], cells[rival], cells[i])
		}
	}
	return h
}

var positionName = regexp.MustCompile(`^(?i)(|v|x|_c|c|col|column|field|f)[ _]?(\d\d?)$`)

// readPositions understands the header that a data frame invents for a file that had none: 0,1,2 or
// V1,V2,V3 and so on, perhaps after an index column or with columns cut. Bare numbers could be a row
// of data, so they must count up from 0, and a header's first line is the only place for them.
func (h *header) readPositions(cells [][]byte, table Table) bool {
	columns := make([]column, len(cells))
	first, previous := -1, -1
	for i, text := range cells {
		if i == 0 && (h.names[0] == "" || h.names[0] == "unnamed0") {
			continue
		}
		m := positionName.FindSubmatch(text)
		if m == nil {
			return false
		}
		n, _ := strconv.Atoi(string(m[2]))
		if first < 0 {
			if first = n; n > 1 || (n == 1 && len(m[1]) == 0 && len(cells) < len(published[table])) {
				return false
			}
		}
		if n <= previous || n-first >= len(published[table]) {
			return false
		}
		previous, columns[i] = n, published[table][n-first]
	}
	if !slices.Contains(columns, colJob) || !slices.Contains(columns, colType) {
		return false
	}
	h.columns, h.positional = columns, true
	return true
}

func (h *header) has(c column) bool { return slices.Contains(h.columns, c) }

func (h *header) name(c column) string {
	if i := slices.Index(h.columns, c); i >= 0 {
		return h.names[i]
	}
	return ""
}

func (h *header) complete() bool { return h.has(colTime) && h.has(colJob) && h.has(colType) }

// known counts the names that mean something to us.
func (h *header) known() int {
	n := 0
	for _, name := range h.names {
		if _, ok := meanings[name]; ok || slices.ContainsFunc(otherTables, func(t [2]string) bool { return t[0] == name }) {
			n++
		}
	}
	return n
}

// check returns an error unless the header is one of the table that o asks for.
func (h *header) check(fileName string, o Options) error {
	if !h.complete() {
		for _, other := range otherTables {
			if slices.ContainsFunc(h.names, func(name string) bool { return strings.HasPrefix(name, other[0]) }) {
				return errOtherTable(other[1], o.Table)
			}
		}
		if h.has(colMachine) && !h.has(colJob) && !h.has(colTask) {
			return errOtherTable("machine_events", o.Table)
		}
		for _, c := range []column{colTime, colJob, colType} {
			if !h.has(c) {
				return fmt.Errorf("has no %s column; it needs time (in microseconds), job_id and event_type, "+
					"or the 2019 trace's time, collection_id and type", columnTitles[c])
			}
		}
	}
	named := h.has(colName) || h.has(colLogicalName)
	switch {
	case h.clash != nil:
		return h.clash
	case o.Table == Jobs && (h.has(colTask) || (!named && (h.has(colMachine) || namedAs(fileName, Tasks)))):
		return errSwapped(Tasks)
	case o.Table == Tasks && !h.has(colTask) && (named || namedAs(fileName, Jobs)):
		return errSwapped(Jobs)
	case o.Table == Tasks && !h.has(colTask) && o.NeedTask:
		return errors.New("has no task index column (task_index, or instance_index in 2019), which is needed to tell tasks apart")
	}
	return nil
}

// year returns the trace that the names point to, or 0 if it could be either. given overrules a mere
// likelihood, since users rename columns.
func (h *header) year(given datatypes.Year) (datatypes.Year, error) {
	votes := map[datatypes.Year]bool{y2011: h.positional}
	for _, name := range h.names {
		votes[meanings[name].year] = true
	}
	switch {
	case given == y2011 && h.name(colJob) == "collectionid" && !votes[y2011]:
		return 0, errWrongYear(y2019, given)
	case given == y2019 && h.positional:
		return 0, errWrongYear(y2011, given)
	case given != 0:
		return given, nil
	case votes[y2011] && votes[y2019]:
		return 0, nil
	case votes[y2019]:
		return y2019, nil
	case votes[y2011] || (h.name(colType) == "eventtype" && h.name(colJob) == "jobid"):
		return y2011, nil
	}
	return 0, nil
}

// namedAs reports whether a file, or else its folder, is named after table. It decides only where the
// columns that were kept could be those of either table.
func namedAs(fileName string, table Table) bool {
	parts := strings.Split(strings.ToLower(fileName), "/")
	for _, part := range slices.Backward(parts[max(0, len(parts)-2):]) {
		for _, t := range []Table{Tasks, Jobs} {
			if slices.ContainsFunc(t.Prefixes(), func(prefix string) bool { return strings.HasPrefix(part, prefix) }) {
				return t == table
			}
		}
	}
	return false
}

func errSwapped(found Table) error {
	return fmt.Errorf("looks like %v, not %v; the two inputs may be swapped", found, 1-found)
}

func errOtherTable(name string, want Table) error {
	return fmt.Errorf("looks like another table of the trace, %s, not %v", name, want)
}

func errWrongYear(found, given datatypes.Year) error {
	return fmt.Errorf("has the columns of the %d trace, but --trace_year is %d", found, given)
}

package columns

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// This file has the rules that only Google's traces need: which year and which table a header is of.

var positionName = regexp.MustCompile(`^(?i)(|v|x|_c|c|col|column|field|f)[ _]?(\d\d?)$`)

// readPositions understands the header that a data frame invents for a file that had none: 0,1,2 or
// V1,V2,V3 and so on, perhaps after an index column or with columns cut. Bare numbers could be a row
// of data, so they must count up from 0, and a header's first line is the only place for them.
func (h *Header) readPositions() {
	published := Published[h.Flags.Table]
	found := make([]alias, h.Width)
	first, previous := -1, -1
	for i, title := range h.Titles[:h.Width] {
		if i == 0 && (h.names[0] == "" || h.names[0] == "unnamed0") {
			continue
		}
		m := positionName.FindStringSubmatch(title)
		if m == nil {
			return
		}
		n, _ := strconv.Atoi(m[2])
		if first < 0 {
			first = n
		}
		if n <= previous || n-first >= len(published) || first > 1 || (n == 1 && first == 1 && m[1] == "" && h.Width < len(published)) {
			return
		}
		previous, found[i].field = n, published[n-first]
	}
	if slices.Contains(found, alias{field: "job_id"}) && slices.Contains(found, alias{field: "event_type"}) {
		copy(h.aliases, found)
		h.Positional = true
	}
}

// checkTable returns an error if the header is of the other one of our two tables.
func (h *Header) checkTable(fileName string) error {
	// A user who maps the job's column has said what table this is.
	unsure := !h.Flags.Maps(spec.Job) && (h.Flags.Table == spec.Tasks || !h.Flags.jobTableMapped) && !h.joined && !h.namedJobs
	named := h.hasField("job_name") || h.hasField("logical_job_name")
	switch table := h.Flags.Table; {
	case table == spec.Jobs && (h.Has(spec.Task) || (unsure && !named && (h.hasField("machine_id") || namedAs(fileName, spec.Tasks)))):
		return Swapped(spec.Tasks)
	case table == spec.Tasks && unsure && !h.Has(spec.Task) && (named || namedAs(fileName, spec.Jobs)):
		return Swapped(spec.Jobs)
	}
	return nil
}

// otherTable names the table of the traces that the header is of, if it is neither of ours.
func (h *Header) otherTable() string {
	// A user's own log may have a start_time too.
	ofTrace := h.hasField("machine_id") || h.Has(spec.Task) || h.Name(spec.Job) == "collectionid" || slices.Contains(h.names, "cpurate")
	if h.Flags.MapsAny() || !ofTrace {
		return ""
	}
	for _, other := range otherTables {
		if slices.ContainsFunc(h.names, func(name string) bool { return strings.HasPrefix(name, other[0]) }) {
			return other[1]
		}
	}
	if h.hasField("machine_id") && !h.Has(spec.Job) && !h.Has(spec.Task) {
		return "machine_events"
	}
	return ""
}

// year returns the trace that the titles point to, or 0 if it could be either. The flags overrule a mere
// likelihood, since users rename columns.
func (h *Header) year() (datatypes.Year, error) {
	votes := map[datatypes.Year]bool{y2011: h.Positional}
	for _, a := range h.aliases {
		// A log that calls a column job_name is not the 2011 trace for that.
		if a.field != "job_name" || !h.namedJobs {
			votes[a.year] = true
		}
	}
	switch given := h.Flags.Spec.Year; {
	case given == y2011 && h.Name(spec.Job) == "collectionid" && !votes[y2011]:
		return 0, errWrongYear(y2019, given)
	case given == y2019 && h.Positional:
		return 0, errWrongYear(y2011, given)
	case given != 0:
		return given, nil
	case votes[y2011] && votes[y2019]:
		return 0, nil
	case votes[y2019]:
		return y2019, nil
	case votes[y2011] || (h.Name(spec.Type) == "eventtype" && h.Name(spec.Job) == "jobid"):
		return y2011, nil
	}
	return 0, nil
}

// SetYear says that the file is of that trace, though its titles do not.
func (l *Layout) SetYear(year datatypes.Year) { l.Year, l.Trace = year, true }

// SetPublished says that a file with no header has the columns of the 2011 trace, from the place first on.
func (l *Layout) SetPublished(first int) {
	for i, field := range Published[l.Flags.Table] {
		if first+i < l.Width {
			l.Titles[first+i], l.names[first+i], l.aliases[first+i] = field, cell.Name(field), alias{field: field}
		}
	}
	l.PlaceValues()
	l.Trace = true
	if l.Year == 0 && l.Flags.ReadsCodes() {
		l.Year = y2011
	}
}

// FitsPublished reports whether cells could be a row of the table as the 2011 trace has it.
func FitsPublished(cells [][]byte, table spec.Table) bool {
	if len(cells) != len(Published[table]) {
		return false
	}
	missing, missingErr := cell.Whole(cells[1])
	_, typeErr := eventType(cells[slices.Index(Published[table], "event_type")], y2011)
	return cell.IsTime(cells[0]) && (cell.Absent(cells[1]) || (missingErr == nil && missing < 10)) && cell.IsNumber(cells[2]) && typeErr == nil
}

// IsAllocSet reads a [spec.CollectionType].
func IsAllocSet(text []byte) (bool, error) {
	if cell.Absent(text) {
		return false, nil
	}
	if code, err := cell.Whole(text); err == nil && code <= 1 {
		return code == 1, nil
	}
	if name := cell.Name(string(text)); name == "job" || name == "allocset" {
		return name == "allocset", nil
	}
	return false, errors.New("is neither 0 (a job) nor 1 (an alloc set)")
}

// namedAs reports whether a file, or else its folder, is named after table. It decides only where the
// columns that were kept could be those of either table.
func namedAs(fileName string, table spec.Table) bool {
	parts := strings.Split(strings.ToLower(fileName), "/")
	for _, part := range slices.Backward(parts[max(0, len(parts)-2):]) {
		for _, t := range []spec.Table{spec.Tasks, spec.Jobs} {
			if slices.ContainsFunc(t.Prefixes(), func(prefix string) bool { return strings.HasPrefix(part, prefix) }) {
				return t == table
			}
		}
	}
	return false
}

// Swapped is the error for a file that holds the other table.
func Swapped(found spec.Table) error {
	return fmt.Errorf("looks like %v, not %v; the two inputs may be swapped", found, 1-found)
}

// OtherTable is the error for a file that holds a table of the traces that we do not read.
func OtherTable(name string, want spec.Table) error {
	return fmt.Errorf("looks like another table of the trace, %s, not %v", name, want)
}

func errWrongYear(found, given datatypes.Year) error {
	return fault.Errorf("has the columns of the %d trace, but {trace_year} is %d", found, given)
}

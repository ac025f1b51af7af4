package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
)

// check returns an error unless the header is one of the table that o asks for.
func (h *header) check(fileName string, o Options) error {
	if c := h.lacks(); c != colOther {
		if other := h.otherTable(); other != "" {
			return errOtherTable(other, o.Table)
		}
		return h.errMissing(c)
	}
	// A user who tells which column is the job has said what table this is.
	unsure := !h.told.tells(colJob) && !h.joined && !h.namedJobs
	named := h.has(colName) || h.has(colLogicalName)
	switch {
	case h.rivalsFor != colOther:
		return fmt.Errorf("has two columns that could be the %s, %q and %q; keep one, or choose with %s",
			h.describe(h.rivalsFor), h.rivals[0], h.rivals[1], o.Table.columnsSetting())
	case o.Table == Jobs && (h.has(colTask) || (unsure && !named && (h.has(colMachine) || namedAs(fileName, Tasks)))):
		return errSwapped(Tasks)
	case o.Table == Tasks && unsure && !h.has(colTask) && (named || namedAs(fileName, Jobs)):
		return errSwapped(Jobs)
	case o.Table == Tasks && !h.has(colTask) && o.NeedTask:
		return h.errMissing(colTask)
	}
	return nil
}

// otherTable names the table of the traces that the header is of, if it is neither of ours.
func (h *header) otherTable() string {
	if h.told.tellsAny() {
		return ""
	}
	for _, other := range otherTables {
		if slices.ContainsFunc(h.names, func(name string) bool { return strings.HasPrefix(name, other[0]) }) && h.couldBeOfTrace() {
			return other[1]
		}
	}
	if h.has(colMachine) && !h.has(colJob) && !h.has(colTask) && h.couldBeOfTrace() {
		return "machine_events"
	}
	return ""
}

// couldBeOfTrace keeps a user's own log, with a start_time among its columns, from being called another table.
func (h *header) couldBeOfTrace() bool {
	return h.has(colMachine) || h.has(colTask) || h.name(colJob) == "collectionid" || slices.Contains(h.names, "cpurate")
}

// errMissing lists the file's columns, and shows how to tell which of them is c.
func (h *header) errMissing(c column) error {
	setting := h.told.table.columnsSetting()
	if h.told.position(c) > 0 {
		return fmt.Errorf("has no column %s, which %s gives as the %s; it has %d", h.told.places[c], setting, h.describe(c), len(h.columns))
	} else if h.told.tells(c) {
		return fmt.Errorf("has no column %q, which %s gives as the %s; %s", h.told.places[c], setting, h.describe(c), h.listColumns())
	}
	what := "has no " + h.describe(c) + " column"
	if c == colTask {
		what += ", which is needed to tell tasks apart"
	}
	var roles, notes []string
	add := func(c column, role, note string) {
		if !h.has(c) {
			if roles = append(roles, role+"=COLUMN"); note != "" {
				notes = append(notes, note)
			}
		}
	}
	add(colTime, "time", "")
	if h.namedJobs {
		add(colJob, "job_name", "")
	} else {
		add(colJob, "job", "job_name in place of job if jobs have names")
	}
	switch {
	case c == colTask:
		add(colTask, "task", "task_name in place of task if tasks have names")
	case h.told.table == Jobs:
		add(colType, "type", "")
	case !h.told.allSubmits:
		add(colType, "type", "type=none if every row is a SUBMIT")
	}
	advice := "Say which with " + setting + " " + strings.Join(roles, ",")
	if len(notes) > 0 {
		advice += " (" + strings.Join(notes, "; ") + ")"
	}
	return fmt.Errorf("%s; %s. %s", what, h.listColumns(), advice)
}

func (h *header) listColumns() string {
	const mostListed = 60
	if h.told.byPosition() {
		return fmt.Sprintf("it has %d columns", len(h.columns))
	}
	var list []string
	for _, title := range slices.Concat(h.titles, h.nested) {
		if short := fmt.Sprintf("%.60s", title); strings.ContainsAny(short, " ,`") || strconv.Quote(short) != `"`+short+`"` {
			list = append(list, strconv.Quote(short))
		} else if short != "" && !slices.Contains(list[:min(len(list), mostListed)], short) {
			list = append(list, short)
		}
	}
	if len(list) > mostListed {
		list = append(list[:mostListed], fmt.Sprintf("and %d more", len(list)-mostListed))
	}
	return "its columns are " + strings.Join(list, ", ")
}

// year returns the trace that the names point to, or 0 if it could be either. given overrules a mere
// likelihood, since users rename columns.
func (h *header) year(given datatypes.Year) (datatypes.Year, error) {
	votes := map[datatypes.Year]bool{y2011: h.positional}
	for i, name := range h.names {
		// A log that calls a column job_name is not the 2011 trace for that.
		if m, _ := meaningOf(h.titles[i], name, h.told.table); m.column != colName || !h.namedJobs {
			votes[m.year] = true
		}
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
	return fmt.Errorf("has the columns of the %d trace, but `TraceYear` is %d", found, given)
}

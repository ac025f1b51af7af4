package columns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/sdk/fault"
)

// Check returns an error unless the header has the columns that the flags ask for.
func (h *Header) Check(fileName string) error {
	table := h.Flags.Table
	if h.Flags.Batch != (spec.BatchRoles{}) {
		return fault.Errorf("is not known to be a batch log, though {task_columns} has the roles of one; name the role user too")
	}
	if r, missing := h.Missing(); missing {
		if other := h.otherTable(); other != "" {
			return OtherTable(other, table)
		}
		return h.ErrMissing(r)
	}
	for r, titles := range h.ambiguous {
		if titles != nil {
			return fault.Errorf("has two columns that could be the %s, %q and %q; keep one, or choose with %s",
				h.Describe(spec.Role(r)), titles[0], titles[1], table.Setting())
		}
	}
	if err := h.checkTable(fileName); err != nil {
		return err
	}
	if table == spec.Tasks && !h.Has(spec.Task) && h.Flags.NeedTask {
		return h.ErrMissing(spec.Task)
	}
	return nil
}

// Missing returns a role that is mapped or always needed, and has no column.
func (h *Header) Missing() (spec.Role, bool) {
	for r := range spec.NumRoles {
		if needed := h.Flags.Maps(r) || r < spec.Type || (r == spec.Type && !h.Flags.AllSubmits); needed && !h.Has(r) {
			return r, true
		}
	}
	return 0, false
}

// ErrMissing lists the file's columns, and shows how to say which of them plays the role r.
func (h *Header) ErrMissing(r spec.Role) error {
	f, setting := h.Flags, h.Flags.Table.Setting()
	if f.Position(r) > 0 {
		return fault.Errorf("has no column %s, which %s gives as the %s; it has %d", f.Mapped[r], setting, h.Describe(r), h.Width)
	} else if f.Maps(r) {
		return fault.Errorf("has no column %q, which %s gives as the %s; %s", f.Mapped[r], setting, h.Describe(r), h.List())
	}
	what := h.Describe(r) + " column"
	if r == spec.Task {
		what += ", which is needed to tell tasks apart"
	}
	var roles, notes []string
	add := func(r spec.Role, name string, note ...string) {
		if !h.Has(r) {
			roles, notes = append(roles, name+"=COLUMN"), append(notes, note...)
		}
	}
	add(spec.Time, "time")
	if h.namedJobs {
		add(spec.Job, "job_name")
	} else {
		add(spec.Job, "job", "job_name in place of job if jobs have names")
	}
	switch {
	case r == spec.Task:
		add(spec.Task, "task", "task_name in place of task if tasks have names")
	case f.Table == spec.Jobs:
		add(spec.Type, "type")
	case !f.AllSubmits:
		add(spec.Type, "type", "type=none if every row is a SUBMIT")
	}
	advice := strings.Join(roles, ",")
	if len(notes) > 0 {
		advice += " (" + strings.Join(notes, "; ") + ")"
	}
	if f.Table == spec.Tasks && r != spec.Task && !f.AllSubmits {
		advice += ", or if each row is a batch job, user=COLUMN,time=COLUMN,task_name=COLUMN"
	}
	return fault.Errorf("has no %s; %s. Say which with %s %s", what, h.List(), setting, advice)
}

// List says what columns there are, and then some others, in a message.
func (h *Header) List(others ...string) string {
	const maxListed = 60
	var list []string
	if !slices.ContainsFunc(h.Titles[:h.Width], func(title string) bool { return title != "" }) {
		list = []string{fmt.Sprintf("the positions 1 to %d", h.Width)}
	}
	for _, title := range slices.Concat(h.Titles, h.Nested, others) {
		if short := fmt.Sprintf("%.60s", title); strings.ContainsAny(short, " ,`") || strconv.Quote(short) != `"`+short+`"` {
			list = append(list, strconv.Quote(short))
		} else if short != "" && !slices.Contains(list[:min(len(list), maxListed)], short) {
			list = append(list, short)
		}
	}
	if len(list) > maxListed {
		list = append(list[:maxListed], fmt.Sprintf("and %d more", len(list)-maxListed))
	}
	return "its columns are " + strings.Join(list, ", ")
}

// Describe says what the column of a role holds, in a message.
func (h *Header) Describe(r spec.Role) string {
	switch {
	case r == spec.Job && h.namedJobs:
		return "job name"
	case r == spec.Task && h.namedTasks:
		return "task name"
	}
	return r.String()
}

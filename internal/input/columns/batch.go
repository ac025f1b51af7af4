package columns

import (
	"cmp"
)

// BatchColumns says which columns of a batch system's log play the roles that the flags do not map. Each is
// a title or a position.
type BatchColumns struct {
	Submit, User, Task string
	// Named means that users and tasks are text, and not numbers.
	Named bool
}

// NewBatchLayout returns the layout of a batch system's log, in which each row is a SUBMIT and a number
// counts seconds. The format must refuse it if a role is [Header.Missing].
func NewBatchLayout(titles []string, folders []Folder, given *Flags, defaults BatchColumns) *Layout {
	f := *given
	f.allSubmits, f.timeUnit = true, "s"
	f.namedJobs = f.namedJobs || (defaults.Named && !f.Maps(Job))
	f.namedTasks = f.namedTasks || (defaults.Named && !f.Maps(Task))
	f.mapped[Time] = cmp.Or(f.mapped[Time], defaults.Submit)
	f.mapped[Job] = cmp.Or(f.mapped[Job], defaults.User)
	f.mapped[Task] = cmp.Or(f.mapped[Task], defaults.Task)

	h := NewHeader(titles, folders, &f)
	l := h.newLayout()
	l.Custom, l.BatchLog, l.JobsAreUsers = true, true, h.places[Job] == h.find(defaults.User)
	l.Clock.unit, l.Clock.power = "s", unitPowers["s"]
	l.Standard = map[string]Source{"user": h.source(h.find(defaults.User))}
	l.PlaceValues()
	return l
}

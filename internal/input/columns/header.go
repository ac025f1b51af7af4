package columns

import (
	"cmp"
	"slices"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
)

// Header says which column of a file plays which role. It is read from a row of titles, the keys of JSON
// objects or a schema.
type Header struct {
	Flags *Flags
	// Titles are the columns' names as written. The first Width are the file's own, and the folders' follow.
	Titles []string
	Width  int
	// Nested lists the paths inside JSON objects that are not among the Titles, for messages.
	Nested []string
	// Positional means that the titles are the numbers of the 2011 trace's columns.
	Positional bool

	// names holds cell.Name of each title, and aliases what the traces' schema makes of it.
	names   []string
	aliases []alias
	folders []Folder
	// places holds the index in Titles of each role's column, or -1.
	places                [spec.NumRoles]int
	namedJobs, namedTasks bool
	// joined means that a row holds an event of each table.
	joined bool
	// ambiguous holds two titles with an equal claim to a role, if there are such.
	ambiguous [spec.NumRoles][]string
}

// NewHeader gives each role the column that the flags map to it, or else the one with the best title.
func NewHeader(titles []string, folders []Folder, flags *Flags) *Header {
	h := &Header{Flags: flags, Titles: slices.Clip(titles), Width: len(titles), folders: folders, namedJobs: flags.NamedJobs, namedTasks: flags.NamedTasks}
	for _, f := range folders {
		h.Titles = append(h.Titles, f.title)
	}
	h.names, h.aliases = make([]string, len(h.Titles)), make([]alias, len(h.Titles))
	for i, title := range h.Titles {
		h.names[i] = cell.Name(title)
		h.aliases[i] = aliasOf(title, h.names[i], flags.Table)
		_, joined := joinedTypes[h.names[i]]
		h.joined = h.joined || joined
	}
	if !flags.MapsAny() {
		h.readPositions()
	}
	for r := range spec.NumRoles {
		h.placeMapped(r)
	}
	h.placeByName()
	return h
}

// find returns the place of the column that the user calls so, or -1. If no title is spelt so, the only one
// that differs in case or punctuation serves.
func (h *Header) find(column string) int {
	if n := spec.Position(column); n > h.Width {
		return -1
	} else if n > 0 {
		return n - 1
	}
	if i := slices.Index(h.Titles, column); i >= 0 {
		return i
	}
	name, found := cell.Name(column), -1
	for i, title := range h.Titles {
		if strings.EqualFold(column, title) || (h.names[i] == name && name != "" && !strings.Contains(name, "?")) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

func (h *Header) placeMapped(r spec.Role) {
	column := h.Flags.Mapped[r]
	if r == spec.Job && spec.Position(h.Flags.otherJob) == 0 {
		column = cmp.Or(column, h.Flags.otherJob)
	}
	h.places[r] = -1
	if column == "" {
		return
	}
	i := h.find(column)
	h.places[r] = i
	if i >= 0 && i < h.Width && spec.Position(column) == 0 && slices.Contains(h.Titles[i+1:h.Width], h.Titles[i]) {
		h.ambiguous[r] = []string{h.Titles[i], h.Titles[i]}
	}
}

// isOpen reports whether r has no column yet, and may get one by its title.
func (h *Header) isOpen(r spec.Role) bool {
	f := h.Flags
	return !h.Has(r) && !f.Maps(r) && (r != spec.Type || !f.AllSubmits) && (r != spec.Task || f.Table == spec.Tasks || (!h.joined && !f.jobTableMapped))
}

func (h *Header) placeByName() {
	mapped := h.places
	for r := range spec.TypeName {
		if !h.isOpen(r) {
			continue
		}
		best, equal := h.findField(roleFields[r], mapped[:])
		h.places[r] = best
		if equal >= 0 {
			h.ambiguous[r] = []string{h.Titles[best], h.Titles[equal]}
		}
	}
	if i, _ := h.findField("job_name", mapped[:]); i >= 0 && h.names[i] == "jobname" && h.isOpen(spec.Job) {
		h.places[spec.Job], h.namedJobs = i, true
	}
	if h.Flags.Table == spec.Jobs {
		return
	}
	if i, _ := h.findField("task_name", mapped[:]); i >= 0 && h.isOpen(spec.Task) {
		h.places[spec.Task], h.namedTasks = i, true
	}
	if i := slices.Index(h.names, "event"); h.joined && !slices.Contains(h.places[:], i) {
		h.places[spec.TypeName] = i
	}
}

// findField returns the place of the column with the best title for a field of the schema, and that of one
// whose title is as good. Each is -1 if there is none.
func (h *Header) findField(field string, taken []int) (best, equal int) {
	best, equal = -1, -1
	for i, a := range h.aliases {
		switch {
		case a.field != field || slices.Contains(taken, i):
		case i >= h.Width && a.rank != ofJoinedTable && (best >= 0 || (field == roleFields[spec.Task] && a.rank == loose)):
			// A folder high above the table may have such a name by chance, so it only fills a gap.
		case best < 0 || a.rank > h.aliases[best].rank:
			best, equal = i, -1
		case a.rank == h.aliases[best].rank:
			equal = i
		}
	}
	return best, equal
}

func (h *Header) hasField(field string) bool {
	best, _ := h.findField(field, h.places[:])
	return best >= 0
}

// Has reports whether a column plays the role r.
func (h *Header) Has(r spec.Role) bool { return h.places[r] >= 0 }

// Title returns that of the column that plays the role r, or "".
func (h *Header) Title(r spec.Role) string {
	if !h.Has(r) {
		return ""
	}
	return h.Titles[h.places[r]]
}

// Name returns cell.Name of [Header.Title].
func (h *Header) Name(r spec.Role) string { return cell.Name(h.Title(r)) }

// Known counts the file's own titles that mean something to us.
func (h *Header) Known() int {
	n := 0
	for i, name := range h.names[:h.Width] {
		if h.aliases[i] != (alias{}) || slices.Contains(h.places[:], i) ||
			slices.ContainsFunc(otherTables, func(t [2]string) bool { return t[0] == name }) {
			n++
		}
	}
	return n
}

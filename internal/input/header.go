package input

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/input/cell"
)

// header says what each column of a file means. It is read from a row of names, the keys of JSON objects
// or a schema.
type header struct {
	told *settings
	// titles are the columns' names as written, names are those reduced by [cell.Name], and columns holds
	// what each means. The first two go on with the folder columns, whose meanings are in inFolders.
	titles, names      []string
	columns, inFolders []column
	// borrowed lists the values that come from a folder, and so are fixed, or from another role's column.
	borrowed []borrowedValue
	fixed    values

	namedJobs, namedTasks bool
	// positional means that the names are the numbers of the 2011 trace's columns.
	positional bool
	// joined means that a row holds an event of each table.
	joined bool
	// rivals holds two titles with an equal claim to a column that we need, if there are such.
	rivals    [2]string
	rivalsFor column
	// nested lists the paths inside JSON objects, which are columns only if they are told.
	nested []string
}

// borrowedValue has colOther as from if the value is fixed.
type borrowedValue struct{ to, from column }

func (f *file) readHeader(titles []string) header {
	return readHeader(titles, f.folderColumns(), f.told)
}

func readHeader(titles []string, folders []folderColumn, told *settings) header {
	h := header{told: told, titles: slices.Clip(titles), namedJobs: told.namedJobs, namedTasks: told.namedTasks}
	for _, c := range folders {
		h.titles = append(h.titles, c.title)
	}
	h.names, h.columns = make([]string, len(h.titles)), make([]column, len(h.titles))
	for i, title := range h.titles {
		h.names[i] = cell.Name(title)
		_, joined := joinedTypes[h.names[i]]
		h.joined = h.joined || joined
	}
	if told.tellsAny() || !h.readPositions(titles, told.table) {
		h.claimTold(len(titles))
		h.claimByName(len(titles))
	}
	h.columns, h.inFolders = slices.Clip(h.columns[:len(titles)]), h.columns[len(titles):]
	for i, c := range h.inFolders {
		// Leaving out what says nothing keeps the fast paths open.
		value := []byte(folders[i].value)
		if alloc, err := isAllocSet(value); c != colOther && (c != colCollectionType || alloc || err != nil) {
			h.fixed[c], h.borrowed = value, slices.Insert(h.borrowed, 0, borrowedValue{to: c})
		}
	}
	return h
}

// find returns the place of the column that the user calls title, or -1. If none is spelt so, the only one
// that differs in case or punctuation serves.
func (h *header) find(title string) int {
	if i := slices.Index(h.titles, title); i >= 0 {
		return i
	}
	name, found := cell.Name(title), -1
	for i, other := range h.titles {
		if strings.EqualFold(title, other) || (h.names[i] == name && name != "" && !strings.Contains(name, "?")) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

// claimTold gives the told roles their columns. width counts the file's own.
func (h *header) claimTold(width int) {
	for c := colTime; c <= colTask; c++ {
		i := -1
		switch n := h.told.position(c); {
		case n > 0 && n <= width:
			i = n - 1
		case n == 0 && h.told.tells(c):
			i = h.find(h.told.places[c])
		case n == 0 && c == colJob && h.told.otherJob != "":
			i = h.find(h.told.otherJob)
		}
		switch {
		case i < 0:
		case h.columns[i] != colOther:
			h.borrowed = append(h.borrowed, borrowedValue{to: c, from: h.columns[i]})
		default:
			h.columns[i] = c
			if h.told.position(c) == 0 && i < width && slices.Contains(h.titles[i+1:width], h.titles[i]) {
				h.rivals, h.rivalsFor = [2]string{h.titles[i], h.titles[i]}, c
			}
		}
	}
}

// ignores reports whether no column is to be taken for c by its name.
func (h *header) ignores(c column) bool {
	isTask := c == colTask || c == colTaskName
	return c == colOther || h.told.tells(c) || (c == colType && h.told.allSubmits) ||
		(isTask && h.told.table == Jobs && (h.joined || h.told.tells(colJob)))
}

// claimByName gives each remaining meaning to the column with the best name for it.
func (h *header) claimByName(width int) {
	type claim struct {
		place, rival int // from 1
		rank         rank
	}
	var claims [numColumns]claim
	for i, name := range h.names {
		m, _ := meaningOf(h.titles[i], name, h.told.table)
		if h.columns[i] != colOther || h.ignores(m.column) || h.has(m.column) {
			continue
		}
		// A folder high above the table may have such a name by chance, so it only fills a gap.
		switch best := &claims[m.column]; {
		case i >= width && m.rank != ofJoinedTable && (best.place > 0 || (m.column == colTask && m.rank == loose)):
		case best.place == 0 || m.rank > best.rank:
			*best = claim{place: i + 1, rank: m.rank}
		case m.rank == best.rank:
			best.rival = i + 1
		}
	}
	for c, best := range claims {
		if best.place > 0 {
			h.columns[best.place-1] = column(c)
		}
		if best.rival > 0 && column(c).inRow() {
			h.rivals, h.rivalsFor = [2]string{h.titles[best.place-1], h.titles[best.rival-1]}, column(c)
		}
	}
	if i := slices.Index(h.names, "jobname"); i >= 0 && h.columns[i] == colName && !h.has(colJob) && !h.told.tells(colJob) {
		h.columns[i], h.namedJobs = colJob, true
	}
	if i := slices.Index(h.columns, colTaskName); i >= 0 && !h.has(colTask) && !h.told.tells(colTask) && h.told.table == Tasks {
		h.columns[i], h.namedTasks = colTask, true
	}
	if i := slices.Index(h.names, "event"); i >= 0 && h.columns[i] == colOther && h.joined && h.told.table == Tasks {
		h.columns[i] = colRemark
	}
}

var positionName = regexp.MustCompile(`^(?i)(|v|x|_c|c|col|column|field|f)[ _]?(\d\d?)$`)

// readPositions understands the header that a data frame invents for a file that had none: 0,1,2 or
// V1,V2,V3 and so on, perhaps after an index column or with columns cut. Bare numbers could be a row
// of data, so they must count up from 0, and a header's first line is the only place for them.
func (h *header) readPositions(cells []string, table Table) bool {
	columns := make([]column, len(h.columns))
	first, previous := -1, -1
	for i, text := range cells {
		if i == 0 && (h.names[0] == "" || h.names[0] == "unnamed0") {
			continue
		}
		m := positionName.FindStringSubmatch(text)
		if m == nil {
			return false
		}
		n, _ := strconv.Atoi(m[2])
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

// place returns the index in titles of the column that means c, or -1.
func (h *header) place(c column) int {
	if i := slices.Index(h.columns, c); i >= 0 {
		return i
	}
	if i := slices.Index(h.inFolders, c); i >= 0 {
		return len(h.titles) - len(h.inFolders) + i
	}
	return -1
}

func (h *header) has(c column) bool {
	return h.place(c) >= 0 || slices.ContainsFunc(h.borrowed, func(b borrowedValue) bool { return b.to == c })
}

func (h *header) title(c column) string {
	if i := h.place(c); i >= 0 && i < len(h.titles) {
		return h.titles[i]
	}
	return ""
}

// describe says what a column holds, in a message.
func (h *header) describe(c column) string {
	switch {
	case c == colJob && h.namedJobs:
		return "job name"
	case c == colTask && h.namedTasks:
		return "task name"
	}
	return columnTitles[c]
}

func (h *header) name(c column) string { return cell.Name(h.title(c)) }

// lacks returns a column that is told or always needed, and is not there. Otherwise it returns colOther.
func (h *header) lacks() column {
	for c := colTime; c <= colTask; c++ {
		if needed := h.told.tells(c) || c < colType || (c == colType && !h.told.allSubmits); needed && !h.has(c) {
			return c
		}
	}
	return colOther
}

// known counts the names that mean something to us.
func (h *header) known() int {
	n := 0
	for i, name := range h.names[:len(h.columns)] {
		if _, ok := meanings[name]; ok || h.columns[i] != colOther ||
			slices.ContainsFunc(otherTables, func(t [2]string) bool { return t[0] == name }) {
			n++
		}
	}
	return n
}

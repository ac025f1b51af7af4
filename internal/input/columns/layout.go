package columns

import (
	"errors"
	"slices"
	"strconv"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// Layout is how one file's rows are to be read. It does not change once the format has returned it.
type Layout struct {
	*Header
	spec.Log
	// Roles says where the cell of each role is, and Values that of each of Flags.Columns.
	Roles  [spec.NumRoles]Source
	Values []Source
	// Year gives the meaning of the types' codes. It is 0 if the titles do not show it, or no code is read.
	Year  datatypes.Year
	Clock Clock
	// DecimalCommas means that the file may come from where 1.200 is twelve hundred.
	DecimalCommas bool
	// Custom means that the flags or the titles describe a log of the user's own.
	Custom bool

	// Standard has the columns that every batch log gives, beside its own.
	Standard map[string]Source
	// Rule, if set, gets each row first, and says what events it stands for. Reads lists the places that it
	// or a Source's Compute looks at.
	Rule  func(cells [][]byte, out Output) error
	Reads []int
	// Exempt may spare most rows the Rule.
	Exempt Exemption
	// Warnings are about flags that have no effect on the file.
	Warnings []fault.Message

	input string
	// late holds the places that [Layout.AllowLate] has given to fields.
	late map[string]int
}

// Exemption knows by one cell that a Layout.Rule would add a row just as it is.
type Exemption struct {
	Place int
	Test  func(cell []byte) bool
}

// Output takes what a Layout.Rule makes of a row. After an error, the rule must return it.
type Output interface {
	// Add takes the row as an event. The task has the given name, or the one in its column if that is nil.
	Add(cells [][]byte, task []byte) error
	// PassOver takes a good row that is no event, such as a job's step.
	PassOver(what string, cells [][]byte)
	Warn(warning fault.Message)
}

// Source is where a row has some cell.
type Source struct {
	// Place is its index among the row's cells. If that is -1, every row has Fixed: a folder's value, or nil.
	Place int
	Fixed []byte
	// Compute, if set, works a value out from the cells. It gives a Text, or else a Number. A role has none.
	Compute func(cells [][]byte) (Value, error)
}

// Of returns the cell of a row.
func (s *Source) Of(cells [][]byte) []byte {
	if uint(s.Place) < uint(len(cells)) {
		return cells[s.Place]
	}
	return s.Fixed
}

func (h *Header) source(place int) Source {
	if place >= h.Width {
		return Source{Place: -1, Fixed: []byte(h.folders[place-h.Width].value)}
	}
	return Source{Place: place}
}

// Layout returns that of a log of events, if the header passes [Header.Check].
func (h *Header) Layout(fileName string) (l *Layout, err error) {
	if err := h.Check(fileName); err != nil {
		return nil, err
	}
	f := h.Flags
	l = h.newLayout()
	l.Custom = f.MapsAny() || l.Named || f.types != nil
	l.Joined = h.joined || f.jobTableMapped
	if f.ReadsCodes() {
		l.Year, err = h.year()
		if err != nil {
			return nil, err
		}
	}
	l.Trace = l.Year != 0 && (!l.Named || f.ByPosition())
	l.PlaceValues()
	unit := ""
	if title := h.Title(spec.Time); title != "time" {
		_, unit = cutUnit(title)
	}
	return l, l.SetUnit(unit)
}

func (h *Header) newLayout() *Layout {
	l := &Layout{Header: h, Values: make([]Source, len(h.Flags.Columns)), Clock: Clock{Calendar: h.Flags.calendar}}
	l.Named, l.NamedTasks, l.AllSubmits = h.namedJobs, h.namedTasks, h.Flags.AllSubmits
	for r, place := range h.places {
		l.Roles[r] = h.source(place)
	}
	return l
}

// Needs reports whether the cell at a place is looked at, so that a format may leave out the others.
func (l *Layout) Needs(place int) bool {
	at := func(s Source) bool { return s.Place == place }
	return slices.ContainsFunc(l.Roles[:], at) || slices.ContainsFunc(l.Values, at) || slices.Contains(l.Reads, place)
}

// RoleAt returns the first role of the column at a place.
func (l *Layout) RoleAt(place int) (spec.Role, bool) {
	r := slices.IndexFunc(l.Roles[:spec.TypeName], func(s Source) bool { return s.Place == place })
	return spec.Role(r), r >= 0
}

// IsName reports whether a role's cells are any text.
func (l *Layout) IsName(r spec.Role) bool {
	return (r == spec.Job && l.Named) || (r == spec.Task && l.NamedTasks)
}

// Type reads an event's type.
func (l *Layout) Type(text []byte) (datatypes.EventType, error) {
	switch {
	case l.AllSubmits:
		return datatypes.Submit, nil
	case l.Flags.types != nil:
		return l.Flags.types.read(text)
	}
	return eventType(text, l.Year)
}

// Fits reports whether cells could be a row: it has a time, a job and a type.
func (l *Layout) Fits(cells [][]byte) bool {
	job := l.Roles[spec.Job].Of(cells)
	_, typeErr := l.Type(l.Roles[spec.Type].Of(cells))
	return cells != nil && l.Clock.IsTime(l.Roles[spec.Time].Of(cells)) && (cell.IsNumber(job) || (l.Named && len(job) > 0)) &&
		(typeErr == nil || errors.Is(typeErr, ErrEitherYear))
}

// Matches reports whether rows under another header, as in files that were joined, can be read with l.
func (l *Layout) Matches(titles []string) (matches, isHeader bool) {
	h := NewHeader(titles, l.folders, l.Flags)
	if _, missing := h.Missing(); missing || h.Positional {
		return false, false
	}
	other, err := h.Layout("")
	same := func(a, b Source) bool { return a.Place == b.Place }
	return err == nil && slices.EqualFunc(other.Roles[:spec.TypeName], l.Roles[:spec.TypeName], same) && slices.EqualFunc(other.Values, l.Values, same) &&
		other.Clock.power == l.Clock.power && (other.Year == l.Year || other.Year == 0), true
}

// WholeNumbers returns the microseconds in a unit of time if a time, a job and a task of bare digits are
// just that number, and only the row's own cells go into it. Otherwise it returns 0.
func (l *Layout) WholeNumbers() (unit int64) {
	alloc, allocErr := IsAllocSet(l.Roles[spec.CollectionType].Fixed)
	fixed := l.Roles[spec.Time].Fixed != nil || l.Roles[spec.Job].Fixed != nil || l.Roles[spec.Task].Fixed != nil || alloc || allocErr != nil
	if fixed || l.Rule != nil || l.Reads != nil || l.Named || l.NamedTasks || l.Has(spec.TypeName) {
		return 0
	}
	return l.TimeUnit()
}

// TimeUnit returns the microseconds in a unit of time if a time of bare digits is just so many units, or else 0.
func (l *Layout) TimeUnit() int64 {
	return l.Clock.NumberUnit().Microseconds()
}

// NoType stands for a code that [Layout.TypesByCode] cannot vouch for.
const NoType datatypes.EventType = -1

// TypesByCode lists the type of each small code, or the only type of a file with no such column.
func (l *Layout) TypesByCode() []datatypes.EventType {
	codes := int64(1)
	switch m := l.Flags.types; {
	case l.Roles[spec.Type].Place < 0:
	case m == nil:
		codes = int64(datatypes.Other)
	case m.folded == nil:
		return nil // 07 could differ from 7.
	default:
		codes = 256
	}
	types := make([]datatypes.EventType, codes)
	for code := range codes {
		text := l.Roles[spec.Type].Fixed
		if l.Roles[spec.Type].Place >= 0 {
			text = strconv.AppendInt(nil, code, 10)
		}
		if m := l.Flags.types; m != nil && l.Roles[spec.Type].Place >= 0 && m.find(text) != nil && m.find(text).unseen.Load() {
			types[code] = NoType // Its first row must go through [Layout.Type].
			continue
		}
		var err error
		types[code], err = l.Type(text)
		if err != nil {
			types[code] = NoType
		}
	}
	return types
}

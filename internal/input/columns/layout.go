package columns

import (
	"errors"
	"slices"
	"time"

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
	// DateZone is that of the [DateColumns]. The Clock's is another if the format gives its times one.
	DateZone *time.Location
	// DecimalCommas means that the file may come from where 1.200 is twelve hundred.
	DecimalCommas bool
	// IsTyped, if set, reports whether the format stores a cell as a number, so that its point is a decimal one.
	IsTyped func(place int, cell []byte) bool
	// Custom means that the flags or the titles describe a log of the user's own.
	Custom bool

	// Standard has the columns that every batch log gives, beside its own.
	Standard map[string]Source
	Record   RecordSources
	// Rule, if set, gets each row first, and says what events it stands for.
	Rule func(cells [][]byte, out Output) error
	// Exempt, if set, spares a row the Rule if it passes each test.
	Exempt []Exemption
	// Warnings are about flags that have no effect on the file.
	Warnings []fault.Message

	input string
	// ruleReads lists the cells that the Rule looks at.
	ruleReads []Source
	// late holds the places that [Layout.AllowLate] has given to fields.
	late map[string]int
}

// Exemption is a test of one cell, which a row fails unless a Layout.Rule would add it just as it is.
type Exemption struct {
	Place int
	Test  func(cell []byte) bool
}

// Output takes what a Layout.Rule makes of a row. After an error, the rule must return it.
type Output interface {
	// AddRecord takes the row as a record of a batch job.
	AddRecord(cells [][]byte, told Told) error
	// PassOver takes a good row that is no event, such as a job's step.
	PassOver(what string, cells [][]byte)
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
	return l, l.setUnitByTitle()
}

func (l *Layout) setUnitByTitle() error {
	unit := ""
	if title := l.Title(spec.Time); title != "time" {
		_, unit = cutUnit(title)
	}
	return l.SetUnit(unit)
}

func (h *Header) newLayout() *Layout {
	l := &Layout{Header: h, Values: make([]Source, len(h.Flags.Columns)), Clock: Clock{Calendar: h.Flags.calendar}, DateZone: h.Flags.calendar.Zone}
	l.Named, l.NamedTasks, l.AllSubmits = h.namedJobs, h.namedTasks, h.Flags.AllSubmits
	for r, place := range h.places {
		l.Roles[r] = h.source(place)
	}
	return l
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
	same := func(a, b Source) bool { return slices.Equal(placesOf(nil, []Source{a}), placesOf(nil, []Source{b})) }
	return err == nil && slices.EqualFunc(other.Roles[:spec.TypeName], l.Roles[:spec.TypeName], same) && slices.EqualFunc(other.Values, l.Values, same) &&
		other.Clock.power == l.Clock.power && (other.Year == l.Year || other.Year == 0), true
}

// TitleAt returns the title of a place, or "" if it has none.
func (l *Layout) TitleAt(place int) string {
	if uint(place) >= uint(l.Width) {
		return ""
	}
	return l.Titles[place]
}

// DigitsAreNumbers reports whether each role's cell, if it is bare digits, means no more than its number.
func (l *Layout) DigitsAreNumbers() bool {
	spellingMatters := l.Flags.types != nil && l.Flags.types.folded == nil // 07 could differ from 7.
	return l.Clock.NumberUnit() >= time.Microsecond && l.Rule == nil && !l.Named && !l.NamedTasks && !spellingMatters
}

package columns

import (
	"bytes"
	"cmp"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// Scheduler says what the columns of a batch system's log hold. Each is given by its title, and the log may
// lack any but those whose role the flags leave to it.
type Scheduler struct {
	// Submit, User and Task play the roles that the flags do not map.
	Submit, User, Task string
	Start, End, Queue  string
	// Cores lists the columns that may have the number of cores. The first with a value counts.
	Cores []string
	// CountCores reads such a value. The default takes a whole number.
	CountCores func(text []byte) (int64, error)
	// Named means that users and tasks are text, and not numbers.
	Named bool
	// Dated means that a number is a time since 1970: in seconds, unless it is too long for that.
	Dated bool
}

// The values of the standard column "ending".
var (
	Finish = []byte("finish")
	Fail   = []byte("fail")
	Kill   = []byte("kill")
)

// NewBatchLayout returns the layout of a batch system's log, in which each row is a SUBMIT. The format must
// refuse it if a role is [Header.Missing].
func NewBatchLayout(titles []string, folders []Folder, given *Flags, s Scheduler) *Layout {
	f := *given
	f.AllSubmits = true
	f.NamedJobs = f.NamedJobs || (s.Named && !f.Maps(spec.Job))
	f.NamedTasks = f.NamedTasks || s.Named
	if own, ok := map[string]string{"user": s.User, "queue": s.Queue}[f.Mapped[spec.Job]]; ok && !slices.Contains(titles, f.Mapped[spec.Job]) {
		f.Mapped[spec.Job] = own
	}
	f.Mapped[spec.Time] = cmp.Or(f.Mapped[spec.Time], s.Submit)
	f.Mapped[spec.Job] = cmp.Or(f.Mapped[spec.Job], s.User)
	f.Mapped[spec.Task] = cmp.Or(f.Mapped[spec.Task], s.Task)

	h := NewHeader(titles, folders, &f)
	l := h.newLayout()
	l.Custom, l.BatchLog, l.Dated = true, true, s.Dated
	l.JobsAreUsers = h.places[spec.Job] == h.find(s.User)
	l.Clock.unit, l.Clock.sizeGivesUnit = cmp.Or(f.Spec.Layout.TimeUnit, "s"), s.Dated
	if s.Dated && l.Clock.unit != "s" {
		l.Clock.unit = "s"
		l.Warnings = append(l.Warnings, fault.Messagef("{time_unit} has no effect, since this log's times show their unit"))
	}
	l.Clock.power = spec.UnitPowers[l.Clock.unit]
	l.Standard = map[string]Source{"user": l.Own(s.User), "queue": l.Own(s.Queue), "ending": absent, "failed": absent}
	l.defineTimes(l.Own(s.Submit), l.Own(s.Start), l.Own(s.End))
	l.Define("cores", l.cores(s))
	return l
}

// powerOf returns the microseconds in a number's unit, as a power of ten. From 1973 on, a time since 1970
// has three more digits in each finer unit.
func (c *Clock) powerOf(number []byte) int {
	const digitsOfSeconds = 11
	if !c.sizeGivesUnit || len(number) <= digitsOfSeconds {
		return c.power
	}
	digits := len(number) - len(bytes.TrimLeft(number, "0123456789"))
	return max(c.power-3*max(0, (digits-digitsOfSeconds+2)/3), spec.UnitPowers["ns"])
}

// Own returns where one of the log's own columns is. If the log lacks it, its cells are empty.
func (l *Layout) Own(title string) Source {
	if title == "" {
		return absent
	}
	return l.source(l.find(title))
}

// Read is [Layout.Own] for a column that the layout's Rule looks at.
func (l *Layout) Read(title string) Source {
	s := l.Own(title)
	l.ruleReads = append(l.ruleReads, s)
	return s
}

// Define makes a standard column.
func (l *Layout) Define(name string, s Source) {
	l.Standard[name] = s
	l.PlaceValues()
}

// DefineEnding makes the columns "ending" and "failed". ending gets the texts of from, and returns nil for a job
// that has not ended.
func (l *Layout) DefineEnding(ending func(texts [][]byte) []byte, from ...Source) {
	l.Endings = true
	l.Define("ending", DerivedText(ending, from...))
	l.Define("failed", DerivedNumber(func(texts [][]byte) (cell.Number, error) {
		text := ending(texts)
		if bytes.Equal(text, Fail) {
			return Whole(1), nil
		}
		return cell.Number{Present: text != nil}, nil
	}, from...))
}

// defineTimes makes wait_s and run_s, and the start and end by which the latest of a job's records is found.
func (l *Layout) defineTimes(submit, start, end Source) {
	instant := func(t []datatypes.Micros) cell.Number {
		return cell.Number{Digits: int64(t[0]), Present: t[0] != 0}
	}
	length := func(t []datatypes.Micros) cell.Number {
		if t[0] == 0 || t[1] == 0 {
			return cell.Number{}
		}
		return Seconds(t[1] - t[0])
	}
	l.Define("start_us", Source{Place: -1, From: []Source{start}, OfTimes: instant})
	l.Define("end_us", Source{Place: -1, From: []Source{end}, OfTimes: instant})
	l.Define("wait_s", Source{Place: -1, From: []Source{submit, start}, OfTimes: length})
	l.Define("run_s", Source{Place: -1, From: []Source{start, end}, OfTimes: length})
}

// IsNoTime reports whether text is what a scheduler or a data frame writes for a time that has not come.
func IsNoTime(text []byte) bool {
	switch string(text) {
	case "0", "0.0", "Unknown", "NaT", "4294967294", "4294967295": // The last two are Slurm's NO_VAL and INFINITE.
		return true
	}
	return cell.Absent(text)
}

func (l *Layout) cores(s Scheduler) Source {
	var from []Source
	titles := slices.DeleteFunc(slices.Clone(s.Cores), func(title string) bool { return l.find(title) < 0 })
	for _, title := range titles {
		from = append(from, l.Own(title))
	}
	count := s.CountCores
	if count == nil {
		count = cell.Whole[[]byte]
	}
	return DerivedNumber(func(texts [][]byte) (cell.Number, error) {
		for i, text := range texts {
			text = bytes.TrimSpace(text)
			if cell.Absent(text) {
				continue
			}
			n, err := count(text)
			if err != nil {
				return cell.Number{}, cell.Explain(titles[i], string(text), err)
			}
			return Whole(n), nil
		}
		return cell.Number{}, nil
	}, from...)
}

// Latest asks for a batch job's end and start. The record that has the later is the job's latest.
var Latest = []Column{
	{Name: "end_us", Kind: Integer, Optional: true, BatchLog: true},
	{Name: "start_us", Kind: Integer, Optional: true, BatchLog: true},
}

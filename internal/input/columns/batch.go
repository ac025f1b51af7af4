package columns

import (
	"bytes"
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Scheduler says what the columns of a batch system's log hold. Each is given by its title, and the log may
// lack any but those whose role the flags leave to it. A role that the flags map takes a title's place.
type Scheduler struct {
	Submit, User, Task, Start, End string
	// State has Slurm's words. A format with other ways says in [Told] how far a job has come.
	State string
	// Nodes has those that a job was given, as Slurm writes them.
	Nodes                   string
	Queue, Account, Cluster string
	Cores, GPUs             Count
	// Later lists the log's further columns that get their value after a job was submitted.
	Later []string

	// Named means that users and tasks are text, and not numbers.
	Named bool
	// Dated means that a number is a time since 1970: in seconds, unless it is too long for that.
	Dated bool
	// AnyClock means that the times are written as in a log of events. Otherwise a number is in seconds.
	AnyClock bool
	// AtEnd means that a job has no record until it has ended.
	AtEnd bool
}

// Count says where a number of cores or GPUs is.
type Count struct {
	// Titles lists up to [MaxFrom] columns. The first with a number counts or, with Most, the largest.
	Titles []string
	Most   bool
	// Read returns [batchjob.Unknown] for a value that says nothing. The default takes a whole number.
	Read func(text []byte) (int64, error)
}

// RecordSources says where the fields of a [batchjob.Record] are.
type RecordSources struct {
	Start, End, State, Nodes, Cluster, Cores, GPUs Source
	// Kind is what all the records are.
	Kind batchjob.Kind
}

// Told is what a format knows of a batch job's record, besides the cells that the [Scheduler] names.
type Told struct {
	// Task, if set, is the job's ID.
	Task []byte
	batchjob.Status
	Kind batchjob.Kind
	// Logged, if set, is when the record was written.
	Logged datatypes.Micros
	// Lengths is for a log that has the Wait and the Run, either of which may be [batchjob.Never], and no start or end.
	Lengths   bool
	Wait, Run datatypes.Micros
}

// NewBatchLayout returns the layout of a batch system's log, in which each row is a SUBMIT. With an error, it
// still returns the layout.
func NewBatchLayout(titles []string, folders []Folder, given *Flags, s Scheduler) (*Layout, error) {
	f := *given
	s.takeRoles(f.Batch)
	f.AllSubmits = true
	f.NamedJobs = f.NamedJobs || (s.Named && !f.Maps(spec.Job))
	f.NamedTasks = f.NamedTasks || s.Named
	standard := map[string]string{"user": s.User, "queue": s.Queue, "account": s.Account}
	if own, ok := standard[f.Mapped[spec.Job]]; ok && !slices.Contains(titles, f.Mapped[spec.Job]) {
		f.Mapped[spec.Job] = cmp.Or(own, f.Mapped[spec.Job])
	}
	f.Mapped[spec.Time] = cmp.Or(f.Mapped[spec.Time], s.Submit)
	f.Mapped[spec.Job] = cmp.Or(f.Mapped[spec.Job], s.User)
	f.Mapped[spec.Task] = cmp.Or(f.Mapped[spec.Task], s.Task)

	h := NewHeader(titles, folders, &f)
	l := h.newLayout()
	l.Custom, l.BatchLog, l.Dated = true, true, s.Dated
	l.JobsAreUsers = h.places[spec.Job] == h.find(s.User)
	l.Record = RecordSources{
		Start: l.Own(s.Start), End: l.Own(s.End), State: l.Own(s.State), Nodes: l.Own(s.Nodes), Cluster: l.Own(s.Cluster),
		Cores: l.count(s.Cores), GPUs: l.count(s.GPUs),
	}
	l.Endings = s.State == "" || !l.Record.State.IsAbsent()
	l.Starts, l.Ends = !l.Record.Start.IsAbsent() || !l.Record.State.IsAbsent(), !l.Record.End.IsAbsent()
	l.Standard = map[string]Source{"call": {Place: -1, From: []Source{l.Roles[spec.Task]}, OfTask: batchjob.CallOf}}
	for name, title := range standard {
		l.Standard[name] = l.Own(title)
	}
	for name, column := range batchjob.Columns {
		l.Standard[name] = Source{Place: -1, OfRecord: column}
	}
	l.PlaceValues()
	if r, missing := l.Missing(); missing {
		return l, l.ErrMissing(r)
	}
	return l, cmp.Or(l.checkRoles(), l.setClock(s), l.checkKnownAtFirst(s))
}

func (s *Scheduler) takeRoles(roles spec.BatchRoles) {
	for title, given := range map[*string]string{&s.User: roles.User, &s.Start: roles.Start, &s.End: roles.End, &s.State: roles.State, &s.Queue: roles.Queue} {
		*title = cmp.Or(given, *title)
	}
	for count, given := range map[*Count]string{&s.Cores: roles.Cores, &s.GPUs: roles.GPUs} {
		if given != "" {
			*count = Count{Titles: []string{given}}
		}
	}
}

func (l *Layout) checkRoles() error {
	for _, column := range l.Flags.Batch.Columns() {
		if l.find(column) < 0 {
			return fault.Errorf("has no column %q, which {task_columns} names; %s", column, l.List())
		}
	}
	return nil
}

func (l *Layout) setClock(s Scheduler) error {
	if s.AnyClock {
		return l.setUnitByTitle()
	}
	l.Clock.unit, l.Clock.sizeGivesUnit = cmp.Or(l.Flags.Spec.Layout.TimeUnit, "s"), s.Dated
	if s.Dated && l.Clock.unit != "s" {
		l.Clock.unit = "s"
		l.Warnings = append(l.Warnings, fault.Messagef("{time_unit} has no effect, since this log's times show their unit"))
	}
	l.Clock.power = spec.UnitPowers[l.Clock.unit]
	return nil
}

// checkKnownAtFirst refuses to test or group by a value that a stream does not have when it counts a job.
func (l *Layout) checkKnownAtFirst(s Scheduler) error {
	if !l.Flags.AsFirstRead || s.AtEnd {
		return nil
	}
	for i, value := range l.Values {
		isSource := func(title string) bool { return value.Place >= 0 && value.Place == l.Own(title).Place }
		if batchjob.OfLife.Has(value.OfRecord) || slices.ContainsFunc(append([]string{s.Start, s.End, s.State}, s.Later...), isSource) {
			return fault.Configf("may have several records of a job, and a stream counts the job at the first, where %s is not known yet; "+
				"take that out of {where} and {by}, or ask a batch command", l.Flags.Columns[i].Name)
		}
	}
	return nil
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

// Read returns a source that the layout's Rule looks at.
func (l *Layout) Read(s Source) Source {
	l.ruleReads = append(l.ruleReads, s)
	return s
}

// IsNoTime reports whether text is what a scheduler or a data frame writes for a time that has not come.
func IsNoTime(text []byte) bool {
	switch string(text) {
	case "0", "0.0", "Unknown", "unknown", "NONE", "undefined", "NaT", "4294967294", "4294967295": // The last two are Slurm's NO_VAL and INFINITE.
		return true
	}
	return cell.Absent(text)
}

func (l *Layout) count(c Count) Source {
	var from []Source
	titles := slices.DeleteFunc(slices.Clone(c.Titles), func(title string) bool { return l.find(title) < 0 })
	for _, title := range titles {
		from = append(from, l.Own(title))
	}
	if c.Read == nil {
		c.Read = cell.Whole[[]byte]
	}
	return DerivedNumber(func(texts [][]byte) (cell.Number, error) {
		count := int64(batchjob.Unknown)
		for i := 0; i < len(texts) && (c.Most || count == batchjob.Unknown); i++ {
			text := cell.Trim(texts[i])
			if cell.Absent(text) || string(text) == "undefined" {
				continue
			}
			n, err := c.Read(text)
			if err != nil {
				return cell.Number{}, cell.Explain(titles[i], string(text), err)
			}
			count = max(count, n)
		}
		return cell.Number{Digits: count, Present: count != batchjob.Unknown}, nil
	}, from...)
}

// Needs returns the standard columns whose fields must be read from each record.
func (l *Layout) Needs() (needs batchjob.ColumnSet) {
	ranks := l.Record.Kind.Has(batchjob.TableRow)
	for i, value := range l.Values {
		if value.OfRecord != 0 {
			needs |= batchjob.SetOf(value.OfRecord)
		}
		ranks = ranks || (l.Flags.Columns[i].NameOf == 0 && !value.IsAbsent())
	}
	if ranks && l.BatchLog && l.Flags.Folds { // These show which record is the latest.
		needs |= batchjob.SetOf(batchjob.StartTime, batchjob.EndTime)
	}
	return needs
}

// recordSources lists those that are read.
func (l *Layout) recordSources() (sources []Source) {
	r, needs := &l.Record, l.Needs()
	for _, s := range []struct {
		isRead bool
		from   []Source
	}{
		{needs&batchjob.OfLife != 0, []Source{r.Start, r.End, r.State, r.Nodes}},
		{needs&batchjob.OfCores != 0, []Source{r.Cores}},
		{needs&batchjob.OfGPUs != 0, []Source{r.GPUs}},
		{l.BatchLog && (l.Flags.Folds || needs.Has(batchjob.CallNumber)), []Source{r.Cluster, l.Roles[spec.Task]}},
	} {
		if s.isRead {
			sources = append(sources, s.from...)
		}
	}
	return sources
}

// Length reads a number of the clock's units, which may be negative.
func (c *Clock) Length(text []byte) (datatypes.Micros, error) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	n, err := cell.Scaled(digits, c.power)
	if n >= Year10000 {
		err = cell.ErrTooLarge
	}
	if negative {
		n = -n
	}
	return datatypes.Micros(n), err
}

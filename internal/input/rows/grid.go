package rows

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
)

// Grid is some lines of delimited text, and where their cells are. A cell that starts with a quote ends with
// one, and has none inside.
type Grid struct {
	Data []byte
	// Lines has the offset after each at [End].
	Lines []Numbers
	// Starts[line*Stride+place] is the offset of a cell in its line. The next starts one byte after its end.
	Starts []uint32
	Stride int
	// Cells returns all the needed cells of a line.
	Cells func(line int) [][]byte
}

// AddGrid takes the lines up to the first bad one, and returns how many that were. It does what [Builder.Add]
// would, which it calls for each line that is not in the usual spelling.
func (b *Builder) AddGrid(g *Grid) int {
	l := b.Layout
	b.remember()
	at := &l.Roles
	usual := l.Rule == nil && at[columns.Time].Place >= 0 && at[columns.Job].Place >= 0 &&
		!l.Has(columns.CollectionType) && !l.Has(columns.TypeName) && at[columns.Task].Fixed == nil
	for i := 0; i < len(g.Lines); i++ {
		if usual {
			i = b.addUsual(g, i)
		}
		if i < len(g.Lines) && b.Add(g.Cells(i)) != nil {
			return i
		}
	}
	return len(g.Lines)
}

// addUsual takes the lines from first on, and returns the first that is not in the usual spelling.
func (b *Builder) addUsual(g *Grid, first int) int {
	l, recent := b.Layout, &b.recent
	timeAt, jobAt, typeAt, taskAt := l.Roles[columns.Time].Place, l.Roles[columns.Job].Place, l.Roles[columns.Type].Place, l.Roles[columns.Task].Place
	hasTasks, needTask := l.Flags.Table == columns.Tasks, l.Flags.NeedTask && l.Flags.Table == columns.Tasks
	line := g.Data
	for i := first; i < len(g.Lines); i++ {
		if i > 0 {
			line = g.Data[g.Lines[i-1][End]:]
		}
		starts := g.Starts[i*g.Stride:]
		text := l.Roles[columns.Type].Fixed
		if typeAt >= 0 {
			text = cellAt(line, starts, typeAt)
		}
		r := Row{Task: NoTask}
		var err error
		var ok bool
		r.Type, err = recent.eventType(text)
		r.Time, ok = recent.quickTime(cellAt(line, starts, timeAt))
		if !ok || err != nil {
			return i
		}

		job := cellAt(line, starts, jobAt)
		if l.Named {
			ok = isPlainName(job)
		} else {
			var id int64
			id, ok = quickDigits(job)
			r.Job = datatypes.JobID(id)
		}
		var task []byte
		if taskAt >= 0 {
			task = cellAt(line, starts, taskAt)
		}
		switch {
		case !ok:
		case len(task) == 0:
			ok = !needTask
		case l.NamedTasks:
			ok = isPlainName(task) && hasTasks
		default:
			r.Task, ok = quickDigits(task)
			ok = ok && hasTasks
		}
		if !ok {
			return i
		}

		switch {
		case !b.inRange(r.Time):
			continue
		case !b.Only.Has(r.Type):
			b.count(r.Time, r.Type)
			continue
		case l.NamedTasks && len(task) > 0:
			r.Task = b.taskNamed(task, r.Type)
		}
		var cells [][]byte
		if len(l.Values) > 0 {
			cells = g.Cells(i)
		}
		if b.deliver(r, job, cells) != nil {
			return i
		}
	}
	return len(g.Lines)
}

func cellAt(line []byte, starts []uint32, place int) []byte {
	start, end := starts[place], starts[place+1]-1
	if line[start] == '"' {
		start, end = start+1, end-1
	}
	return line[start:end]
}

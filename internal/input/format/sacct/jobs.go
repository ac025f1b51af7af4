package sacct

import (
	"bytes"
	"errors"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/job/batchjob"
)

// Jobs takes the rows of any table that has Slurm's IDs and states.
type Jobs struct {
	layout    *columns.Layout
	id, state columns.Source
}

// NewJobs returns those of a layout whose IDs are in a column.
func NewJobs(l *columns.Layout, id columns.Source) Jobs {
	if cluster := l.Record.Cluster; !cluster.IsAbsent() && l.IDs != "" {
		l.Record.Cluster = columns.DerivedText(clusterOf, cluster, id)
	}
	l.Read(l.Record.End) // A resized job goes on from there.
	return Jobs{layout: l, id: l.Read(id), state: l.Read(l.Record.State)}
}

// clusterOf leaves out that of a federation's job, which waits on several clusters under one ID.
func clusterOf(texts [][]byte) []byte {
	const firstFederated = 1 << 26
	if id, ok := cell.BareDigits(texts[1]); ok && id >= firstFederated {
		return nil
	}
	return texts[0]
}

// Exempt spares the layout's Rule the rows with a plain state, and an ID that passes a test.
func (j Jobs) Exempt(isPlainID func(id []byte) bool) {
	if j.id.Place < 0 || j.state.Fixed != nil {
		return
	}
	j.layout.Exempt = []columns.Exemption{{Place: j.id.Place, Test: isPlainID}}
	if isRaw := j.layout.IDs == "JobIDRaw"; j.state.Place >= 0 {
		j.layout.Exempt = append(j.layout.Exempt, columns.Exemption{Place: j.state.Place, Test: func(state []byte) bool {
			return len(state) < 2 || ((state[0]|0x20 != 'r' || state[1]|0x20 != 'e') && state[0] != '[' && (!isRaw || state[0]|0x20 != 'p'))
		}})
	}
}

var errArrayCut = errors.New("is a job array that Slurm has cut short; export it again with SLURM_BITSTR_LEN=0")

// Add takes a row that is no step. id may be nil for the one in its column, and may name an array's pending members.
func (j Jobs) Add(cells [][]byte, out columns.Output, id []byte) error {
	told := columns.Told{Task: id}
	var room [32]byte
	switch state := appendUpper(room[:0], j.state.Of(cells)); {
	case bytes.Contains(state, []byte("REVOKED")):
		out.PassOver("jobs that another cluster ran", cells)
		return nil
	case bytes.Contains(state, []byte("RESIZING")):
		told.Kind = batchjob.Resized
	}
	if id == nil {
		id = j.id.Of(cells)
	}
	open := bytes.Index(id, []byte("_["))
	if open < 0 || !isID(id) {
		return out.AddRecord(cells, told)
	}
	list, closed := strings.CutSuffix(string(id[open+2:]), "]")
	indexes, err := format.ParseIndexes(list)
	if !closed || strings.Contains(list, "...") {
		err = errArrayCut
	}
	if err != nil {
		return cell.Explain("JobID", string(id), err)
	}
	return format.Array{Before: string(id[:open+1]), Indexes: indexes}.Add(j.layout, out, cells, told)
}

func appendUpper(to, text []byte) []byte {
	for _, c := range text {
		to = append(to, c&^0x20)
	}
	return to
}

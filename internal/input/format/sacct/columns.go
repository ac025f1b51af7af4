package sacct

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

const advice = "export it with sacct --allusers --allocations --duplicates --parsable2 --format JobID,User,Submit"

// ownTitles are those that make a table with a JobID one of sacct's.
var ownTitles = []string{"Submit", "State", "Elapsed", "Partition", "ExitCode"}

var endings = map[string][]byte{
	"COMPLETED": columns.Finish, "CANCELLED": columns.Kill, "PREEMPTED": columns.Kill,
	"FAILED": columns.Fail, "TIMEOUT": columns.Fail, "OUT_OF_MEMORY": columns.Fail,
	"NODE_FAIL": columns.Fail, "BOOT_FAIL": columns.Fail, "DEADLINE": columns.Fail,
}

var (
	errNotID     = errors.New("is not one of Slurm's")
	errStepOrJob = errors.New("could be a job or its step, since a data frame has made the IDs into decimals; keep the column User, or read JobID as text")
)

// Schema knows sacct's columns in a table that another program has saved.
func Schema(head *format.Head, titles []string) (*columns.Layout, error) {
	id := idPlace(titles)
	if id < 0 {
		return nil, nil
	}
	var ids [][]byte
	jsonID := regexp.MustCompile(`"` + titles[id] + `"\s*:\s*"?([^",}\s]*)`)
	for _, line := range head.Lines {
		if m := jsonID.FindSubmatch(line.Text); m != nil && line.IsObject() {
			ids = append(ids, m[1])
		}
		for _, delimiter := range text.Delimiters[:text.CommonDelimiters] {
			if cells := line.CellsOf(delimiter, len(titles)); cells != nil && !line.IsObject() {
				ids = append(ids, cells[id])
			}
		}
	}
	return newLayout(head, titles, ids)
}

func idPlace(titles []string) int {
	if place := slices.Index(titles, "JobID"); place >= 0 {
		return place
	}
	return slices.Index(titles, "JobIDRaw")
}

// isSlurm tells sacct's columns from those of a log of events, which may call its job JobID too.
func isSlurm(head *format.Head, titles []string, ids [][]byte) bool {
	h, hasSubmit := head.Header(titles), slices.Contains(titles, "Submit")
	switch {
	case head.Flags.Maps(spec.Type), head.Flags.ByPosition():
		return false
	case h.Has(spec.Time) && h.Has(spec.Type) && (h.Title(spec.Type) != "State" || !hasSubmit):
		return false
	case head.Flags.Maps(spec.Job) && h.Title(spec.Job) == titles[idPlace(titles)] && (!hasSubmit || head.Flags.Maps(spec.Time)):
		return false
	case head.Flags.MapsAny() && len(ids) > 1 && !slices.ContainsFunc(ids, cell.StartsWithDigit):
		return false
	}
	return slices.ContainsFunc(titles, func(title string) bool { return slices.Contains(ownTitles, title) })
}

// newLayout returns nil and no error unless the titles are sacct's. ids holds the first cells of the column
// of IDs, if the file is text.
func newLayout(head *format.Head, titles []string, ids [][]byte) (*columns.Layout, error) {
	if !isSlurm(head, titles, ids) {
		return nil, nil
	}
	id := titles[idPlace(titles)]
	l, err := head.BatchLayout(titles, columns.Scheduler{
		Submit: "Submit", User: "User", Task: id, Start: "Start", End: "End", Queue: "Partition",
		Cores: []string{"NCPUS", "AllocCPUS", "ReqCPUS"}, CountCores: countCores, Named: true, Dated: true,
	})
	if r, missing := l.Missing(); missing && !head.Flags.Maps(r) {
		return nil, fault.Errorf("looks like sacct's output, but has no %s column; %s. Either %s, or map the columns with %s",
			l.Flags.Mapped[r], l.List(), advice, head.Flags.Table.Setting())
	} else if err != nil {
		return nil, err
	}
	// With SLURM_TIME_FORMAT=%s, the times are seconds since 1970.
	l.Clock.AllowRecent()
	defineEnding(l, l.Own("State"))
	r := &rules{layout: l, id: l.Read(id), user: l.Own("User"), binary: head.Lines == nil}
	r.decimals = !slices.ContainsFunc(ids, func(id []byte) bool { return isID(id) && !cell.IsNumber(id) || isBareID(id) })
	if r.decimals {
		l.Read("User")
	}
	r.allDecimals = r.decimals && slices.ContainsFunc(ids, isID)
	l.Rule = r.apply
	if !r.binary && r.id.Place >= 0 {
		l.Exempt = columns.Exemption{Place: r.id.Place, Test: isOneJob}
	}
	return l, nil
}

func defineEnding(l *columns.Layout, state columns.Source) {
	if state.IsAbsent() {
		return
	}
	l.DefineEnding(func(texts [][]byte) []byte {
		// The state may go on, as in CANCELLED by 501. In JSON it may be a list.
		word := bytes.TrimLeft(texts[0], "[\"' \t\r\n")
		if end := bytes.IndexAny(word, " \"'+"); end >= 0 {
			word = word[:end]
		}
		return endings[string(word)]
	}, state)
}

// countCores allows for sacct's writing 1536 as 1.50K.
func countCores(count []byte) (int64, error) {
	thousands, short := bytes.CutSuffix(count, []byte("K"))
	if !short {
		return cell.Whole(count)
	}
	hundredths, err := cell.Scaled(thousands, 2)
	return (hundredths*1024 + 50) / 100, err
}

func isID(id []byte) bool { return cell.StartsWithDigit(id) }

// isOneJob reports whether an ID is neither a step's nor a pending array's.
func isOneJob(id []byte) bool {
	for _, c := range id {
		if c == '.' || c == '[' {
			return false
		}
	}
	return isID(id)
}

func isBareID(id []byte) bool {
	_, bare := cell.BareDigits(id)
	return bare
}

// rules says what a row stands for: a job, a step of one, or the pending members of an array.
type rules struct {
	layout   *columns.Layout
	id, user columns.Source
	// decimals means that a data frame may have taken the IDs for numbers, so that job 101 and its step 101.0
	// differ only in that a step has no user. allDecimals means that it did. In a binary file both are 101.
	decimals, allDecimals, binary bool
}

func (r *rules) apply(cells [][]byte, out columns.Output) error {
	id := r.id.Of(cells)
	if !isID(id) {
		return cell.Explain("JobID", string(id), errNotID)
	}
	if open := bytes.IndexByte(id, '['); open >= 0 {
		indexes, closed := bytes.CutSuffix(id[open+1:], []byte("]"))
		members, err := parseIndexes(string(indexes))
		if !closed {
			err = errArrayCut
		}
		if err != nil {
			return cell.Explain("JobID", string(id), err)
		}
		return format.AddMembers(r.layout, out, cells, string(id[:open]), "", members)
	}
	isStep := bytes.IndexByte(id, '.') >= 0
	var name []byte
	if r.decimals {
		job, wholeNumber := bytes.CutSuffix(id, []byte(".0"))
		switch noUser := cell.Absent(r.user.Of(cells)); {
		case r.user.IsAbsent():
			if wholeNumber && r.allDecimals {
				return cell.Explain("JobID", string(id), errStepOrJob)
			}
		case wholeNumber && isBareID(job):
			isStep, name = noUser, job
		case r.binary:
			isStep = isStep || len(r.user.Of(cells)) == 0
		}
	}
	if isStep {
		out.PassOver("job steps", cells)
		return nil
	}
	return out.Add(cells, name)
}

package sacct

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
)

const advice = "export it with sacct --allusers --allocations --duplicates --parsable2 --format JobID,User,Submit,Start,End,State"

// ownTitles are those that make a table with a JobID one of sacct's.
var ownTitles = []string{"Submit", "State", "Elapsed", "Partition", "ExitCode"}

var (
	errNotID       = errors.New("is not one of Slurm's")
	errStrayQuotes = errors.New("a quote opens a cell that seems to hold further rows, as sacct quotes nothing; export it with the delimiter |")
	errRawArray    = errors.New("is of a job that waits, and could stand for a whole array; export JobID in its place")
	errStepOrJob   = errors.New("could be a job or its step, since a data frame has made the IDs into decimals; keep the column User, or read JobID as text")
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
		Submit: "Submit", User: "User", Task: id, Start: "Start", End: "End", State: "State", Nodes: "NodeList",
		Queue: "Partition", Account: "Account", Cluster: "Cluster", Later: []string{"Elapsed", "ElapsedRaw", "ExitCode", "NodeList"},
		Cores: columns.Count{Titles: []string{"NCPUS", "AllocCPUS", "ReqCPUS"}, Read: countCores},
		GPUs:  columns.Count{Titles: []string{"AllocTRES", "ReqTRES"}, Read: CountGPUs},
		Named: true, Dated: true,
	})
	if r, missing := l.Missing(); missing && !head.Flags.Maps(r) {
		return nil, fault.Errorf("looks like sacct's output, but has no %s column; %s. Either %s, or map the columns with %s",
			l.Flags.Mapped[r], l.List(), advice, head.Flags.Table.Setting())
	} else if err != nil {
		return nil, err
	}
	// With SLURM_TIME_FORMAT=%s, the times are seconds since 1970.
	l.Clock.AllowRecent()
	l.IDs = id
	r := &rules{Jobs: NewJobs(l, l.Own(id)), user: l.Own("User"), binary: head.Lines == nil}
	r.decimals = !slices.ContainsFunc(ids, func(id []byte) bool { return isID(id) && !cell.IsNumber(id) || isBareID(id) })
	if r.decimals {
		l.Read(r.user)
	}
	r.allDecimals = r.decimals && slices.ContainsFunc(ids, isID)
	l.Rule = r.apply
	if !r.binary {
		r.Exempt(isOneJob)
	}
	return l, nil
}

// countCores allows for sacct's writing 1536 as 1.50K. It has 0 for a job that was given none yet.
func countCores(text []byte) (count int64, err error) {
	if thousands, short := bytes.CutSuffix(text, []byte("K")); short {
		count, err = cell.Scaled(thousands, 2)
		count = (count*1024 + 50) / 100
	} else {
		count, err = cell.Whole(text)
	}
	return cmp.Or(count, batchjob.Unknown), err
}

// CountGPUs reads a list such as cpu=32,gres/gpu:a100=1,gres/gpu=1. The entries with a type repeat the total.
func CountGPUs(list []byte) (typed int64, err error) {
	for item := range bytes.SplitSeq(list, []byte(",")) {
		name, count, _ := bytes.Cut(item, []byte("="))
		if string(name) == "gres/gpu" {
			return cell.Whole(count)
		} else if bytes.HasPrefix(name, []byte("gres/gpu:")) {
			n, countErr := cell.Whole(count)
			typed, err = typed+n, cmp.Or(err, countErr)
		}
	}
	return typed, err
}

// holdsRows is for a file that passes for CSV, where two names with a stray quote each join the rows between them.
func holdsRows(cells [][]byte) bool {
	return slices.ContainsFunc(cells, func(text []byte) bool { return bytes.IndexByte(text, '\n') >= 0 && timeInRow.Match(text) })
}

var timeInRow = regexp.MustCompile(`[,;\t](\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|1\d{9})[,;\t\r\n]`)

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
	Jobs
	user columns.Source
	// decimals means that a data frame may have taken the IDs for numbers, so that job 101 and its step 101.0
	// differ only in that a step has no user. allDecimals means that it did. In a binary file both are 101.
	decimals, allDecimals, binary bool
}

func (r *rules) apply(cells [][]byte, out columns.Output) error {
	id := r.id.Of(cells)
	if !isID(id) {
		return cell.Explain("JobID", string(id), errNotID)
	}
	if !r.binary && holdsRows(cells) {
		return errStrayQuotes
	}
	isStep := bytes.IndexByte(id, '.') >= 0 && bytes.IndexByte(id, '[') < 0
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
	if r.layout.IDs == "JobIDRaw" && batchjob.SlurmStatus(r.state.Of(cells)).Phase == batchjob.Queued {
		return cell.Explain("JobIDRaw", string(id), errRawArray)
	}
	return r.Add(cells, out, name)
}

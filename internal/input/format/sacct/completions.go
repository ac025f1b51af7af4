package sacct

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/job/batchjob"
)

// Completions is the log of the plugin jobcomp/filetxt, which has a line of Key=value for each run that has ended.
var Completions = format.LineFormat("Slurm completion log", regexp.MustCompile(`^JobId=\d+ UserId=\S*\(\d+\) GroupId=`).Match, openCompletions)

// The keys come in this order, and nothing is quoted. The values of Name and WorkDir are any text, so each ends
// where the next run of keys follows it whole. The last keys are not in every line.
var (
	keyRuns = [][]string{
		strings.Fields("JobId UserId GroupId Name"),
		strings.Fields("JobState Partition TimeLimit StartTime EndTime NodeList NodeCnt ProcCnt WorkDir"),
	}
	lastKeys = strings.Fields(`ReservationName Tres Account QOS WcKey Cluster SubmitTime EligibleTime ArrayJobId ArrayTaskId
		HetJobId HetJobOffset DerivedExitCode ExitCode`)

	errCompletion   = errors.New("the line is not one of the completion log's, which has its keys in a fixed order")
	errNoSubmitTime = errors.New("the line has no SubmitTime, as old versions of Slurm write none; export the jobs with sacct")
)

var completions = dialect{
	Scheduler: columns.Scheduler{
		Submit: "SubmitTime", User: "UserId", Task: "JobId", Start: "StartTime", End: "EndTime", State: "JobState",
		Nodes: "NodeList", Queue: "Partition", Account: "Account", Cluster: "Cluster", AtEnd: true,
		Cores: columns.Count{Titles: []string{"ProcCnt"}},
		GPUs:  columns.Count{Titles: []string{"Tres"}, Read: CountGPUs},
	},
	array: "ArrayJobId", index: "ArrayTaskId", het: "HetJobId", offset: "HetJobOffset",
}

func openCompletions(head *format.Head) (*format.Table, error) {
	titles := slices.Concat(keyRuns[0], keyRuns[1], lastKeys)
	l, err := completions.layout(head, titles)
	if err != nil {
		return nil, err
	}
	l.Rule = withRequeues(l, l.Rule)
	return &format.Table{Layout: l, First: head.Lines[0], NewDecoder: format.EachLine(decodeCompletion)}, nil
}

func decodeCompletion(b *rows.Builder, line []byte) (err error) {
	if b.Cells, err = cutCompletion(b.Cells[:0], text.Trim(line)); err != nil {
		return err
	}
	return b.Add(b.Cells)
}

func cutCompletion(cells [][]byte, line []byte) ([][]byte, error) {
	const user, group = 1, 2
	cells, ok := cutRun(cells, line, keyRuns[0])
	if !ok {
		return cells, errCompletion
	}
	for _, place := range []int{user, group} {
		cells[place], _, _ = bytes.Cut(cells[place], []byte("("))
	}
	name := len(cells) - 1
	rest := cells[name]
	for end := 0; ; end++ {
		next := bytes.Index(rest[end:], []byte(" JobState="))
		if next < 0 {
			return cells, errCompletion
		}
		end += next
		if cells, ok = cutRun(cells[:name+1], rest[end+1:], keyRuns[1]); ok {
			cells[name] = rest[:end]
			break
		}
	}
	folder := len(cells) - 1
	end := bytes.LastIndex(cells[folder], []byte(" ReservationName="))
	if end < 0 || !bytes.Contains(cells[folder][end:], []byte(" SubmitTime=")) {
		return cells, errNoSubmitTime
	}
	cells[folder], rest = cells[folder][:end], cells[folder][end:]
	cells = append(cells, make([][]byte, len(lastKeys))...)
	for pair := range bytes.FieldsSeq(rest) {
		key, value, _ := bytes.Cut(pair, []byte("="))
		if i := slices.Index(lastKeys, string(key)); i >= 0 {
			cells[folder+1+i] = value
		}
	}
	return cells, nil
}

// cutRun appends the values of some keys. The last one gets all that is left.
func cutRun(cells [][]byte, line []byte, keys []string) (_ [][]byte, ok bool) {
	for i, key := range keys {
		name, value, _ := bytes.Cut(line, []byte("="))
		if string(name) != key {
			return cells, false
		}
		if i < len(keys)-1 {
			value, line, _ = bytes.Cut(value, []byte(" "))
		}
		cells = append(cells, value)
	}
	return cells, true
}

// withRequeues is for a completion log, where a run that was requeued has ended with the state PENDING.
func withRequeues(l *columns.Layout, rule func([][]byte, columns.Output) error) func([][]byte, columns.Output) error {
	return func(cells [][]byte, out columns.Output) error {
		if batchjob.SlurmStatus(l.Record.State.Of(cells)).Phase == batchjob.Queued && !columns.IsNoTime(l.Record.End.Of(cells)) {
			out = endedRun{out}
		}
		return rule(cells, out)
	}
}

type endedRun struct{ columns.Output }

func (e endedRun) AddRecord(cells [][]byte, told columns.Told) error {
	told.Phase = batchjob.Ended
	return e.Output.AddRecord(cells, told)
}

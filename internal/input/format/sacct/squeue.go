package sacct

import (
	"errors"
	"slices"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/spec"
)

var errSqueueTable = errors.New("is squeue's output with no submit times; export it with squeue -a -o '%i|%u|%V|%T|%P|%C'")

// isSqueue knows its titles, which are in capitals.
func isSqueue(titles []string) bool {
	return slices.Contains(titles, "JOBID") && (slices.Contains(titles, "SUBMIT_TIME") || slices.Contains(titles, "NODELIST(REASON)"))
}

// SqueueSchema knows the columns of squeue's text.
func SqueueSchema(head *format.Head, titles []string) (*columns.Layout, error) {
	switch {
	case !isSqueue(titles) || head.Flags.Maps(spec.Type):
		return nil, nil
	case !slices.Contains(titles, "SUBMIT_TIME") && !head.Flags.Maps(spec.Time):
		return nil, errSqueueTable
	}
	s := columns.Scheduler{
		Submit: "SUBMIT_TIME", User: "USER", Task: "JOBID", State: "STATE", Nodes: "NODELIST", Queue: "PARTITION", Account: "ACCOUNT",
		Cores: columns.Count{Titles: []string{"CPUS"}, Read: countCores},
		GPUs:  columns.Count{Titles: []string{"TRES_ALLOC"}, Read: CountGPUs},
		Named: true, Dated: true,
	}
	if slices.Contains(titles, s.State) { // Only that tells a time from a forecast.
		s.Start, s.End = "START_TIME", "END_TIME"
	}
	l, err := head.BatchLayout(titles, s)
	if err != nil {
		return nil, err
	}
	l.IDs = "JobID"
	l.Clock.AllowRecent()
	jobs := NewJobs(l, l.Own(s.Task))
	l.Rule = func(cells [][]byte, out columns.Output) error { return jobs.Add(cells, out, nil) }
	return l, nil
}

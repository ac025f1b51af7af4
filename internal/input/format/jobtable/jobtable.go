// Package jobtable knows a table with a row for each batch job, as published traces have it, in any format.
package jobtable

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/sacct"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/spec"
)

// Schema takes a table whose user the flags name, or one with the titles user and submit_time that is no log of events.
func Schema(head *format.Head, titles []string) (*columns.Layout, error) {
	h, flags := head.Header(titles), head.Flags
	titled := func(candidates ...string) string {
		i := slices.IndexFunc(candidates, func(title string) bool {
			return slices.ContainsFunc(h.Titles, func(own string) bool { return cell.Name(own) == cell.Name(title) })
		})
		if i < 0 {
			return ""
		}
		return candidates[i]
	}
	isOfEvents := flags.Table == spec.Jobs || flags.Maps(spec.Type) || (h.Has(spec.Time) && h.Has(spec.Type))
	if flags.Batch.User == "" && (isOfEvents || titled("user") == "" || titled("submit_time") == "") {
		return nil, nil
	}
	l, err := head.BatchLayout(titles, columns.Scheduler{
		Submit: titled("submit_time"), User: "user", Task: titled("job_id"), Start: "start_time", End: "end_time", State: "state",
		Queue: titled("partition", "queue"), Account: "account", Cluster: "cluster",
		Cores: columns.Count{Titles: []string{"cores", "cpus"}}, GPUs: columns.Count{Titles: []string{"gpus"}},
		Named: true, AnyClock: true,
	})
	switch {
	case err != nil:
		return nil, err
	case flags.NeedTask && !l.Has(spec.Task):
		return nil, l.ErrMissing(spec.Task)
	}
	l.Record.Kind = batchjob.TableRow
	jobs := sacct.NewJobs(l, l.Roles[spec.Task])
	l.Rule = func(cells [][]byte, out columns.Output) error { return jobs.Add(cells, out, nil) }
	if head.Lines != nil {
		jobs.Exempt(func(id []byte) bool { return bytes.IndexByte(id, '[') < 0 })
	}
	return l, nil
}

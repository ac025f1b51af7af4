package sacct

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/job/batchjob"
)

// noValue is Slurm's mark for a number that is not set.
const noValue = 1<<32 - 2

// dialect says where one of Slurm's kinds of JSON has a job's values.
type dialect struct {
	columns.Scheduler
	// These make up the ID. Any of them, and those in sometimes, may be missing from the first objects.
	array, index, pending, het, offset string
	sometimes                          []string
}

var (
	// ofSacct has the steps inside their jobs, so they are no rows.
	ofSacct = dialect{
		Scheduler: columns.Scheduler{
			Submit: "time.submission", User: "user", Task: "job_id", Start: "time.start", End: "time.end",
			State: "state.current", Nodes: "nodes", Queue: "partition", Account: "account", Cluster: "cluster",
			Cores: columns.Count{Titles: []string{"required.CPUs"}},
			GPUs:  columns.Count{Titles: []string{"tres.allocated", "tres.requested"}, Read: countListedGPUs},
		},
		array: "array.job_id", index: "array.task_id", pending: "array.task", het: "het.job_id", offset: "het.job_offset",
	}
	// ofSqueue is also that of slurmrestd's jobs.
	ofSqueue = dialect{
		Scheduler: columns.Scheduler{
			Submit: "submit_time", User: "user_name", Task: "job_id", Start: "start_time", End: "end_time",
			State: "job_state", Nodes: "nodes", Queue: "partition", Account: "account", Cluster: "cluster",
			Cores: columns.Count{Titles: []string{"cpus"}},
			GPUs:  columns.Count{Titles: []string{"tres_alloc_str", "tres_req_str"}, Read: CountGPUs},
		},
		array: "array_job_id", index: "array_task_id", pending: "array_task_string", het: "het_job_id", offset: "het_job_offset",
	}
	// ofCompletions is what the plugins jobcomp/kafka and jobcomp/elasticsearch send. A job may have a record at its start too.
	ofCompletions = dialect{
		Scheduler: columns.Scheduler{
			Submit: "@submit", User: "username", Task: "jobid", Start: "@start", End: "@end",
			State: "state", Nodes: "nodes", Queue: "partition", Account: "account", Cluster: "cluster",
			Cores: columns.Count{Titles: []string{"total_cpus"}},
			GPUs:  columns.Count{Titles: []string{"tres_alloc", "tres_req"}, Read: CountGPUs},
		},
		array: "array_job_id", index: "array_task_id", het: "het_job_id", offset: "het_job_offset",
		sometimes: []string{"@end", "state", "account", "tres_alloc"},
	}
)

// JSONSchema knows the jobs of sacct --json, of squeue --json and of the completion log by their paths.
func JSONSchema(head *format.Head, paths []string) (*columns.Layout, error) {
	has := func(path string) bool { return slices.Contains(paths, path) }
	switch {
	case head.Flags.Maps(spec.Type):
	case has("job_id") && has("time.submission"):
		return ofSacct.layout(head, paths)
	case has("job_id") && has("job_state") && has("user_name") && has("submit_time"):
		return ofSqueue.layout(head, paths)
	case has("jobid") && has("username") && has("@submit"):
		l, err := ofCompletions.layout(head, paths)
		if err == nil {
			l.Clock.Calendar, err = cell.NewCalendar(time.UTC, "") // Its times are in UTC, and do not say so.
			l.Rule = withRequeues(l, l.Rule)
		}
		return l, err
	}
	return nil, nil
}

func (d dialect) layout(head *format.Head, paths []string) (*columns.Layout, error) {
	// In later versions, a number may be an object that also says whether it is set.
	number := func(path string) string {
		if slices.Contains(paths, path+".number") {
			return path + ".number"
		}
		return path
	}
	s := d.Scheduler
	s.Submit, s.Start, s.End, s.Named, s.Dated = number(s.Submit), number(s.Start), number(s.End), true, true
	s.Cores = columns.Count{Titles: []string{number(s.Cores.Titles[0])}, Read: countCores}
	sometimes := slices.DeleteFunc(append([]string{d.array, d.index, d.pending, d.het, d.offset}, d.sometimes...), func(path string) bool { return path == "" })
	l, err := head.BatchLayout(head.WithKeys(paths, sometimes...), s)
	if err != nil {
		return nil, err
	}
	l.IDs = "JobID"
	l.Clock.AllowEither()
	read := func(path string) jsonNumber {
		return jsonNumber{l.Read(l.Own(number(path))), l.Read(l.Own(path + ".set"))}
	}
	ids := jsonIDs{array: read(d.array), index: read(d.index), pending: l.Read(l.Own(d.pending)), het: read(d.het), offset: read(d.offset)}
	jobs := NewJobs(l, l.Own(s.Task))
	l.Rule = func(cells [][]byte, out columns.Output) error {
		if string(l.Roles[spec.Time].Of(cells)) == "0" {
			return format.ErrNoSubmitTime("0")
		}
		return jobs.Add(cells, out, ids.of(cells))
	}
	return l, nil
}

// jsonNumber is one of Slurm's, which may say whether it is set.
type jsonNumber struct{ number, set columns.Source }

func (n *jsonNumber) of(cells [][]byte) (_ int64, isSet bool) {
	number, err := cell.Whole(n.number.Of(cells))
	set, setErr := cell.Flag(n.set.Of(cells))
	return number, err == nil && number < noValue && (set || setErr != nil)
}

// jsonIDs is where an object has the parts of a job's ID.
type jsonIDs struct {
	array, index, het, offset jsonNumber
	pending                   columns.Source
}

// of returns the ID as sacct's text has it, or nil if that is the job's own number.
func (ids *jsonIDs) of(cells [][]byte) []byte {
	array, inArray := ids.array.of(cells)
	index, hasIndex := ids.index.of(cells)
	het, inHet := ids.het.of(cells)
	offset, hasOffset := ids.offset.of(cells)
	switch pending := ids.pending.Of(cells); {
	case inArray && array != 0 && hasIndex:
		return fmt.Appendf(nil, "%d_%d", array, index)
	case inArray && array != 0 && !cell.Absent(pending):
		return fmt.Appendf(nil, "%d_[%s]", array, pending)
	case inHet && het != 0 && hasOffset:
		return fmt.Appendf(nil, "%d+%d", het, offset)
	}
	return nil
}

// countListedGPUs is [CountGPUs] for a list of objects.
func countListedGPUs(list []byte) (int64, error) {
	var resources []struct {
		Type, Name string
		Count      int64
	}
	if json.Unmarshal(list, &resources) != nil {
		return 0, errors.New("is not a list of resources")
	} else if len(resources) == 0 {
		return batchjob.Unknown, nil
	}
	var text []byte
	for _, r := range resources {
		text = fmt.Appendf(text, "%s/%s=%d,", r.Type, r.Name, r.Count)
	}
	return CountGPUs(text)
}

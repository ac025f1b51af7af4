package sacct

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/job/batchjob"
)

// noValue is Slurm's mark for a number that is not set.
const noValue = 1<<32 - 2

// JSONSchema knows the jobs of sacct --json by their paths. Steps lie inside them, and so are no rows.
func JSONSchema(head *format.Head, paths []string) (*columns.Layout, error) {
	// In later versions, a number may be an object that also says whether it is set.
	number := func(path string) string {
		if slices.Contains(paths, path+".number") {
			return path + ".number"
		}
		return path
	}
	if !slices.Contains(paths, "job_id") || !slices.Contains(paths, number("time.submission")) || head.Flags.Maps(spec.Type) {
		return nil, nil
	}
	sometimes := []string{"array.job_id", "array.task", "array.task_id", "het.job_id", "het.job_offset"}
	l, err := head.BatchLayout(head.WithKeys(paths, sometimes...), columns.Scheduler{
		Submit: number("time.submission"), User: "user", Task: "job_id", Start: number("time.start"), End: number("time.end"),
		State: "state.current", Nodes: "nodes", Queue: "partition", Account: "account", Cluster: "cluster",
		Cores: columns.Count{Titles: []string{number("required.CPUs")}, Read: countCores},
		GPUs:  columns.Count{Titles: []string{"tres.allocated", "tres.requested"}, Read: countListedGPUs},
		Named: true, Dated: true,
	})
	if err != nil {
		return nil, err
	}
	l.IDs = "JobID"
	read := func(path string) jsonNumber {
		return jsonNumber{l.Read(l.Own(number(path))), l.Read(l.Own(path + ".set"))}
	}
	ids := jsonIDs{
		array: read("array.job_id"), index: read("array.task_id"), pending: l.Read(l.Own("array.task")),
		het: read("het.job_id"), offset: read("het.job_offset"),
	}
	jobs := NewJobs(l, l.Own("job_id"))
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

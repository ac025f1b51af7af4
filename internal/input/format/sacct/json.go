package sacct

import (
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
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
	l, err := head.BatchLayout(head.WithKeys(paths, "array.job_id", "array.task", "array.task_id"), columns.Scheduler{
		Submit: number("time.submission"), User: "user", Task: "job_id", Start: number("time.start"), End: number("time.end"),
		Queue: "partition", Cores: []string{number("required.CPUs")}, Named: true, Dated: true,
	})
	if err != nil {
		return nil, err
	}
	defineEnding(l, l.Own("state.current"))
	array, pending := l.Read("array.job_id"), l.Read("array.task")
	index, indexSet := l.Read(number("array.task_id")), l.Read("array.task_id.set")
	l.Rule = func(cells [][]byte, out columns.Output) error {
		if string(l.Roles[spec.Time].Of(cells)) == "0" {
			return format.ErrNoSubmitTime("0")
		}
		arrayID, _ := cell.Whole(array.Of(cells))
		if arrayID == 0 {
			return out.Add(cells, nil)
		}
		set, setErr := cell.Flag(indexSet.Of(cells))
		if n, err := cell.Whole(index.Of(cells)); err == nil && n < noValue && (set || setErr != nil) {
			return out.Add(cells, fmt.Appendf(nil, "%d_%d", arrayID, n))
		}
		indexes := string(pending.Of(cells))
		if cell.Absent(indexes) {
			return out.Add(cells, nil)
		}
		members, err := parseIndexes(indexes)
		if err != nil {
			return cell.Explain("array.task", indexes, err)
		}
		return format.AddMembers(l, out, cells, fmt.Sprint(arrayID, "_"), "", members)
	}
	return l, nil
}

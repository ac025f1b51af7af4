package input

import (
	"cmp"
	"context"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/store"
)

// wholeColumns lists the columns of each table that are not in a [Row].
var wholeColumns = [...][]Column{
	spec.Tasks: {
		{Name: "missing_info", Kind: Integer}, {Name: "machine_id", Kind: Integer}, {Name: "user"}, {Name: "scheduling_class", Kind: Integer},
		{Name: "priority", Kind: Integer}, {Name: "cpu_request", Kind: Number}, {Name: "memory_request", Kind: Number},
		{Name: "disk_space_request", Kind: Number}, {Name: "different_machines_restriction", Kind: columns.Boolean},
	},
	spec.Jobs: {{Name: "missing_info", Kind: Integer}, {Name: "user"}, {Name: "scheduling_class", Kind: Integer}, {Name: "job_name"}, {Name: "logical_job_name"}},
}

// ReadTaskEvents hands over each row with all its columns, in the file's order and never twice at once.
// jobName is empty unless jobs have names. In a log with no tasks, TaskIndex is 0.
func ReadTaskEvents(ctx context.Context, f store.File, o Options, take func(e datatypes.TaskEvent, jobName string)) error {
	return readEvents(ctx, f, o, spec.Tasks, func(r Row, v []Value, jobName string) {
		take(datatypes.TaskEvent{
			Time: r.Time, Job: r.Job, TaskIndex: max(r.Task, 0), Type: r.Type,
			MissingInfo: integer(v[0]), Machine: integer(v[1]), User: string(v[2].Text), SchedulingClass: integer(v[3]), Priority: integer(v[4]),
			CPURequest: float(v[5]), MemoryRequest: float(v[6]), DiskRequest: float(v[7]),
			DifferentMachines: datatypes.Optional[bool]{Value: v[8].Number.Digits == 1, Present: v[8].Present},
		}, jobName)
	})
}

// ReadJobEvents is [ReadTaskEvents] for the job table. Where jobs have names, the event's Name holds it too.
func ReadJobEvents(ctx context.Context, f store.File, o Options, take func(e datatypes.JobEvent, jobName string)) error {
	return readEvents(ctx, f, o, spec.Jobs, func(r Row, v []Value, jobName string) {
		take(datatypes.JobEvent{
			Time: r.Time, Job: r.Job, Type: r.Type, MissingInfo: integer(v[0]), User: string(v[1].Text), SchedulingClass: integer(v[2]),
			Name: cmp.Or(jobName, string(v[3].Text)), LogicalName: string(v[4].Text),
		}, jobName)
	})
}

func readEvents(ctx context.Context, f store.File, o Options, table spec.Table, take func(r Row, v []Value, jobName string)) error {
	o.Table, o.NeedTask, o.Columns = table, o.Spec.Layout.TaskColumns == "", slices.Clone(wholeColumns[table])
	for i := range o.Columns {
		o.Columns[i].Optional = true
	}
	_, err := Read(ctx, []store.File{f}, o, func(b Batch) {
		for _, r := range b.Rows {
			take(r, b.Values(r), b.Name(r.Job))
		}
	})
	return err
}

func integer(v Value) datatypes.Optional[int64] {
	return datatypes.Optional[int64]{Value: v.Number.Digits, Present: v.Present}
}

func float(v Value) datatypes.Optional[float64] {
	return datatypes.Optional[float64]{Value: v.Number.Float64(), Present: v.Present}
}

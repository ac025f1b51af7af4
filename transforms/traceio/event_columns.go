package traceio

import (
	"cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/spec"
)

// eventColumns lists what an event of each table has besides its time, job, task and type.
var eventColumns = [...][]columns.Column{
	spec.Tasks: {
		{Name: "missing_info", Kind: columns.Integer}, {Name: "machine_id", Kind: columns.Integer}, {Name: "user"},
		{Name: "scheduling_class", Kind: columns.Integer}, {Name: "priority", Kind: columns.Integer},
		{Name: "cpu_request", Kind: columns.Number}, {Name: "memory_request", Kind: columns.Number}, {Name: "disk_space_request", Kind: columns.Number},
		{Name: "different_machines_restriction", Kind: columns.Boolean}, {NameOf: spec.Job},
	},
	spec.Jobs: {
		{Name: "missing_info", Kind: columns.Integer}, {Name: "user"}, {Name: "scheduling_class", Kind: columns.Integer},
		{Name: "job_name"}, {Name: "logical_job_name"}, {NameOf: spec.Job},
	},
}

// taskEvent has the TaskIndex 0 in a log with no tasks.
func taskEvent(b *rows.Block, i int) datatypes.TaskEvent {
	v := b.Values
	return datatypes.TaskEvent{
		Time: b.Times[i], Job: b.Jobs[i], TaskIndex: max(b.Tasks[i], 0), Type: b.Types[i],
		MissingInfo: integer(v[0], i), Machine: integer(v[1], i), User: string(v[2].Texts[i]),
		SchedulingClass: integer(v[3], i), Priority: integer(v[4], i),
		CPURequest: float(v[5], i), MemoryRequest: float(v[6], i), DiskRequest: float(v[7], i),
		DifferentMachines: boolean(v[8], i), JobName: string(v[9].Texts[i]),
	}
}

func jobEvent(b *rows.Block, i int) datatypes.JobEvent {
	v := b.Values
	return datatypes.JobEvent{
		Time: b.Times[i], Job: b.Jobs[i], Type: b.Types[i],
		MissingInfo: integer(v[0], i), User: string(v[1].Texts[i]), SchedulingClass: integer(v[2], i),
		Name: cmp.Or(string(v[5].Texts[i]), string(v[3].Texts[i])), LogicalName: string(v[4].Texts[i]),
	}
}

func integer(v rows.Values, i int) datatypes.Optional[int64] {
	return datatypes.Optional[int64]{Value: v.Numbers[i].Digits, Present: v.Numbers[i].Present}
}

func float(v rows.Values, i int) datatypes.Optional[float64] {
	return datatypes.Optional[float64]{Value: v.Numbers[i].Decimal().Float64(), Present: v.Numbers[i].Present}
}

func boolean(v rows.Values, i int) datatypes.Optional[bool] {
	return datatypes.Optional[bool]{Value: v.Numbers[i].Digits == 1, Present: v.Numbers[i].Present}
}

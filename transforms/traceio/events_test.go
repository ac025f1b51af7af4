package traceio

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/batch"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

func present[T int64 | float64 | bool](v T) datatypes.Optional[T] {
	return datatypes.Optional[T]{Value: v, Present: true}
}

func TestWholeEventsKeepEveryColumnThroughPrism(t *testing.T) {
	submit.SetVerbose(false)
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "tasks/a.csv", "9223372036854775807,0,6000000001,7,0,4,ann,3,9,0,0.25,1e-05,0\n5,,2,0,,0,,,,,,,\n")
	testenv.WriteFile(t, dir, "tasks/b.json",
		`{"time":"6","type":"2","collection_id":"3","instance_index":1,"machine_id":"-1","resource_request":{"cpus":0.5}}`+"\n"+
			`{"time":"6","type":"0","collection_id":"4","instance_index":1,"collection_type":1}`)
	jobFile := testenv.WriteFile(t, dir, "jobs.csv", "job name;event type;job ID;time;missing info\nsort;5;2;8;0\n")

	p, s := beam.NewPipelineWithRoot()
	tasks, err := ReadTaskEvents(t.Context(), s, EventParams{Inputs: []string{dir + "/tasks"}})
	testenv.Must(t, err)
	jobs, err := ReadJobEvents(t.Context(), s, EventParams{Inputs: []string{jobFile}})
	testenv.Must(t, err)
	passert.Equals(s, tasks,
		datatypes.TaskEvent{
			Time: datatypes.AfterTrace, MissingInfo: present[int64](0), Job: 6000000001, TaskIndex: 7, Machine: present[int64](0),
			Type: datatypes.Finish, User: "ann", SchedulingClass: present[int64](3), Priority: present[int64](9),
			CPURequest: present(0.0), MemoryRequest: present(0.25), DiskRequest: present(1e-5), DifferentMachines: present(false),
		},
		datatypes.TaskEvent{Time: 5, Job: 2},
		datatypes.TaskEvent{Time: 6, Job: 3, TaskIndex: 1, Type: datatypes.Enable, Machine: present[int64](-1), CPURequest: present(0.5)})
	passert.Equals(s, jobs, datatypes.JobEvent{Time: 8, MissingInfo: present[int64](0), Job: 2, Type: datatypes.Kill, Name: "sort"})
	testenv.Must(t, submit.Portable{Name: "events"}.Run(t.Context(), p))
}

func TestABadColumnFailsTheReadOfWholeEvents(t *testing.T) {
	submit.SetVerbose(false)
	file := testenv.WriteFile(t, t.TempDir(), "tasks.csv", "5,,2,0,,0,,,,,,,\n5,,2,0,,0,,,,much,,,\n")
	p, s := beam.NewPipelineWithRoot()
	_, err := ReadTaskEvents(t.Context(), s, EventParams{Inputs: []string{file}})
	testenv.Must(t, err)
	if err := submit.Direct(t.Context(), p); !strings.Contains(fmt.Sprint(err), `tasks.csv, line 2: the cpu_request "much" is not a number`) {
		t.Errorf("got %v", err)
	}
}

func taskEventsOf(t *testing.T, path string, l datatypes.Layout) (all []datatypes.TaskEvent) {
	t.Helper()
	s, err := spec.Parse(spec.Settings{Layout: l})
	testenv.Must(t, err)
	g := batch.Group{Files: []store.File{{Name: path, Path: path}}}
	testenv.Must(t, readEvents(t.Context(), g, input.Options{Request: columns.Request{Spec: s}}, taskEvent, func(e datatypes.TaskEvent) { all = append(all, e) }))
	return all
}

func TestWholeEventsOfAnyLog(t *testing.T) {
	path := testenv.WriteFile(t, t.TempDir(), "f", "ts,app,what,user,machine_id\n2024-03-04T09:00Z,etl,ping,ann,node7\n")
	got := taskEventsOf(t, path, datatypes.Layout{TaskColumns: "time=ts,job_name=app,type=what", EventTypes: "*=other"})
	want := []datatypes.TaskEvent{{Time: 1709542800e6, Job: datatypes.JobNamed("etl"), JobName: "etl", Type: datatypes.Other, User: "ann"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestParquetGivesWholeEvents(t *testing.T) {
	want := taskEventsOf(t, testenv.Testdata(t, "rules/task_events.csv"), datatypes.Layout{})
	for _, tool := range []string{"duckdb", "pandas", "polars", "fastparquet-lz4"} {
		got := taskEventsOf(t, "../../internal/input/format/parquet/testdata/"+tool+".parquet", datatypes.Layout{})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%.1000s", tool, diff)
		}
	}
}

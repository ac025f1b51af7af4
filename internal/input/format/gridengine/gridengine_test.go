package gridengine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input/inputtest"
)

func TestStandardColumns(t *testing.T) {
	log := inputtest.GridEngineRecord(1) +
		strings.NewReplacer("1709542800:0:0:0:0:", "1709542800:1709542805:1709542865:0:137:", ":d:NONE:1:0:", ":d:mpi:16:4:").Replace(inputtest.GridEngineRecord(2)) +
		strings.Replace(inputtest.GridEngineRecord(2), ":0.0:NONE:", ":0.0:1.node7:", 1)
	want := []string{"ada|1|q|1|||finish|0", "ada|2.4|q|16|5|60|fail|1"}
	got := inputtest.Values(t, log, inputtest.Standard("user task queue cores wait_s run_s ending failed"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadRecords(t *testing.T) {
	for want, log := range map[string]string{
		"line 2: the row has 3 columns, not 45": inputtest.GridEngineRecord(1) + "q:n:g\n",
		"the submit time is 0":                  strings.Replace(inputtest.GridEngineRecord(1), ":1709542800:", ":0:", 1),
	} {
		if _, _, err := inputtest.ReadInOrder(t, log, inputtest.Standard("cores")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAPartOfAParallelJobMayComeLateInJSON(t *testing.T) {
	const job = `{"job_number":%d,"task_number":0,"submission_time":1709542800000000,"owner":"ann","qname":"q"%s}` + "\n"
	var content strings.Builder
	for number := range 200 {
		fmt.Fprintf(&content, job, number+1, "")
	}
	fmt.Fprintf(&content, job, 999, `,"pe_taskid":"1.n1"`)
	if rows, _, err := inputtest.Read(t, "f", content.String(), inputtest.Request{}); err != nil || len(rows) != 200 {
		t.Errorf("got %d rows and %v, want 200", len(rows), err)
	}
}

package lsf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input/inputtest"
)

func TestStandardColumns(t *testing.T) {
	log := inputtest.LSFRecord(1, "a\nb") + `"EVENT_ADRSV_FINISH" "10.1" 1709542809` + "\n" +
		strings.NewReplacer(` 0 0 0 "ada"`, ` 0 0 1709542802 "bo"`, " 64 ", " 32 ", " 0\n", " 3\n").Replace(inputtest.LSFRecord(2, ""))
	want := []string{"ada|1|q|1|||finish|0", "bo|2[3]|q|1|2|7|fail|1"}
	got := inputtest.Values(t, log, inputtest.Standard("user task queue cores wait_s run_s ending failed"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadRecords(t *testing.T) {
	for want, log := range map[string]string{
		"line 2: the record is cut short":              inputtest.LSFRecord(1, "") + strings.Replace(inputtest.LSFRecord(2, ""), `0 1 "n1"`, `0 99 "n1"`, 1),
		"line 2: the line is not one of LSF's records": inputtest.LSFRecord(1, "") + "JOB_FINISH\n",
		"the submit time is 0":                         strings.Replace(inputtest.LSFRecord(1, ""), " 1709542800 ", " 0 ", 1),
	} {
		if _, _, err := inputtest.ReadInOrder(t, log, inputtest.Standard("cores")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

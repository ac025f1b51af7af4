package pbs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input/inputtest"
)

func TestStandardColumns(t *testing.T) {
	log := "03/04/2024 09:00:00;Q;1.srv;queue=short\n" +
		"03/04/2024 09:00:09;S;1.srv;user=ada queue=short ctime=1709542800 start=1709542809 Resource_List.ncpus=8\n" +
		`03/04/2024 09:01:09;E;2.srv;user=bo jobname="a user=x" queue=long ctime=1709542800 start=1709542809 end=1709542869 ` +
		"Exit_status=271 Resource_List.nodes=2:ppn=12+n7:ppn=4#excl\n"
	want := []string{"ada|1.srv|short|8|9|||", "bo|2.srv|long|28|9|60|fail|1"}
	got := inputtest.Values(t, log, inputtest.Standard("user task queue cores wait_s run_s ending failed"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadRecords(t *testing.T) {
	for want, log := range map[string]string{
		"line 2: the line is not one of PBS's records": inputtest.PBSRecord(1) + "03/04/2024 09:00:00;E\n",
		`line 2: the ctime "17095" is no recent time`:  inputtest.PBSRecord(1) + "03/04/2024 09:00:00;E;2.srv;user=ada ctime=17095\n",
		"is not a list of nodes":                       strings.Replace(inputtest.PBSRecord(1), "ppn=2", "ppn=x", 1),
	} {
		if _, _, err := inputtest.ReadInOrder(t, log, inputtest.Standard("cores")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

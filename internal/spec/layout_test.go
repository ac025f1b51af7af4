package spec

import (
	"fmt"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
)

func TestAWrongLayoutIsRefused(t *testing.T) {
	for l, want := range map[datatypes.Layout]string{
		{TaskColumns: "time"}:                            "is not ROLE=COLUMN",
		{TaskColumns: "owner=u"}:                         `the role "owner"`,
		{TaskColumns: "user=u,type=what"}:                "a type beside the roles of a batch log",
		{TaskColumns: "start=a,start=b"}:                 "the start twice",
		{TaskColumns: "job=a,job_name=b"}:                "gives the job twice",
		{TaskColumns: "time=0"}:                          "count from 1",
		{JobColumns: "type=none"}:                        "`JobColumns` has type=none",
		{TaskColumns: "job=a", JobColumns: "job_name=a"}: "must both have",
		{EventTypes: "a=start"}:                          `the type "start"`,
		{EventTypes: "a=submit,a=kill"}:                  "two types",
		{TimeUnit: "min"}:                                "`TimeUnit`",
		{TimeZone: "Local"}:                              "`TimeZone`",
		{TimeZone: "Europe/Atlantis"}:                    "`TimeZone`",
	} {
		if _, err := Parse(Settings{Layout: l}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %s", l, err, want)
		}
	}
}

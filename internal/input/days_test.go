package input

import (
	"fmt"
	"math/rand/v2"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
)

func TestDateTimesOfOneDayAreReadAsEachAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	layout := datatypes.Layout{TaskColumns: "type=none", TimeZone: "Europe/Paris"}
	content, day, zone := "time,job\n", "2024-03-04T", ""
	someZone := func() string { return pick("", "", "Z", "+01:00", "-05", " +0530", " PM", " UTC", "0") }
	var want []string
	for i := range 20_000 {
		if random.IntN(100) == 0 {
			day, zone = pick("2024-03-04T", "2024-10-27 ", "2024-03-31 ", "2024-03-04 ", "2024-02-30 "), someZone()
		}
		at := day + pick("00:00", "02:30", "09:31", "23:59", "24:00", "09:60", "9:30") + pick(":00", ":07", ":59", ":60", ":7", "") +
			pick("", "", ".5", ",5", ".123456", ".1234567", ".123456000", ".1234560000", ".12345x", ".") + pick(zone, zone, zone, someZone())
		if i == 0 {
			at = "2024-03-04T09:30"
		}
		content += `"` + at + `",1` + "\n"
		if micros, err := spec.ParseInstant(at, layout); err == nil {
			want = append(want, fmt.Sprint(int64(micros)))
		}
	}
	if diff := gocmp.Diff(want, readValues(t, content, request{Layout: layout, KeepGoing: true})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

package datatypes

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachYearHasItsOwnCodes(t *testing.T) {
	for year, want := range map[Year]string{
		Trace2011: "SUBMIT SCHEDULE EVICT FAIL FINISH KILL LOST UPDATE_PENDING UPDATE_RUNNING",
		Trace2019: "SUBMIT QUEUE ENABLE SCHEDULE EVICT FAIL FINISH KILL LOST UPDATE_PENDING UPDATE_RUNNING",
	} {
		var names []string
		for code := int64(-1); code < 20; code++ {
			if eventType, ok := year.EventType(code); ok {
				names = append(names, eventType.String())
			}
		}
		if diff := cmp.Diff(want, strings.Join(names, " ")); diff != "" {
			t.Errorf("%d (-want +got):\n%s", year, diff)
		}
	}
}

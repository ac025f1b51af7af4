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

func TestParseEndings(t *testing.T) {
	for list, want := range map[string]string{"finish": "finish", "KILL, fail": "fail,kill", "lost,any": "any", "finish,fail,kill,lost": "finish,fail,kill,lost"} {
		if got, err := ParseEndings(list); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", list, got, err, want)
		}
	}
	for _, list := range []string{"", "evict", "finish,", "4"} {
		if got, err := ParseEndings(list); err == nil {
			t.Errorf("%q: got %v, want an error", list, got)
		}
	}
}

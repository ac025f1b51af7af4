package words

import (
	"testing"
	"time"

	"example.com/jobstages/datatypes"
)

func TestDurationIsExactAndReadsBack(t *testing.T) {
	for _, text := range []string{"0s", "7us", "1.5ms", "250ms", "1s", "10m", "10m0.000001s", "1h30m", "840h", "1h10s"} {
		d, err := time.ParseDuration(text)
		if got := Duration(datatypes.MicrosOf(d)); err != nil || got != text {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestWhyEmpty(t *testing.T) {
	for want, s := range map[string]datatypes.Summary{
		"the task input has no rows":                                    {JobRows: 1},
		"the task input has no SUBMIT":                                  {TaskRows: 1},
		"the job input has no rows":                                     {TaskRows: 1, Submits: 1},
		"no job in the input has a FAIL or KILL event (see --ended_by)": {TaskRows: 1, Submits: 1, JobRows: 1},
		"no job with a FAIL or KILL event has a SUBMIT in the input":    {TaskRows: 1, Submits: 1, JobRows: 1, Jobs: 1},
	} {
		if got := WhyEmpty(&s, Limits{EndedBy: datatypes.EndedByKill | datatypes.EndedByFail}).AsFlags(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

package clock

import (
	"testing"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
)

type times = []datatypes.Micros

func run(first datatypes.Micros, n int) (ts times) {
	for i := range datatypes.Micros(n) {
		ts = append(ts, first+i)
	}
	return ts
}

func TestTheClocksFollowPausesAndNoOutliers(t *testing.T) {
	const maxJump, far = 100, 1e15
	type step struct {
		table spec.Table
		times times
		want  [2]datatypes.Micros
	}
	tasks := func(ts times, want ...datatypes.Micros) step {
		return step{spec.Tasks, ts, [2]datatypes.Micros(append(want, 0))}
	}
	jobs := func(ts times, want ...datatypes.Micros) step { return step{spec.Jobs, ts, [2]datatypes.Micros(want)} }

	for name, steps := range map[string][]step{
		"short steps count at once, in any order": {tasks(times{250, 50, 150}, 250), tasks(times{350}, 350), tasks(times{20}, 350)},
		"times outside the trace":                 {tasks(times{0, datatypes.AfterTrace}, 0), tasks(times{5, datatypes.AfterTrace - 1}, 5)},
		"an outlier in both tables":               {tasks(times{far, 1, 2}, 2), jobs(times{3, far}, 2, 3), tasks(times{4}, 4, 3)},
		"outliers that come alone":                {tasks(times{1}, 1), jobs(times{1}, 1, 1), tasks(run(far, 7), 1, 1), jobs(run(far, 7), 1, 1)},
		"an outlier comes first":                  {tasks(times{far}, 0), jobs(times{far}, 0, 0), tasks(times{1}, 1)},
		"outliers do not add up over time":        {tasks(append(run(1, 9), run(far, 7)...), 9), tasks(times{10}, 10), tasks(run(far+9, 7), 10)},
		"nor do their copies":                     {tasks(times{1}, 1), tasks(run(far, 7), 1), tasks(run(far, 7), 1), tasks(times{far, far, far}, 1)},
		"nor do they serve as steps":              {tasks(times{1, 2, 90}, 90), tasks(times{3, 4, 180}, 90)},
		"a large file holds more of them":         {tasks(append(run(1, 1000), run(far, 40)...), 1000)},
		"a log that starts late":                  {tasks(times{far, far + 1, 2 * far}, far+1), jobs(times{far}, far+1, far)},
		"a first file that starts with a pause":   {tasks(times{1, 500, 501}, 501)},
		"a pause between files":                   {tasks(times{1}, 1), tasks(append(run(far, 8), 2*far), far+7)},
		"a pause within a file":                   {tasks(append(run(1, 100), run(far, 8)...), far+7)},
		"a pause at a file's end":                 {tasks(append(run(1, 100), run(far, 4)...), 100), tasks(run(far+4, 4), far+7)},
		"a pause, row by row":                     {tasks(times{1}, 1), tasks(run(far, 6), 1), tasks(times{far + 6}, 1), tasks(times{far + 7}, far+7)},
		"a pause that the other table confirms":   {tasks(times{1}, 1), jobs(times{far}, 1, 0), tasks(run(far, 8), far+7, far)},
		"an outlier in a table that lags":         {tasks(run(1000, 8), 1007), jobs(times{1, 2, 900}, 1007, 2)},
		"nothing but pauses":                      {tasks(times{1}, 1), tasks(times{1e3, 2e3, 3e3, 4e3, 5e3, 6e3, 7e3, 8e3, 9e3}, 2e3), tasks(times{1e4}, 3e3)},
	} {
		var clocks Tables
		for i, s := range steps {
			ts := NewTimes(maxJump)
			for _, at := range s.times {
				ts.Add(at)
			}
			clocks.Observe(s.table, ts)
			if got := [2]datatypes.Micros{clocks[0].Now, clocks[1].Now}; got != s.want {
				t.Errorf("%s, step %d: the clocks show %d, want %d", name, i+1, got, s.want)
			}
		}
	}
}

package fold

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
)

func TestShuffledSubmitsFoldInLittleMemory(t *testing.T) {
	const n = 100_000
	table := NewTable(1000, true)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		table.Add(7, datatypes.Micros(i), int64(i%50))
	}
	if table.Size() > 200 {
		t.Errorf("one stage of 50 tasks takes %d entries", table.Size())
	}
	var got []Runs
	Drain([]*Table{table}, func(_ datatypes.JobID, r Runs) { got = append(got, r) })
	want := []Runs{{Spans: []datatypes.Span{{First: 0, Last: n - 1, Count: n}}, Tasks: []TaskRange{{0, 0, 49}}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestATinyGapMakesNoMoreElements(t *testing.T) {
	tables := []*Table{NewTable(1, false), NewTable(1, false)}
	for i, time := range []datatypes.Micros{0, 10, 20, 20 + packWithin + 1} {
		tables[i%2].Add(7, time, 0)
	}
	var spans []int
	Drain(tables, func(_ datatypes.JobID, r Runs) { spans = append(spans, len(r.Spans)) })
	if diff := cmp.Diff([]int{3, 1}, spans); diff != "" {
		t.Errorf("spans in each element (-want +got):\n%s", diff)
	}
}

func BenchmarkFold(b *testing.B) {
	const n = 1 << 20
	inOrder := make([]int, n)
	for i := range inOrder {
		inOrder[i] = i
	}
	for name, tc := range map[string]struct {
		order []int
		gap   datatypes.Micros
		tasks bool
	}{
		"in-order": {inOrder, 600e6, false},
		"shuffled": {rand.New(rand.NewPCG(1, 2)).Perm(n), 600e6, false},
		"tiny-gap": {inOrder, 1000, false},
		"tasks":    {inOrder, 600e6, true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				table := NewTable(tc.gap, tc.tasks)
				for _, i := range tc.order {
					table.Add(datatypes.JobID(i/50), datatypes.Micros(i)*70_000, int64(i%50))
				}
				Drain([]*Table{table}, func(datatypes.JobID, Runs) {})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/SUBMIT")
		})
	}
}

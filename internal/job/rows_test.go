package job

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
)

func TestRowsSurviveJoinedTablesAndPacking(t *testing.T) {
	texts := []string{"", "1", "12", "12_3", "12_30", "13", "\x00"}
	numbers := []int64{-1, 0, 5, math.MaxInt64}
	random := rand.New(rand.NewPCG(1, 2))
	sum := NewTable(10, false)
	var want, got []string
	for range 20 {
		part := NewTable(10, false)
		for range 30 {
			row := Row{Time: datatypes.Micros(numbers[random.IntN(4)]), Task: numbers[random.IntN(4)]}
			for range 3 {
				row.Cells = append(row.Cells, []byte(texts[random.IntN(len(texts))]))
			}
			key := Key{ID: datatypes.JobID(random.IntN(3))}
			[]*Table{sum, part}[random.IntN(2)].Entry(key).AddRow(row)
			want = append(want, fmt.Sprintf("%d %d %d %q", key.ID, row.Time, row.Task, row.Cells))
		}
		sum.Absorb(part)
	}
	sum.Emit(UsualShards, true, func(_ int64, p Packed) {
		for state := range p.All() {
			for row := range state.Rows.All() {
				got = append(got, fmt.Sprintf("%d %d %d %q", state.ID, row.Time, row.Task, row.Cells))
			}
		}
	})
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

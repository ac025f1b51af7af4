package rows

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
)

func TestAMemoNeverGivesTheNumberOfAnotherText(t *testing.T) {
	random, m, want, hits := rand.New(rand.NewPCG(1, 2)), make(memo, 8), map[string]int64{}, 0
	for i := range int64(5000) {
		text := strings.Repeat("a", []int{1, 7, 15, 16}[random.IntN(4)]) + []string{"", "\x00", "b", "\x00\x00"}[random.IntN(4)]
		got, known := m.get([]byte(text))
		switch {
		case !known:
			m.put(text, i)
			want[text] = i
		case got != want[text]:
			t.Fatalf("%q: got %d, want %d", text, got, want[text])
		default:
			hits++
		}
	}
	if hits < 1000 {
		t.Errorf("only %d texts were known", hits)
	}
}

// BenchmarkMemo looks up a column of users' names, beside a map.
func BenchmarkMemo(b *testing.B) {
	const users = 2000
	random, known, ids := rand.New(rand.NewPCG(1, 2)), make(memo, 8192), map[string]int64{}
	for i := range int64(users) {
		known.put(fmt.Sprint("user", i), i)
		ids[fmt.Sprint("user", i)] = i
	}
	grid, found := &Grid{Slots: []int{0}, Stride: 2}, make([]Numbers, MaxCut)
	for i := range found {
		line := fmt.Sprintf("user%d\n", random.IntN(users))
		grid.Data, grid.Bounds = append(grid.Data, line...), append(grid.Bounds, 0, uint32(len(line)))
		found[i][End] = int64(len(grid.Data))
	}
	grid.Data = slices.Grow(grid.Data, shortBytes)
	s := &GridScanner{into: &Builder{Layout: &columns.Layout{}}, grid: grid}
	grid.Cells = func(int) [][]byte { return [][]byte{nil} }
	s.readers[spec.Job] = func([]byte) int64 { return NotPlain }
	b.Run("memo", func(b *testing.B) {
		for b.Loop() {
			s.lookUp(spec.Job, known, found)
		}
	})
	b.Run("map", func(b *testing.B) {
		for b.Loop() {
			c, line := grid.column(0), int64(0)
			for i := range found {
				start, end := c.at(i, line)
				found[i][spec.Job], line = ids[string(c.data[start:end])], found[i][End]
			}
		}
	})
}

package rows

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAMemoNeverGivesTheNumberOfAnotherText(t *testing.T) {
	random, m, want, hits := rand.New(rand.NewPCG(1, 2)), memo{}, map[string]int64{}, 0
	for i := range int64(5000) {
		text := strings.Repeat("a", random.IntN(40)+1) + []string{"", "\x00", "b", "\x00\x00"}[random.IntN(4)]
		numbers, known := []int64{0}, true
		m.getAll([][]byte{[]byte(text + "and what follows")[:len(text)]}, numbers, func([]byte) int64 {
			known = false
			return 0
		})
		switch got := numbers[0]; {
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
	random, known, ids := rand.New(rand.NewPCG(1, 2)), memo{}, map[string]int64{}
	for i := range int64(users) {
		known.put(fmt.Sprint("user", i), i)
		ids[fmt.Sprint("user", i)] = i
	}
	texts, numbers := make([][]byte, MaxRows), make([]int64, MaxRows)
	for i := range texts {
		texts[i] = fmt.Appendf(make([]byte, 0, shortBytes), "user%d", random.IntN(users))
	}
	b.Run("memo", func(b *testing.B) {
		for b.Loop() {
			known.getAll(texts, numbers, func([]byte) int64 { return Odd })
		}
	})
	b.Run("map", func(b *testing.B) {
		for b.Loop() {
			for i, text := range texts {
				numbers[i] = ids[string(text)]
			}
		}
	})
}

package sacct

import (
	"testing"
)

// FuzzArray checks that an array's count is that of its indexes, and that no index comes twice.
func FuzzArray(f *testing.F) {
	for _, seed := range []string{"3-5,9%2]", "0-15:4]", "1,3,...]", "7"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ranges, count, err := parseArray(text)
		if err != nil || count > 10_000 {
			return
		}
		seen := map[int64]bool{}
		for _, r := range ranges {
			for i := r.first; i <= r.last; i += r.step {
				seen[i] = true
			}
		}
		if int64(len(seen)) != count || count == 0 {
			t.Fatalf("%q has %d indexes, but a count of %d", text, len(seen), count)
		}
	})
}

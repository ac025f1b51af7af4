package format

import (
	"testing"
)

// FuzzArray checks that an array has members, and that their indexes only rise.
func FuzzArray(f *testing.F) {
	for _, seed := range []string{"3-5,9%2", "0-15:4", "1,3,...", "7", "0x1F6"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		members, err := ParseIndexes(text)
		if (err == nil) == (len(members) == 0) {
			t.Fatalf("%q has the members %v, and the error %v", text, members, err)
		}
		previous := int64(-1)
		for _, m := range members {
			if m.First <= previous || m.Last < m.First || m.Step < 1 {
				t.Fatalf("%q has the members %v", text, members)
			}
			previous = m.Last
		}
	})
}

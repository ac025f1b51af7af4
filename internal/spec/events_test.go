package spec

import "testing"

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

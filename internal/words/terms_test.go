package words

import (
	"strings"
	"testing"
)

func TestNamesShowAllThatTheyHold(t *testing.T) {
	for name, want := range map[string]string{
		"étape 7": "étape 7", "<b>$x": "<b>$x", "": `""`, "a ": `"a "`, `"a "`: `"\"a \""`,
		"\x1b[2J": `"\x1b[2J"`, "a\nb": `"a\nb"`, "\xff": `"\xff"`, "a\u202eb": `"a\u202eb"`,
	} {
		if got := Name(name); got != want {
			t.Errorf("Name(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestShareIsNotRoundedToNoneOrAll(t *testing.T) {
	for part, want := range map[int64]string{0: "0.0%", 1: "under 0.1%", 190: "1.9%", 9999: "over 99.9%", 10000: "100.0%"} {
		if got := Share(part, 10000); got != want {
			t.Errorf("Share(%d, 10000) = %s, want %s", part, got, want)
		}
	}
}

func TestControlsAreEscapedAcrossWrites(t *testing.T) {
	var b strings.Builder
	w := &escapingWriter{to: &b}
	for _, c := range []byte("\x1b[2J\u009b\r\t°\n") {
		if _, err := w.Write([]byte{c}); err != nil {
			t.Fatal(err)
		}
	}
	if want := `\u001b[2J\u009b\u000d` + "\t°\n"; b.String() != want {
		t.Errorf("got %q, want %q", b.String(), want)
	}
}

package text

import (
	"strings"
	"testing"
)

func TestStrayQuotesOnEveryLineAreLookedAtOnce(t *testing.T) {
	data := []byte(strings.Repeat("a\",\"b\n", 100))
	// Being certain shows that it did not read on to the end.
	if length, certain := RowLength(data, ',', 13); length != len("a\",\"b\n") || !certain {
		t.Errorf("got %d, %v", length, certain)
	}
}

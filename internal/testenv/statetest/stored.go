package statetest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Stored checks that value is stored as golden and comes back from it, and that a record which is cut
// short or of a later version is refused. Savepoints hold such bytes: when this fails, give the
// format a new version that still reads them, and keep the old golden record.
func Stored[T any](t *testing.T, value T, golden string, encode func(T) ([]byte, error), decode func([]byte) (T, error)) {
	t.Helper()
	if got, err := encode(value); err != nil || string(got) != golden {
		t.Errorf("%T is stored as\n%q, %v; want\n%q", value, got, err, golden)
	}
	record := []byte(golden)
	if got, err := decode(record); err != nil || !cmp.Equal(value, got) {
		t.Errorf("decoding a %T: %v (-want +got):\n%s", value, err, cmp.Diff(value, got))
	}
	if _, err := decode(record[:len(record)-1]); err == nil {
		t.Errorf("a %T that is cut short was accepted", value)
	}
	record[0]++
	if _, err := decode(record); err == nil {
		t.Errorf("a %T of a later version was accepted", value)
	}
}

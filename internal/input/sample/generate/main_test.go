package main

import (
	"bytes"
	"io"
	"testing"

	"github.com/klauspost/compress/gzip"

	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// The times are left out, as their last digit may depend on the processor's floating point.
func TestTheEmbeddedSampleIsTheGeneratedOne(t *testing.T) {
	tasks, jobs := generate()
	for address, want := range map[string][]byte{sample.Tasks: tasks, sample.Jobs: jobs} {
		packed, err := store.Open(t.Context(), address)
		testenv.Must(t, err)
		z, err := gzip.NewReader(packed)
		testenv.Must(t, err)
		got, err := io.ReadAll(z)
		testenv.Must(t, err)
		if !bytes.Equal(withoutTimes(got), withoutTimes(want)) {
			t.Errorf("%s is out of date: run go generate ./internal/input/sample", address)
		}
	}
}

func withoutTimes(rows []byte) (rest []byte) {
	for row := range bytes.Lines(rows) {
		rest = append(rest, bytes.TrimLeft(row, "0123456789")...)
	}
	return rest
}

package spill

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"
)

func TestALargeBufferMovesToAFileWithNoName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	want := make([]byte, maxMemory+100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	var b Buffer
	defer b.Close()
	for _, part := range [][]byte{want[:50], want[50 : maxMemory+50], want[maxMemory+50:]} {
		var got bytes.Buffer
		if _, err := b.Write(part); err != nil || b.CopyTo(&got) != nil || !bytes.Equal(got.Bytes(), want[:b.Size()]) {
			t.Fatalf("after %d bytes, the copy differs (%v)", b.Size(), err)
		}
	}
	if names, _ := os.ReadDir(dir); len(names) > 0 || b.memory != nil {
		t.Errorf("the folder holds %v, and the memory %d bytes", names, len(b.memory))
	}
}

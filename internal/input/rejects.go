package input

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
)

// Reject is a bad row.
type Reject struct {
	Line         int64
	Reason, Text string
}

func newReject(line int64, text []byte, cause error) Reject {
	kept := strings.TrimSuffix(string(text[:min(len(text), maxRejectBytes)]), "\r")
	if len(text) > maxRejectBytes {
		kept += "..."
	}
	return Reject{Line: line, Reason: cause.Error(), Text: strings.ToValidUTF8(kept, "\uFFFD")}
}

// PackedRejects is a run of bad rows, compressed. Most files' bad rows are much alike.
type PackedRejects struct {
	FirstLine, Count int64
	Data             []byte
}

// Neither can fail with these options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		z, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return z
	})
	opener = sync.OnceValue(func() *zstd.Decoder {
		z, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return z
	})
)

func packRejects(rejects []Reject) (PackedRejects, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(rejects)
	// EncodeAll returns room for the whole input.
	data := bytes.Clone(packer().EncodeAll(b.Bytes(), nil))
	return PackedRejects{FirstLine: rejects[0].Line, Count: int64(len(rejects)), Data: data}, err
}

func (p PackedRejects) open() (rejects []Reject, err error) {
	data, err := opener().DecodeAll(p.Data, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&rejects)
	}
	return rejects, err
}

// RejectCount counts the file's bad rows, packed or not.
func (r *Report) RejectCount() int64 {
	n := int64(len(r.Rejects))
	for _, p := range r.Packed {
		n += p.Count
	}
	return n
}

// AllRejects yields the file's bad rows in order, a run at a time, so that few are ever unpacked at once.
func (r *Report) AllRejects() iter.Seq2[[]Reject, error] {
	return func(yield func([]Reject, error) bool) {
		if len(r.Rejects) > 0 && !yield(r.Rejects, nil) {
			return
		}
		for _, p := range r.Packed {
			if !yield(p.open()) {
				return
			}
		}
	}
}

// rejectBudget holds all the files of one [Read] to the limits.
type rejectBudget struct{ count, packedBytes atomic.Int64 }

func (b *rejectBudget) spend(count, packedBytes int) error {
	switch {
	case b.count.Add(int64(count)) > maxRejects:
		return fmt.Errorf("there are more than %d bad rows, which is the limit", maxRejects)
	case b.packedBytes.Add(int64(packedBytes)) > maxPackedBytes:
		return fmt.Errorf("the bad rows take more than %d MiB even when compressed, which is the limit", maxPackedBytes>>20)
	}
	return nil
}

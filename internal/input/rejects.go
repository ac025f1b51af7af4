package input

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
)

// The limits hold for all the files of one [Read].
const (
	maxRejects     = 1_000_000
	maxPackedBytes = 64 << 20
)

// PackedRejects is a run of bad rows, compressed. Most files' bad rows are much alike.
type PackedRejects struct {
	FirstLine, Count int64
	Data             []byte
	// File, in place of Data, holds several runs: see [Report.StoreRejects].
	File string `json:",omitempty"`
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

// PackRejects packs one or more bad rows, which are in order.
func PackRejects(rejects []rows.Reject) PackedRejects {
	var b bytes.Buffer
	_ = gob.NewEncoder(&b).Encode(rejects) // Numbers and strings go into memory without fail.
	// EncodeAll returns room for the whole input.
	data := bytes.Clone(packer().EncodeAll(b.Bytes(), nil))
	return PackedRejects{FirstLine: rejects[0].Line, Count: int64(len(rejects)), Data: data}
}

func (p PackedRejects) open() (rejects []rows.Reject, err error) {
	data, err := opener().DecodeAll(p.Data, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&rejects)
	}
	return rejects, err
}

// RejectCount counts the file's bad rows.
func (r *Report) RejectCount() (n int64) {
	for _, p := range r.Rejects {
		n += p.Count
	}
	return n
}

// AllRejects yields the file's bad rows in order, a run at a time, so that few are ever unpacked at once.
func (r *Report) AllRejects() iter.Seq2[[]rows.Reject, error] {
	return func(yield func([]rows.Reject, error) bool) {
		for _, p := range r.Rejects {
			runs, err := p.fetch()
			if err != nil {
				yield(nil, err)
				return
			}
			for _, run := range runs {
				if !yield(run.open()) {
					return
				}
			}
		}
	}
}

// StoreRejects moves the bad rows into a file in dir, so that on a cluster they need not all meet in one worker's
// memory. To read the same rows again gives the same file.
func (r *Report) StoreRejects(ctx context.Context, dir string) error {
	if len(r.Rejects) == 0 {
		return nil
	}
	runs := r.Rejects
	stored := PackedRejects{FirstLine: runs[0].FirstLine, Count: r.RejectCount()}
	stored.File = store.Join(dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.Table, r.Path, stored.FirstLine))))
	r.Rejects = []PackedRejects{stored}
	return store.Write(ctx, store.Output{Path: stored.File, WriteTo: func(w io.Writer) error { return gob.NewEncoder(w).Encode(runs) }})
}

func (p PackedRejects) fetch() (runs []PackedRejects, err error) {
	if p.File == "" {
		return []PackedRejects{p}, nil
	}
	data, err := store.ReadFile(context.Background(), p.File)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&runs)
	}
	return runs, err
}

// LastReject returns the file's last bad row, if it has any.
func (r *Report) LastReject() (rows.Reject, bool) {
	if len(r.Rejects) == 0 {
		return rows.Reject{}, false
	}
	run, err := r.Rejects[len(r.Rejects)-1].open()
	if err != nil {
		return rows.Reject{}, false
	}
	return run[len(run)-1], true
}

// rejectBudget holds the bad rows to the limits.
type rejectBudget struct{ count, packedBytes atomic.Int64 }

func (b *rejectBudget) spend(p PackedRejects) error {
	switch {
	case b.count.Add(p.Count) > maxRejects:
		return fmt.Errorf("there are more than %d bad rows, which is the limit", maxRejects)
	case b.packedBytes.Add(int64(len(p.Data))) > maxPackedBytes:
		return fmt.Errorf("the bad rows take more than %d MiB even when compressed, which is the limit", maxPackedBytes>>20)
	}
	return nil
}

package traceio

import (
	"slices"
	"sync"

	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/spill"
)

// shelf keeps the records of all partitions, on disk if they are many.
type shelf struct {
	mu     sync.Mutex
	data   spill.Buffer
	pieces [][]piece
	err    error
}

type piece struct{ offset, size int64 }

func newShelf(partitions int) *shelf { return &shelf{pieces: make([][]piece, partitions)} }

func (s *shelf) put(partition int64, records []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.pieces[partition] = append(s.pieces[partition], piece{s.data.Size(), int64(len(records))})
		_, s.err = s.data.Write(records)
	}
}

// passBytes is the size from which a partition is read in several passes. A job array's members share one.
const passBytes = 64 << 20

// readPartition gives take the records of a partition, once all are on the shelf. Those of one event come in
// the same call. It returns buffer for the next partition.
func (s *shelf) readPartition(buffer []byte, partition int, passBytes int64, take func(records []byte)) ([]byte, error) {
	const mostPasses = 8
	var size int64
	for _, piece := range s.pieces[partition] {
		size += piece.size
	}
	passes := min(1+size/passBytes, mostPasses)
	buffer = slices.Grow(buffer[:0], int(size/passes+size/passes/16))
	for pass := range passes {
		buffer = buffer[:0]
		for _, piece := range s.pieces[partition] {
			start := len(buffer)
			buffer = slices.Grow(buffer, int(piece.size))[:start+int(piece.size)]
			if _, err := s.data.ReadAt(buffer[start:], piece.offset); err != nil {
				return nil, err
			}
			if passes > 1 {
				buffer = distinct.AppendPass(buffer[:start], buffer[start:], pass, passes)
			}
		}
		take(buffer)
	}
	return buffer, nil
}

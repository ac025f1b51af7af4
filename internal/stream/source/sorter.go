package source

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spill"
	"example.com/jobstages/transforms/dedup"
)

// partBytes is the size of the packed events that a large delivery holds in memory, and hands over at once.
const partBytes = 4 << 20

// sorter keeps the events of a large delivery in a temporary file, and gives them back earliest first. So a
// file of any size and order reaches the runner a few hours at a time, with the watermark close behind.
type sorter struct {
	spilled spill.Buffer
	runs    []run
	// until is the time before which all events have been taken.
	until datatypes.Micros
	err   error
}

// run is where one batch lies.
type run struct {
	offset, size int64
	earliest     datatypes.Micros
}

// add empties the packer. A failure shows in take.
func (s *sorter) add(packer *dedup.Packer) {
	var b wire.Buffer
	packer.Flush(func(_ string, batch dedup.Batch) {
		var previous dedup.Event
		earliest := NoHold
		b.Data = b.Data[:0]
		for e := range batch.All() {
			b.Put(e.Micros-previous.Micros, e.Key-previous.Key)
			b.PutText(string(e.ID))
			previous, earliest = e, min(earliest, datatypes.Micros(e.Micros))
		}
		s.runs = append(s.runs, run{s.spilled.Size(), int64(len(b.Data)), earliest})
		if s.err == nil {
			_, s.err = s.spilled.Write(b.Data)
		}
	})
}

// take moves the next part into the packer. Each part moves until forward, and the last one to [NoHold].
func (s *sorter) take(into *dedup.Packer) error {
	if s.until == 0 {
		slices.SortStableFunc(s.runs, func(a, b run) int { return cmp.Compare(a.earliest, b.earliest) })
	}
	var data []byte
	for ; len(s.runs) > 0 && s.err == nil; s.runs = s.runs[1:] {
		r := s.runs[0]
		if into.Size() >= partBytes && r.earliest > s.until && r.earliest != NoHold {
			s.until = r.earliest
			return nil
		}
		data = slices.Grow(data[:0], int(r.size))[:r.size]
		_, s.err = s.spilled.ReadAt(data, r.offset)
		var e dedup.Event
		for b := (wire.Buffer{Data: data}); len(b.Data) > 0 && s.err == nil; {
			e = dedup.Event{Micros: e.Micros + b.Next(), Key: e.Key + b.Next(), ID: b.NextBytes()}
			into.Add(e)
		}
	}
	s.until = NoHold
	s.spilled.Close()
	return s.err
}

package stages

import (
	"cmp"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/dedup"
)

// Recap is what a new [TrackRows] must be told to go on where another left off, on a runner that saves no
// state. It holds each job's ID and record, in the order of the IDs, and may be stored as it is.
type Recap []byte

// Arrival is a batch of events, with the watermark at which it was read.
type Arrival struct {
	Watermark datatypes.Micros
	Batch     dedup.Batch
}

// recapType starts the ID of an event that holds an [update]. No [datatypes.EventType] has its value.
const recapType = 0xfe

// maxFoldBytes bounds the events whose jobs are unpacked at one time.
const maxFoldBytes = 4 << 20

// With returns the recap with further events folded in.
func (r Recap) With(p RowParams, news []Arrival) (_ Recap, err error) {
	for len(news) > 0 && err == nil {
		n := 0
		for size := 0; n < len(news) && size < maxFoldBytes; n++ {
			size += news[n].Batch.Size()
		}
		r, err = r.with(p, news[:n])
		news = news[n:]
	}
	return r, err
}

// with runs the tracker's own fold and rules, with no table to emit.
func (r Recap) with(p RowParams, news []Arrival) (Recap, error) {
	p.Emit, p.EveryJob, p.Shards = 0, false, 1
	fold, arrived := newsFn{Config: p}, map[int64]datatypes.Micros{}
	fold.StartBundle(nil)
	for _, a := range news {
		if err := fold.ProcessElement(0, a.Batch, nil); err != nil {
			return nil, err
		}
		previous := int64(-1)
		for e := range a.Batch.All() {
			if e.Key != previous || e.Key == -1 { // Events come in runs of one job.
				arrived[e.Key], previous = max(arrived[e.Key], a.Watermark), e.Key
			}
		}
	}
	var states []job.State
	fold.FinishBundle(func(_ beam.EventTime, _ int64, u update) { states = u.Jobs })
	slices.SortFunc(states, func(a, b job.State) int { return cmp.Compare(a.ID, b.ID) })

	old, merged := wire.Buffer{Data: r}, wire.Buffer{Data: make([]byte, 0, len(r))}
	for len(states) > 0 {
		id := states[0].ID
		var known record
		for len(old.Data) > 0 {
			next := old
			nextID, data := datatypes.JobID(next.Next()), next.NextBytes()
			if nextID > id {
				break
			}
			old = next
			if nextID < id {
				putRecord(&merged, nextID, data)
				continue
			}
			var err error
			if known, err = decodeRecord(data); err != nil {
				return nil, err
			}
		}
		for ; len(states) > 0 && states[0].ID == id; states = states[1:] {
			tracker{RowParams: p, now: eventtime.FromMicros(int64(arrived[int64(id)]))}.update(&known, &states[0])
		}
		putRecord(&merged, id, encodeRecord(known))
	}
	return append(merged.Data, old.Data...), nil
}

func putRecord(b *wire.Buffer, id datatypes.JobID, record []byte) {
	b.Put(int64(id), int64(len(record)))
	b.Data = append(b.Data, record...)
}

// each visits the jobs in order, up to the first error.
func (r Recap) each(visit func(id datatypes.JobID, record []byte) error) error {
	b := wire.Buffer{Data: r}
	for len(b.Data) > 0 {
		if err := visit(datatypes.JobID(b.Next()), b.NextBytes()); err != nil {
			return err
		}
	}
	return b.Err()
}

// Pruned returns the recap without what no later row depends on. All rows up to the watermark written
// must be in the output, and no event before oldest may be on its way, or still come, but for those at time 0.
func (r Recap) Pruned(p RowParams, written, oldest datatypes.Micros) (Recap, error) {
	var kept wire.Buffer
	err := r.each(func(id datatypes.JobID, data []byte) error {
		known, err := decodeRecord(data)
		if err != nil || !p.EveryJob && known.forgetAt(p.TrackParams) < eventtime.FromMicros(int64(written)) {
			return err
		}
		for i := range known.Groups {
			g := &known.Groups[i]
			var largest datatypes.Span
			if !p.EveryJob && len(g.Spans) > 0 { // It is the result of a job that may yet end.
				largest = g.Spans[job.Largest(g.Spans)]
			}
			g.Spans = slices.DeleteFunc(g.Spans, func(s datatypes.Span) bool {
				return s != largest && s.First > p.gap() && s.Last.Plus(p.gap()) < oldest
			})
		}
		known.trim(p, eventtime.FromMicros(int64(written)))
		known.Groups = slices.DeleteFunc(known.Groups, func(g group) bool { return len(g.Spans)+len(g.Events) == 0 })
		if len(known.Groups) > 0 {
			putRecord(&kept, id, encodeRecord(known))
		}
		return nil
	})
	return kept.Data, err
}

// Emit gives the recap as the first input of a [TrackRows] with Shards. The elements must have written as their
// timestamp. A job with no news since that watermark then repeats none of the rows that were due by it.
func (r Recap) Emit(p RowParams, written datatypes.Micros, emit func(string, dedup.Batch)) error {
	shards := make([][]shardEntry, p.Shards)
	err := r.each(func(id datatypes.JobID, data []byte) error {
		key := p.keyOf(id)
		shards[key] = append(shards[key], shardEntry{ID: id, Record: data})
		return nil
	})
	if err != nil {
		return err
	}
	packer := dedup.NewPacker(dedup.ByShard(1, time.Hour))
	for key, entries := range shards {
		news, old := update{}, update{Written: true}
		for _, e := range entries {
			known, err := decodeRecord(e.Record)
			if err != nil {
				return err
			}
			u := &news
			if known.Active < written {
				u = &old
			}
			for _, g := range known.Groups {
				g.ID = e.ID
				u.Jobs = append(u.Jobs, g.State)
			}
		}
		for _, u := range []update{news, old} {
			if len(u.Jobs) > 0 {
				packer.Add(dedup.Event{Key: int64(key), ID: append([]byte{recapType}, encodeUpdate(u)...)})
			}
		}
	}
	packer.Flush(emit)
	return nil
}

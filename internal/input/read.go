package input

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/store"
)

// Sink takes rows in batches, in no fixed order. It may change the slice, but not keep it.
type Sink func(rows []Row)

// Read reads the files on one goroutine for each sink. A goroutine takes one file at a time, and once no
// file is left it decodes parts for the others, so that a single huge file keeps several cores busy.
//
// The error is that of the first bad file, at its first bad line, however the work was shared. After an
// error the sinks may have seen any part of the input.
func Read[S Sink | func([]Row) | func(Batch)](ctx context.Context, files []store.File, o Options, sinks ...S) ([]Report, error) {
	decoders := make([]*decoder, len(sinks))
	for i, sink := range sinks {
		decoders[i] = newDecoder(o)
		switch sink := any(sink).(type) {
		case Sink:
			decoders[i].sink = sink
		case func([]Row):
			decoders[i].sink = sink
		case func(Batch):
			decoders[i].take = sink
		}
	}
	return readAll(ctx, files, decoders)
}

// ReadAttributes is [Read] for job events, with what each row says of its job. The slices are parallel.
func ReadAttributes(ctx context.Context, files []store.File, o Options, sinks ...func(rows []Row, about []Attributes)) ([]Report, error) {
	decoders := make([]*decoder, len(sinks))
	for i, sink := range sinks {
		d := newDecoder(o)
		d.wantsAbout, d.sink = true, func(rows []Row) { sink(rows, d.about) }
		decoders[i] = d
	}
	return readAll(ctx, files, decoders)
}

// group is the state that the workers of one [Read] share.
type group struct {
	// spare has no buffer, so a part goes to another worker only if that one is idle.
	spare chan task
	// firstBad is the index of the first file known to be bad. Later ones need not be read.
	firstBad atomic.Int64
	rejects  rejectBudget
}

type task struct {
	file *reading
	part part
}

type worker struct {
	*group
	decoder  *decoder
	unpacker unpacker
	// carry is the chunker's buffer, kept from file to file.
	carry []byte
}

func readAll(ctx context.Context, files []store.File, decoders []*decoder) ([]Report, error) {
	g := &group{spare: make(chan task)}
	g.firstBad.Store(int64(len(files)))
	reports, errs := make([]Report, len(files)), make([]error, len(files))
	var next atomic.Int64
	var readers, all sync.WaitGroup
	readers.Add(len(decoders))
	for _, d := range decoders {
		w := &worker{group: g, decoder: d}
		all.Go(func() {
			for i := next.Add(1) - 1; i < g.firstBad.Load(); i = next.Add(1) - 1 {
				if reports[i], errs[i] = w.readFile(ctx, i, files[i]); errs[i] != nil {
					g.markBad(i)
				}
			}
			readers.Done()
			for t := range g.spare {
				w.run(t)
			}
		})
	}
	readers.Wait()
	close(g.spare)
	all.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if bad := g.firstBad.Load(); bad < int64(len(files)) {
		return nil, errs[bad]
	}
	return reports, Disagreement(reports)
}

func (g *group) markBad(index int64) {
	for old := g.firstBad.Load(); index < old && !g.firstBad.CompareAndSwap(old, index); {
		old = g.firstBad.Load()
	}
}

func (w *worker) readFile(ctx context.Context, index int64, f store.File) (Report, error) {
	stored, err := store.Open(ctx, f.Path)
	if err != nil {
		return Report{}, err
	}
	// Closing wakes a read that waits on a pipe. Nothing was written, so it cannot lose anything.
	release := func() { _ = stored.Close() }
	defer release()
	defer context.AfterFunc(ctx, release)()
	return w.readStream(ctx, index, f, stored)
}

func (w *worker) readStream(ctx context.Context, index int64, name store.File, stored io.Reader) (Report, error) {
	f := &file{File: name, ctx: ctx, opts: w.decoder.opts, wants: w.decoder.wants}
	f.unpacker, f.chunker.carry = &w.unpacker, w.carry[:0]
	defer f.close()
	r := &reading{file: f, index: int(index), budget: &w.rejects}
	var cut parts
	var err error
	if r.layout, cut, err = f.open(stored); r.layout != nil && err == nil {
		err = cut(func(p part) bool {
			r.pending.Add(1)
			select {
			case w.spare <- task{r, p}:
			default:
				w.run(task{r, p})
			}
			return !r.failed.Load() && index < w.firstBad.Load() && ctx.Err() == nil
		})
	}
	w.carry = f.chunker.carry
	r.pending.Wait()
	return r.finish(err)
}

func (w *worker) run(t task) {
	defer t.file.pending.Done()
	w.decoder.run(t.file, t.part)
}

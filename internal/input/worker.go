package input

import (
	"context"
	"errors"
	"io"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/store"
)

// worker is one goroutine of a [Read]. It keeps its buffers from file to file.
type worker struct {
	*group
	ctx      context.Context
	sink     func(*rows.Block)
	unpacker unpack.Unpacker
	chunker  text.Chunker
	builder  *rows.Builder
	// current is the file that the builder and the decoder are set up for.
	current *reading
	decoder format.Decoder
}

func (g *group) newWorker(ctx context.Context, sink func(*rows.Block)) *worker {
	w := &worker{group: g, ctx: ctx, sink: sink}
	w.builder = rows.NewBuilder(g.flags, w.flush)
	return w
}

func (w *worker) readPiece(p piece) (Report, error) {
	stored, err := store.Open(w.ctx, p.Path)
	if err != nil {
		return Report{}, err
	}
	// Closing wakes a read that waits on a pipe. Nothing was written, so it cannot lose anything.
	release := func() { _ = stored.Close() }
	defer release()
	defer context.AfterFunc(w.ctx, release)()
	return w.readStream(p, stored)
}

func (w *worker) readStream(p piece, stored io.Reader) (Report, error) {
	r, changed := w.newReading(p), watchForChange(stored)
	r.stopped = w.open(r, stored)
	switch {
	case r.table == nil || r.stopped != nil:
	case r.table.Parts != nil:
		w.dealParts(r)
	case p.share.Count > 1:
		r.stopped = w.cutShare(r)
	default:
		r.stopped = w.cut(r)
	}
	w.await(r)
	if r.table != nil && r.table.Close != nil {
		r.table.Close()
	}
	if changed(r.source) {
		return Report{}, r.locate(ErrChanged)
	}
	return r.finish()
}

func (w *worker) newReading(p piece) *reading {
	o := &w.options
	return &reading{piece: p, options: o, budget: &w.rejects, partial: p.share.Count > 1 || w.firstPartOnly, report: Report{
		Name: p.Name, Path: p.Path, Table: o.Table, Log: spec.Log{Named: w.flags.NamedJobs},
	}}
}

// dealParts deals out the share's parts of a binary file.
func (w *worker) dealParts(r *reading) {
	parts := r.table.Parts
	first, end := r.share.bounds(int64(len(parts)))
	for i := first; i < end && w.deal(part{of: r, binary: parts[i]}); i++ {
		// Most bytes are never read, so each part stands for its share of them.
		r.source.advanceTo(r.Size*(i+1)/int64(len(parts)) - r.Size*first/int64(len(parts)))
	}
}

// cut deals out the chunks of text, until one is bad.
func (w *worker) cut(r *reading) error {
	for {
		c, err := w.chunker.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, text.ErrLongRow):
			return &rows.LineError{Line: c.Line, Cause: err}
		case err != nil:
			return err
		case !w.deal(part{of: r, chunk: c}):
			return nil
		}
	}
}

// deal leaves a part to a helper, or else decodes it. It reports whether the parts after it are wanted.
func (w *worker) deal(p part) bool {
	var queue chan<- part
	if w.hasHelpers.Load() {
		queue = w.queue
	}
	p.of.pending.Add(1)
	p.of.parts++
	p.number = p.of.parts
	select {
	case queue <- p:
	default:
		w.decode(p)
	}
	return !w.firstPartOnly && !p.of.failed.Load() && int64(p.of.index) < w.firstBad.Load() && w.ctx.Err() == nil
}

// await returns once the parts of a reading are decoded. The helpers have taken those that it does not find queued.
func (w *worker) await(r *reading) {
	for range len(w.queue) {
		select {
		case p := <-w.queue:
			w.decode(p)
		default:
		}
	}
	r.pending.Wait()
}

// decode delivers the rows of a part.
func (w *worker) decode(p part) {
	defer p.of.pending.Done()
	if w.current != p.of {
		w.current = p.of
		w.builder.Start(p.of.table.Layout)
		if p.chunk != nil {
			w.decoder = w.newDecoder(p.of.table)
		}
	}
	w.builder.Place = batchjob.Place{File: p.of.Rank, Row: int64(p.of.share.Index)<<50 | p.number<<28}
	var err *rows.LineError
	if p.chunk != nil {
		err = w.decoder.Decode(w.builder, p.chunk)
		p.chunk.Release()
	} else {
		err = p.binary(w.builder)
	}
	if err != nil {
		p.of.fail(err)
		w.builder.Clear()
		return
	}
	w.flush()
}

func (w *worker) newDecoder(t *format.Table) format.Decoder {
	d := t.NewDecoder(w.builder)
	if onRow := w.options.OnRow; onRow != nil {
		d.Scanner = nil
		d.OnRow = func(line int64, row []byte) {
			if w.builder.Block.Len() > 0 {
				w.flush()
			}
			onRow(line, row)
		}
	}
	return d
}

func (w *worker) flush() bool {
	defer w.builder.Clear()
	if err := w.current.add(&w.builder.Findings); err != nil {
		w.current.fail(err)
		return false
	}
	if w.builder.Block.Len() > 0 {
		w.sink(&w.builder.Block)
	}
	return w.ctx.Err() == nil
}

package input

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
)

// Read reads the files on one goroutine for each sink, which gets blocks of rows, in no fixed order. A
// goroutine takes one file at a time, and once no file is left it reads shares and decodes parts for the
// others, so that a single huge file keeps every core busy.
//
// The error is that of the first bad file, at its first bad line, however the work was shared. After an
// error the sinks may have seen any part of the input.
func Read(ctx context.Context, files []store.File, o Options, sinks ...func(*rows.Block)) ([]Report, error) {
	g, err := newGroup(o, len(files))
	if err != nil {
		return nil, err
	}
	g.spare, g.perFile = make(chan part, 2*len(sinks)), len(sinks)/max(len(files), 1)
	reports, errs := make([]Report, len(files)), make([]error, len(files))
	var next atomic.Int64
	var readers, all sync.WaitGroup
	readers.Add(len(sinks))
	for _, sink := range sinks {
		w := g.newWorker(ctx, sink)
		all.Go(func() {
			for i := next.Add(1) - 1; i < g.firstBad.Load(); i = next.Add(1) - 1 {
				reports[i], errs[i] = w.readFile(int(i), files[i])
				if errs[i] != nil {
					g.markBad(i)
				}
			}
			g.helpers.Add(1)
			readers.Done()
			for p := range g.spare {
				w.decode(p)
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
	unseen := g.flags.UnseenTypes()
	for i := range reports {
		reports[i].UnseenTypes = unseen
	}
	return reports, Disagreement(reports)
}

// group is the state that the workers of one [Read] share.
type group struct {
	options Options
	flags   *columns.Flags
	formats []format.Format
	// spare queues parts for the helpers, which are the workers that have no file left. It is long enough to
	// keep them busy while a file's own worker decodes a part.
	spare chan part
	// helpers counts them, less one for each share that is queued or being read by one.
	helpers atomic.Int64
	// perFile is the number of workers for each file, rounded down.
	perFile int
	// firstBad is the index of the first file known to be bad. Later ones need not be read.
	firstBad atomic.Int64
	rejects  rejectBudget
	// firstPartOnly is set for a [Probe].
	firstPartOnly bool
}

func newGroup(o Options, files int) (*group, error) {
	flags, err := columns.NewFlags(&o.Spec, o.Needs)
	g := &group{options: o, flags: flags, formats: formats}
	g.firstBad.Store(int64(files))
	return g, err
}

func (g *group) markBad(index int64) {
	for old := g.firstBad.Load(); index < old && !g.firstBad.CompareAndSwap(old, index); {
		old = g.firstBad.Load()
	}
}

// part is a run of a file's rows: a chunk of text, a binary format's part, or a share that is yet to be read.
type part struct {
	of     *reading
	chunk  *text.Chunk
	binary format.Part
	read   func(*worker)
}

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
	w := &worker{group: g, ctx: ctx, sink: sink, builder: g.options.newBuilder()}
	w.builder.Flush = w.flush
	return w
}

func (w *worker) readFile(index int, f store.File) (Report, error) {
	stored, err := store.Open(w.ctx, f.Path)
	if err != nil {
		return Report{}, err
	}
	// Closing wakes a read that waits on a pipe. Nothing was written, so it cannot lose anything.
	release := func() { _ = stored.Close() }
	defer release()
	defer context.AfterFunc(w.ctx, release)()
	return w.readStream(index, f, stored)
}

func (w *worker) readStream(index int, f store.File, stored io.Reader) (Report, error) {
	r, changed := w.newReading(index, f), watchForChange(stored)
	r.stopped = w.open(r, f, stored)
	var shares []*reading
	if r.table != nil && r.stopped == nil {
		if shares = w.shares(r, f); shares != nil {
			w.readShares(shares, f)
		} else {
			r.stopped = w.cut(r)
			w.await(r)
		}
	}
	if r.table != nil && r.table.Close != nil {
		r.table.Close()
	}
	others := shares[min(1, len(shares)):]
	if changed(r.source) || slices.ContainsFunc(others, func(o *reading) bool { return o.source != nil && changed(o.source) }) {
		return Report{}, r.locate(ErrChanged)
	}
	return r.finish(others...)
}

func (w *worker) newReading(index int, f store.File) *reading {
	o := &w.options
	return &reading{index: index, options: o, budget: &w.rejects, partial: o.Share.Count > 1 || w.firstPartOnly, report: Report{
		Name: f.Name, Path: f.Path, Table: o.Table, MixNames: slices.Contains(o.Spec.By, spec.InputColumn), Log: spec.Log{Named: w.flags.NamedJobs},
	}}
}

// cut shares out the parts of a file, until one is bad.
func (w *worker) cut(r *reading) error {
	share := func(p part) bool {
		r.pending.Add(1)
		if !w.handOver(p) {
			w.decode(p)
		}
		return !w.firstPartOnly && !r.isPastFailure() && int64(r.index) < w.firstBad.Load() && w.ctx.Err() == nil
	}
	if r.table.Parts != nil {
		own, n := w.options.Share, -1
		return r.table.Parts(func(p format.Part) bool {
			n++
			return n%max(own.Count, 1) != own.Index || share(part{of: r, binary: p})
		})
	}
	for {
		c, err := w.chunker.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, text.ErrLongRow):
			return &rows.LineError{Line: c.Line, Cause: err}
		case err != nil:
			return err
		case !share(part{of: r, chunk: c}):
			return nil
		}
	}
}

// handOver reports whether the part is left to a helper.
func (w *worker) handOver(p part) bool {
	if w.helpers.Load() <= 0 {
		return false
	}
	select {
	case w.spare <- p:
		return true
	default:
		return false
	}
}

// await returns once the parts of the readings are decoded. Meanwhile it takes any file's from the queue.
func (w *worker) await(readings ...*reading) {
	done := make(chan struct{})
	go func() {
		for _, r := range readings {
			r.pending.Wait()
		}
		close(done)
	}()
	for {
		select {
		case p := <-w.spare:
			w.decode(p)
		case <-done:
			return
		}
	}
}

// decode delivers the rows of a part. A share is cut into further parts for that.
func (w *worker) decode(p part) {
	defer p.of.pending.Done()
	if p.read != nil {
		p.read(w)
		w.helpers.Add(1)
		return
	}
	if w.current != p.of {
		w.current = p.of
		w.builder.Start(p.of.table.Layout)
		if p.chunk != nil {
			w.decoder = p.of.table.NewDecoder(w.builder)
		}
	}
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

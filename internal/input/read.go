package input

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/store"
)

// Sink takes rows in batches, in no fixed order. It may change the slice, but not keep it.
type Sink func(rows []Row)

// Read reads the files on one goroutine for each sink. A goroutine takes one file at a time, and once no
// file is left it scans chunks for the others, so that a single huge file keeps several cores busy.
//
// The error is that of the first bad file, at its first bad line, however the work was shared. After an
// error the sinks may have seen any part of the input.
func Read(ctx context.Context, files []store.File, o Options, sinks ...Sink) ([]Report, error) {
	workers := make([]*worker, len(sinks))
	for i, sink := range sinks {
		workers[i] = &worker{decoder: newDecoder(o), sink: sink}
	}
	return readAll(ctx, files, workers)
}

// group is the state that the workers of one [Read] share.
type group struct {
	// spare has no buffer, so a chunk goes to another worker only if that one is idle.
	spare chan task
	// firstBad is the index of the first file known to be bad. Later ones need not be read.
	firstBad atomic.Int64
	rejects  atomic.Int64
}

type task struct {
	file  *reading
	chunk *chunk
}

type worker struct {
	*group
	*decoder
	unpacker unpacker
	sink     Sink
	// carry is the chunker's buffer, kept from file to file.
	carry []byte
}

func readAll(ctx context.Context, files []store.File, workers []*worker) ([]Report, error) {
	g := &group{spare: make(chan task)}
	g.firstBad.Store(int64(len(files)))
	reports, errs := make([]Report, len(files)), make([]error, len(files))
	var next atomic.Int64
	var readers, all sync.WaitGroup
	readers.Add(len(workers))
	for _, w := range workers {
		w.group = g
		all.Go(func() {
			for i := next.Add(1) - 1; i < g.firstBad.Load(); i = next.Add(1) - 1 {
				if reports[i], errs[i] = w.readFile(ctx, i, files[i]); errs[i] != nil {
					g.markBad(i)
				}
			}
			readers.Done()
			for t := range g.spare {
				w.scanChunk(t)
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
	return reports, MixedYears(reports)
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

func (w *worker) readStream(ctx context.Context, index int64, f store.File, stored io.Reader) (Report, error) {
	r := &reading{report: Report{Name: f.Name, Path: f.Path, Table: w.opts.Table}}
	t, err := w.unpacker.open(f.Name, &source{ctx, stored, w.opts.Progress})
	if err != nil {
		return Report{}, r.sentence(err)
	}
	k := &chunker{text: t, line: 1, carry: w.carry[:0]}
	err = w.feed(k, r, index)
	w.carry = k.carry
	r.pending.Wait()
	if err := r.verdict(k, err); err != nil {
		return Report{}, r.sentence(err)
	}
	return r.finish(t.compression), nil
}

// feed finds the file's layout, and has its chunks scanned until the end or the first error.
func (w *worker) feed(k *chunker, r *reading, index int64) error {
	for !r.failed.Load() && index < w.firstBad.Load() {
		c, err := k.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if r.layout == nil {
			var rows line
			if r.layout, rows, err = sniff(c, r.report.Name, w.opts); err != nil {
				return &formError{err}
			} else if r.layout != nil {
				k.delimiter = r.layout.delimiter
			}
			k.unread(c.data[rows.start:], rows.number)
			chunks.Put(c)
			continue
		}
		r.pending.Add(1)
		select {
		case w.spare <- task{r, c}:
		default:
			w.scanChunk(task{r, c})
		}
	}
	return nil
}

func (w *worker) scanChunk(t task) {
	defer t.file.pending.Done()
	err := w.decode(t.chunk, t.file.layout)
	if n := len(w.decoder.rejects); n > 0 && w.group.rejects.Add(int64(n)) > maxRejects && err == nil {
		err = &lineError{w.decoder.rejects[n-1].Line, errTooManyRejects}
	}
	chunks.Put(t.chunk)
	t.file.add(w.counts, w.decoder.rejects, err)
	if err == nil && len(w.rows) > 0 {
		w.sink(w.rows)
	}
}

// source counts the stored bytes of a file, and marks the errors that come from below it.
type source struct {
	ctx      context.Context
	stored   io.Reader
	progress func(bytes int64)
}

func (s *source) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, &sourceError{err}
	}
	n, err := s.stored.Read(p)
	if s.progress != nil {
		s.progress(int64(n))
	}
	if err != nil && err != io.EOF {
		return n, &sourceError{err}
	}
	return n, err
}

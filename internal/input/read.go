package input

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/store"
)

// Read reads the files on one goroutine for each sink, which gets blocks of rows in no fixed order. A goroutine
// takes one file, or share of a file, at a time. Once none is left it decodes parts for the others, so that a
// single archive keeps every core busy too.
//
// The error is that of the first bad file, at its first bad line, however the work was shared. After an
// error the sinks may have seen any part of the input.
func Read(ctx context.Context, files []store.File, o Options, sinks ...func(*rows.Block)) ([]Report, error) {
	pieces := divide(files, o, len(sinks))
	g, err := newGroup(o, len(pieces))
	if err != nil {
		return nil, err
	}
	g.queue = make(chan part, 2*len(sinks))
	reports, errs := make([]Report, len(pieces)), make([]error, len(pieces))
	var next atomic.Int64
	var readers, all sync.WaitGroup
	readers.Add(len(sinks))
	for _, sink := range sinks {
		w := g.newWorker(ctx, sink)
		all.Go(func() {
			for i := next.Add(1) - 1; i < g.firstBad.Load(); i = next.Add(1) - 1 {
				reports[i], errs[i] = w.readPiece(pieces[i])
				if errs[i] != nil {
					g.markBad(i)
				}
			}
			g.hasHelpers.Store(true)
			readers.Done()
			for p := range g.queue {
				w.decode(p)
			}
		})
	}
	readers.Wait()
	close(g.queue)
	all.Wait()

	if err := cmp.Or(context.Cause(ctx), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	unseen := g.flags.UnseenTypes()
	for i := range reports {
		reports[i].UnseenTypes = unseen
	}
	if len(pieces) > len(files) {
		return JoinShares(reports)
	}
	return reports, nil
}

// group is the state that the workers of one [Read] share.
type group struct {
	options Options
	flags   *columns.Flags
	formats []format.Format
	// queue holds parts for the helpers, which are the workers that have no piece left. It is long enough to
	// keep them busy while a file's own worker decodes a part.
	queue      chan part
	hasHelpers atomic.Bool
	// firstBad is the index of the first piece known to be bad. Later ones need not be read.
	firstBad atomic.Int64
	rejects  rejectBudget
	// firstPartOnly is set for a [Probe].
	firstPartOnly bool
}

func newGroup(o Options, pieces int) (*group, error) {
	flags, err := columns.NewFlags(o.Request)
	g := &group{options: o, flags: flags, formats: formats}
	g.firstBad.Store(int64(pieces))
	return g, err
}

func (g *group) markBad(index int64) {
	for old := g.firstBad.Load(); index < old && !g.firstBad.CompareAndSwap(old, index); {
		old = g.firstBad.Load()
	}
}

// part is a run of a file's rows: a chunk of text, or a binary format's part.
type part struct {
	of     *reading
	chunk  *text.Chunk
	binary format.Part
	// number counts the parts of the reading.
	number int64
}

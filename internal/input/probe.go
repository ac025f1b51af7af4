package input

import (
	"context"

	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
)

// Probe reads the start of a file, to learn what kind of log it is. The report's counts are those of the first
// rows, whatever the range of times, and bad rows among them are no error. For a file in no format that we know,
// the error is an unpack.ForeignError. A pipe cannot be probed, as that would use up its first bytes.
func Probe(ctx context.Context, f store.File, o Options) (Report, error) {
	o.Spec.ClearRange()
	o.KeepGoing, o.NeedBatchLog, o.Progress = true, false, nil
	g, err := newGroup(o, 1)
	if err != nil {
		return Report{}, err
	}
	g.firstPartOnly = true
	return g.newWorker(ctx, func(*rows.Block) {}).readPiece(piece{File: f})
}

package watch

import (
	"cmp"
	"context"
	"sync"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

// surveysAtOnce hides the delay of a bucket's answers.
const surveysAtOnce = 8

// survey is what a first pass over all the unread rows of a file has shown. Rows may be in any order, so nothing
// less tells how far the watermark may go, and the reader is many times faster than the steps after it.
type survey struct {
	// start is the earliest time that is not too late, and earliest that of all. Each is 0 if there is none.
	start, earliest datatypes.Micros
	// firstRow is as in a [summary].
	firstRow int64
	// isGood means that there is a good row, with or without its line end.
	isGood bool
}

// surveySome works on the files that wait for their survey.
func (f *feed) surveySome(ctx context.Context, poll *source.Poll) {
	some := f.unsurveyed[:min(len(f.unsurveyed), surveysAtOnce)]
	var surveys sync.WaitGroup
	for _, file := range some {
		surveys.Go(func() { f.survey(ctx, file, poll.Oldest()) })
	}
	surveys.Wait()
	f.unsurveyed = f.unsurveyed[len(some):]
	if len(f.unsurveyed) == 0 {
		f.classify()
	}
}

func (f *feed) survey(ctx context.Context, file *file, oldest datatypes.Micros) {
	var s survey
	if file.hasRow {
		s.firstRow = f.marks.byFile[file.pathHash].firstRow
	}
	f.skim(ctx, file, false, func(b *rows.Block) {
		s.isGood = true
		if s.firstRow == 0 {
			s.firstRow = firstRowOf(b)
		}
		for _, t := range b.Times {
			if !t.InTrace() {
				continue
			}
			s.earliest = min(cmp.Or(s.earliest, t), t)
			if t >= oldest {
				s.start = min(cmp.Or(s.start, t), t)
			}
		}
	})
	file.survey, file.surveyed = s, true
}

// skim gives the sink a file's rows from its position on, or all of them. It takes a last row as it stands, and
// leaves errors for the real reading to report.
func (f *feed) skim(ctx context.Context, file *file, all bool, sink func(*rows.Block)) {
	options := f.params.Options(f.table)
	options.KeepGoing = options.KeepGoing || file.tailed
	if !file.hasRow {
		_, _ = input.Read(ctx, []store.File{file.File}, options, sink)
		return
	}
	content, err := openContent(ctx, file.File)
	if err != nil {
		return
	}
	defer func() { _ = content.Close() }() // It was only read.
	p := f.marks.byFile[file.pathHash].position
	if all {
		p.offset, p.lines = 0, 0
	}
	if tail, _ := openTail(ctx, file.File, options, content, &p); tail != nil {
		_, _, _ = tail.Read(ctx, p.rest(content), p.lines+1, true, sink)
	}
}

package watch

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

var digits = regexp.MustCompile(`[0-9]+`)

// sortName puts part-9 before part-10.
func sortName(name string) string {
	return digits.ReplaceAllStringFunc(name, func(n string) string { return strings.Repeat("0", max(20-len(n), 0)) + n })
}

// queues returns the keys of each table's files that can be read now, in the order of their names.
func (w *watcher) queues() (queues [2][]string) {
	names := map[string]string{}
	for key, e := range w.Files {
		if e.State == ready || e.State == unreadable && w.now().Sub(e.Since) >= retryPause {
			queues[e.Table], names[key] = append(queues[e.Table], key), sortName(e.Name)
		}
	}
	for _, queue := range queues {
		slices.SortFunc(queue, func(a, b string) int { return cmp.Or(cmp.Compare(names[a], names[b]), cmp.Compare(a, b)) })
	}
	return queues
}

// pick returns the place in the queue of the file to read next: the first by name, unless the
// oldest file starts earlier in the trace. Otherwise a late part that was delivered again as
// "again-..." would be read first after a restart, and make all the parts before it too late.
func (w *watcher) pick(ctx context.Context, queue []string) int {
	oldest := 0
	for i, key := range queue {
		if w.Files[key].Modified < w.Files[queue[oldest]].Modified {
			oldest = i
		}
	}
	if oldest != 0 && w.startOf(ctx, queue[oldest]) < w.startOf(ctx, queue[0]) {
		return oldest
	}
	return 0
}

// startOf returns the time of a file's first row. A file that shows none cannot move the
// watermark, so it may go first.
func (w *watcher) startOf(ctx context.Context, key string) (start datatypes.Micros) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	e := w.Files[key]
	// Errors are for the real reading to report.
	_, _ = input.Read(ctx, []store.File{e.file(key)}, input.Options{Table: e.Table, Year: w.Params.Year, KeepGoing: true}, func(rows []input.Row) {
		if ctx.Err() == nil {
			start = rows[0].Time
		}
		enough()
	})
	return start
}

package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Collect writes one of a folder's tables as it now stands, with the columns, the order and the default
// format of the batch commands. If which is 0, that is the results, or the only table.
func (f Folder) Collect(ctx context.Context, to io.Writer, which spec.Emit, format spec.Format) error {
	settings, err := f.settings(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not an output folder of follow: there is no %s", f, f.settingsFile())
	} else if err != nil {
		return err
	}
	t := folderTable{f, settings, cmp.Or(which, settings.tables()[0])}
	if !slices.Contains(settings.tables(), t.table) {
		return fault.Errorf("%s has no %v: follow wrote it with {emit} %s", f, t.table, cmp.Or(settings.Emit, "results"))
	}
	if t.table == spec.EmitResults && !settings.Named && len(settings.By) == 0 {
		format = cmp.Or(format, spec.Tuple)
	} else if format == spec.Tuple {
		return fault.Configf("{format} tuple is for results by number alone; use csv or jsonl")
	}
	jobs, err := t.readJobs(ctx)
	if err != nil {
		return err
	}

	columns := t.columns()
	if t.table == spec.EmitStages {
		columns = slices.Concat(t.keyColumns(), table.Ints("stage"), t.spanColumns())
	}
	w := table.NewWriter(to, cmp.Or(format, spec.CSV), columns...)
	for _, job := range jobs {
		for i, span := range job.spans {
			t.writeKey(w, job.row)
			if t.table == spec.EmitStages {
				w.Int(int64(i + 1))
			}
			t.writeSpan(w, span)
		}
	}
	return w.Close()
}

// jobRows is a job, or one group of it, with the rows that still hold.
type jobRows struct {
	row
	spans spans
}

func (t folderTable) readJobs(ctx context.Context) ([]*jobRows, error) {
	files, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	jobs := map[string]*jobRows{}
	for _, file := range files {
		rows, err := t.read(ctx, file)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		for _, r := range rows {
			job := jobs[r.key()]
			if job == nil {
				job = &jobRows{row: r}
				jobs[r.key()] = job
			}
			job.spans, _ = job.spans.with(t.table, r.span)
		}
	}
	return slices.SortedFunc(maps.Values(jobs), func(a, b *jobRows) int { return t.compare(a.row, b.row) }), nil
}

package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	rows, err := t.standingRows(ctx)
	if err != nil {
		return err
	}
	columns := t.columns()
	if t.table == spec.EmitStages {
		columns = slices.Insert(columns, 1+len(settings.By), table.Ints("stage")...)
	}
	return t.write(to, cmp.Or(format, spec.CSV), columns, rows)
}

// standingRows returns, in order, the rows that no others have replaced.
func (t folderTable) standingRows(ctx context.Context) (standing []row, err error) {
	files, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	var jobs []row // one for each key
	spansOf := map[string]spans{}
	for _, file := range files {
		rows, err := t.read(ctx, file)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		for _, r := range rows {
			if spansOf[r.key()] == nil {
				jobs = append(jobs, r)
			}
			spansOf[r.key()], _ = spansOf[r.key()].with(t.table, r.span)
		}
	}
	slices.SortFunc(jobs, t.compare)
	for _, r := range jobs {
		for _, r.span = range spansOf[r.key()] {
			r.stage++
			standing = append(standing, r)
		}
	}
	return standing, nil
}

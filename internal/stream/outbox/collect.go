package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Collect writes one of a folder's tables as it now stands, with the columns, the order and the default
// format of the batch commands. If which is 0, that is the results, or the only table. Of the call it takes the
// format, Dates and their zone.
func (f Folder) Collect(ctx context.Context, to io.Writer, which spec.Emit, call spec.Spec) error {
	format := call.TableFormat("")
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
	if call.Dates && t.table != spec.EmitResults {
		status, _ := f.Status(ctx) // Without it, the times must show that they are dates.
		if len(rows) > 0 && !status.Dated && !isDated(timesOf(rows)) {
			return fault.Configf("{dates} cannot apply, since the times in %s are not dates", f)
		}
		zone, err := spec.LoadZone(datatypes.Layout{TimeZone: cmp.Or(call.Layout.TimeZone, settings.Layout.TimeZone)})
		if err != nil {
			return err
		}
		copy(columns[1+len(settings.By):], table.Times(zone, "start", "end"))
	}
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
	for _, r := range jobs {
		for _, r.span = range spansOf[r.key()] {
			r.stage++
			standing = append(standing, r)
		}
	}
	slices.SortFunc(standing, t.compare)
	return standing, nil
}

func isDated(times datatypes.Span) bool { return columns.SinceEpoch(times.First, times.Last) }

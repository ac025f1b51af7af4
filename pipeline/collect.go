package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/transforms/stages"
)

// CollectConfig names a table of an output folder of [Follow].
type CollectConfig struct {
	// Input is the folder, of any release. Its job may still be running.
	Input string
	// Table is one table. Zero means the results, or else the first table that the folder has.
	Table stages.Table
	// Output, Writer and Format are as in [Config].
	Output string
	Writer io.Writer
	Format string
}

// Collect writes a table as it now stands, without the rows that later ones have replaced. After the final
// flush, the results are those of [Run] with Dedup, and the stages the first columns of [RunStages] with Dedup.
func Collect(ctx context.Context, c CollectConfig) error {
	folder := outbox.Folder(store.Abs(c.Input))
	format := table.Format(c.Format)
	formats := []table.Format{table.Tuple, table.CSV, table.JSONL, table.Parquet}
	if ending := table.Format(strings.TrimPrefix(path.Ext(c.Output), ".")); slices.Contains(formats, ending) {
		format = cmp.Or(format, ending)
	}
	switch {
	case c.Input == "":
		return fault.Configf("collect needs {input}, an output folder of follow")
	case len(c.Table.Each()) > 1:
		return fault.Configf("{table} is one table, not %v", c.Table)
	case format != "" && !slices.Contains(formats, format):
		return fault.Configf("{format} is tuple, csv, jsonl or parquet, not %s", format)
	case folder.Owns(store.Abs(c.Output)):
		return fault.Configf("{output} names a file in the folder of {input} that would pass for one of its tables")
	case c.Output == "":
		return folder.Collect(ctx, cmp.Or[io.Writer](c.Writer, os.Stdout), c.Table, format)
	}
	var collected bytes.Buffer
	if err := folder.Collect(ctx, &collected, c.Table, format); err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: c.Output, Data: collected.Bytes()})
}

package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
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
	// Dates writes times as dates: in TimeZone, or else in the zone that the folder was written with.
	Dates    bool
	TimeZone string
}

// Collect writes a table as it now stands, without the rows that later ones have replaced. After the final
// flush, the results are those of [Run] with Dedup, and the stages the first columns of [RunStages] with Dedup.
// If the table lacks some of the input, it is written all the same, and the error matches [ErrIncomplete].
func Collect(ctx context.Context, c CollectConfig) error {
	folder := outbox.Folder(paths.Abs(c.Input))
	s, err := spec.Parse(spec.Settings{Paths: spec.Paths{Output: c.Output}, Format: spec.Format(c.Format), Dates: c.Dates, Layout: datatypes.Layout{TimeZone: c.TimeZone}})
	switch {
	case err != nil:
		return err
	case c.Input == "":
		return fault.Configf("collect needs {input}, an output folder of follow")
	case len(c.Table.Each()) > 1:
		return fault.Configf("{table} is one table, not %v", c.Table)
	case folder.Owns(s.Output):
		return fault.Configf("{output} names a file in the folder of {input} that would pass for one of its tables")
	}
	var collected bytes.Buffer
	if c.Output == "" {
		err = folder.Collect(ctx, cmp.Or[io.Writer](c.Writer, os.Stdout), c.Table, s)
	} else if err = folder.Collect(ctx, &collected, c.Table, s); err == nil {
		err = store.Write(ctx, store.Output{Path: c.Output, Data: collected.Bytes()})
	}
	if err != nil {
		return err
	}
	status, _ := folder.Status(ctx) // The tables stand without it.
	return folder.CheckComplete(ctx, status)
}

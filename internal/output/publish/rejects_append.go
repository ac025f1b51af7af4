package publish

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

// AddRejects adds to the rejects file those of the files' bad rows that it does not list yet, so a
// file may be read twice. It makes the rejects file if there is none, and leaves any other file alone.
func AddRejects(ctx context.Context, path string, files ...input.Report) error {
	if store.IsStream(path) {
		return fmt.Errorf("cannot write %s: follow reads its rejects file back, so it cannot be a pipe or a device", path)
	}
	old, err := store.ReadFile(ctx, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	more, err := listRejects(files)
	if err != nil {
		return err
	}
	if header, _, _ := bytes.Cut(more, []byte("\n")); len(old) > 0 && !bytes.HasPrefix(old, header) {
		return fmt.Errorf("cannot write %s: it exists, and is not a rejects file", path)
	}
	records, err := csv.NewReader(bytes.NewReader(slices.Concat(old, []byte("\n"), more))).ReadAll()
	if err != nil {
		return fmt.Errorf("cannot add to %s: %w", path, err)
	}
	listed := map[string]bool{}
	records = slices.DeleteFunc(records, func(record []string) bool {
		key := fmt.Sprintf("%q", record)
		again := listed[key]
		listed[key] = true
		return again
	})
	var b bytes.Buffer
	if err := csv.NewWriter(&b).WriteAll(records); err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: path, Data: b.Bytes()})
}

package outbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// sendNew sends the rows of each file that the sizes now have and those before lack, with the same rows as JSON
// Lines, and returns how far it got. Printing and publishing read the folder in this way, so they give
// exactly the rows that it has, and never hold it up.
func (f Folder) sendNew(ctx context.Context, before, now Sizes, send func(rows []row, lines []byte) error) (Sizes, error) {
	sent := Sizes{}
	maps.Copy(sent, before)
	if now.filesBeyond(sent) == 0 {
		return sent, nil
	}
	settings, err := f.settings(ctx)
	if err != nil {
		return sent, err
	}
	for _, which := range slices.Backward(settings.tables()) { // Alerts are the most urgent.
		t := folderTable{f, settings, which}
		for size := sent[which.String()]; size.Files < now[which.String()].Files; {
			size.Files++
			rows, err := t.read(ctx, t.path(size.Files))
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // A file that was removed is no longer part of the table.
				return sent, err
			}
			var lines strings.Builder
			if err := t.write(&lines, spec.JSONL, append(table.Texts("table"), t.columns()...), rows); err != nil {
				return sent, err
			}
			if err := send(rows, []byte(words.EscapeControls(lines.String()))); err != nil {
				return sent, err
			}
			size.Rows += int64(len(rows))
			sent[which.String()] = size
		}
	}
	return sent, nil
}

// Print writes the rows that have come since the claim, or since its last call, up to those that a status counts.
func (c *Claim) Print(ctx context.Context, w io.Writer, s Status) (err error) {
	c.printed, err = c.folder.sendNew(ctx, c.printed, s.Tables, func(_ []row, lines []byte) error {
		_, err := w.Write(lines)
		return err
	})
	return err
}

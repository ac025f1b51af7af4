package outbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// sendFunc takes the rows of one file, and the same rows as JSON Lines.
type sendFunc func(rows []row, lines []byte) error

// sendNew sends each file that the sizes now have and those in sent lack, and moves sent past it. Printing and
// publishing read the folder in this way, so they give exactly the rows that it has, and never hold it up.
func (f Folder) sendNew(ctx context.Context, sent, now Sizes, send sendFunc) error {
	if now.filesBeyond(sent) == 0 {
		return nil
	}
	settings, err := f.settings(ctx)
	if err != nil {
		return err
	}
	for _, which := range slices.Backward(settings.tables()) { // Alerts are the most urgent.
		t := folderTable{f, settings, which}
		for size := sent[which.String()]; size.Files < now[which.String()].Files; {
			size.Files++
			rows, err := t.read(ctx, t.path(size.Files))
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // A file that was removed is no longer part of the table.
				return err
			}
			lines, err := t.jsonLines(rows)
			if err != nil {
				return err
			}
			if err := send(rows, lines); err != nil {
				return err
			}
			size.Rows += int64(len(rows))
			sent[which.String()] = size
		}
	}
	return nil
}

func (t folderTable) jsonLines(rows []row) ([]byte, error) {
	var b strings.Builder
	w := table.NewWriter(&b, spec.JSONL, append(table.Texts("table"), t.columns()...)...)
	for _, r := range rows {
		w.Text(t.table.String())
		t.writeKey(w, r)
		t.writeSpan(w, r.span)
	}
	err := w.Close()
	return []byte(words.EscapeControls(b.String())), err
}

// Print writes the rows that have come since the claim, or since its last call, up to those that a status counts.
func (c *Claim) Print(ctx context.Context, w io.Writer, s Status) error {
	return c.folder.sendNew(ctx, c.printed, s.Tables, func(_ []row, lines []byte) error {
		_, err := w.Write(lines)
		return err
	})
}

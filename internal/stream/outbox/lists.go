package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

// Lists names the rows that do not count. The rejects file takes bad and late ones alike. Without one, a bad
// row ends the job, so the folder's own list has only late ones.
type Lists struct{ file *publish.RejectsFile }

// NewLists touches no file.
func NewLists(s spec.Spec) *Lists {
	return &Lists{publish.NewRejectsFile(cmp.Or(s.Rejects, source.LateFile(s.Output)))}
}

// Add lists those of the rows that are not listed yet.
func (l *Lists) Add(ctx context.Context, all []source.BadRows) error {
	if len(all) == 0 {
		return nil
	}
	var reports []input.Report
	for _, bad := range all {
		reports = append(reports, input.Report{Name: bad.File, Rejects: []input.PackedRejects{input.PackRejects(bad.Rows)}})
	}
	return l.file.Add(ctx, reports...)
}

// ErrIncomplete matches the error of [Folder.CheckComplete].
var ErrIncomplete = errors.New("the results are incomplete")

// CheckComplete returns an error that says what input the tables lack: late rows, for as long as their list is
// there, and the files that were stuck if the given status is a final one.
func (f Folder) CheckComplete(ctx context.Context, s Status) error {
	var missing []string
	late := source.LateFile(string(f))
	if _, err := store.Stat(ctx, late); err == nil {
		missing = append(missing, fmt.Sprintf("the rows in %s came too late to count; remove that file to go on without them", late))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range s.Stuck {
		switch {
		case !s.Finished:
		case spec.IsTopic(name):
			missing = append(missing, name+" could not be reached, so its last records may be missing")
		default:
			missing = append(missing, name+" was still incomplete or unreadable at the final flush, so all or part of it is missing")
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrIncomplete, strings.Join(missing, "\n  "))
}

package outbox

import (
	"context"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/source"
)

// Lists writes the files that name the rows which were left out.
type Lists struct {
	// rejects is nil without a rejects file.
	rejects *publish.RejectsFile
}

// NewLists touches no file.
func NewLists(s spec.Spec) *Lists {
	if s.Rejects == "" {
		return &Lists{}
	}
	return &Lists{rejects: publish.NewRejectsFile(s.Rejects)}
}

// Add lists those of the rows that are not listed yet.
func (l *Lists) Add(ctx context.Context, bad []source.BadRows) error {
	if len(bad) == 0 || l.rejects == nil {
		return nil
	}
	var reports []input.Report
	for _, b := range bad {
		reports = append(reports, input.Report{Name: b.File, Rejects: []input.PackedRejects{input.PackRejects(b.Rows)}})
	}
	return l.rejects.Add(ctx, reports...)
}

package publish

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/spill"
	"example.com/jobstages/internal/store"
)

// Outcome is what the writer leaves for the launcher, and the proof that it finished.
type Outcome struct {
	Summary datatypes.Summary
	// Output is the output, if it has no file. The launcher prints and closes it, as a DoFn might print it twice.
	Output *spill.Buffer
}

type outcomeSlot struct{ atomic.Pointer[Outcome] }

// OutcomeOf returns what a writer in this process has left, or nil.
func OutcomeOf(link launcher.Link) *Outcome { return launcher.Local[outcomeSlot](link).Load() }

// TakeSummary reads the summary that a writer in another process has left, and removes its file.
func TakeSummary(ctx context.Context, summaryFile string) (*datatypes.Summary, error) {
	data, err := store.ReadFile(ctx, summaryFile)
	if err != nil {
		return nil, err
	}
	var s datatypes.Summary
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	return &s, store.Remove(ctx, summaryFile)
}

package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"sync/atomic"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/registry"
	"example.com/jobstages/internal/store"
)

// Launcher is the process that runs a graph for package pipeline and waits for it. A graph in a caller's
// own pipeline has the zero Launcher.
type Launcher struct {
	ID LauncherID
	// Progress, if set, is told how many of the input's stored bytes have been read.
	Progress func(done, total int64)
	// InputBytes is that total.
	InputBytes int64
	// Receipt, if set, is a file for the summary, since the writer will be in another process.
	Receipt string
	// DryRun means that nothing may be written.
	DryRun bool
	// FilesPerGroup and SpillAt let tests divide the work as finely as a cluster and a huge input would.
	FilesPerGroup, SpillAt int
	// Outcome is set once the output is in place.
	Outcome atomic.Pointer[Outcome]

	read atomic.Int64
}

// Outcome is what a run leaves for its launcher.
type Outcome struct {
	Summary datatypes.Summary
	// Unwritten is the output, if it has no file. The launcher prints it, as a DoFn might do so twice.
	Unwritten []byte
}

// LauncherID stands for a [Launcher] in a graph, so that runs in one process stay apart.
type LauncherID string

// launchers holds the runs that are under way in this process.
var launchers registry.Registry[Launcher]

type launcherKey struct{}

// Start gives l its ID, and returns the context to build its graph in. DoFns can reach l until done is called.
func (l *Launcher) Start(ctx context.Context) (_ context.Context, done func()) {
	id, done := launchers.Open(l)
	l.ID = LauncherID(id)
	return context.WithValue(ctx, launcherKey{}, l), done
}

// LauncherOf returns the launcher that made ctx, or a zero one.
func LauncherOf(ctx context.Context) *Launcher {
	if l, ok := ctx.Value(launcherKey{}).(*Launcher); ok {
		return l
	}
	return &Launcher{}
}

// Find returns a zero launcher in any process but the launcher's own.
func (id LauncherID) Find() *Launcher {
	return cmp.Or(launchers.Find(string(id)), &Launcher{})
}

// Fail returns what a DoFn should return for err: marked if a launcher will pick it out of the runner's text.
func (id LauncherID) Fail(err error) error {
	if id == "" {
		return err
	}
	return fault.Mark(err)
}

// Advance counts stored bytes as read.
func (l *Launcher) Advance(bytes int64) {
	if l.Progress != nil {
		l.Progress(l.read.Add(bytes), l.InputBytes)
	}
}

// TakeReceipt reads the summary that [Target.Commit] left, and removes its file.
func (l *Launcher) TakeReceipt(ctx context.Context) (datatypes.Summary, error) {
	var s datatypes.Summary
	data, err := store.ReadFile(ctx, l.Receipt)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, err
	}
	return s, store.Remove(ctx, l.Receipt)
}

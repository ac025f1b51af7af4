// Package outbox owns the output folder of the streaming job: the results, the settings that they
// were made with, the status, and which job may write them. The folder is the only channel between a job
// and its operator, so that all works the same when the job runs detached on a cluster.
package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"example.com/jobstages/internal/store"
)

// Folder is the absolute path or the gs:// address of an output folder.
type Folder string

func (f Folder) path(name string) string { return store.Join(string(f), name) }

// ResultsPattern matches the result files.
func (f Folder) ResultsPattern() string { return f.path("results-*.txt") }

// StopFile is the file whose existence tells the source to stop, and so the job to flush and end.
func (f Folder) StopFile() string { return f.path("_stop") }

func (f Folder) statusFile() string { return f.path("_status.json") }

func (f Folder) settingsFile() string { return f.path("_settings.json") }

func (f Folder) ownerFile() string { return f.path("_job.json") }

// Stop asks the job that writes to the folder to flush and end.
func (f Folder) Stop(ctx context.Context) error {
	return store.Write(ctx, store.Output{Path: f.StopFile()})
}

// clearStop takes back a request to stop, if there is one.
func (f Folder) clearStop(ctx context.Context) error {
	if err := store.Remove(ctx, f.StopFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Status returns the status that was last written. If there is none, the error matches fs.ErrNotExist.
func (f Folder) Status(ctx context.Context) (Status, error) {
	return readJSON[Status](ctx, f.statusFile())
}

func writeJSON[T any](ctx context.Context, path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: path, Data: append(data, '\n')})
}

func readJSON[T any](ctx context.Context, path string) (value T, err error) {
	data, err := store.ReadFile(ctx, path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

// Package outbox owns the output folder of the streaming job: the tables, the settings that they
// were made with, the status, and which job may write them. The folder is the only channel between a job
// and its operator, so that all works the same when the job runs detached on a cluster.
package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"example.com/jobstages/internal/store"
)

// Folder is the absolute path or the gs:// address of an output folder.
type Folder string

func (f Folder) path(name string) string { return store.Join(string(f), name) }

// Owns reports whether a path, which need not exist, would be taken for a file of one of the folder's tables.
func (f Folder) Owns(file string) bool {
	return isTableFile(file) && (file == f.path(path.Base(file)) || store.Same(path.Dir(file), string(f)))
}

// StopFile is the file whose existence tells the source to stop, and so the job to flush and end.
func (f Folder) StopFile() string { return f.path("_stop") }

func (f Folder) statusFile() string { return f.path("_status.json") }

func (f Folder) metricsFile() string { return f.path("_metrics.prom") }

func (f Folder) publishedFile() string { return f.path("_published.json") }

func (f Folder) postedFile() string { return f.path("_posted.json") }

func (f Folder) settingsFile() string { return f.path("_settings.json") }

func (f Folder) ownerFile() string { return f.path("_job.json") }

// localPace and remotePace are the least times between two writes of one file. Cloud Storage takes about one a second.
const localPace, remotePace = 50 * time.Millisecond, 1100 * time.Millisecond

func (f Folder) pace() time.Duration {
	if store.IsRemote(string(f)) {
		return remotePace
	}
	return localPace
}

// Stop asks the job that writes to the folder to flush and end.
func (f Folder) Stop(ctx context.Context) error {
	return store.Write(ctx, store.Output{Path: f.StopFile()})
}

// interruption is the content of a stop file that stands for a signal.
const interruption = "interrupted\n"

// Interrupted reports whether it is a signal that has asked the job to stop, and not the end of the input.
func (f Folder) Interrupted(ctx context.Context) bool {
	content, _ := store.ReadFile(ctx, f.StopFile()) // A job that stops when idle has none.
	return string(content) == interruption
}

// clearStop takes back a request to stop, if there is one.
func (f Folder) clearStop(ctx context.Context) error {
	return store.RemoveIfThere(ctx, f.StopFile())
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

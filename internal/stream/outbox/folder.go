// Package outbox owns the output folder of the streaming job: the results, the settings that they
// were made with, and the status. The folder is the only channel between a job and its operator, so
// that all works the same when the job runs detached on a cluster.
package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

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

// Settings are what gives a count its meaning.
type Settings struct {
	Gap     string `json:"gap"`
	EndedBy string `json:"ended_by"`
}

const folderVersion = 1

type storedSettings struct {
	Version int `json:"version"`
	Settings
}

// Claim makes the folder if need be, and readies it for a run. It refuses one whose results were
// made with other settings, or by something else.
func (f Folder) Claim(ctx context.Context, want Settings) error {
	if name := string(f); !store.IsRemote(name) && !strings.Contains(name, "://") {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			return fmt.Errorf("cannot write to %s: it is a file, and follow needs a folder", f)
		}
		if err := os.MkdirAll(name, 0o777); err != nil {
			return fmt.Errorf("cannot make the output folder: %w", err)
		}
	}
	if err := store.CheckWritable(ctx, f.statusFile()); err != nil {
		return err
	}
	if err := f.checkSettings(ctx, want); err != nil {
		return err
	}
	if err := newResults(f).load(ctx); err != nil {
		return err
	}
	return f.Resume(ctx)
}

func (f Folder) checkSettings(ctx context.Context, want Settings) error {
	texts, err := f.textFiles(ctx)
	if err != nil {
		return err
	}
	if len(texts) == 0 {
		// With no result yet, the settings of an earlier start bind nobody.
		return writeJSON(ctx, f.settingsFile(), storedSettings{Version: folderVersion, Settings: want})
	}
	got, err := readJSON[storedSettings](ctx, f.settingsFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s holds .txt files but no _settings.json, so follow did not write it; choose an empty folder", f)
	case err != nil:
		return err
	case got.Version != folderVersion:
		return fmt.Errorf("%s has the layout of version %d, and this build writes version %d; choose another folder", f, got.Version, folderVersion)
	case got.Settings != want:
		return fmt.Errorf("%s was written with --gap %s --ended_by %s, not --gap %s --ended_by %s; use the same, or choose another folder",
			f, got.Gap, got.EndedBy, want.Gap, want.EndedBy)
	}
	return nil
}

// Stop asks the job that writes to the folder to flush and end.
func (f Folder) Stop(ctx context.Context) error {
	return store.Write(ctx, store.Output{Path: f.StopFile()})
}

// Resume takes back a request to stop, if there is one.
func (f Folder) Resume(ctx context.Context) error {
	if err := store.Remove(ctx, f.StopFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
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

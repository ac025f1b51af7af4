package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
)

// Settings are what gives a count its meaning.
type Settings struct {
	Gap     string           `json:"gap"`
	EndedBy string           `json:"ended_by"`
	Layout  datatypes.Layout `json:"layout,omitzero"`
}

// A folder with a Layout has the later version, so that a build which knows none refuses it.
const (
	plainVersion  = 1
	layoutVersion = 2
)

type storedSettings struct {
	Version int `json:"version"`
	Settings
}

func (s Settings) stored() storedSettings {
	if s.Layout == (datatypes.Layout{}) {
		return storedSettings{plainVersion, s}
	}
	return storedSettings{layoutVersion, s}
}

// compare returns an error that names the first setting in which s, a folder's, differs from want.
func (s Settings) compare(want Settings) error {
	for _, d := range []struct {
		name      fault.Setting
		got, want string
	}{
		{"gap", s.Gap, want.Gap},
		{"ended_by", s.EndedBy, want.EndedBy},
		{"task_columns", s.Layout.TaskColumns, want.Layout.TaskColumns},
		{"job_columns", s.Layout.JobColumns, want.Layout.JobColumns},
		{"event_types", s.Layout.EventTypes, want.Layout.EventTypes},
		{"time_unit", s.Layout.TimeUnit, want.Layout.TimeUnit},
		{"time_zone", s.Layout.TimeZone, want.Layout.TimeZone},
	} {
		if d.got != d.want {
			return fault.Errorf("was written with %v %s, not %s", d.name, cmp.Or(d.got, "(not set)"), cmp.Or(d.want, "without it"))
		}
	}
	return nil
}

// checkResults refuses a folder whose results were made with other settings, or by something else.
// With no result yet, the settings of an earlier start do not matter.
func (f Folder) checkResults(ctx context.Context, want Settings) (exist bool, err error) {
	texts, err := f.textFiles(ctx)
	if err != nil || len(texts) == 0 {
		return false, err
	}
	switch got, err := readJSON[storedSettings](ctx, f.settingsFile()); {
	case errors.Is(err, fs.ErrNotExist):
		return true, fmt.Errorf("%s holds .txt files but no _settings.json, so follow did not write it; choose an empty folder", f)
	case err != nil:
		return true, err
	case got.Version != plainVersion && got.Version != layoutVersion:
		return true, fmt.Errorf("%s has the layout of version %d, and this build reads up to version %d; choose another folder", f, got.Version, layoutVersion)
	case got.Settings != want:
		return true, fault.Errorf("%s %w; use the same, or choose another folder", f, got.compare(want))
	}
	return true, newResults(f).load(ctx)
}

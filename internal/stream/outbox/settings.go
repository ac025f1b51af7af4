package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"example.com/jobstages/datatypes"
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

// beside words the settings, with those parts of the layout in which they differ from other.
func (s Settings) beside(other Settings) string {
	words := []string{"`Gap`", s.Gap, "`EndedBy`", s.EndedBy}
	for _, part := range [][3]string{
		{"`TaskColumns`", s.Layout.TaskColumns, other.Layout.TaskColumns},
		{"`JobColumns`", s.Layout.JobColumns, other.Layout.JobColumns},
		{"`EventTypes`", s.Layout.EventTypes, other.Layout.EventTypes},
		{"`TimeUnit`", s.Layout.TimeUnit, other.Layout.TimeUnit},
		{"`TimeZone`", s.Layout.TimeZone, other.Layout.TimeZone},
	} {
		if part[1] != part[2] {
			words = append(words, part[0], cmp.Or(part[1], "(not set)"))
		}
	}
	return strings.Join(words, " ")
}

// checkResults refuses a folder whose results were made with other settings, or by something else.
// With no result yet, the settings of an earlier start bind nobody.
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
		return true, fmt.Errorf("%s was written with %s, not %s; use the same, or choose another folder", f, got.beside(want), want.beside(got.Settings))
	}
	return true, newResults(f).load(ctx)
}

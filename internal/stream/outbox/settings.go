package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/shell"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

// folderSettings is the content of the settings file: what gives a folder's rows their meaning. A field
// that has its default is empty.
type folderSettings struct {
	Version  int              `json:"version"`
	Gap      string           `json:"gap"`
	EndedBy  string           `json:"ended_by"`
	Layout   datatypes.Layout `json:"layout,omitzero"`
	Where    []string         `json:"where,omitempty"`
	JobWhere []string         `json:"job_where,omitempty"`
	By       []string         `json:"by,omitempty"`
	Emit     string           `json:"emit,omitempty"`
	// AlertRules takes the place of AlertAt, unless one size is the only rule.
	AlertAt    int64       `json:"alert_at,omitempty"`
	AlertRules []string    `json:"alert_rules,omitempty"`
	Format     spec.Format `json:"format,omitempty"`
	// Named means that jobs have names. The writer sets it, since only the input shows that.
	Named bool `json:"named,omitempty"`
}

// Flags holds the settings that are set, under their flags' names.
type Flags map[string]string

// Check refuses a call that differs from these saved settings. Its error goes on from "was written".
func (saved Flags) Check(call Flags) error {
	names := slices.AppendSeq(slices.Collect(maps.Keys(saved)), maps.Keys(call))
	slices.Sort(names)
	for _, name := range names {
		switch was, is := saved[name], call[name]; was {
		case is:
		case "":
			return fault.Errorf("with no %s, not with %s", fault.Setting(name), is)
		default:
			return fault.Errorf("with %s %s, not %s", fault.Setting(name), was, cmp.Or(is, "without it"))
		}
	}
	return nil
}

// settingsOf leaves out what is the default, so that saying it changes nothing.
func settingsOf(s spec.Spec) folderSettings {
	settings := folderSettings{
		Gap: s.Gap.String(), EndedBy: s.Endings().String(), Layout: s.Layout,
		Where: slices.Sorted(slices.Values(s.Where)), JobWhere: slices.Sorted(slices.Values(s.JobWhere)), By: s.By,
		Format: s.Format,
	}
	for _, rule := range s.AlertRules {
		if s.NamesRules() {
			settings.AlertRules = append(settings.AlertRules, rule.Name)
		} else {
			settings.AlertAt = rule.Submits
		}
	}
	if s.Stream.Emit != spec.EmitResults {
		settings.Emit = s.Stream.Emit.String()
	}
	if s.Layout.TimeUnit == "us" {
		settings.Layout.TimeUnit = ""
	}
	if s.Layout.TimeZone == "UTC" {
		settings.Layout.TimeZone = ""
	}
	return settings
}

// StateFlags returns the settings that a stream's saved state depends on.
func StateFlags(s spec.Spec) Flags {
	flags := settingsOf(s).flags()
	flags["dedup_range"] = s.Range(false).String()
	return flags
}

// flags spells the settings as checkpoint folders have them. It leaves out the format, on which no saved state depends.
func (s folderSettings) flags() Flags {
	flags := Flags{
		"gap": s.Gap, "ended_by": s.EndedBy, "emit": s.Emit, "alert_at": strings.Join(s.AlertRules, ","),
		"where": shell.Join(s.Where...), "job_where": shell.Join(s.JobWhere...), "by": shell.Join(s.By...),
	}
	for _, flag := range (spec.Spec{Settings: spec.Settings{Layout: s.Layout}}).Flags().Without("gap") {
		flags[string(flag.Name)] = flag.Value
	}
	if s.AlertAt != 0 {
		flags["alert_at"] = strconv.FormatInt(s.AlertAt, 10)
	}
	maps.DeleteFunc(flags, func(_, value string) bool { return value == "" })
	return flags
}

func (s folderSettings) tables() []spec.Emit {
	emit, _ := spec.ParseEmit(s.Emit) // It fails for the default.
	return cmp.Or(emit, spec.EmitResults).Each()
}

// settingsVersion is the one that is written. Each version has only added fields to the one before.
const settingsVersion = 3

func (f Folder) writeSettings(ctx context.Context, s folderSettings) error {
	s.Version = settingsVersion
	if s.Format == spec.Tuple { // It is the default, until jobs turn out to have names.
		s.Format = ""
	}
	return writeJSON(ctx, f.settingsFile(), s)
}

func (s folderSettings) format() spec.Format {
	if s.Named || s.Emit != "" || len(s.By) > 0 {
		return cmp.Or(s.Format, spec.CSV)
	}
	return cmp.Or(s.Format, spec.Tuple)
}

// compare returns an error that names the first setting in which a folder differs from a call.
func (s folderSettings) compare(call folderSettings) error {
	call.Named = s.Named
	got, want := s.flags(), call.flags()
	got["format"], want["format"] = string(s.format()), string(call.format())
	return got.Check(want)
}

// settings reads the settings file. If there is none, the error matches fs.ErrNotExist.
func (f Folder) settings(ctx context.Context) (folderSettings, error) {
	s, err := readJSON[folderSettings](ctx, f.settingsFile())
	if err == nil && (s.Version < 1 || s.Version > settingsVersion) {
		err = fmt.Errorf("%s has the layout of version %d, and this build reads up to version %d", f, s.Version, settingsVersion)
	}
	return s, err
}

func (f Folder) hasRows(ctx context.Context) (bool, error) {
	files, err := store.Entries(ctx, string(f), "")
	return slices.ContainsFunc(files, isTableFile), err
}

// checkRows refuses a folder whose rows were made with other settings, or by something else. It returns
// nil if there is no row yet, and the settings of an earlier start then do not matter.
func (f Folder) checkRows(ctx context.Context, call folderSettings) (Sizes, error) {
	if found, err := f.hasRows(ctx); !found {
		return nil, err
	}
	stored, err := f.settings(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds .txt files or tables but no _settings.json, so follow did not write it; choose an empty folder", f)
	} else if err != nil {
		return nil, err
	}
	if err := stored.compare(call); err != nil {
		return nil, fault.Errorf("%s was written %w; use the same, or choose another folder", f, err)
	}
	open, err := f.openTables(ctx, stored)
	return sizesOf(open), err
}

// recordNames notes in the settings that jobs have names, which tuples cannot hold.
func (f Folder) recordNames(ctx context.Context, call folderSettings) error {
	if call.Format == spec.Tuple {
		return finalError{spec.ErrNamedTuples}
	}
	if call.format() == spec.Tuple {
		if hasTuples, err := f.hasRows(ctx); err != nil {
			return err
		} else if hasTuples {
			return finalError{fmt.Errorf("the jobs have names, and %s holds results by number; choose another folder", f)}
		}
	}
	call.Named = true
	return f.writeSettings(ctx, call)
}

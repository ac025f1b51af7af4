package spec

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A worker's machine may have no zones.

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// AnyValue stands, among the EventTypes, for each value that is not listed.
const AnyValue = "*"

// UnitPowers gives the microseconds in each unit of time, as a power of ten.
var UnitPowers = map[string]int{"s": 6, "ms": 3, "us": 0, "ns": -3}

func (s *Spec) parseLayout() error {
	l := s.Layout
	tasks, tasksErr := parseMapping(l.TaskColumns, Tasks)
	jobs, jobsErr := parseMapping(l.JobColumns, Jobs)
	types, typesErr := parseTypes(l.EventTypes)
	_, calendarErr := NewCalendar(l)
	if err := cmp.Or(tasksErr, jobsErr, typesErr, calendarErr); err != nil {
		return err
	}
	if _, ok := UnitPowers[l.TimeUnit]; !ok && l.TimeUnit != "" {
		return fault.Errorf("{time_unit} %q is not one of s, ms, us and ns", l.TimeUnit)
	}
	if tasks.Maps(Job) && jobs.Maps(Job) && tasks.NamedJobs != jobs.NamedJobs {
		return fault.Errorf("{task_columns} and {job_columns} must both have job, or both job_name")
	}
	s.Mappings, s.EventTypes = [2]Mapping{Tasks: tasks, Jobs: jobs}, types
	return nil
}

// NamesJobs reports whether the settings say that jobs have names. A file may also show that itself: see [Log].
func (s Spec) NamesJobs() bool { return s.Mappings[Tasks].NamedJobs || s.Mappings[Jobs].NamedJobs }

// parseTypes reads a list of VALUE=TYPE.
func parseTypes(list string) (map[string]datatypes.EventType, error) {
	items, err := splitList(list)
	if err != nil {
		return nil, fault.Errorf("{event_types} %w", err)
	} else if len(items) == 0 {
		return nil, nil
	}
	types := map[string]datatypes.EventType{}
	for _, item := range items {
		i := strings.LastIndexByte(item, '=')
		if i < 0 {
			return nil, fault.Errorf("{event_types} has %q, which is not VALUE=TYPE", item)
		}
		value, name := strings.TrimSpace(item[:i]), item[i+1:]
		t, known := EventTypeNamed(name)
		if cell.Name(name) == "other" {
			t = datatypes.Other
		} else if !known {
			return nil, fault.Errorf("{event_types} has the type %q, which is not one of submit, schedule, evict, fail, finish, kill, "+
				"lost, update_pending, update_running, queue, enable and other", name)
		}
		if old, twice := types[value]; twice && old != t {
			return nil, fault.Errorf("{event_types} gives %q two types", value)
		}
		types[value] = t
	}
	return types, nil
}

// NewCalendar returns the one that reads date-times as l says. On a worker it fails if the zone is unknown there.
func NewCalendar(l datatypes.Layout) (*cell.Calendar, error) {
	zone, err := LoadZone(l)
	if err != nil {
		return nil, err
	}
	return cell.NewCalendar(zone, l.TimeFormat)
}

// LoadZone returns the layout's zone. A zone is no plain data, so each process loads it.
func LoadZone(l datatypes.Layout) (*time.Location, error) {
	zone, err := time.LoadLocation(l.TimeZone)
	if err != nil || zone == time.Local { // The local zone could differ from worker to worker.
		return nil, fault.Errorf("{time_zone} %q is not the IANA name of a zone, such as Europe/Paris or UTC", l.TimeZone)
	}
	return zone, nil
}

// ParseInstant reads a date-time in the layout's format, or else in a spelling that needs none.
func ParseInstant(text string, l datatypes.Layout) (datatypes.Micros, error) {
	calendar, err := NewCalendar(l)
	if err != nil {
		return 0, err
	}
	trimmed := []byte(strings.TrimSpace(text))
	if !calendar.IsDateTime(trimmed) && cell.StartsWithDate(trimmed) {
		calendar = calendar.WithoutFormat()
	}
	micros, _, err := calendar.Parse(trimmed)
	if err == nil && micros < 0 {
		err = cell.ErrBefore1970
	}
	if err != nil {
		return 0, fmt.Errorf("%q %w", text, err)
	}
	return datatypes.Micros(micros), nil
}

package input

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A worker's machine may have no zones.

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// CheckLayout reports what is wrong with l, whatever the files hold.
func CheckLayout(l datatypes.Layout) error {
	_, err := settingsFor(Options{Layout: l})
	return err
}

// NamesJobs reports whether l says that jobs have names. A file may also show that itself: see [Traits].
func NamesJobs(l datatypes.Layout) bool {
	s, err := settingsFor(Options{Layout: l})
	return err == nil && s.namedJobs
}

// ParseInstant reads a date-time as a file with this layout would have it read.
func ParseInstant(text string, l datatypes.Layout) (datatypes.Micros, error) {
	zone, err := loadZone(l.TimeZone)
	if err != nil {
		return 0, err
	}
	micros, _, err := cell.DateTime([]byte(strings.TrimSpace(text)), zone)
	if err != nil {
		return 0, fmt.Errorf("%q %w", text, err)
	}
	return datatypes.Micros(micros), nil
}

// settings is what the user has told of one table: a [datatypes.Layout], parsed.
type settings struct {
	table Table
	roles
	// otherJob is the other table's column of job names.
	otherJob string
	// bothTold means that the job table's job is told, so that it may be the task table's file.
	bothTold bool
	// types is nil if the types are codes or names.
	types *typeMap
	// timeUnit is empty if it is not told.
	timeUnit string
	zone     *time.Location
}

// roles is a list of ROLE=COLUMN.
type roles struct {
	// places holds the columns as they were written, and "" for one that is to be found by name.
	places                            [colTask + 1]string
	namedJobs, namedTasks, allSubmits bool
}

var roleColumns = map[string]column{
	"time": colTime, "job": colJob, "job_name": colJob, "task": colTask, "task_name": colTask, "type": colType,
}

// columnsSetting names the setting that tells the table's columns.
func (t Table) columnsSetting() string {
	if t == Jobs {
		return "`JobColumns`"
	}
	return "`TaskColumns`"
}

func settingsFor(o Options) (*settings, error) {
	l := o.Layout
	tasks, tasksErr := parseRoles(l.TaskColumns, Tasks)
	jobs, jobsErr := parseRoles(l.JobColumns, Jobs)
	types, typesErr := parseTypes(l.EventTypes)
	zone, zoneErr := loadZone(l.TimeZone)
	if err := cmp.Or(tasksErr, jobsErr, typesErr, zoneErr); err != nil {
		return nil, err
	}
	if _, ok := unitPowers[l.TimeUnit]; !ok && l.TimeUnit != "" {
		return nil, fmt.Errorf("`TimeUnit` %q is not one of s, ms, us and ns", l.TimeUnit)
	}
	if tasks.tells(colJob) && jobs.tells(colJob) && tasks.namedJobs != jobs.namedJobs {
		return nil, errors.New("`TaskColumns` and `JobColumns` must both have job, or both job_name")
	}
	own, other := tasks, jobs
	if o.Table == Jobs {
		own, other = jobs, tasks
	}
	s := &settings{table: o.Table, roles: own, bothTold: jobs.tells(colJob), types: types, timeUnit: l.TimeUnit, zone: zone}
	if other.namedJobs {
		s.namedJobs, s.otherJob = true, other.places[colJob]
	}
	return s, nil
}

// splitList splits at commas. An item that holds one goes in quotes, as in CSV.
func splitList(list string) ([]string, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	r := csv.NewReader(strings.NewReader(list))
	r.LazyQuotes, r.TrimLeadingSpace = true, true
	lines, err := r.ReadAll()
	if err != nil || len(lines) != 1 {
		return nil, errors.New("is not a list on one line")
	}
	return lines[0], nil
}

func parseRoles(list string, table Table) (roles, error) {
	var r roles
	items, err := splitList(list)
	for _, item := range items {
		err = cmp.Or(err, r.add(item, table))
	}
	if err == nil && r.byPosition() && (!r.tells(colTime) || !r.tells(colJob) || (!r.tells(colType) && !r.allSubmits)) {
		err = errors.New("has only positions, which means a file with no header, so it needs all of time, job or job_name, and type")
	}
	if err != nil {
		return r, fmt.Errorf("%s %w", table.columnsSetting(), err)
	}
	return r, nil
}

func (r *roles) add(item string, table Table) error {
	role, place, _ := strings.Cut(item, "=")
	role, place = strings.ToLower(strings.TrimSpace(role)), strings.TrimSpace(place)
	c, known := roleColumns[role]
	switch n, err := strconv.Atoi(place); {
	case place == "":
		return fmt.Errorf("has %q, which is not ROLE=COLUMN", item)
	case !known:
		return fmt.Errorf("has the role %q, which is not one of time, job, job_name, task, task_name and type", role)
	case r.tells(c) || (c == colType && r.allSubmits):
		return fmt.Errorf("gives the %s twice", strings.TrimSuffix(role, "_name"))
	case err == nil && n < 1:
		return fmt.Errorf("has the position %d, but positions count from 1", n)
	case table == Jobs && c == colTask:
		return errors.New("has a task, but a job event has none")
	case table == Jobs && c == colType && place == "none":
		return errors.New("has type=none, but then no job would end; leave the job table out, and set `EndedBy` to any")
	case c == colType && place == "none":
		r.allSubmits = true
		return nil
	}
	r.places[c] = place
	r.namedJobs, r.namedTasks = r.namedJobs || role == "job_name", r.namedTasks || role == "task_name"
	return nil
}

func (r *roles) tells(c column) bool { return int(c) < len(r.places) && r.places[c] != "" }

func (r *roles) tellsAny() bool { return r.places != [len(r.places)]string{} }

// position returns the place of a column that is told by position, from 1, and otherwise 0.
func (r *roles) position(c column) int {
	if !r.tells(c) || r.places[c][0]-'0' > 9 {
		return 0
	}
	n, err := strconv.Atoi(r.places[c])
	if err != nil {
		return 0
	}
	return n
}

// byPosition reports whether the files have no header.
func (r *roles) byPosition() bool {
	for c := colTime; c <= colTask; c++ {
		if r.tells(c) && r.position(c) == 0 {
			return false
		}
	}
	return r.tellsAny()
}

// lastPosition is the fewest columns that a file can have.
func (r *roles) lastPosition() int {
	return max(r.position(colTime), r.position(colJob), r.position(colType), r.position(colTask))
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // The local zone could differ from worker to worker.
		return nil, fmt.Errorf("`TimeZone` %q is not the IANA name of a zone, such as Europe/Paris or UTC", name)
	}
	return zone, nil
}

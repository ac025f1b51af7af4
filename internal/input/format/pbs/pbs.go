// Package pbs is the accounting log of PBS Pro, OpenPBS and Torque. A line is STAMP;TYPE;ID;key=value …, and a
// job has one for each step of its life.
package pbs

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
)

// Format is PBS's accounting log.
var Format = format.LineFormat("PBS", recordStart.Match, open)

var (
	recordStart = regexp.MustCompile(`^\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(\.\d+)?;[A-Za-z];[^;]*;([^;=]*$|[\w.]+=)`)
	keyOfValue  = regexp.MustCompile(`[; ]([A-Za-z_][\w.]*)=`)
	errRecord   = errors.New("the line is not one of PBS's records, which start with a date, a type and an ID between semicolons")
)

// The places of the first of the titles.
const (
	stamp = iota
	recordType
	id
	user
	created
	exitStatus
	arrayIndexes
	enqueued
	started
	ended
)

// usualTitles are the three fields that start a record, and the keys that a day's file need not have.
var usualTitles = strings.Fields(`logged record_type id user ctime Exit_status array_indices qtime start end queue Resource_List.ncpus
	Resource_List.nodes Resource_List.procs Resource_List.ngpus group account project jobname owner etime exec_host session run_count`)

var scheduler = columns.Scheduler{
	Submit: "ctime", User: "user", Task: "id", Start: "start", End: "end", Queue: "queue", Account: "project",
	// On Torque, ncpus=1 may stand beside what the job got.
	Cores: columns.Count{Titles: []string{"Resource_List.ncpus", "Resource_List.nodes", "Resource_List.procs"}, Most: true, Read: countCores},
	GPUs:  columns.Count{Titles: []string{"Resource_List.ngpus"}},
	Later: []string{"record_type", "Exit_status", "exec_host", "resources_used.walltime", "resources_used.cput", "resources_used.mem"},
	Named: true, Dated: true,
}

// file is what the parts of one file share.
type file struct {
	*columns.Layout
	// places has that of each key.
	places map[string]int
	// zone is that of the stamps.
	zone *time.Location
}

func open(head *format.Head) (*format.Table, error) {
	l, err := head.BatchLayout(titlesOf(head), scheduler)
	if err != nil {
		return nil, err
	}
	f := &file{Layout: l, places: map[string]int{}, zone: l.Clock.Zone}
	for place, title := range l.Titles[:l.Width] {
		if place > id {
			f.places[title] = place
		}
	}
	if head.Flags.Spec.Layout.TimeZone == "" {
		f.findZone(head.Data)
	}
	return &format.Table{Layout: l, First: head.Lines[0], NewDecoder: format.EachLine(f.decode)}, nil
}

// findZone compares the first stamp that it can with the same time since 1970. A file holds one day.
func (f *file) findZone(data []byte) {
	const step, most = 15 * time.Minute, 14 * time.Hour
	for line := range bytes.Lines(data) {
		cells, err := f.cut(nil, text.Trim(line))
		if err != nil {
			continue
		}
		place, known := map[byte]int{'Q': enqueued, 'S': started, 'E': ended}[cells[recordType][0]]
		seconds, err := cell.Whole(cells[place])
		if offset := int64(f.logged(cells))/1e6 - seconds; known && err == nil && max(offset, -offset) <= int64((most+step).Seconds()) {
			f.zone = time.FixedZone("", int((time.Duration(offset) * time.Second).Round(step).Seconds()))
			return
		}
	}
}

// logged returns the time of a record's stamp, or 0.
func (f *file) logged(cells [][]byte) datatypes.Micros {
	t, err := time.ParseInLocation("01/02/2006 15:04:05", string(cells[stamp]), f.zone)
	if err != nil {
		return 0
	}
	return datatypes.Micros(t.Unix() * 1e6)
}

// titlesOf adds the keys of the first records, and any resource that is asked for, since sites define their own.
func titlesOf(head *format.Head) []string {
	titles := slices.Clone(usualTitles)
	add := func(title string) {
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	for _, name := range head.Flags.Wanted() {
		if strings.HasPrefix(name, "Resource_List.") || strings.HasPrefix(name, "resources_used.") || bytes.Contains(head.Data, []byte(" "+name+"=")) {
			add(name)
		}
	}
	for _, line := range head.Lines {
		for _, match := range keyOfValue.FindAllSubmatch(line.Text, format.SampleLines) {
			add(string(match[1]))
		}
	}
	return titles
}

// cut returns the cells of a line, in room.
func (f *file) cut(room [][]byte, line []byte) (cells [][]byte, err error) {
	fields := bytes.SplitN(line, []byte{';'}, id+2)
	if len(fields) < id+2 || len(fields[recordType]) != 1 || !cell.StartsWithDigit(fields[stamp]) {
		return room, errRecord
	}
	cells = slices.Grow(room[:0], f.Width)[:f.Width]
	clear(cells)
	copy(cells, fields[:id+1])
	for rest := fields[id+1]; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutPair(rest)
		// The first counts, since a job's name may hold what looks like more pairs.
		if place, ok := f.places[string(key)]; ok && cells[place] == nil {
			cells[place] = value
		}
	}
	return cells, nil
}

// cutPair takes the first key=value. Nothing is escaped in quotes, so they end before a space or with the line.
func cutPair(pairs []byte) (key, value, rest []byte) {
	word, rest, _ := bytes.Cut(pairs, []byte{' '})
	key, value, _ = bytes.Cut(word, []byte{'='})
	if len(value) == 0 || (value[0] != '"' && value[0] != '\'') {
		return key, value, rest
	}
	quoted := pairs[len(key)+2:]
	if inside, after, closed := bytes.Cut(quoted, []byte{value[0], ' '}); closed {
		return key, inside, after
	}
	if inside, closed := bytes.CutSuffix(quoted, value[:1]); closed {
		return key, inside, nil
	}
	return key, value, rest
}

// countCores reads a list such as 2:ppn=12+n7:ppn=4, whose items start with a number of nodes or name one. A
// bare number is the simplest such list.
func countCores(list []byte) (cores int64, err error) {
	list, _, _ = bytes.Cut(list, []byte{'#'}) // What follows holds for all items, as #excl does.
	for item := range bytes.SplitSeq(list, []byte{'+'}) {
		properties := bytes.Split(item, []byte{':'})
		nodes, isCount := cell.BareDigits(properties[0])
		if !isCount {
			nodes = 1
		}
		perNode := int64(1)
		for _, property := range properties {
			if number, ok := bytes.CutPrefix(property, []byte("ppn=")); ok {
				perNode, err = cell.Whole(number)
			}
		}
		if err != nil {
			return 0, errors.New("is not a list of nodes such as 2:ppn=12")
		}
		cores += int64(nodes) * perNode
	}
	return cores, nil
}

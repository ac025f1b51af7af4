// Package pbs is the accounting log of PBS Pro, OpenPBS and Torque. A line is STAMP;TYPE;ID;key=value …, and a
// job has one for each step of its life.
package pbs

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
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
)

// usualTitles are the three fields that start a record, and the keys that a day's file need not have.
var usualTitles = strings.Fields(`logged record_type id user ctime Exit_status queue start end Resource_List.ncpus
	Resource_List.nodes group account project jobname owner qtime etime exec_host session run_count`)

var scheduler = columns.Scheduler{
	Submit: "ctime", User: "user", Task: "id", Start: "start", End: "end", Queue: "queue", Named: true, Dated: true,
	Cores: []string{"Resource_List.ncpus", "Resource_List.nodes"}, CountCores: countCores,
}

func open(head *format.Head) (*format.Table, error) {
	l, err := head.BatchLayout(titlesOf(head), scheduler)
	if err != nil {
		return nil, err
	}
	l.DefineEnding(ending, columns.At(recordType), columns.At(exitStatus))
	places := map[string]int{}
	for place, title := range l.Titles[:l.Width] {
		if place > id {
			places[title] = place
		}
	}
	return &format.Table{Layout: l, First: head.Lines[0], NewDecoder: format.EachLine(func(b *rows.Builder, line []byte) error {
		return decode(b, text.Trim(line), places)
	})}, nil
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

func decode(b *rows.Builder, line []byte, places map[string]int) error {
	if len(line) == 0 {
		return nil
	}
	fields := bytes.SplitN(line, []byte{';'}, id+2)
	if len(fields) < id+2 || len(fields[recordType]) != 1 || !cell.StartsWithDigit(fields[stamp]) {
		return errRecord
	}
	cells := slices.Grow(b.Cells[:0], b.Layout.Width)[:b.Layout.Width]
	b.Cells = cells
	clear(cells)
	copy(cells, fields[:id+1])
	for rest := fields[id+1]; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutPair(rest)
		// The first counts, since a job's name may hold what looks like more pairs.
		if place, ok := places[string(key)]; ok && cells[place] == nil {
			cells[place] = value
		}
	}
	switch {
	case !bytes.ContainsAny(cells[recordType], "QSRE"):
		b.PassOver("records of other events", cells)
	case bytes.Contains(cells[id], []byte("[]")):
		b.PassOver("parents of job arrays", cells)
	case cells[user] == nil || cells[created] == nil:
		b.PassOver("records with no user or ctime", cells)
	case len(cells[created]) < len("1000000000") && bytes.HasSuffix(line, cells[created]):
		return cell.Explain("ctime", string(cells[created]), errors.New("is no recent time since 1970; the record may be cut short"))
	default:
		return b.Add(cells)
	}
	return nil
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

func ending(texts [][]byte) []byte {
	switch record, status := texts[0], texts[1]; {
	case string(record) != "E" || status == nil:
		return nil
	case string(status) == "0":
		return columns.Finish
	}
	return columns.Fail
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

package report

import (
	"encoding/json"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/shell"
)

// listing is the JSON from which the page's scripts make the table of jobs. Its times are [words.Clock.Wall].
type listing struct {
	// Jobs is in the order of the result's lines.
	Jobs []jobRow `json:"jobs"`
	// Values holds the values that the jobs are grouped by, each once.
	Values []groupValue `json:"values"`
}

type groupValue struct {
	Name string `json:"name"`
	// Label is set where the page shows less than the name.
	Label string `json:"label,omitempty"`
	// Input stands in for that of the facts, if the group is a part of the input.
	Input string `json:"input,omitempty"`
}

type jobKey struct {
	id    datatypes.JobID
	group string
}

type jobRow struct {
	id datatypes.JobID
	// Name is text even for an ID, since JavaScript's numbers cannot hold every ID.
	Name string `json:"name"`
	// Raw and Word are the name as the results hold it and as the shell takes it, where they differ from Name.
	Raw     string `json:"raw,omitempty"`
	Word    string `json:"word,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	// Value counts from 1 in the listing's Values. It is 0 for none.
	Value int `json:"value,omitempty"`
	// From and Micros give the measured part of the job's life, which AtLeast says is not all of it.
	From    datatypes.Micros `json:"from"`
	Micros  datatypes.Micros `json:"us,omitempty"`
	AtLeast bool             `json:"open,omitempty"`
	// Stretches is most of the page's bytes, so each is a bare list: start (in a trace, -1 for after it), length
	// (-1 for unknown), SUBMITs, tasks, new tasks and stages.
	Stretches [][6]int64 `json:"stages"`
}

// listing lists as many of the digest's jobs as fit in room bytes. Those with the most stages may take a
// quarter of it, and those with the largest stages get the rest.
func (r report) listing(room int) (listing, error) {
	var l listing
	listed := map[jobKey]bool{}
	values := map[groupValue]int{{}: 0}
	used := 0
	fill := func(list []digest.Job, upTo int) error {
		for _, job := range list {
			if listed[jobKey{job.ID, job.Group}] {
				continue
			}
			row := r.jobRow(job)
			value := groupValue{Name: r.groupName(job.Group)}
			if label := r.groupLabel(job.Group); label != value.Name {
				value.Label = label
			}
			if cells := r.groupValues(job.Group); cells != nil {
				value.Input = r.inputFlags(cells).String()
			}
			var newValues []groupValue
			number, known := values[value]
			if !known {
				number, newValues = len(values), []groupValue{value}
			}
			row.Value = number
			size, err := addedBytes(row, newValues)
			if err != nil || used+size > upTo {
				return err
			}
			l.Jobs = append(l.Jobs, row)
			l.Values = append(l.Values, newValues...)
			listed[jobKey{job.ID, job.Group}] = true
			values[value] = number
			used += size
		}
		return nil
	}
	largest, mostSplit := r.sum.Lists()
	if err := fill(mostSplit, room/4); err != nil {
		return l, err
	}
	err := fill(largest, room)
	slices.SortStableFunc(l.Jobs, func(a, b jobRow) int { return r.Stats.CompareJobs(a.id, b.id) })
	return l, err
}

// addedBytes is how much a row and its new values lengthen the listing's JSON, at most.
func addedBytes(row jobRow, values []groupValue) (int, error) {
	data, err := json.Marshal(listing{Jobs: []jobRow{row}, Values: values})
	return len(data) - len(`{"jobs":[],"values":[]`), err
}

func (r report) jobRow(job digest.Job) jobRow {
	row := jobRow{id: job.ID, Name: r.jobName(job.ID)}
	raw := r.Stats.Name(job.ID)
	if raw != row.Name {
		row.Raw = raw
	}
	if word := shell.Quote(raw); word != row.Name {
		row.Word = word
	}
	if r.Stats.HasJobTable {
		row.Outcome = job.Outcome
		row.AtLeast = !job.Complete
	}
	row.AtLeast = row.AtLeast || !r.edge.Measured(job.First) || !r.edge.Measured(job.Last)
	from, length := r.measured(job)
	row.From, row.Micros = r.clock.Wall(from), length
	for _, s := range job.Timeline {
		length := int64(s.Last - s.First)
		switch {
		case !r.edge.Measured(s.Last):
			length = -1
		case !r.edge.Measured(s.First):
			length = int64(s.Last - r.edge.First)
		}
		start := int64(r.clock.Wall(s.First))
		if r.edge.Trace && s.First == datatypes.AfterTrace {
			start = -1
		}
		row.Stretches = append(row.Stretches, [6]int64{start, length, s.Count, s.Tasks, s.NewTasks, s.Stages})
	}
	return row
}

// measured returns the part of a job's life that lies within the trace. A job that was there before the
// trace and in it was there at its start, and likewise at its end.
func (r report) measured(job digest.Job) (from, length datatypes.Micros) {
	if r.edge.Trace && (job.Last == datatypes.BeforeTrace || job.First == datatypes.AfterTrace) {
		return 0, 0
	}
	first, last := max(job.First, r.edge.First), min(job.Last, r.edge.Last)
	return first, max(0, last-first)
}

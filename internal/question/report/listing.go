package report

import (
	"encoding/json"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/question/report/digest"
)

// listing is the JSON from which the page's scripts make the table of jobs.
type listing struct {
	// Jobs is in the order of the result's lines.
	Jobs []jobRow `json:"jobs"`
	// Values holds the values that the jobs are grouped by, each once.
	Values []string `json:"values"`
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
	// Stretches is most of the page's bytes, so each is a bare list: start (-1 for after the trace), length
	// (-1 for unknown), SUBMITs, tasks, new tasks and stages.
	Stretches [][6]int64 `json:"stages"`
}

// listing lists as many of the digest's jobs as fit in room bytes. Those with the most stages may take a
// quarter of it, and those with the largest stages get the rest.
func (r report) listing(room int) (listing, error) {
	var l listing
	listed, values, used := map[datatypes.JobID]bool{}, map[string]int{"": 0}, 0
	fill := func(list []digest.Job, upTo int) error {
		for _, job := range list {
			if listed[job.ID] {
				continue
			}
			row, value, newValues := r.jobRow(job), r.groupName(job.Group), []string(nil)
			number, known := values[value]
			if !known {
				number, newValues = len(values), []string{value}
			}
			row.Value = number
			size, err := addedBytes(row, newValues)
			if err != nil || used+size > upTo {
				return err
			}
			l.Jobs, l.Values = append(l.Jobs, row), append(l.Values, newValues...)
			listed[job.ID], values[value], used = true, number, used+size
		}
		return nil
	}
	largest, mostSplit := r.sum.Lists()
	if err := fill(mostSplit, room/4); err != nil {
		return l, err
	}
	err := fill(largest, room)
	slices.SortFunc(l.Jobs, func(a, b jobRow) int { return r.tally.CompareJobs(a.id, b.id) })
	return l, err
}

// addedBytes is how much a row and its new values lengthen the listing's JSON, at most.
func addedBytes(row jobRow, values []string) (int, error) {
	data, err := json.Marshal(listing{Jobs: []jobRow{row}, Values: values})
	return len(data) - len(`{"jobs":[],"values":[]`), err
}

func (r report) jobRow(job digest.Job) jobRow {
	row := jobRow{id: job.ID, Name: r.jobName(job.ID)}
	raw := r.tally.Name(job.ID)
	if raw != row.Name {
		row.Raw = raw
	}
	if word := shellWord(raw); word != row.Name {
		row.Word = word
	}
	if r.hasOutcomes() {
		row.Outcome, row.AtLeast = job.Outcome, !job.Whole
	}
	row.AtLeast = row.AtLeast || !job.First.InTrace() || !job.Last.InTrace()
	row.From, row.Micros = r.measured(job)
	for _, s := range job.Timeline {
		start, length := int64(s.First), int64(s.Last-s.First)
		if s.First == datatypes.AfterTrace {
			start = -1
		}
		if !s.Last.InTrace() {
			length = -1
		} else if s.First == datatypes.BeforeTrace {
			length = int64(s.Last - r.rows.First)
		}
		row.Stretches = append(row.Stretches, [6]int64{start, length, s.Count, s.Tasks, s.NewTasks, s.Stages})
	}
	return row
}

// measured returns the part of a job's life that lies within the trace. A job that was there before the
// trace and in it was there at its start, and likewise at its end.
func (r report) measured(job digest.Job) (from, length datatypes.Micros) {
	if job.Last == datatypes.BeforeTrace || job.First == datatypes.AfterTrace {
		return 0, 0
	}
	first, last := job.First, job.Last
	if first == datatypes.BeforeTrace {
		first = r.rows.First
	}
	if last == datatypes.AfterTrace {
		last = r.rows.Last
	}
	return first, max(0, last-first)
}

// allRows sums up both tables.
func (r report) allRows() input.Counts {
	counts := r.tally.Counts(input.Tasks)
	counts.Add(r.tally.Counts(input.Jobs))
	return counts
}

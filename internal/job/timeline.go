package job

import (
	"slices"

	"example.com/jobstages/datatypes"
)

// Stretch is a stage, or several neighbouring stages that are shown as one.
type Stretch struct {
	// Number is that of its first stage, from 1.
	Number, Stages int64
	datatypes.Span
	// Tasks counts the distinct tasks of a single stage, and NewTasks those whose first SUBMIT lies in the
	// stretch. Both are 0 if the job's tasks are not known.
	Tasks, NewTasks int64 `json:",omitempty"`
}

// Timeline lists a job's stages. If it has four times few or more, only the first, the last and the largest
// few stand alone, and those between them are joined.
func (s Submits) Timeline(few int) []Stretch {
	var tasks, newTasks []int64
	if s.HasTasks() {
		tasks, newTasks = s.DistinctTasks(), s.NewTasks()
	}
	n := len(s.Spans)
	largest := largestStages(s.Spans, few)
	var timeline []Stretch
	joining := false
	for i, span := range s.Spans {
		stretch := Stretch{Number: int64(i + 1), Stages: 1, Span: span}
		if tasks != nil {
			stretch.Tasks, stretch.NewTasks = tasks[i], newTasks[i]
		}
		alone := n < 4*few || i < few || i >= n-few || slices.Contains(largest, i)
		if joining && !alone {
			open := &timeline[len(timeline)-1]
			*open = Stretch{Number: open.Number, Stages: open.Stages + 1, Span: open.Join(span), NewTasks: open.NewTasks + stretch.NewTasks}
		} else {
			timeline = append(timeline, stretch)
		}
		joining = !alone
	}
	return timeline
}

// largestStages returns the indexes of the few largest stages, the earliest among equals.
func largestStages(stages []datatypes.Span, few int) []int {
	var largest []int
	for i, s := range stages {
		place := len(largest)
		for place > 0 && stages[largest[place-1]].Count < s.Count {
			place--
		}
		if place < few {
			largest = slices.Insert(largest[:min(len(largest), few-1)], place, i)
		}
	}
	return largest
}

package explain

import (
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a text about one job. A job that is not in the input is no error.
type Question struct {
	// Job is the job's name, or its ID in digits.
	Job string
}

// IDs returns the IDs that a job's number or name can stand for. Which it is shows only in the input.
func IDs(name string) []datatypes.JobID {
	ids := []datatypes.JobID{datatypes.JobNamed(name)}
	if number, err := strconv.ParseUint(name, 10, 63); err == nil {
		ids = append(ids, datatypes.JobID(number))
	}
	return ids
}

// Check refuses a format.
func (Question) Check(s spec.Spec) error { return question.CheckNoTable(s) }

// Needs the job's tasks and all its events, however it ended.
func (e Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.AllEvents, q.Pauses = true, true, false
	if !slices.ContainsFunc(IDs(e.Job), func(id datatypes.JobID) bool { return slices.Contains(q.Jobs, id) }) {
		q.Jobs = IDs(e.Job)
	}
	return q
}

// Rows are the jobs themselves.
func (Question) Rows(_ beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return jobs
}

// Render writes the text.
func (e Question) Render(w io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	x := explanation{
		Input: in, name: e.Job, terms: in.Terms(), edge: in.Stats.Edge(), clock: in.Clock(),
	}
	switch ids := IDs(e.Job); {
	case in.Stats.Named:
		x.ID = ids[0]
	case len(ids) > 1:
		x.ID = ids[1]
	default:
		return fault.Configf("{job} %q is not a job ID, which in this input is a whole number", e.Job)
	}
	for packed := range rows {
		for state := range packed.All() {
			if state.ID == x.ID {
				x.Merge(state, in.Query.StageGap())
			}
		}
	}
	_, err := io.WriteString(w, x.text())
	return err
}

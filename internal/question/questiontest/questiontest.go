// Package questiontest asks a question about jobs that a test has made up, with no file and no reader.
package questiontest

import (
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/spec"
)

// Input is what the readers and the join would give.
type Input struct {
	Settings spec.Settings
	// Log is the kind of the task table. Its times go from 0 to [End].
	Log         spec.Log
	HasJobTable bool
	// Names gives the jobs names.
	Names  map[datatypes.JobID]string
	Groups job.Groups
	// Jobs need not be normalized. Each is an element of its own.
	Jobs []job.State
}

// End is the time of the task table's last row.
const End = 100_000_000_000

// Submits returns one SUBMIT at each of the times, which are in seconds.
func Submits(seconds ...datatypes.Micros) (s job.Submits) {
	for _, at := range seconds {
		s.Spans = append(s.Spans, datatypes.Span{First: at * 1e6, Last: at * 1e6, Count: 1})
	}
	return s
}

// Answer is a question's output, and its summary.
type Answer struct {
	Text string
	datatypes.Summary
}

// Check compares the output with its lines, and the summary with the number of jobs.
func (a Answer) Check(t *testing.T, jobs, withoutSubmit int64, lines ...string) {
	t.Helper()
	if diff := cmp.Diff(strings.Join(lines, "\n")+"\n", a.Text); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
	if a.Jobs != jobs || a.JobsWithoutSubmit != withoutSubmit {
		t.Errorf("%d jobs, %d of them with no SUBMIT; want %d and %d", a.Jobs, a.JobsWithoutSubmit, jobs, withoutSubmit)
	}
}

// Ask runs the question's steps and its writer on the direct runner.
func Ask[Q question.Question[E], E any](t *testing.T, q Q, in Input) (Answer, error) {
	t.Helper()
	submit.SetVerbose(false)
	in.Settings.EndedBy = datatypes.AnyJob
	settings, err := spec.Parse(in.Settings)
	if err != nil {
		t.Fatal(err)
	}
	link := launcher.New()
	defer link.Close()
	files := &batch.Files{Query: q.Needs(batch.QueryOf(settings)), Target: publish.Target{Spec: settings, Link: link}}
	jobs := make([]job.Packed, len(in.Jobs))
	for i, state := range in.Jobs {
		state.Submits = state.Merged(files.Query.MergeGap())
		jobs[i].Add(&state)
	}
	p, s := beam.NewPipelineWithRoot()
	question.Write(s, files, q, q.Rows(s, files.Query, beam.CreateList(s, jobs)), beam.Create(s, in.stats()))
	if err := submit.Direct(t.Context(), p); err != nil {
		if cause := link.Cause(t.Context()); cause != nil {
			return Answer{}, cause
		}
		t.Fatal(err)
	}
	var text strings.Builder
	outcome := publish.OutcomeOf(link)
	err = outcome.Output.CopyTo(&text)
	return Answer{text.String(), outcome.Summary}, err
}

// MustAsk is [Ask] for a question that has an answer.
func MustAsk[Q question.Question[E], E any](t *testing.T, q Q, in Input) Answer {
	t.Helper()
	answer, err := Ask(t, q, in)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func (in Input) stats() publish.Stats {
	tasks := input.Report{Path: "tasks", Table: spec.Tasks, Log: in.Log, Names: in.Names}
	tasks.Rows, tasks.Last, tasks.Timed, tasks.Named = 1, End, true, in.Names != nil
	stats := publish.Stats{Files: []input.Report{tasks}, Groups: in.Groups}
	for _, state := range in.Jobs {
		for row := range state.Rows.All() {
			kept := make([]cell.Spellings, max(len(row.Cells)-1, 0))
			for i := range kept {
				kept[i].Add(row.Cells[1+i])
			}
			stats.Add(publish.Stats{Kept: kept})
		}
	}
	if in.HasJobTable {
		stats.Files = append(stats.Files, input.Report{Path: "jobs", Table: spec.Jobs})
	}
	return stats
}

package traceio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/explain"
	"example.com/jobstages/internal/question/joblist"
	"example.com/jobstages/internal/question/report"
	"example.com/jobstages/internal/question/results"
	"example.com/jobstages/internal/question/stagelist"
	"example.com/jobstages/internal/question/sweep"
)

// WriteResults writes each job's result: as tuples by default, or as CSV where jobs have names. Like every
// writer, it fails the pipeline, and writes nothing, if the query does not fit it or a reader's stats are missing.
//
// It takes the counts of stages.Largest, and the readers' stats.
func WriteResults(s beam.Scope, f *Files, counts, stats beam.PCollection) {
	question.Write(s, f, results.Question{}, counts, stats)
}

// WriteStages writes a row for each stage, by job and then by time. Detail adds the column new_tasks. The
// query needs Tasks and Outcomes.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteStages(s beam.Scope, f *Files, detail bool, jobs, stats beam.PCollection) {
	question.Write(s, f, stagelist.Question{Detail: detail}, jobs, stats)
}

// WriteJobs writes a row for each job, with or without a SUBMIT. The query needs Tasks, AllEvents and Attributes.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteJobs(s beam.Scope, f *Files, jobs, stats beam.PCollection) {
	question.Write(s, f, joblist.Question{}, jobs, stats)
}

// WriteSweep writes a row for each gap and job, in that order. The gaps ascend from the query's.
//
// It takes what stages.Sweep returns for the same gaps, and the readers' stats.
func WriteSweep(s beam.Scope, f *Files, gaps []datatypes.Micros, sweeps, stats beam.PCollection) {
	question.Write(s, f, sweep.Question{Gaps: gaps}, sweeps, stats)
}

// JobsCalled returns the IDs that a job's number or name can stand for. Which it is shows only in the input.
func JobsCalled(job string) []datatypes.JobID { return explain.IDs(job) }

// WriteExplanation writes a text about the job of this number or name. The query needs Tasks, AllEvents,
// and its [JobsCalled] in Jobs.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteExplanation(s beam.Scope, f *Files, job string, jobs, stats beam.PCollection) {
	question.Write(s, f, explain.Question{Job: job}, jobs, stats)
}

// WriteReport writes the HTML page. By is empty, or groups the jobs by outcome, priority, class or user.
// The query needs Tasks, AllEvents and Pauses, and for the last three Attributes.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteReport(s beam.Scope, f *Files, by string, jobs, stats beam.PCollection) {
	q := report.Question{By: by}
	question.Write(s, f, q, q.Rows(s, f.Query, jobs), stats)
}

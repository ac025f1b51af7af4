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
)

// Write ends a graph of package pipeline with the writer of one of the command's questions. Unlike the
// writers below, it needs the stats of both readers, and writes nothing without them all.
func Write[Q question.Question[E], E any](s beam.Scope, f *Files, q Q, rows, stats beam.PCollection) {
	target := f.target
	target.Readers = len(f.tasks) + len(f.jobs)
	question.Write(s, q, f.settings(), target, rows, stats)
}

// WriteResults writes each job's result: as tuples by default, or as CSV where jobs have names. Like every
// writer, it fails the pipeline if the query does not fit it.
//
// It takes the counts of stages.Largest, and the readers' stats.
func WriteResults(s beam.Scope, f *Files, counts, stats beam.PCollection) {
	question.Write(s, results.Question{}, f.settings(), f.target, counts, stats)
}

// WriteStages writes a row for each stage, by job and then by time. Detail adds the column new_tasks. The
// query needs Tasks and Outcomes.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteStages(s beam.Scope, f *Files, detail bool, jobs, stats beam.PCollection) {
	question.Write(s, stagelist.Question{Detail: detail}, f.settings(), f.target, jobs, stats)
}

// WriteJobs writes a row for each job, with or without a SUBMIT. The query needs Tasks, AllEvents and Attributes.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteJobs(s beam.Scope, f *Files, jobs, stats beam.PCollection) {
	question.Write(s, joblist.Question{}, f.settings(), f.target, jobs, stats)
}

// JobsCalled returns the IDs that a job's number or name can stand for. Which it is shows only in the input.
func JobsCalled(job string) []datatypes.JobID { return explain.IDs(job) }

// WriteExplanation writes a text about the job of this number or name. The query needs Tasks, AllEvents,
// and its [JobsCalled] in Jobs.
//
// It takes the jobs of stages.Join, and the readers' stats.
func WriteExplanation(s beam.Scope, f *Files, job string, jobs, stats beam.PCollection) {
	question.Write(s, explain.Question{Job: job}, f.settings(), f.target, jobs, stats)
}

// WriteReport writes the HTML page. The query needs Tasks, AllEvents and Pauses.
//
// It takes what stages.Digest returns for the same by, and the readers' stats.
func WriteReport(s beam.Scope, f *Files, by string, digests, stats beam.PCollection) {
	question.Write(s, report.Question{By: by}, f.settings(), f.target, digests, stats)
}

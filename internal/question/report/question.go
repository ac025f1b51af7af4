// Package report is the command report: one HTML page with its charts' code embedded, and the charts' data as CSV.
package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes the page. It draws each group of the query's By in a colour.
type Question struct {
	// By, if the query has none, groups whole jobs by priority, class, user or outcome.
	By string
	// Charts, if set, is the folder for the charts' data.
	Charts string
}

// measures are those for the charts of a batch log's waits and failures.
var measures = []spec.Measure{
	digest.WaitMeasure:   {Name: "wait", Func: spec.Sum, Column: "wait_s", Optional: true},
	digest.FailedMeasure: {Name: "failed", Func: spec.Sum, Column: "failed", Optional: true},
}

// For settles what a single column of By means, which takes a look at the input. If it is a value of each
// job, and no column to split jobs by, it moves from f's query to the question that is returned.
func (r Question) For(ctx context.Context, f *batch.Files) Question {
	if by := f.Query.By; len(by) == 1 && digest.CheckBy(by[0]) == nil && !isColumn(ctx, f, by[0]) {
		r.By, f.Query.By, f.Target.Spec.By = by[0], nil, nil
		f.Query = r.Needs(f.Query)
	}
	return r
}

// isColumn reports whether the log is not a trace and has the key as a column, as its first rows show.
func isColumn(ctx context.Context, f *batch.Files, key string) bool {
	s := f.Target.Spec
	if key == digest.ByUser && s.NeedsBatchLog() {
		return true // So it is for a pipe too, which cannot be probed.
	}
	var tasks []store.File
	for _, group := range f.Tasks {
		tasks = append(tasks, group.Files...)
	}
	first := slices.IndexFunc(tasks, func(f store.File) bool { return f.Size > 0 && !store.IsStream(f.Path) })
	if first < 0 || key == digest.ByOutcome && s.NamesJobTable() {
		return false
	}
	o := input.NewOptions(s, spec.Tasks)
	o.Columns = []columns.Column{{Name: key}}
	head, err := input.Probe(ctx, tasks[first], o) // The run itself reports what is wrong.
	return err == nil && head.Rows > 0 && !head.Trace
}

// Check refuses a format, a file's ending that promises one, and an unknown By.
func (r Question) Check(s spec.Spec) error {
	switch ending := strings.ToLower(path.Ext(s.Output)); ending {
	case ".svg", ".png", ".jpg", ".jpeg", ".pdf":
		return fault.Configf("the report is an HTML page, not a %s file; name {output} with .html, and choose Save SVG under a chart", ending)
	case ".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx":
		return fault.Configf("the report is an HTML page, not a %s file; name {output} with .html, or set {charts} for the charts' data", ending)
	}
	return cmp.Or(question.CheckNoTable(s), fault.Config(digest.CheckBy(r.By)))
}

// Needs the tasks, all events, the pauses, a batch log's waits and lives, and the attributes to split by one.
func (r Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.AllEvents, q.Pauses = true, true, true
	q.Measures, q.Lives = measures, q.Endings() == datatypes.AnyJob
	q.Attributes = q.Attributes || (r.By != "" && r.By != digest.ByOutcome)
	return q
}

func (r Question) params(q stages.Query) digest.Params {
	if len(q.By) > 0 {
		return digest.Params{Gap: q.StageGap(), By: digest.ByColumns}
	}
	return digest.Params{Gap: q.StageGap(), By: r.By}
}

// Rows is one digest of all jobs.
func (r Question) Rows(s beam.Scope, q stages.Query, jobs beam.PCollection) beam.PCollection {
	return digest.Combine(s, r.params(q), jobs)
}

// Render writes the page, and adds the charts' files.
func (r Question) Render(w io.Writer, in *question.Input, rows iter.Seq[digest.Digest]) error {
	sum := digest.New(r.params(in.Query))
	for one := range rows {
		sum.Add(one)
	}
	in.Summary.Jobs, in.Summary.JobsWithoutSubmit = sum.Whole.Jobs, sum.Whole.Jobs-sum.Whole.WithSubmit
	report := newReport(in, &sum)
	page, err := report.html()
	if err == nil && r.Charts != "" {
		err = report.addChartFiles(r.Charts)
	}
	if err == nil {
		_, err = w.Write(page)
	}
	return err
}

func (r report) addChartFiles(dir string) error {
	for _, c := range r.charts() {
		text, err := c.csv(r.by, r.series...)
		if err != nil {
			return err
		}
		file := store.Join(dir, c.id+".csv")
		if slices.ContainsFunc(r.Stats.Files, func(f input.Report) bool { return store.Same(f.Path, file) }) {
			return fmt.Errorf("cannot write %s: it is one of the inputs", file)
		}
		r.Files = append(r.Files, store.Output{Path: file, Data: []byte(text)})
	}
	return nil
}

// MakeFolder makes the folder for the charts' data, and tries it before any input is read.
func MakeFolder(ctx context.Context, dir string) error {
	if err := store.MakeFolder(dir); err != nil {
		return err
	}
	return store.CheckWritable(ctx, store.Join(dir, "pauses.csv"))
}

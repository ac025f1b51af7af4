package report

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/words"
)

// maxPageBytes is the size up to which the page is filled with jobs. It is small enough to send by mail.
const maxPageBytes = 4_800_000

//go:embed assets third_party
var files embed.FS

// scripts share one scope, and each uses those before it.
var scripts = []string{
	"third_party/d3.min.js", "third_party/plot.umd.min.js", "assets/words.js", "assets/figure.js", "assets/chart.js",
	"assets/charts.js", "assets/stages.js", "assets/search.js", "assets/table.js",
}

// report is all that the page is made from.
type report struct {
	*question.Input
	digest.Params
	sum   *digest.Digest
	terms words.Terms
	// edge bounds the measured times of both tables.
	edge job.Edge
}

func newReport(in *question.Input, sum *digest.Digest) report {
	if !in.Stats.Trace {
		sum.MeasureAllTimes()
	}
	rows := in.Stats.Counts(input.Tasks)
	rows.Add(in.Stats.Counts(input.Jobs))
	return report{
		Input: in, Params: sum.Params, sum: sum, terms: words.TermsFor(in.Stats.BatchLog),
		edge: job.Edge{First: rows.First, Last: rows.Last, Trace: in.Stats.Trace},
	}
}

func (r report) selectsAll() bool { return r.Query.Endings() == datatypes.AnyJob || r.Stats.BatchLog }

// hasResubmissions reports whether the page tells new tasks from old. A batch system gives each submission
// an ID of its own, so that there is mostly nothing to tell.
func (r report) hasResubmissions() bool {
	return r.sum.JobsWithoutTasks == 0 && (!r.Stats.BatchLog || r.sum.Resubmits > 0)
}

func (r report) jobName(id datatypes.JobID) string { return words.Name(r.Stats.Name(id)) }

// page is what the template shows. The template escapes all of it but our own style and scripts.
type page struct {
	Title, Empty, ShortPauses string
	Opening, Warnings         []string
	Headlines                 []headline
	Groups                    groupTable
	Settings                  []flag
	Files                     []string
	Facts                     facts
	Charts                    charts
	Listing                   listing
	Licences                  string
	Style                     template.CSS
	Scripts                   []template.JS
}

// facts is what both the template and the scripts choose their words by.
type facts struct {
	words.Terms
	Selected   string `json:"selected"`
	SelectsAll bool   `json:"selectsAll"`
	// By is empty unless the charts are split.
	By            string `json:"by"`
	Named         bool   `json:"named"`
	Dated         bool   `json:"dated"`
	Trace         bool   `json:"trace"`
	Outcomes      bool   `json:"outcomes"`
	Resubmissions bool   `json:"resubmissions"`
	BatchLog      bool   `json:"batchLog"`
	// Results counts the jobs that have a result.
	Results int64 `json:"results"`
	// Command lacks only a job's name. Piped means that its input cannot be read again as it is named there.
	Command string `json:"command"`
	Piped   bool   `json:"piped"`
}

// html returns the page, and adds to the summary's warnings. The same input and settings give the same bytes.
func (r report) html() ([]byte, error) {
	groups := r.groups()
	if r.By != "" && len(groups) == 0 && r.sum.Jobs > 0 {
		r.Summary.Messages = append(r.Summary.Messages, fault.Messagef("the input gives no %s its %s, so {by} splits nothing", r.selected(), r.By))
	}
	p := r.page(groups)
	if err := p.loadAssets(); err != nil {
		return nil, err
	}
	bare, err := p.render()
	if err != nil {
		return nil, err
	}
	// However long the list of inputs is, the table gets some room.
	p.Listing, err = r.listing(max(maxPageBytes-len(bare), maxPageBytes/10))
	if err != nil {
		return nil, err
	}
	return p.render()
}

func (r report) page(groups []group) page {
	p := page{
		Title: r.title(), Headlines: r.headlines(), Groups: r.groupTable(groups), Charts: r.charts(groups),
		Settings: r.describe(), Files: listFiles(r.Stats.Files),
		ShortPauses: fmt.Sprintf("%s of %.2g s or less", words.Count(r.sum.ShortPauses, "pause"), seconds(r.FoldGap())),
		Facts: facts{
			Terms: r.terms, Selected: r.selected(), SelectsAll: r.selectsAll(), Named: r.Stats.Named, Dated: r.Stats.Dated, Trace: r.Stats.Trace,
			Outcomes: r.Stats.HasJobTable, Resubmissions: r.hasResubmissions(), BatchLog: r.Stats.BatchLog, Results: r.sum.JobsWithSubmit(),
			Command: r.explainCommand(),
			Piped:   slices.ContainsFunc(r.Stats.Files, func(f input.Report) bool { return store.IsStream(f.Path) }),
		},
	}
	if len(groups) > 0 {
		p.Facts.By = r.By
	}
	for _, warning := range r.Summary.Messages {
		p.Warnings = append(p.Warnings, warning.AsFlags())
	}
	if r.Summary.Rejects > 0 {
		p.Warnings = append(p.Warnings, "the results leave out "+words.Count(r.Summary.Rejects, "bad row")+", listed in the rejects file")
	}
	if r.sum.Stages == 0 {
		p.Empty = words.EmptyReason(r.Summary, r.Query.Endings()).AsFlags()
	} else {
		p.Opening = []string{r.share(), r.laterStages()}
	}
	return p
}

func (p *page) loadAssets() error {
	var err error
	read := func(name string) string {
		data, readErr := files.ReadFile(name)
		err = cmp.Or(err, readErr)
		return string(data)
	}
	p.Style = template.CSS(read("assets/page.css"))
	for _, name := range scripts {
		p.Scripts = append(p.Scripts, template.JS(read(name)))
	}
	p.Licences = "Observable Plot\n" + read("third_party/LICENSE-plot") + "\nD3\n" + read("third_party/LICENSE-d3")
	return err
}

func (p *page) render() ([]byte, error) {
	layout, err := template.New("page.html").Funcs(template.FuncMap{"capital": words.Capital}).ParseFS(files, "assets/page.html")
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = layout.Execute(&b, p)
	return b.Bytes(), err
}

// describe lists the settings, and what was read.
func (r report) describe() []flag {
	rows := r.flags()
	for i, row := range rows {
		rows[i].Value = words.Name(row.Value)
		if row.Name == "--dedup" {
			rows[i].Value = words.Count(r.Summary.Repeats, "repeated "+r.terms.Submit) + " dropped, though the chart over time has them unless it is split"
		}
	}
	if r.By != "" {
		rows = append(rows, flag{"--by", r.By})
	}
	if len(r.Summary.Formats) > 0 {
		rows = append(rows, flag{"Format", strings.Join(r.Summary.Formats, "; ")})
	}
	if r.Stats.BatchLog {
		return append(rows, flag{"Rows read", words.Number(r.Summary.TaskRows)})
	}
	return append(rows, flag{"Rows read", words.Count(r.Summary.TaskRows, "task event") + ", " + words.Count(r.Summary.JobRows, "job event")})
}

func listFiles(reports []input.Report) []string {
	const most = 2000
	var names []string
	for _, r := range reports[:min(len(reports), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", words.Name(r.Name), words.Count(r.Rows, "row")))
	}
	if len(reports) > most {
		names = append(names, "and "+words.Count(int64(len(reports)-most), "more file"))
	}
	return names
}

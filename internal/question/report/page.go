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
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// maxPageBytes is the size up to which the page is filled with jobs. It is small enough to send by mail.
const maxPageBytes = 4_800_000

//go:embed assets third_party
var files embed.FS

// scripts share one scope, and each uses those before it.
var scripts = []string{
	"third_party/d3.min.js", "third_party/plot.umd.min.js", "assets/words.js", "assets/data.js", "assets/figure.js", "assets/chart.js",
	"assets/axes.js", "assets/charts.js", "assets/stages.js", "assets/search.js", "assets/table.js",
}

// report is all that the page is made from.
type report struct {
	*question.Input
	sum   *digest.Digest
	terms words.Terms
	clock words.Clock
	// edge bounds the measured times of both tables.
	edge job.Edge
	// by names what the charts are split by, if they are. Otherwise series is one group of all jobs.
	by     string
	series []group
	// folder is the one that all inputs share, which their labels leave out.
	folder string
	// step is the width of the bars over time, in minutes.
	step int64
}

// newReport adds to the summary's warnings.
func newReport(in *question.Input, sum *digest.Digest) report {
	if !in.Stats.Trace {
		sum.MeasureAllTimes()
	}
	rows := in.Stats.Counts(spec.Tasks)
	rows.Add(in.Stats.Counts(spec.Jobs))
	r := report{
		Input: in, sum: sum, terms: in.Terms(), clock: in.Clock(),
		edge: job.Edge{First: rows.First, Last: rows.Last, Trace: in.Stats.Trace},
	}
	r.folder = sharedFolder(in.Typed.TaskInputs)
	r.series = r.groups()
	if len(r.series) > 0 && sum.Stages > 0 {
		r.by = r.key()
	} else {
		r.series = []group{{Counts: &sum.Counts}}
	}
	if r.sum.Params.By != "" && r.by == "" && sum.Stages > 0 {
		in.Warnf("the input gives no %s its %s, so {by} splits nothing", r.selected(), r.key())
	}
	if i := slices.IndexFunc(in.Stats.Files, func(f input.Report) bool { return f.Rows > 0 && !f.Dated }); i >= 0 && in.Stats.Dated {
		in.Warnf("the times of %s are not dates, and are shown as if they counted from 1970", in.Stats.Files[i].Name)
	}
	r.step = r.stepMinutes()
	return r
}

// comparesLogs reports whether the groups are inputs, which may differ widely in size and in time.
func (r report) comparesLogs() bool {
	return r.by != "" && slices.Contains(r.Query.By, spec.InputColumn)
}

// showsLargest leaves out a trace, where many of the largest stages have no time.
func (r report) showsLargest() bool { return !r.Stats.Trace && r.sum.Stages > 0 }

func (r report) hasWaits() bool {
	return len(r.sum.Started) > 0 && slices.Equal(r.Query.Measures, measures)
}

func (r report) hasEndings() bool {
	return len(r.sum.Ended) > 0 && slices.Equal(r.Query.Measures, measures)
}

func (r report) endings() datatypes.Endings {
	if r.Stats.BatchLog {
		return datatypes.AnyJob
	}
	return r.Query.Endings()
}

func (r report) selectsAll() bool { return r.endings() == datatypes.AnyJob }

// hasPairs reports whether some job has SUBMITs in several groups, so that a count over groups is not one of jobs.
func (r report) hasPairs() bool { return r.sum.JobsWithSubmit() > r.sum.Whole.WithSubmit }

// part names what has stages of its own: a job, or a pair of a job and a group's value.
func (r report) part() string {
	if r.hasPairs() {
		return "pair"
	}
	return r.terms.Job
}

// hasResubmissions reports whether the page tells new tasks from old. A batch system gives each submission
// an ID of its own, so that there is mostly nothing to tell.
func (r report) hasResubmissions() bool {
	return r.sum.JobsWithoutTasks == 0 && (!r.Stats.BatchLog || r.sum.Resubmits > 0)
}

func (r report) jobName(id datatypes.JobID) string { return words.Name(r.Stats.Name(id)) }

// page is what the template shows. The template escapes all of it but our own style and scripts.
type page struct {
	Title, Empty string
	// Has holds the ids of the charts.
	Has               map[string]bool
	Opening, Warnings []string
	// LeftOut says which charts the input has no data for.
	LeftOut   []string
	Headlines []headline
	Groups    groupTable
	Settings  []setting
	Files     []string
	Facts     facts
	Charts    drawings
	Listing   listing
	Licences  string
	Style     template.CSS
	Scripts   []template.JS
}

// facts is what both the template and the scripts choose their words by.
type facts struct {
	words.Terms
	Selected   string `json:"selected"`
	SelectsAll bool   `json:"selectsAll"`
	// Part names what a row of the table is, and By what the charts are split by, if they are.
	Part         string `json:"part"`
	By           string `json:"by"`
	ComparesLogs bool   `json:"comparesLogs"`
	// Zone is that of all dates.
	Zone          string `json:"zone"`
	Named         bool   `json:"named"`
	Dated         bool   `json:"dated"`
	Trace         bool   `json:"trace"`
	Outcomes      bool   `json:"outcomes"`
	Resubmissions bool   `json:"resubmissions"`
	BatchLog      bool   `json:"batchLog"`
	// Results counts the parts that have a result.
	Results int64 `json:"results"`
	// Command lacks only the flags of the Input and the job. Piped means that the input cannot be read again as it is named there.
	Command string `json:"command"`
	Input   string `json:"input"`
	Piped   bool   `json:"piped"`
}

// html returns the page. The same input and settings give the same bytes.
func (r report) html() ([]byte, error) {
	p := r.page()
	var err error
	p.Charts, err = r.drawings()
	if err != nil {
		return nil, err
	}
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

func (r report) page() page {
	p := page{
		Title: r.title(), Headlines: r.headlines(), Groups: r.groupTable(), Settings: r.describe(), Files: listFiles(r.Stats.Files),
		Has: map[string]bool{},
		Facts: facts{
			Terms: r.terms, Selected: r.selected(), SelectsAll: r.selectsAll(), By: r.by, Part: r.part(), ComparesLogs: r.comparesLogs(),
			Zone: r.clock.Zone.String(), Named: r.Stats.Named, Dated: r.Stats.Dated, Trace: r.Stats.Trace,
			Outcomes: r.Stats.HasJobTable, Resubmissions: r.hasResubmissions(), BatchLog: r.Stats.BatchLog, Results: r.sum.JobsWithSubmit(),
			Command: r.explainCommand(), Input: r.inputFlags(nil).String(), Piped: r.isPiped(),
		},
	}
	for _, c := range r.charts() {
		p.Has[c.id] = true
	}
	for _, warning := range r.Summary.Messages {
		p.Warnings = append(p.Warnings, warning.AsFlags())
	}
	if r.Summary.Rejects > 0 {
		p.Warnings = append(p.Warnings, "the results leave out "+words.Count(r.Summary.Rejects, "bad row")+", listed in the rejects file")
	}
	if r.sum.Stages == 0 {
		p.Empty = words.WhyEmpty(r.Summary, words.Limits{EndedBy: r.endings(), JobWhere: len(r.JobWhere) > 0, Range: r.HasRange()}).AsFlags()
	} else {
		p.Opening, p.LeftOut = r.opening(), r.leftOut()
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

// setting is a row of the page's list of settings.
type setting struct{ Name, Value string }

// describe lists the settings, and what was read.
func (r report) describe() (rows []setting) {
	flags := append(r.inputFlags(nil), r.ruleFlags()...)
	flags.Add("by", r.key())
	for _, flag := range flags {
		rows = append(rows, setting{flag.Name.Flag(), words.Name(flag.Value)})
	}
	if r.Summary.Repeats > 0 {
		rows = append(rows, setting{"Repeats", words.Count(r.Summary.Repeats, "repeated "+r.terms.Submit) + " dropped"})
	}
	if len(r.Summary.Formats) > 0 {
		rows = append(rows, setting{"Format", strings.Join(r.Summary.Formats, "; ")})
	}
	if r.Stats.BatchLog {
		return append(rows, setting{"Rows read", words.Number(r.Summary.TaskRows)})
	}
	return append(rows, setting{"Rows read", words.Count(r.Summary.TaskRows, "task event") + ", " + words.Count(r.Summary.JobRows, "job event")})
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

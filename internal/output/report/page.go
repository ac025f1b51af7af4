package report

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/words"
)

//go:embed assets third_party
var files embed.FS

// page is what the template shows. The template escapes all of it but our own style and scripts.
type page struct {
	Kind, Gap, Empty, ShortPauses string
	Headlines                     []headline
	Warnings                      []string
	Settings                      [][2]string
	Files                         []string
	Listed                        int
	Charts                        charts
	Licences                      string
	Style                         template.CSS
	Scripts                       []template.JS
}

type headline struct{ Value, Label, Detail string }

// Page returns the report. The same input and settings give the same bytes.
func Page(s Settings, d digest.Digest, t *publish.Tally, summary *datatypes.Summary) ([]byte, error) {
	p := page{
		Kind: "selected", Gap: words.Duration(s.Gap), Warnings: slices.Clone(summary.Warnings), Settings: describe(s, summary),
		Files: listFiles(t.Files), Listed: len(d.Largest), Charts: newCharts(d, t),
		ShortPauses: fmt.Sprintf("%s of %.2g s or less", words.Count(d.ShortPauses, "pause"), seconds(s.FoldGap())),
	}
	if s.EndedBy == datatypes.EndedByFinish {
		p.Kind = "finished"
	}
	if summary.Rejects > 0 {
		p.Warnings = append(p.Warnings, "the results leave out "+words.Count(summary.Rejects, "bad row")+", listed in the rejects file")
	}
	if d.Stages == 0 {
		p.Empty = words.WhyEmpty(summary, s.EndedBy)
	}
	p.Headlines = headlines(d, summary, p.Kind)

	var err error
	read := func(name string) string {
		data, readErr := files.ReadFile(name)
		if readErr != nil {
			err = readErr
		}
		return string(data)
	}
	p.Style = template.CSS(read("assets/page.css"))
	for _, name := range []string{"third_party/d3.min.js", "third_party/plot.umd.min.js", "assets/charts.js", "assets/table.js"} {
		p.Scripts = append(p.Scripts, template.JS(read(name)))
	}
	p.Licences = "Observable Plot\n" + read("third_party/LICENSE-plot") + "\nD3\n" + read("third_party/LICENSE-d3")
	if err != nil {
		return nil, err
	}
	layout, err := template.ParseFS(files, "assets/page.html")
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = layout.Execute(&b, p)
	return b.Bytes(), err
}

func headlines(d digest.Digest, summary *datatypes.Summary, kind string) []headline {
	percent := func(part, whole int64) string { return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(1, whole))) }
	all := []headline{
		{words.Number(d.Jobs), kind + " jobs", words.Number(d.JobsWithoutSubmit) + " with no SUBMIT"},
		{words.Number(d.Submits), "SUBMITs of these jobs", "of " + words.Number(summary.Submits) + " read"},
		{words.Number(d.Stages), "stages", words.Count(d.SplitJobs, "job") + " with more than one"},
	}
	if len(d.Largest) > 0 {
		all = append(all, headline{words.Number(d.Largest[0].Largest.Count), "SUBMITs in the largest stage", fmt.Sprint("job ", d.Largest[0].ID)})
	}
	if d.Submits > 0 && d.JobsWithoutTasks == 0 {
		all = append(all, headline{percent(d.Resubmits, d.Submits), "resubmissions", words.Count(d.Resubmits, "SUBMIT") + " of a task seen before"})
	}
	return all
}

func describe(s Settings, summary *datatypes.Summary) [][2]string {
	var rows [][2]string
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows = append(rows, [2]string{name, value})
			}
		}
	}
	add("--trace", s.Trace)
	add("--task_input", s.TaskInputs...)
	add("--job_input", s.JobInputs...)
	if s.Year != 0 {
		add("--trace_year", fmt.Sprint(s.Year))
	}
	add("--gap", words.Duration(s.Gap))
	add("--ended_by", s.EndedBy.String())
	if s.Dedup {
		add("--dedup", "on: "+words.Count(summary.Repeats, "repeated SUBMIT")+" dropped, though the chart over time still has them")
	} else {
		add("--dedup", "off")
	}
	add("Format", strings.Join(summary.Formats, "; "))
	add("Rows read", words.Count(summary.TaskRows, "task event")+", "+words.Count(summary.JobRows, "job event"))
	return rows
}

func listFiles(reports []input.Report) []string {
	const most = 2000
	var names []string
	for _, r := range reports[:min(len(reports), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", r.Name, words.Count(r.Rows, "row")))
	}
	if len(reports) > most {
		names = append(names, "and "+words.Count(int64(len(reports)-most), "more file"))
	}
	return names
}

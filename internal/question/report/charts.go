package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// chart is the data of one of the page's charts. The page draws it from the same CSV that it saves.
type chart struct {
	// id is that of its section, and names its file.
	id      string
	columns []table.Column
	// whole means that the chart is of all jobs, however they are grouped.
	whole bool
	// write adds a group's rows. It calls row to start each.
	write func(g group, row func() *table.Writer)
}

// charts lists those that the input has data for.
func (r report) charts() []chart {
	overTime := r.allOverTime()
	if r.sum.Stages == 0 {
		return []chart{overTime}
	}
	if r.by != "" {
		overTime = r.groupsOverTime()
	}
	all := []chart{
		doublings("stage-sizes", func(g group) digest.Histogram { return g.StageSizes }),
		doublings("stages-per-job", func(g group) digest.Histogram { return g.StagesPerJob }),
		r.pauses(), r.stagesByGap(), r.changesByGap(), overTime,
	}
	if r.by != "" && r.hasResubmissions() {
		all = append(all, laterStages)
	}
	if r.showsLargest() {
		all = append(all, r.largestStages())
	}
	if r.Stats.BatchLog {
		all = append(all, stageLengths)
	}
	if r.hasQueue() {
		all = append(all, r.waitingJobs())
	}
	if r.hasWaits() {
		all = append(all, waitsBySize)
	}
	if r.hasEndings() {
		all = append(all, failuresBySize)
	}
	return all
}

// leftOut says why each chart that [report.charts] does not list is missing.
func (r report) leftOut() (sentences []string) {
	t := r.terms
	add := func(missing bool, format string, args ...any) {
		if missing {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	add(!r.showsLargest(), "There is no chart of the largest %ss, since in a trace many of them have no time.", t.Stage)
	add(!r.Stats.Trace && !r.hasWaits(), "There is no chart of waits, since the input does not say how long these %ss waited.", t.Task)
	add(r.Stats.BatchLog && !r.hasQueue() && r.comparesLogs(), "There is no chart of the %ss that wait, since each log has its own queue.", t.Task)
	add(r.Stats.BatchLog && !r.hasQueue() && !r.comparesLogs(), "There is no chart of the %ss that wait, since the input shows none that did.", t.Task)
	add(!r.Stats.Trace && !r.hasEndings(), "There is no chart of failures, since the input does not say whether these %ss failed.", t.Task)
	add(r.by != "" && r.sum.JobsWithoutTasks > 0, "There is no chart of the later %ss that bring new %ss, since the input does not tell %[2]ss apart.", t.Stage, t.Task)
	return sentences
}

// csv returns a chart's rows for some groups. If by is set, a first column of that name holds the group.
func (c chart) csv(by string, groups ...group) (string, error) {
	var b strings.Builder
	columns := c.columns
	if c.whole {
		by, groups = "", groups[:1]
	}
	if by != "" {
		columns = append(table.Texts(by), columns...)
	}
	w := table.NewWriter(&b, spec.CSV, columns...)
	for _, g := range groups {
		c.write(g, func() *table.Writer {
			if by != "" {
				w.Text(g.name)
			}
			return w
		})
	}
	err := w.Close()
	return b.String(), err
}

func seconds(t datatypes.Micros) float64 { return float64(t) / 1e6 }

// sixDigits keeps more than a chart shows, and drops what depends on the processor's rounding.
func sixDigits(f float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', 6, 64), 64)
	return rounded
}

// writeRatio adds scale × part / whole, or an empty cell if whole is 0.
func writeRatio(w *table.Writer, scale float64, part, whole int64) {
	if whole == 0 {
		w.Null()
	} else {
		w.Float(sixDigits(scale * float64(part) / float64(whole)))
	}
}

// writeRange adds the least and the greatest count that has so many bits.
func writeRange(w *table.Writer, bits int64) { w.Int(1<<(bits-1), math.MaxInt64>>(63-bits)) }

func doublings(id string, of func(group) digest.Histogram) chart {
	return chart{id: id, columns: append(table.Ints("from", "to", "count"), table.Numbers("percent")...), write: func(g group, row func() *table.Writer) {
		for _, bin := range of(g) {
			w := row()
			writeRange(w, bin.At)
			w.Int(bin.N)
			writeRatio(w, 100, bin.N, of(g).Total())
		}
	}}
}

// pauses starts with the row of those that are too short to tell apart, which the page does not draw.
func (r report) pauses() chart {
	columns := slices.Concat(table.Numbers("above_s", "up_to_s"), table.Ints("count"), table.Bools("ends_stage"), table.Numbers("percent"))
	end := func(bin int64) float64 { return sixDigits(r.sum.Params.Bins().End(bin) / 1e6) }
	return chart{id: "pauses", columns: columns, write: func(g group, row func() *table.Writer) {
		write := func(above, upTo float64, n int64, endsStage bool) {
			w := row()
			w.Float(above)
			w.Float(upTo)
			w.Int(n)
			w.Bool(endsStage)
			writeRatio(w, 100, n, g.ShortPauses+g.Pauses.Total())
		}
		if g.ShortPauses > 0 {
			write(0, sixDigits(seconds(r.sum.Params.Bins().FoldGap())), g.ShortPauses, false)
		}
		for _, bin := range g.Pauses {
			write(end(bin.At-1), end(bin.At), bin.N, bin.At > 0)
		}
	}}
}

// byGap has a row for each gap, which write continues.
func (r report) byGap(id string, columns []table.Column, write func(w *table.Writer, g group, gap int64)) chart {
	return chart{id: id, columns: append(table.Numbers("gap_s"), columns...), write: func(g group, row func() *table.Writer) {
		if g.JobsWithSubmit() == 0 {
			return
		}
		for i, gap := range r.sum.Params.Gaps() {
			w := row()
			w.Float(seconds(gap))
			write(w, g, int64(i))
		}
	}}
}

func (r report) stagesByGap() chart {
	return r.byGap("stages-by-gap", append(table.Ints("stages", "later_stages"), table.Numbers("percent_later")...), func(w *table.Writer, g group, gap int64) {
		later := g.LaterAtGap.Count(gap)
		w.Int(g.JobsWithSubmit()+later, later)
		writeRatio(w, 100, later, g.JobsWithSubmit()+later)
	})
}

// changesByGap compares with the report's own gap, where sweep compares with the gap before.
func (r report) changesByGap() chart {
	return r.byGap("changes-by-gap", append(table.Ints("jobs", "jobs_differing"), table.Numbers("percent_differing")...), func(w *table.Writer, g group, gap int64) {
		w.Int(g.JobsWithSubmit(), g.DifferingAtGap.Count(gap))
		writeRatio(w, 100, g.DifferingAtGap.Count(gap), g.JobsWithSubmit())
	})
}

// timeColumn holds dates, or else minutes since time 0.
func (r report) timeColumn(name string) []table.Column {
	if r.clock.Dated {
		return table.Times(r.clock.Zone, name)
	}
	return table.Numbers(name + "_minute")
}

func (r report) writeTime(w *table.Writer, t datatypes.Micros) {
	if r.clock.Dated {
		w.Int(int64(t))
	} else {
		w.Float(float64(t) / float64(digest.Minute))
	}
}

// stepMinutes is the width of the bars over time, of which there are at most a few hundred.
func (r report) stepMinutes() int64 {
	switch minutes := slices.Collect(maps.Keys(r.Stats.PerMinute)); {
	case r.comparesLogs():
		step := int64(1)
		for _, g := range r.series {
			step = max(step, digest.Step(g.OverTime.First, g.OverTime.Last))
		}
		return step
	case r.by != "":
		return digest.Step(r.sum.OverTime.First, r.sum.OverTime.Last)
	case len(minutes) > 0:
		return digest.Step(slices.Min(minutes), slices.Max(minutes))
	}
	return 1
}

func (r report) allOverTime() chart {
	return chart{id: "submits-over-time", columns: append(r.timeColumn("from"), table.Ints("all_jobs", "selected_jobs")...), write: func(_ group, row func() *table.Writer) {
		all, selected := map[int64]int64{}, map[int64]int64{}
		first, last := int64(math.MaxInt64), int64(math.MinInt64)
		for minute, n := range r.Stats.PerMinute {
			at := digest.RoundDown(minute, r.step)
			all[at] += n
			selected[at] += r.Stats.SelectedPerMinute[minute]
			first, last = min(first, at), max(last, at)
		}
		for at := first; at <= last; at += r.step {
			w := row()
			r.writeTime(w, datatypes.Micros(at)*digest.Minute)
			w.Int(all[at], selected[at])
		}
	}}
}

func (r report) groupsOverTime() chart {
	return chart{id: "submits-over-time", columns: slices.Concat(r.timeColumn("from"), table.Ints("submits"), table.Numbers("percent")), write: func(g group, row func() *table.Writer) {
		for _, bin := range g.OverTime.At(r.step) {
			w := row()
			r.writeTime(w, datatypes.Micros(bin.At)*digest.Minute)
			w.Int(bin.N)
			writeRatio(w, 100, bin.N, g.Submits)
		}
	}}
}

var laterStages = chart{id: "later-stages", columns: append(table.Ints("later_stages", "with_new_tasks"), table.Numbers("percent_later", "percent_with_new_tasks")...), write: func(g group, row func() *table.Writer) {
	w := row()
	w.Int(g.LaterStages(), g.LaterWithNewTasks)
	writeRatio(w, 100, g.LaterStages(), g.Stages)
	writeRatio(w, 100, g.LaterWithNewTasks, g.Stages)
}}

func (r report) largestStages() chart {
	columns := slices.Concat(table.Texts("job_id"), r.timeColumn("start"), table.Numbers("length_s"), table.Ints("submits"))
	if r.hasWaits() {
		columns = append(columns, table.Numbers("mean_wait_s")...)
	}
	if r.hasEndings() {
		columns = append(columns, table.Numbers("percent_failed")...)
	}
	if r.by != "" {
		columns = append(columns, table.Numbers("percent")...)
	}
	return chart{id: "largest-stages", columns: columns, write: func(g group, row func() *table.Writer) {
		for _, s := range g.Largest {
			w := row()
			w.Text(r.jobName(s.Job))
			r.writeTime(w, s.First)
			w.Float(seconds(s.Last - s.First))
			w.Int(s.Count)
			if r.hasWaits() {
				writeRatio(w, 1e-3, s.WaitMillis, s.Started)
			}
			if r.hasEndings() {
				writeRatio(w, 100, s.Failed, s.Ended)
			}
			if r.by != "" {
				writeRatio(w, 100, s.Count, g.Submits)
			}
		}
	}}
}

var waitsBySize = chart{id: "waits-by-size", columns: append(table.Ints("from", "to", "stages", "started"), table.Numbers("mean_wait_s")...), write: func(g group, row func() *table.Writer) {
	for _, bin := range g.Started {
		w := row()
		writeRange(w, bin.At)
		w.Int(g.StageSizes.Count(bin.At), bin.N)
		writeRatio(w, 1e-3, g.WaitMillis.Count(bin.At), bin.N)
	}
}}

var failuresBySize = chart{id: "failures-by-size", columns: append(table.Ints("from", "to", "stages", "ended", "failed"), table.Numbers("percent_failed")...), write: func(g group, row func() *table.Writer) {
	for _, bin := range g.Ended {
		w := row()
		writeRange(w, bin.At)
		w.Int(g.StageSizes.Count(bin.At), bin.N, g.Failed.Count(bin.At))
		writeRatio(w, 100, g.Failed.Count(bin.At), bin.N)
	}
}}

// drawings is the JSON that the page's scripts draw.
type drawings struct {
	GapSeconds  float64 `json:"gapSeconds"`
	GapLabel    string  `json:"gapLabel"`
	StepMinutes int64   `json:"stepMinutes"`
	// Whole holds the rows of each chart that is of all jobs, by its id. QueueMinutes is the step of the waiting jobs.
	Whole        map[string]string `json:"whole"`
	QueueMinutes int64             `json:"queueMinutes"`
	// Series has one entry for each group, or one for all jobs.
	Series []series `json:"series"`
}

type series struct {
	Name   string `json:"name"`
	Label  string `json:"label"`
	Rest   bool   `json:"rest"`
	Joined bool   `json:"joined"`
	// CSV holds each chart's rows, by its id.
	CSV map[string]string `json:"csv"`
	// These count the pauses that have no length, as they lie next to a stage outside the trace, or within one.
	PausesBeside int64 `json:"pausesBeside"`
	PausesWithin int64 `json:"pausesWithin"`
}

func (r report) drawings() (d drawings, err error) {
	d = drawings{GapSeconds: seconds(r.sum.Params.Gap), GapLabel: words.Duration(r.sum.Params.Gap), StepMinutes: r.step}
	d.Whole, d.QueueMinutes = map[string]string{}, r.sum.Floods.All.Step
	charts := r.charts()
	for _, g := range r.series {
		s := series{Name: g.name, Label: g.label, Rest: g.rest, Joined: g.joined, CSV: map[string]string{}, PausesBeside: g.AtLimits.Pauses.Total(), PausesWithin: g.AtLimits.ShortPauses}
		for _, c := range charts {
			text, csvErr := c.csv(r.by, g)
			if c.whole {
				d.Whole[c.id] = text
			} else {
				s.CSV[c.id] = text
			}
			err = cmp.Or(err, csvErr)
		}
		d.Series = append(d.Series, s)
	}
	return d, err
}

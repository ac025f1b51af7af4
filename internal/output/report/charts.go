package report

import (
	"maps"
	"slices"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/words"
)

// charts is the JSON that the page's script draws. Its keys head the columns of a chart's saved data.
type charts struct {
	GapSeconds   float64     `json:"gapSeconds"`
	GapLabel     string      `json:"gapLabel"`
	StageSizes   []countBin  `json:"stageSizes"`
	StagesPerJob []countBin  `json:"stagesPerJob"`
	Pauses       []pauseBar  `json:"pauses"`
	Gaps         []gapPoint  `json:"gaps"`
	Submits      []timePoint `json:"submits"`
	StepMinutes  int64       `json:"stepMinutes"`
	Jobs         []jobRow    `json:"jobs"`
}

type countBin struct {
	From  uint64 `json:"from"`
	To    uint64 `json:"to"`
	Count int64  `json:"count"`
}

type pauseBar struct {
	Above float64 `json:"above_s"`
	UpTo  float64 `json:"up_to_s"`
	Count int64   `json:"count"`
	Ends  bool    `json:"ends_stage"`
}

type gapPoint struct {
	Seconds float64 `json:"gap_s"`
	Stages  int64   `json:"stages"`
	Changed int64   `json:"jobs_changed"`
	Percent float64 `json:"percent_changed"`
}

type timePoint struct {
	Minute   int64 `json:"from_minute"`
	All      int64 `json:"all_jobs"`
	Selected int64 `json:"selected_jobs"`
}

type jobRow struct {
	// ID is text, since JavaScript's numbers cannot hold every ID.
	ID           string  `json:"id"`
	Outcome      string  `json:"outcome"`
	Largest      int64   `json:"largest"`
	LargestTasks int64   `json:"largestTasks"`
	Stages       int64   `json:"stages"`
	Submits      int64   `json:"submits"`
	Tasks        int64   `json:"tasks"`
	Seconds      float64 `json:"seconds"`
	Period       string  `json:"period"`
	// Bars holds pairs of thousandths of the period. The last pair is the largest stage.
	Bars [][2]int `json:"bars"`
}

func seconds(t datatypes.Micros) float64 { return float64(t) / 1e6 }

func newCharts(d digest.Digest, t *publish.Tally) charts {
	c := charts{
		GapSeconds: seconds(d.Gap), GapLabel: words.Duration(d.Gap),
		StageSizes: countBins(d.StageSizes), StagesPerJob: countBins(d.StagesPerJob),
	}
	for _, bin := range slices.Sorted(maps.Keys(d.Pauses)) {
		c.Pauses = append(c.Pauses, pauseBar{sixDigits(digest.BinEnd(bin-1, d.Gap) / 1e6), sixDigits(digest.BinEnd(bin, d.Gap) / 1e6), d.Pauses[bin], bin > 0})
	}
	if jobs := d.Jobs - d.JobsWithoutSubmit; jobs > 0 {
		for _, at := range d.AtGaps {
			c.Gaps = append(c.Gaps, gapPoint{seconds(at.Gap), at.Stages, at.Changed, 100 * float64(at.Changed) / float64(jobs)})
		}
	}
	c.Submits, c.StepMinutes = overTime(t)
	for _, job := range d.Largest {
		c.Jobs = append(c.Jobs, newJobRow(job))
	}
	return c
}

// sixDigits keeps more than a chart shows, and drops what depends on the processor's rounding.
func sixDigits(f float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', 6, 64), 64)
	return rounded
}

func countBins(byBitLength map[int]int64) []countBin {
	var bins []countBin
	for _, length := range slices.Sorted(maps.Keys(byBitLength)) {
		bins = append(bins, countBin{From: 1 << (length - 1), To: 1<<length - 1, Count: byBitLength[length]})
	}
	return bins
}

// overTime sums the minutes in round steps, so that there are at most a few hundred points.
func overTime(t *publish.Tally) (points []timePoint, step int64) {
	const mostPoints = 400
	minutes := slices.Sorted(maps.Keys(t.PerMinute))
	if len(minutes) == 0 {
		return nil, 1
	}
	first, last := minutes[0], minutes[len(minutes)-1]
	round := []int64{1, 2, 5, 10, 30, 60, 120, 360, 1440}
	for i := 0; step == 0 || (last-first)/step >= mostPoints; i++ {
		if step *= 2; i < len(round) {
			step = round[i]
		}
	}
	for minute := first - first%step; minute <= last; minute += step {
		points = append(points, timePoint{Minute: minute})
	}
	for _, minute := range minutes {
		p := &points[minute/step-first/step]
		p.All += t.PerMinute[minute]
		p.Selected += t.SelectedPerMinute[minute]
	}
	return points, step
}

func newJobRow(job digest.Job) jobRow {
	row := jobRow{
		ID: strconv.FormatInt(int64(job.ID), 10), Outcome: job.Outcome, Largest: job.Largest.Count, LargestTasks: job.LargestTasks,
		Stages: job.Stages, Submits: job.Submits, Tasks: job.Tasks, Seconds: seconds(job.To - job.From), Period: "outside the trace",
	}
	if job.To > 0 {
		row.Period = words.Clock(job.From) + " to " + words.Clock(job.To)
	}
	place := func(t datatypes.Micros) int {
		return int(1000 * float64(min(max(t, job.From), job.To)-job.From) / float64(max(1, job.To-job.From)))
	}
	for _, s := range append(slices.Clone(job.Timeline), job.Largest) {
		row.Bars = append(row.Bars, [2]int{place(s.First), place(s.Last)})
	}
	return row
}

package report

import (
	"maps"
	"slices"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/words"
)

// charts is the JSON that the page's scripts draw. The keys of the rows head the columns of a chart's saved data.
type charts struct {
	GapSeconds float64 `json:"gapSeconds"`
	GapLabel   string  `json:"gapLabel"`
	// Series has one entry for each group, or one for all jobs.
	Series      []series    `json:"series"`
	Submits     []timePoint `json:"submits"`
	StepMinutes int64       `json:"stepMinutes"`
}

type series struct {
	Name         string       `json:"name"`
	Rest         bool         `json:"rest"`
	StageSizes   []countBin   `json:"stageSizes"`
	StagesPerJob []countBin   `json:"stagesPerJob"`
	Pauses       []pauseBar   `json:"pauses"`
	Gaps         []gapPoint   `json:"gaps"`
	Later        []laterBar   `json:"later"`
	Submits      []groupPoint `json:"submits"`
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

// gapPoint compares with the report's own gap, where sweep compares with the gap before.
type gapPoint struct {
	Seconds   float64 `json:"gap_s"`
	Stages    int64   `json:"stages"`
	Later     int64   `json:"later_stages"`
	Differing int64   `json:"jobs_differing"`
	Percent   float64 `json:"percent_differing"`
}

type laterBar struct {
	Later        int64 `json:"later_stages"`
	WithNewTasks int64 `json:"with_new_tasks"`
}

type timePoint struct {
	Minute   int64 `json:"from_minute"`
	All      int64 `json:"all_jobs"`
	Selected int64 `json:"selected_jobs"`
}

type groupPoint struct {
	Minute  int64 `json:"from_minute"`
	Submits int64 `json:"submits"`
}

func seconds(t datatypes.Micros) float64 { return float64(t) / 1e6 }

func (r report) charts(groups []group) charts {
	c := charts{GapSeconds: seconds(r.Gap), GapLabel: words.Duration(r.Gap)}
	c.Submits, c.StepMinutes = r.overTime()
	if len(groups) == 0 {
		c.Series = []series{r.series(group{Counts: &r.sum.Counts})}
	}
	for _, g := range groups {
		s := r.series(g)
		s.Later = []laterBar{{g.LaterStages(), g.LaterWithNewTasks}}
		for _, bin := range g.OverTime.At(c.StepMinutes) {
			s.Submits = append(s.Submits, groupPoint{bin.At, bin.N})
		}
		c.Series = append(c.Series, s)
	}
	return c
}

func (r report) series(g group) series {
	s := series{Name: g.name, Rest: g.rest, StageSizes: countBins(g.StageSizes), StagesPerJob: countBins(g.StagesPerJob)}
	end := func(bin int64) float64 { return sixDigits(digest.BinEnd(bin, r.Gap) / 1e6) }
	for _, bin := range g.Pauses {
		s.Pauses = append(s.Pauses, pauseBar{end(bin.At - 1), end(bin.At), bin.N, bin.At > 0})
	}
	if jobs := g.JobsWithSubmit(); jobs > 0 {
		for i, gap := range r.Gaps() {
			later, differing := g.LaterAtGap.Count(int64(i)), g.DifferingAtGap.Count(int64(i))
			s.Gaps = append(s.Gaps, gapPoint{seconds(gap), jobs + later, later, differing, sixDigits(100 * float64(differing) / float64(jobs))})
		}
	}
	return s
}

// sixDigits keeps more than a chart shows, and drops what depends on the processor's rounding.
func sixDigits(f float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', 6, 64), 64)
	return rounded
}

func countBins(byBitLength digest.Histogram) []countBin {
	var bins []countBin
	for _, bin := range byBitLength {
		bins = append(bins, countBin{From: 1 << (bin.At - 1), To: 1<<bin.At - 1, Count: bin.N})
	}
	return bins
}

// overTime sums the minutes in round steps, so that there are at most a few hundred points.
func (r report) overTime() (points []timePoint, step int64) {
	minutes := slices.Sorted(maps.Keys(r.Stats.PerMinute))
	if len(minutes) == 0 {
		return nil, 1
	}
	first, last := minutes[0], minutes[len(minutes)-1]
	step = digest.Step(first, last)
	for minute := digest.RoundDown(first, step); minute <= last; minute += step {
		points = append(points, timePoint{Minute: minute})
	}
	for _, minute := range minutes {
		p := &points[(minute-points[0].Minute)/step]
		p.All += r.Stats.PerMinute[minute]
		p.Selected += r.Stats.SelectedPerMinute[minute]
	}
	return points, step
}

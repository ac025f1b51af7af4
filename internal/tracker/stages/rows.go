package stages

import (
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/spec"
)

func init() {
	beam.RegisterDoFn(&boundedFn{})
	register.Iter1[update]()
	register.Emitter1[Row]()
	register.Emitter1[int64]()
}

// Table is one of the tables of [TrackRows], or a set of them.
type Table = spec.Emit

// The tables.
const (
	ResultsTable = spec.EmitResults
	StagesTable  = spec.EmitStages
	AlertsTable  = spec.EmitAlerts
)

// Row is a row of one table.
type Row struct {
	Table Table
	Job   datatypes.JobID
	// Name is empty for a job that has only a number. By holds the values that its stages are split by.
	Name string
	By   []string
	// Span is the stage. A result has only its Count.
	Span datatypes.Span
	// Rule is the name of the one that has raised an alert.
	Rule string
}

// RowParams configures [TrackRows].
type RowParams struct {
	TrackParams
	// Emit is the set of tables. StagesTable needs EveryJob, and AlertsTable needs Alerts.
	Emit Table
	// EveryJob selects all jobs, ended or not. A result then comes when a job's largest stage closes.
	EveryJob bool
	Alerts   []spec.AlertRule `json:",omitempty"`
	// Once drops a stage as its row comes, so that each SUBMIT counts in one row, however late. It needs
	// EveryJob, the StagesTable alone, and no Shards.
	Once bool `json:",omitempty"`
	// Grouped means that the ID of each SUBMIT goes on, after its type and task, with the values to split by.
	Grouped bool
}

// longestRate returns the most time that a rule looks at, or 0 if no rule needs the times of single SUBMITs.
func (p RowParams) longestRate() (longest datatypes.Micros) {
	for _, rule := range p.Alerts {
		longest = max(longest, rule.Within)
	}
	return longest
}

// TrackRows follows each job through a stream, in the global window. A job's result comes when the watermark has
// passed both its first ending and its last SUBMIT by one gap, and again whenever a later event has made the count
// grow. A stage's row comes when the watermark is one gap past it, and again if it then grows. An alert comes at
// once, whenever a stage that meets a rule has grown.
//
// Rows may repeat and overtake each other. Of those that overlap, the one with the most SUBMITs holds.
//
// An event's Key is its job, whose name is the label of that key in the batch. Its ID is as [job.EventID] has it,
// and any type but Submit ends the job.
//
// It takes a PCollection<dedup.Batch>, and returns a PCollection<Row> and a PCollection<int64>, which adds
// up to the number of jobs that it has forgotten. The names of its scope and DoFns identify the state in savepoints.
func TrackRows(s beam.Scope, p RowParams, events beam.PCollection) (rows, forgotten beam.PCollection) {
	if p.EveryJob {
		// A late SUBMIT in a forgotten stage would give a second, smaller stage in its place.
		p.ForgetAfter = max(p.ForgetAfter, p.stageLife())
		p.KeepUnended = false // No job waits for its ending.
	}
	s = s.Scope("stages.Track")
	updates := beam.ParDo(s, &newsFn{Config: p}, events)
	if p.Shards > 0 {
		return beam.ParDo2(s, newTrackShardFn(p), updates)
	}
	return beam.ParDo2(s, newTrackFn(p), updates)
}

// Bounded gives each stage of a bounded input once. It needs no state, and so runs on every runner.
//
// It takes what [TrackRows] does, with Grouped events, and returns a PCollection<Row>.
func Bounded(s beam.Scope, gap time.Duration, events beam.PCollection) beam.PCollection {
	p := RowParams{TrackParams: TrackParams{Gap: gap, Shards: int(job.UsualShards)}, Grouped: true}
	s = s.Scope("stages.Bounded")
	return beam.ParDo(s, &boundedFn{p.gap()}, beam.GroupByKey(s, beam.ParDo(s, &newsFn{Config: p}, events)))
}

type boundedFn struct {
	Gap datatypes.Micros
}

func (fn *boundedFn) ProcessElement(_ int64, updates func(*update) bool, emit func(Row)) {
	groups := map[groupID]*group{}
	for u := range elements.Of(updates) {
		for _, news := range u.Jobs {
			id := groupID{int64(news.ID), textOf(&news, groupValue)}
			if groups[id] == nil {
				groups[id] = &group{State: job.State{Values: news.Values}}
			}
			groups[id].Append(news.Submits)
		}
	}
	for id, g := range groups {
		for _, stage := range datatypes.Merge(g.Spans, fn.Gap) {
			emit(g.row(StagesTable, datatypes.JobID(id.job), stage))
		}
	}
}

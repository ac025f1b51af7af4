package stages

import (
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
)

func init() {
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
}

// RowParams configures [TrackRows].
type RowParams struct {
	TrackParams
	// Emit is the set of tables. StagesTable needs EveryJob, and AlertsTable needs AlertAt.
	Emit Table
	// EveryJob selects all jobs, ended or not. A result then comes when a job's largest stage closes.
	EveryJob bool
	// AlertAt is the number of SUBMITs from which a stage raises an alert.
	AlertAt int64
	// Grouped means that the ID of each SUBMIT goes on, after its type and task, with the values to split by.
	Grouped bool
}

// TrackRows is [Track] with names, groups, stages and alerts. A job's name is the label of its key in the
// batch. A stage's row comes when the watermark is one gap past it, and again if it then grows. An alert
// comes at once, whenever a stage of AlertAt SUBMITs or more has grown.
//
// Rows may repeat and overtake each other. Of those that overlap, the one with the most SUBMITs holds.
//
// It takes a PCollection<dedup.Batch>, and returns a PCollection<Row> and a PCollection<int64>, which adds
// up to the number of jobs that it has forgotten.
func TrackRows(s beam.Scope, params RowParams, events beam.PCollection) (rows, forgotten beam.PCollection, err error) {
	return track(s, trackConfig{RowParams: params}, events)
}

// trackConfig is what the tracker's DoFns share.
type trackConfig struct {
	RowParams
	// ListForgotten emits the IDs of the forgotten jobs, in place of their number.
	ListForgotten bool
}

func (c trackConfig) check() error {
	switch {
	case c.Gap < time.Microsecond || c.Range < 0 || c.Shards < 0 || c.ForgetAfter < c.Gap:
		return fmt.Errorf("stages: %+v needs a Gap of 1µs or more, no negative Range or Shards, and a ForgetAfter of at least the Gap", c.TrackParams)
	case c.Emit&StagesTable != 0 && !c.EveryJob || c.Emit&AlertsTable != 0 && c.AlertAt < 1:
		return fmt.Errorf("stages: %+v needs EveryJob to emit Stages, and an AlertAt to emit Alerts", c.RowParams)
	}
	return nil
}

// track builds the graph. The names of its scope and DoFns identify the state in savepoints.
func track(s beam.Scope, c trackConfig, events beam.PCollection) (rows, forgotten beam.PCollection, err error) {
	if err := c.check(); err != nil {
		return rows, forgotten, err
	}
	if c.EveryJob {
		// A late SUBMIT in a forgotten stage would give a second, smaller stage in its place.
		c.ForgetAfter = max(c.ForgetAfter, c.stageLife())
		c.KeepUnended = false // No job waits for its ending.
	}
	s = s.Scope("stages.Track")
	updates, err := beam.TryParDo(s, &newsFn{Config: c}, events)
	if err != nil {
		return rows, forgotten, fmt.Errorf("stages: %w", err)
	}
	if c.Shards > 0 {
		rows, forgotten = beam.ParDo2(s, newTrackShardFn(c), updates[0])
	} else {
		rows, forgotten = beam.ParDo2(s, newTrackFn(c), updates[0])
	}
	return rows, forgotten, nil
}

func (c trackConfig) reportForgotten(jobs []int64, emit func(int64)) {
	if c.ListForgotten {
		for _, id := range jobs {
			emit(id)
		}
	} else if len(jobs) > 0 {
		emit(int64(len(jobs)))
	}
}

// Package source is what every source of the streaming job does, wherever its rows come from. It is the
// only step that judges time, since a Go DoFn cannot read the watermark.
//
// A source is a splittable DoFn that never splits. Its restriction holds a [State] and what its feeds
// have read, which is how the runner, or package journal, comes to save them. Each call is one [Poll] of a [Feed]
// for each table, and yields KV<string, dedup.Batch> and [Update].
package source

import (
	"context"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/stream/clock"
	"example.com/jobstages/internal/tracker/stages"
)

// Params is what a source is given. It is part of the graph, and so holds no secret.
type Params struct {
	Spec spec.Spec
	// Link takes a source's error to the launcher, and the writer's progress to the source. Its Run differs
	// between two submissions of the job, also when the second restores the first.
	Link launcher.Link
	// InMemory means that the runner saves no state, so the source stores what it has read, and drops the repeats.
	InMemory bool
	// StopFile ends the stream when it exists.
	StopFile string
}

// Options says how to decode a table. Rows of every type are wanted, since each one's time counts.
func (p *Params) Options(table spec.Table) input.Options {
	o := input.NewOptions(p.Spec, table)
	o.NeedTask, o.NoNegativeTimes = table == spec.Tasks, true
	o.Folds, o.AsFirstRead = true, true
	o.Columns = append(slices.Clip(p.schema(table).Columns), columns.Column{NameOf: spec.Job})
	return o
}

// jobShards is the number of keys for the jobs in memory. Fewer would make each dear to rewrite, and more
// would cost more round trips.
const jobShards = 128

// Tracker returns the settings of the step that takes the source's events.
func (p *Params) Tracker() stages.RowParams {
	s := &p.Spec
	params := stages.RowParams{
		TrackParams: stages.TrackParams{Gap: s.Gap, Range: s.Range(true), ForgetAfter: s.ForgetAfter(), KeepUnended: s.Stream.ForgetAfter == 0},
		Emit:        s.Stream.Emit, EveryJob: s.EveryJob(), Alerts: s.AlertRules, Grouped: len(s.By) > 0,
	}
	if p.InMemory {
		params.Shards = jobShards
	}
	return params
}

// schema has the columns to group a table's SUBMITs by, and those of its tests.
func (p *Params) schema(table spec.Table) *distinct.Schema {
	if table == spec.Jobs {
		return distinct.NewSchema(nil, -1, nil)
	}
	var by []columns.Column
	for _, name := range p.Spec.By {
		by = append(by, columns.Column{Name: name, Of: columns.TypesOf(datatypes.Submit)})
	}
	return distinct.NewSchema(by, -1, p.Spec.Tests[table])
}

func (p *Params) byInput() bool { return slices.Contains(p.Spec.By, spec.InputColumn) }

// tables returns those that are read.
func (p *Params) tables() []spec.Table {
	if p.Spec.EveryJob() {
		return []spec.Table{spec.Tasks}
	}
	return []spec.Table{spec.Tasks, spec.Jobs}
}

// Feed is where one table's rows come from. An error from it ends the run.
type Feed interface {
	// Refresh finds out what waits. Each poll starts with it. Once the poll is [Poll.Stopping], the feed
	// refreshes one last time, and ignores what comes after that.
	Refresh(context.Context, *Poll) error
	// Backlog is asked often, and must be cheap.
	Backlog() Backlog
	// Read does a short piece of work on a backlog that is Ready, through [Poll.NewDelivery].
	Read(context.Context, *Poll) error
}

// NoHold is the Backlog.From of a feed that holds nothing back.
const NoHold = datatypes.AfterTrace

// Backlog is what waits in a feed.
type Backlog struct {
	// Waiting keeps the stream from being idle, and from ending. Ready means that Read has work now.
	Waiting, Ready bool
	// From is the earliest time to expect among what waits: 0 if that is unknown, or [NoHold]. The
	// watermark does not pass it, and the table with the lesser one is read first.
	From datatypes.Micros

	// Files, Records and Stuck are for the status.
	Files   int
	Records *int64
	Stuck   []string
}

// State is what a source remembers besides what its feeds have read. Its JSON is part of the stored format.
type State struct {
	Run      string       `json:"run"`
	Progress Progress     `json:"progress"`
	Clocks   clock.Tables `json:"clocks"`
	// Year is that of the trace, which YearFile was the first to show.
	Year     datatypes.Year `json:"year"`
	YearFile string         `json:"year_file"`
	// Marks is kept by the feed of each table that comes from files.
	Marks [2][]byte `json:"marks,omitzero"`
	// Warned holds the reader's warnings that this run has passed on.
	Warned []string `json:"warned,omitempty"`

	// Arrived is when each table last had new input, or read some.
	Arrived    [2]time.Time `json:"arrived"`
	NextUpdate time.Time    `json:"next_update"`
	// NextStopCheck is when to check for the stop file again, and Stopping when the stop began.
	NextStopCheck time.Time `json:"next_stop_look,omitzero"`
	Stopping      time.Time `json:"stopping,omitzero"`
}

// Timestamp returns a watermark on Beam's clock. It stays short of the timers that wait for the end.
func Timestamp(watermark datatypes.Micros) beam.EventTime {
	return min(eventtime.FromMicros(int64(watermark)), eventtime.Horizon-1)
}
